"""The real KubeRay and Spark operators name `volcano`, and their queue takes them to a second, dedicated pool."""

import shlex

import pytest

from tests.bed import Volchart
from tests.bed.cluster import MUTATING_POLICIES
from tests.bed.enclosure import need_enclosures
from tests.bed.tools import operator_file
from tests.volcano import kuberay, spark
from tests.volcano.kuberay import ray_cluster, ray_job
from tests.volcano.spark import executor_of, spark_application
from tests.volcano.stack import full_stack, pool, render, running_stack, scheduler

pytestmark = pytest.mark.usefixtures("untroubled")

LIMIT = 20
TEAMS = {"search": "volcano", "maps": "all"}  # each is also a namespace and a queue, and has this `capture`
NAMESPACES = ["data", *TEAMS]


@pytest.fixture(scope="module", params=["webhook", "policy"])
def admission(request):
    """What gives pods their tolerations: Volcano's webhook, or also a MutatingAdmissionPolicy, which teams need."""
    return request.param


@pytest.fixture(scope="module")
def stack(version, admission, tmp_path_factory):
    need_enclosures()
    for needed in (*kuberay.FILES, *spark.FILES):
        operator_file(needed)
    limit = {"capability": {"cpu": LIMIT}}
    second = scheduler("batch", {"name": "etl", **limit}, nodePool=pool("batch", dedicated=True))
    teams = [
        {"name": name, "scheduler": "batch", "namespaces": [name], "queues": [{"name": name, **limit}], "capture": how}
        for name, how in TEAMS.items()
    ]
    profile = full_stack(version, scheduler("volcano"), second, ownership={"dispatch": "queue"}, teams=teams)
    flags = MUTATING_POLICIES if admission == "policy" else ()
    with running_stack(tmp_path_factory.mktemp("stack"), flags=flags) as stack:
        stack.add_pool("volcano")
        taint = {"key": "volchart.io/dedicated", "effect": "NoSchedule"}
        stack.cluster.add_node("batch", {"pool": "batch"}, cpu=100, taints=[taint])
        for namespace in NAMESPACES:
            stack.cluster.add_namespace(namespace)
        stack.install(render(stack.folder, "main", **profile))
        yield stack


@pytest.fixture(scope="module")
def ray(stack):
    with kuberay.running_kuberay(stack) as operator:
        yield operator


@pytest.fixture(scope="module")
def spark_operator(stack):
    with spark.running_spark_operator(stack, "spark-operator", NAMESPACES) as operator:
        yield operator


@pytest.fixture
def volchart(stack, tmp_path):
    return Volchart(cwd=tmp_path).using(stack.helm, stack.cluster)


@pytest.fixture
def places(admission):
    """Each is a namespace, the queue that the work names, and the queue in which it must run."""
    return [("data", "etl", "etl"), *((team, None, team) for team in TEAMS if admission == "policy")]


def wait_for_status(stack, operator, workload, namespace, holds):
    kind, name = workload["kind"], workload["metadata"]["name"]
    operator.wait_for(
        lambda: holds(stack.cluster.get(kind, name, namespace).get("status", {})), f"the status of {name}"
    )


def wait_for_spark(stack, operator, application, namespace, state):
    wait_for_status(
        stack, operator, application, namespace, lambda status: status.get("applicationState", {}).get("state") == state
    )


def running(stack, operator, app, count):
    def found():
        pods = [each for each in stack.pods(app) if each["status"]["phase"] == "Running"]
        return len(pods) == count and pods

    return operator.wait_for(found, f"{count} running pods of {app}")


def wait_until_gone(stack, operator, app):
    operator.wait_for(lambda: not stack.pods(app), f"the pods of {app} to go")


def assert_on_second_scheduler(stack, pods, queue):
    assert set(map(stack.placement, pods)) == {("batch", queue)}
    assert {pod["spec"]["schedulerName"] for pod in pods} == {"volcano"}
    for pod in pods:
        assert [each["key"] for each in pod["spec"]["tolerations"]].count("volchart.io/dedicated") == 1


def why(volchart, workload, namespace):
    name = f"{workload['kind']}/{workload['metadata']['name']}"
    return volchart("why", name, "--namespace", namespace, "-o", "json", code=None).json()


def assert_told_running(volchart, workload, namespace, queue, pods):
    answer = why(volchart, workload, namespace)
    assert (answer["state"], answer["cause"], answer["findings"]) == ("running", None, [])
    assert (answer["schedulers"], answer["queues"], answer["pods"]) == (["batch"], [queue], {"Running": pods})
    assert volchart("doctor", "-o", "json", code=None).json()["findings"] == []


