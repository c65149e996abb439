"""Work that names `volcano` in a routed namespace: `spark` takes it by Volcano's webhook, and `ray` by a policy."""

import pytest

from tests.bed.cluster import MUTATING_POLICIES
from tests.volcano.spark_operator import NAMES, spark_pod, spark_webhook
from tests.volcano.stack import full_stack, render, running_stack, scheduler, scheduler_only
from tests.volcano.workloads import QUEUE, deployment, pod, pod_group, vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

ROUTES = {"webhook": ("data", "spark", "etl"), "policy": ("models", "ray", "training")}
each_route = pytest.mark.parametrize(("namespace", "owner", "queue"), ROUTES.values(), ids=ROUTES)


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    spark, ray = (scheduler(owner, queue, route={"namespaces": [place]}) for place, owner, queue in ROUTES.values())
    with running_stack(tmp_path_factory.mktemp("stack"), flags=MUTATING_POLICIES) as stack:
        stack.add_pool("volcano")
        for namespace, owner, _ in ROUTES.values():
            stack.cluster.add_namespace(namespace)
            stack.add_pool(owner)
        stack.install(render(stack.folder, "main", **full_stack(version, scheduler("volcano", "batch"), spark)))
        stack.install(render(stack.folder, "ray", **scheduler_only(version, ray, ownership={"view": "private"})))
        yield stack


def scheduler_given(stack, workload, namespace):
    return stack.cluster.create(workload, namespace, dry_run=True)["spec"]["schedulerName"]


@each_route
@pytest.mark.parametrize("order", NAMES)
def test_a_spark_operators_pod_is_bound_by_the_routed_scheduler(stack, tmp_path, order, namespace, owner, queue):
    name = f"{owner}-{order}"
    stack.submit(pod_group(name, queue), namespace)
    with spark_webhook(stack.cluster, tmp_path, order):
        assert stack.cluster.create(spark_pod(name), namespace)["spec"]["schedulerName"] == owner
    (bound,) = stack.running(name, 1)
    assert stack.placement(bound) == (owner, queue)


@each_route
@pytest.mark.parametrize("workload", [vcjob, deployment])
def test_other_work_that_names_volcano_is_routed_too(stack, workload, namespace, owner, queue):
    assert stack.placements(workload(f"{owner}-{workload.__name__}", "volcano", queue), namespace) == {(owner, queue)}


@each_route
def test_a_pod_that_did_not_ask_for_volcano_is_left_alone(stack, namespace, owner, queue):
    assert scheduler_given(stack, pod("plain"), namespace) == "default-scheduler"
    assert scheduler_given(stack, pod("packed", schedulerName="binpack"), namespace) == "binpack"
    grouped = spark_pod("grouped")
    grouped["spec"]["schedulerName"] = "binpack"
    assert scheduler_given(stack, grouped, namespace) == "binpack"


def test_other_namespaces_keep_the_primary(stack):
    assert stack.placements(vcjob("elsewhere", "volcano", "batch")) == {("volcano", "batch")}


def test_a_webhook_that_is_down_blocks_no_pod(stack):
    cluster = stack.cluster
    cluster.patch("Deployment", "volcano-admission", {"spec": {"replicas": 0}}, "volcano-system")
    stack.kubelet.wait_for(
        lambda: "failed calling webhook" in (cluster.refusal(vcjob("probe", "volcano", "batch")) or ""),
        "admission to be down",
    )

    def asking(queue):
        return pod("asking", schedulerName="volcano", annotations={QUEUE: queue})

    for namespace in ("default", "data", "models"):
        assert scheduler_given(stack, pod("plain"), namespace) == "default-scheduler"
    assert scheduler_given(stack, asking("etl"), "data") == "volcano"
    assert scheduler_given(stack, asking("training"), "models") == "ray"
