"""The bundled profile `teams` beside Kubernetes' own scheduler, with and without MutatingAdmissionPolicy."""

import json

import pytest

from tests.bed import ApiError, Volchart, wait_for
from tests.bed.cluster import MUTATING_POLICIES
from tests.charts.tenancy import DEDICATED, denial, work
from tests.volcano.spark_operator import NAMES, spark_pod, spark_webhook
from tests.volcano.stack import DEDICATED_TAINT, full_stack, pool, render, running_stack
from tests.volcano.workloads import GROUP, QUEUE, deployment, pod, vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

GPU_TAINT = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
SPOT_TAINT = {"key": "spot", "value": "yes", "effect": "NoSchedule"}
TAINTS = {"general": [], "batch": [DEDICATED_TAINT], "gpu": [DEDICATED_TAINT, GPU_TAINT], "spot": [SPOT_TAINT]}
ADDITIONS = (
    {"name": "batch", "queues": [{"name": "bulk"}]},
    {
        "name": "training",
        "nodePool": {"autoscaled": True},
        "queues": [{"name": "tuning"}],
        "route": {"namespaces": ["routed"]},
    },
    {"name": "packed", "engine": "kube-scheduler", "version": "1.34.3", "nodePool": pool("spot", taints=[SPOT_TAINT])},
)
KINDS = ("Pod", "Deployment", "StatefulSet", "Job", "CronJob", "vcjob")


def charts(stack, version, **settings):
    return render(stack.folder, "main", extends="teams", **full_stack(version, *ADDITIONS, **settings))


@pytest.fixture(scope="module", params=[(MUTATING_POLICIES, 4), ((), 3)], ids=["policies-helm4", "webhook-helm3"])
def stack(request, version, tmp_path_factory):
    flags, helm = request.param
    with running_stack(tmp_path_factory.mktemp("stack"), flags=flags, helm=helm) as stack:
        for name, taints in TAINTS.items():
            stack.add_pool(name, cpu=100, taints=taints)
        for namespace in ("search", "search-dev", "vision", "routed", "late"):
            stack.cluster.add_namespace(namespace)
        stack.install(charts(stack, version))
        stack.cluster.start_scheduler()
        yield stack


@pytest.fixture(autouse=True)
def empty_pools(stack):
    for namespace in ("default", "search", "routed"):
        stack.clear(namespace)


def places_work(stack):
    return bool(stack.cluster.resource("MutatingAdmissionPolicy"))


def pools_of(pods):
    return {each["spec"]["nodeName"] for each in pods}


def tolerated(made):
    """Without the two that Kubernetes gives every pod."""
    return sorted(each["key"] for each in made["spec"]["tolerations"] if not each["key"].startswith("node."))


def test_a_dedicated_scheduler_gets_its_whole_pool_while_ordinary_pods_flood_the_cluster(stack):
    assert pools_of(stack.flood(300)) == {"general"}
    stack.demand("wanted", "volcano", "bulk", 100)
    assert stack.settled_cpus("batch", "wanted") == [100]
    assert pools_of(stack.pods("wanted")) == {"batch"}


@pytest.mark.parametrize(
    ("name", "queue", "place"),
    [
        ("volcano", "default", "general"),
        ("volcano", "bulk", "batch"),
        ("batch", "bulk", "batch"),
        ("volcano", "tuning", "gpu"),
        ("gpu", "tuning", "gpu"),
    ],
)
def test_the_queue_chooses_the_pool_under_each_of_its_schedulers_names(stack, name, queue, place):
    for workload in (vcjob, deployment):
        assert stack.placements(workload(f"{name}-{queue}-{workload.__name__}", name, queue)) == {(place, queue)}


def test_a_pool_that_is_tainted_and_not_dedicated_takes_its_schedulers_pods(stack):
    stack.cluster.create(pod("cheap", schedulerName="packed"))
    assert pools_of(stack.running("cheap", 1)) == {"spot"}


def test_a_dedicated_scheduler_still_heeds_other_taints(stack):
    def taint(*taints):
        stack.cluster.patch("Node", "batch", {"spec": {"taints": [DEDICATED_TAINT, *taints]}})
        stack.wait_cycles(stack.only_replica("batch"), 2)

    taint({"key": "draining", "effect": "NoSchedule"})
    stack.demand("held", "volcano", "bulk", 5)
    held = stack.settled_cpus("batch", "held")
    taint()
    assert (held, stack.settled_cpus("batch", "held")) == ([0], [5])


def test_an_ordinary_pod_gets_no_toleration_and_may_bring_none(stack):
    assert tolerated(stack.cluster.create(pod("plain"), dry_run=True)) == []
    assert "has no dedicated pool" in denial(stack.cluster.create, pod("squatter", tolerations=[DEDICATED]))


def test_a_pod_that_names_a_resource_group_gets_its_toleration_too(stack):
    made = pod("x", schedulerName="batch", annotations={QUEUE: "bulk", "volcano.sh/resource-group": "mine"})
    assert DEDICATED["key"] in tolerated(stack.cluster.create(made, dry_run=True))


def operators_pod(stack, folder, order, namespace):
    with spark_webhook(stack.cluster, folder, order):
        return stack.cluster.create(spark_pod("driver"), namespace, dry_run=True)