def test_a_ray_cluster_runs_and_grows(stack, ray, volchart, places):
    for namespace, named, queue in places:
        name = f"serve-{queue}"
        cluster = ray_cluster(name, named)
        stack.submit(cluster, namespace)
        running(stack, ray, name, 3)
        more = [{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 3}]
        stack.cluster.patch("RayCluster", name, more, namespace)
        assert_on_second_scheduler(stack, running(stack, ray, name, 4), queue)
        assert_told_running(volchart, cluster, namespace, queue, 4)


def test_a_ray_job_runs_with_its_submitter_and_finishes(stack, ray, volchart, places):
    for namespace, named, queue in places:
        name = f"tune-{queue}"
        job = ray_job(name, named)
        stack.submit(job, namespace)
        (submitter,) = running(stack, ray, f"{name}-submitter", 1)
        assert_on_second_scheduler(stack, [submitter, *running(stack, ray, name, 3)], queue)
        assert_told_running(volchart, job, namespace, queue, 4)

        stack.kubelet.finish(submitter)
        wait_for_status(stack, ray, job, namespace, lambda status: status.get("jobDeploymentStatus") == "Complete")
        wait_until_gone(stack, ray, name)
        assert why(volchart, job, namespace)["state"] == "finished"


def test_why_names_the_limit_that_holds_up_a_ray_cluster(stack, ray, volchart):
    cluster = ray_cluster("huge", "etl", workers=LIMIT)
    stack.submit(cluster, "data")
    ray.wait_for(lambda: len(stack.pods("huge")) == LIMIT + 1, "its pods")
    answer = why(volchart, cluster, "data")
    stack.cluster.delete("RayCluster", "huge", "data")
    wait_until_gone(stack, ray, "huge")
    assert (answer["state"], answer["schedulers"], answer["cause"]["rule"]) == ("pending", ["batch"], "gang-too-large")


def test_why_names_the_queue_for_which_a_ray_clusters_pod_group_is_refused(stack, ray, volchart, admission):
    """KubeRay itself reports nothing. The command that `why` gives, where it has one, starts the cluster."""
    cases = [("search", "etl", "outside-team"), ("data", "misspelt", "unknown-queue")]
    cases += [(team, None, "unplaced-work") for team in TEAMS if admission == "webhook"]
    for namespace, named, rule in cases:
        name = f"{rule}-{namespace}"
        cluster = ray_cluster(name, named)
        stack.submit(cluster, namespace)
        wait_for_status(stack, ray, cluster, namespace, bool)
        answer = why(volchart, cluster, namespace)
        assert (answer["state"], answer["pods"], answer["cause"]["rule"]) == ("pending", {}, rule)
        if not named:
            (command,) = answer["cause"]["commands"]
            stack.cluster.kubectl(*shlex.split(command)[1:])
            assert_on_second_scheduler(stack, running(stack, ray, name, 3), namespace)
        stack.cluster.delete("RayCluster", name, namespace)
        wait_until_gone(stack, ray, name)


def test_a_spark_application_runs_and_finishes(stack, spark_operator, volchart, places):
    for namespace, named, queue in places:
        stack.submit(spark_application(f"pi-{queue}", named), namespace)
    for namespace, named, queue in places:
        name = f"pi-{queue}"
        application = spark_application(name, named)
        (driver,) = running(stack, spark_operator, name, 1)
        wait_for_spark(stack, spark_operator, application, namespace, "RUNNING")
        as_driver = stack.cluster.as_service_account("spark", namespace)
        for number in (1, 2):
            as_driver.create(executor_of(stack.cluster, driver, number), namespace)
        pods = running(stack, spark_operator, name, 3)
        assert_on_second_scheduler(stack, pods, queue)
        assert_told_running(volchart, application, namespace, queue, 3)

        for pod in pods:
            stack.kubelet.finish(pod)
        wait_for_spark(stack, spark_operator, application, namespace, "COMPLETED")
        assert why(volchart, application, namespace)["state"] == "finished"


def test_a_spark_application_in_a_queue_that_its_team_lacks_fails_with_the_denial(stack, spark_operator):
    application = spark_application("trespass", "etl")
    stack.submit(application, "search")
    wait_for_spark(stack, spark_operator, application, "search", "FAILED")
    status = stack.cluster.get("SparkApplication", "trespass", "search")["status"]
    assert "the team search may use its queues (search) and not etl" in status["applicationState"]["errorMessage"]
    assert stack.pods("trespass") == []
