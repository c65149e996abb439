"""The CEL policies that stand in for Volcano's webhooks, on a real API server and beside the real webhooks."""

import pytest

from tests.any_crds import install_any_crds
from tests.bed import ApiError, Helm, documents, need_volcano, shared, wait_for
from tests.bed.cluster import MUTATING_POLICIES
from tests.charts.tenancy import settle
from tests.profiles import rendered, scheduler, stack_of
from tests.volcano.stack import full_stack, render, running_stack
from volchart.catalog.webhooks import POD_MUTATION, WEBHOOKS

POD = {"containers": [{"name": "main", "image": "example.com/main:1"}]}
QUEUE_NAME, MIN, MAX = (
    "scheduling.volcano.sh/queue-name",
    "volcano.sh/jdb-min-available",
    "volcano.sh/jdb-max-unavailable",
)
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
VCJOB = "Job.batch.volcano.sh"


def manifest(api_version, kind, spec, name="sample", **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def task(name="worker", **fields):
    return {"replicas": 2, "template": {"spec": POD}, **({"name": name} if name else {}), **fields}


def job(*tasks, name="sample", **spec):
    return manifest("batch.volcano.sh/v1alpha1", "Job", {"tasks": list(tasks) or [task()], **spec}, name)


def lifecycle(*policies):
    return job(policies=[{"action": "RestartJob", **each} for each in policies])


def queue(levels="", weights="", **spec):
    annotations = {"volcano.sh/hierarchy": levels, "volcano.sh/hierarchy-weights": weights}
    return manifest("scheduling.volcano.sh/v1beta1", "Queue", spec, annotations=annotations)


def pod(annotations, scheduler_name="batch"):
    return manifest("v1", "Pod", POD | {"schedulerName": scheduler_name}, annotations=annotations)


def hypernode(*selectors):
    members = [{"type": "Node", "selector": each} for each in selectors]
    return manifest("topology.volcano.sh/v1alpha1", "HyperNode", {"tier": 1, "members": members})


def jobflow(*targets):
    flows = [{"name": "a"}, {"name": "b", "dependsOn": {"targets": targets}}]
    return manifest("flow.volcano.sh/v1alpha1", "JobFlow", {"flows": flows})


POD_GROUP = manifest("scheduling.volcano.sh/v1beta1", "PodGroup", {"minMember": 1, "queue": "default"})
PARTITIONS = {"totalPartitions": 3, "partitionSize": 2, "minPartitions": 2}
ON_HOST = {"spec": POD | {"hostNetwork": True}}
SOUND = [
    job(),
    job(task(""), task("", minAvailable=1, maxRetry=5), task("host", template=ON_HOST), maxRetry=0),
    job(task("master", replicas=1), task(), plugins={"mpi": []}, minAvailable=2, schedulerName="batch"),
    job(task(replicas=6, partitionPolicy=PARTITIONS)),
    job(task("a"), task("b", dependsOn={"name": ["a"]}), name="n" * 59),
    job(volumes=[{"mountPath": "/a", "volumeClaim": CLAIM}, {"mountPath": "/b", "volumeClaimName": "b"}]),
    lifecycle({"event": "PodFailed"}, {"events": ["PodEvicted", "TaskFailed"]}, {"exitCode": 3}),
    lifecycle({"event": "*"}),
    queue(),
    queue("eng/ml", "2/0.5", weight=3, reclaimable=False),
    queue(guarantee={"resource": {"cpu": "500m"}}, deserved={"cpu": 1}, capability={"cpu": "1000m", "memory": "1Gi"}),
    pod({MIN: "50%"}),
    pod({MIN: "0"}, "default-scheduler"),
    hypernode({"exactMatch": {"name": "a"}}, {"regexMatch": {"pattern": "^b"}}),
    jobflow("a"),
    POD_GROUP,
    POD_GROUP | {"metadata": {"name": "sample", "namespace": "annotated"}},
]
FAULTY = [
    (job(task(), task()), "same name"),
    (job(task("ab"), name="n" * 59), "60 characters"),
    (job(task(minAvailable=3)), "above its replicas"),
    (job(minAvailable=3), "all its tasks"),
    (job(task(replicas=5, partitionPolicy=PARTITIONS)), "totalPartitions"),
    (job(task(template={"spec": {"containers": []}})), "needs a container"),
    (job(task(dependsOn={"name": ["absent"]})), "other tasks"),
    (job(queue="root"), "takes no work"),
    (lifecycle({"event": "PodFailed", "exitCode": 1}), "either events"),
    (lifecycle({}), "either events"),
    (lifecycle({"exitCode": 0}), "may not be 0"),
    (lifecycle({"exitCode": 1}, {"exitCode": 1}), "two lifecycle"),
    (lifecycle({"event": "OutOfSync"}), "event must be"),
    (job(task(policies=[{"event": "PodFailed"}])), "action must be"),
    (lifecycle({"event": "PodFailed"}, {"events": ["PodFailed"]}), "one lifecycle policy only"),
    (lifecycle({"event": "*"}, {"event": "PodFailed"}), "one lifecycle policy only"),
    (job(volumes=[{"mountPath": "/a", "volumeClaimName": name} for name in "ab"]), "mountPath of its own"),
    (job(volumes=[{"mountPath": "/a"}]), "either a volumeClaim"),
    (job(volumes=[{"mountPath": "/a", "volumeClaimName": "a", "volumeClaim": CLAIM}]), "either a volumeClaim"),
    (queue(capability={"cpu": -1}), "negative"),
    (queue(deserved={"memory": "1Gi"}, capability={"memory": "1G"}), "above capability"),
    (queue(guarantee={"resource": {"cpu": 2}}, deserved={"cpu": "1500m"}), "at least as large"),
    (queue(guarantee={"resource": {"cpu": 2}}), "at least as large"),
    (queue("root/a", "1"), "each level"),
    (queue("root/a", "1/0"), "each level"),
    (pod({MIN: "1", MAX: "1"}), "not both"),
    (pod({MAX: "100%"}), "1% to 99%"),
    (jobflow("absent"), "other flows"),
    (jobflow("b"), "other flows"),
]
# Newer CRDs refuse these by themselves.
FAULTY_UNDER_OLD_CRDS = [
    (job(tasks=[]), "needs a task"),
    (job(task("Worker")), "lower-case"),
    (job(maxRetry=-1), "negative"),
    (hypernode(), "needs a member"),
    (hypernode({}), "exactly one"),
    (hypernode({"exactMatch": {"name": ""}}), "needs a name"),
]


def prepare(cluster):
    for name in ("default", "annotated", "search"):
        cluster.add_namespace(name)
    cluster.patch("Namespace", "annotated", {"metadata": {"annotations": {QUEUE_NAME: "etl"}}})


@pytest.fixture(scope="module")
def cluster(start_cluster, tmp_path_factory):
    cluster, folder = start_cluster(flags=MUTATING_POLICIES), tmp_path_factory.mktemp("policies")
    install_any_crds(cluster, "1.15.1")
    prepare(cluster)
    for older in (job(minAvailable=9), queue(capability={"cpu": -1})):
        cluster.create(older | {"metadata": {"name": "older"}})
    stack = stack_of(
        folder,
        admission={"enabled": False, "policies": {"validating": True, "mutating": True}},
        ownership={"enforce": "none"},
        schedulers=[scheduler("batch", primary=True), scheduler("spark")],
        teams=[{"name": "search", "scheduler": "spark", "namespaces": ["search"], "queues": [{"name": "search"}]}],
    )
    helm, output = Helm().on(cluster), rendered(stack, folder)
    helm.install_output(output, only=["volcano-control-plane"])
    # Helm does not try again while the policy for Queues still lacks the schema of their new CRD.
    wait_for(lambda: stored(cluster, queue())["spec"].get("reclaimable"), "the mutating policy for Queues")
    helm.install_output(output, only=["spark-scheduler"])
    settle(cluster)
    # A policy that is in force can still lack the schema of the Job CRD.
    wait_for(lambda: stored(cluster, job(), "search")["spec"].get("queue") == "search", "the mutating policies")
    return cluster


def stored(cluster, body, namespace="default"):
    return cluster.create(body, namespace, dry_run=True)


def test_sound_objects_pass(cluster):
    assert [cluster.refusal(each) for each in SOUND] == [None] * len(SOUND)


def test_each_fault_is_refused_with_its_reason(cluster):
    assert [(reason, found) for each, reason in FAULTY if reason not in (found := cluster.refusal(each))] == []


def test_volcanos_examples_pass(cluster):
    examples = [each for file in sorted(shared("workloads").iterdir()) for each in documents(file.read_text())]
    refusals = [cluster.refusal(each) or "" for each in examples if ".volcano.sh/" in each["apiVersion"]]
    assert len(refusals) > 5
    assert [each for each in refusals if "volcano-check" in each] == []


def test_a_job_gets_its_defaults_in_every_task(cluster):
    spec = stored(cluster, SOUND[1])["spec"]
    assert (spec["schedulerName"], spec["minAvailable"], spec["maxRetry"]) == ("batch", 5, 3)
    tasks = [(each["name"], each["minAvailable"], each["maxRetry"]) for each in spec["tasks"]]
    assert tasks == [("default0", 2, 3), ("default1", 1, 5), ("host", 2, 3)]
    assert spec["tasks"][2]["template"]["spec"]["dnsPolicy"] == "ClusterFirstWithHostNet"
    assert stored(cluster, SOUND[2])["spec"]["plugins"] == {"mpi": [], "svc": [], "ssh": []}
    assert stored(cluster, SOUND[3])["spec"]["minAvailable"] == 4


def test_queues_and_podgroups_get_their_defaults(cluster):
    made = stored(cluster, queue("eng", "2"))
    assert sorted(made["metadata"]["annotations"].values()) == ["1/2", "root/eng"]
    assert (made["spec"]["weight"], made["spec"]["reclaimable"]) == (1, True)
    bare = {key: value for key, value in queue().items() if key != "spec"}
    assert stored(cluster, bare)["spec"]["reclaimable"] is True
    assert [stored(cluster, POD_GROUP, name)["spec"]["queue"] for name in ("default", "annotated")] == [
        "default",
        "etl",
    ]


def test_a_teams_job_gets_the_teams_scheduler(cluster):
    assert stored(cluster, job(queue="search"), "search")["spec"]["schedulerName"] == "spark"


def test_a_job_may_scale_but_keeps_its_queue_and_tasks(cluster):
    cluster.create(job(name="running", volumes=[{"mountPath": "/a", "volumeClaim": CLAIM}]))
    for path, value in (("/spec/tasks/0/replicas", 5), ("/spec/volumes/0/volumeClaimName", "made")):
        cluster.patch(VCJOB, "running", [{"op": "add", "path": path, "value": value}])
    for path, value in (("/spec/queue", "other"), ("/spec/tasks/-", task("more"))):
        with pytest.raises(ApiError, match="neither its queue"):
            cluster.patch(VCJOB, "running", [{"op": "add", "path": path, "value": value}])


def test_a_faulty_object_from_before_can_get_a_label(cluster):
    for kind in (VCJOB, "Queue"):
        assert cluster.patch(kind, "older", {"metadata": {"labels": {"a": "b"}}})["metadata"]["labels"] == {"a": "b"}


def test_only_default_and_root_cannot_be_deleted(cluster):
    for name in ("default", "other"):
        cluster.create(queue() | {"metadata": {"name": name}})
    cluster.delete("Queue", "other")
    with pytest.raises(ApiError, match="cannot be deleted"):
        cluster.delete("Queue", "default")
    assert not cluster.get("Queue", "other")


def test_volcanos_webhooks_give_the_same_answers(cluster, tmp_path):
    need_volcano("1.15.1")

    def essence(value):
        """The webhook writes empty maps back."""
        if isinstance(value, dict):
            return {key: essence(inner) for key, inner in value.items() if inner not in ({}, None)}
        return [essence(each) for each in value] if isinstance(value, list) else value

    def answers(server):
        made = [stored(server, each) for each in SOUND if each["kind"] != "Pod"]
        refused = [bool(server.refusal(each)) for each in (*SOUND, *(each for each, _ in FAULTY))]
        return [(essence(each["spec"]), each["metadata"].get("annotations")) for each in made], refused

    admission = {"webhooks": [each.path for each in WEBHOOKS if each.path != POD_MUTATION]}
    profile = full_stack("1.15.1", scheduler("batch", "etl"), admission=admission, ownership={"enforce": "none"})
    with running_stack(tmp_path) as stack:
        stack.install(render(tmp_path, "main", **profile))
        prepare(stack.cluster)
        wait_for(lambda: not any(stack.cluster.refusal(job(queue=name)) for name in ("default", "etl")), "open queues")
        assert answers(stack.cluster) == answers(cluster)


def test_faults_that_only_newer_crds_refuse(cluster):
    """It comes last, as it changes the module's CRDs."""
    for name in ("jobs.batch.volcano.sh", "hypernodes.topology.volcano.sh"):
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        cluster.patch(
            "crd", name, [{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": anything}]
        )
    for each, reason in FAULTY_UNDER_OLD_CRDS:
        wait_for(lambda each=each, reason=reason: reason in (cluster.refusal(each) or ""), reason, timeout=20)