@pytest.mark.parametrize("order", NAMES)
def test_a_routed_pod_gets_its_pools_tolerations(stack, tmp_path, order):
    made = operators_pod(stack, tmp_path, order, "routed")
    assert (made["spec"]["schedulerName"], set(tolerated(made))) == ("training", {GPU_TAINT["key"], DEDICATED["key"]})


def test_an_operators_pod_gets_the_toleration_once(stack, tmp_path):
    assert tolerated(operators_pod(stack, tmp_path, "operator-first", "default")).count(DEDICATED["key"]) == 1


def test_only_the_policy_serves_an_operator_whose_webhook_runs_after_volcanos(stack, tmp_path):
    made = operators_pod(stack, tmp_path, "operator-last", "default")
    assert tolerated(made).count(DEDICATED["key"]) == places_work(stack)


def test_an_autoscaler_is_told_the_pool_only_where_it_is_known(stack):
    def selector(queue):
        made = pod("x", schedulerName="volcano", annotations={QUEUE: queue}, nodeSelector={"zone": "a"})
        return stack.cluster.create(made, dry_run=True)["spec"]["nodeSelector"]

    assert selector("tuning") == {"zone": "a", "pool": "gpu"}
    assert selector("bulk") == selector("default") == {"zone": "a"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_members_work_that_names_nothing_runs_in_the_teams_queue_and_pool(stack, kind):
    member, name = stack.cluster.as_member("search-engineers"), kind.lower()
    made = work(kind, name=name)
    if not places_work(stack):
        assert "search and schedulerName: volcano" in denial(member.create, made, "search")
        made = work(kind, "volcano", "search", name=name)
    if kind == "CronJob":
        made["spec"] |= {"schedule": "@every 2s", "concurrencyPolicy": "Forbid"}
    wait_for(lambda: not member.refusal(made, "search"), "the CRDs' schemas")
    member.create(made, "search")
    assert set(map(stack.placement, stack.running(name, 1 if kind == "Pod" else 2))) == {("batch", "search")}


def test_a_teams_ordinary_pods_stop_at_its_limit(stack):
    named = ("", "") if places_work(stack) else ("volcano", "search")
    made = work("Deployment", *named, name="greedy", containers=pod("x", cpu=20)["spec"]["containers"])
    made["spec"]["replicas"] = 5
    stack.cluster.create(made, "search")
    stack.running("greedy", 3)
    stack.wait_cycles(stack.only_replica("batch"), 3)
    assert sum("nodeName" in each["spec"] for each in stack.pods("greedy")) == 3


def test_a_member_can_ask_why_and_cannot_change_a_queue(stack):
    member = stack.cluster.as_member("search-engineers")
    stack.submit(vcjob("huge", "volcano", "search", cpu=40), "search")
    stack.kubelet.wait_for(lambda: member.list("PodGroup", "search"), "the PodGroup")
    kubeconfig = stack.cluster.member_kubeconfig("search-engineers")
    asked = ("why", "vcjob/huge", "-n", "search", "--kubeconfig", kubeconfig, "-o", "json")
    cause = Volchart(cwd=stack.folder)(*asked, code=None).json()["cause"]
    assert "search" in cause["message"]
    assert "64" in cause["message"]
    with pytest.raises(ApiError, match='User "member" cannot'):
        member.patch("Queue", "search", {"spec": {"capability": {"cpu": 100}}})


def test_work_from_before_its_team_keeps_its_place_in_its_later_pods(stack, version):
    cluster, old = stack.cluster, {"old-plain": "", "old-gang": "volcano"}
    for name, scheduler in old.items():
        cluster.create(work("Deployment", scheduler, name=name), "late")
        stack.running(name)
    team = {
        "name": "late",
        "scheduler": "batch",
        "namespaces": ["late"],
        "queues": [{"name": "late"}],
        "capture": "all",
    }
    (stack.folder / "late.yaml").write_text(json.dumps(team))
    stack.install(charts(stack, version, teamsFrom=["late.yaml"]), only=["batch-scheduler"])
    wait_for(lambda: cluster.refusal(work("Pod", "volcano", "default"), "late"), "the team's policy")

    for name in old:
        cluster.delete("Pod", stack.pods(name)[0]["metadata"]["name"], "late", grace=0)
        assert pools_of(stack.running(name)) == {"general"}
    assert {stack.placement(each) for each in stack.running("old-gang")} == {("general", "default")}
    assert not any(GROUP in each["metadata"].get("annotations", {}) for each in stack.pods("old-plain"))
    assert stack.placements(deployment("new", "volcano", "late"), "late") == {("batch", "late")}
    stack.clear("late")


def test_admission_that_is_down_blocks_no_pod(stack):
    cluster = stack.cluster
    cluster.patch("Deployment", "volcano-admission", {"spec": {"replicas": 0}}, "volcano-system")
    stack.kubelet.wait_for(
        lambda: "failed calling webhook" in (cluster.refusal(vcjob("probe", "volcano", "bulk")) or ""),
        "admission to be down",
    )
    for namespace in ("kube-system", "volcano-system", "batch-system", "default"):
        assert cluster.refusal(pod("plain"), namespace) is None
    made = cluster.create(pod("x", schedulerName="batch", annotations={QUEUE: "bulk"}), dry_run=True)
    assert (DEDICATED["key"] in tolerated(made)) == places_work(stack)

    cluster.patch("Deployment", "volcano-admission", {"spec": {"replicas": 1}}, "volcano-system")
    assert stack.placements(vcjob("afterwards", "volcano", "bulk")) == {("batch", "bulk")}
