"""Under dispatch by queue, busy queues change their scheduler by plain Helm. Each pool has 100 CPUs."""

import pytest

from tests.volcano.stack import WAIT, full_stack, render, running_stack, scheduler
from tests.volcano.workloads import GROUP, pod, pod_group, vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

ACTIONS = ["enqueue", "allocate", "preempt", "reclaim", "backfill"]
LIMITED = {"name": "limited", "capability": {"cpu": 40}}
BORROWER = {"name": "borrower", "deserved": {"cpu": 10}}
TREE = (
    {"name": "research", "capability": {"cpu": 60}, "deserved": {"cpu": 20}},
    {"name": "vision", "parent": "research", "deserved": {"cpu": 10}},
    {"name": "speech", "parent": "research", "deserved": {"cpu": 10}},
)
SETTINGS = {"actions": ACTIONS, "leaderElection": False}
HIERARCHY = {"plugins": [{"name": "capacity", "enableHierarchy": True}]}


class Owners:
    """Which scheduler has which queues. `ray` is a private secondary that can take a tree."""

    def __init__(self, stack, version):
        self.stack, self.version, self.aliases = stack, version, []
        self.queues = {
            "volcano": [{"name": "home", "deserved": {"cpu": 50}}, LIMITED, BORROWER, *TREE],
            "spark": [{"name": "etl", "deserved": {"cpu": 50}}],
            "ray": [{"name": "serve"}],
        }

    def charts(self):
        more = {"volcano": HIERARCHY, "spark": {"aliases": self.aliases}, "ray": HIERARCHY}
        schedulers = (scheduler(name, *queues, **SETTINGS, **more[name]) for name, queues in self.queues.items())
        profile = full_stack(self.version, *schedulers, ownership={"dispatch": "queue"})
        return render(self.stack.folder, "main", **profile)

    def move(self, new, *queues):
        old = next(name for name, own in self.queues.items() if queues[0] in own)
        if old == new:
            return
        self.queues[old] = [each for each in self.queues[old] if each not in queues]
        self.queues[new] += queues
        charts = self.charts()
        for name in (old, new):
            flags = (*WAIT, "--take-ownership", "--force-conflicts")
            self.stack.helm.install_output(charts, *flags, only=[f"{name}-scheduler"])
        for name in (old, new):
            self.stack.wait_cycles(self.stack.only_replica(name), 2)


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


@pytest.fixture(scope="module")
def owners(stack, version):
    owners = Owners(stack, version)
    for name in owners.queues:
        stack.add_pool(name, cpu=100)
    urgent = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}}
    stack.cluster.create(urgent | {"value": 1000})
    stack.install(owners.charts())
    return owners


@pytest.fixture(autouse=True)
def empty_pools(stack, owners):
    stack.clear()


def bound(stack, app):
    """Each bound pod's pool, by its UID."""
    pods = (each for each in stack.pods(app) if "nodeName" in each["spec"])
    return {each["metadata"]["uid"]: each["spec"]["nodeName"] for each in pods}


def fill(stack, app, owner, queue, cpus):
    stack.demand(app, "volcano", queue, cpus)
    assert stack.settled_cpus(owner, app) == [cpus]
    stack.running(app, cpus // 5)
    return bound(stack, app)


def test_waiting_work_starts_on_the_new_pool_and_the_limit_holds_across_both(stack, owners):
    owners.move("volcano", LIMITED)
    old = fill(stack, "old", "volcano", "limited", 20)
    stack.cluster.create(pod("filler", cpu=80, nodeName="volcano"))
    stack.wait_cycles(stack.only_replica("volcano"), 2)
    stack.demand("waiting", "volcano", "limited", 30)
    assert stack.settled_cpus("volcano", "waiting") == [0]

    owners.move("spark", LIMITED)
    assert stack.settled_cpus("spark", "waiting") == [20]
    assert bound(stack, "old") == old
    for each in stack.pods("old")[:2]:
        stack.kubelet.finish(each)
    assert {each["spec"]["nodeName"] for each in stack.running("waiting", 6)} == {"spark"}


def test_preempt_evicts_on_the_new_pool_and_never_on_the_old(stack, owners):
    def ask_urgently(name, cpus):
        group = pod_group(name, "limited", cpus)
        del group["spec"]["minResources"]  # with them, a full queue would not even enqueue it
        group["spec"]["priorityClassName"] = "urgent"
        stack.submit(group)
        fields = {"schedulerName": "volcano", "priorityClassName": "urgent"}
        stack.cluster.create(pod(name, annotations={GROUP: name}, cpu=cpus, **fields))

    owners.move("volcano", LIMITED)
    old = fill(stack, "old", "volcano", "limited", 30)
    owners.move("spark", LIMITED)
    fill(stack, "new", "spark", "limited", 10)

    ask_urgently("urgent", 10)
    stack.running("urgent", 1)
    assert bound(stack, "new") == {}
    ask_urgently("too-late", 10)
    stack.wait_cycles(stack.only_replica("spark"), 5)
    assert (bound(stack, "too-late"), bound(stack, "old")) == ({}, old)


def test_neither_scheduler_reclaims_the_pods_left_on_the_old_pool(stack, owners):
    owners.move("volcano", BORROWER)
    old = fill(stack, "old", "volcano", "borrower", 60)
    owners.move("spark", BORROWER)
    fill(stack, "new", "spark", "borrower", 40)
    stack.cluster.create(pod("filler", cpu=50, nodeName="spark"))
    stack.wait_cycles(stack.only_replica("spark"), 2)

    stack.demand("etl", "volcano", "etl", 30)
    stack.running("etl", 6)
    assert stack.cpus("new") <= 20
    stack.demand("home", "volcano", "home", 50)
    assert stack.settled_cpus("volcano", "home") == [40]
    assert bound(stack, "old") == old


def test_a_queue_that_runs_more_than_its_new_pool_holds_starts_nothing_there(stack, owners):
    owners.move("volcano", BORROWER)
    fill(stack, "old", "volcano", "borrower", 100)
    owners.move("spark", BORROWER)
    stack.demand("new", "volcano", "borrower", 10)
    assert stack.settled_cpus("spark", "new") == [0]
    stack.kubelet.finish(stack.pods("old")[0])
    stack.running("new", 1)


def test_a_half_placed_gang_is_completed_on_the_new_pool(stack, owners):
    owners.move("volcano", LIMITED)
    stack.submit(vcjob("gang", "volcano", "limited", replicas=4, cpu=10))
    lost = stack.running("gang", 4)[:2]
    stack.cluster.create(pod("filler", cpu=80, nodeName="volcano"))
    stack.wait_cycles(stack.only_replica("volcano"), 2)
    for each in lost:
        stack.cluster.delete("Pod", each["metadata"]["name"], grace=0)
    stack.kubelet.wait_for(lambda: len(stack.pods("gang")) == 4, "the replacements")
    stack.wait_cycles(stack.only_replica("volcano"), 2)
    survivors = bound(stack, "gang")
    assert len(survivors) == 2

    owners.move("spark", LIMITED)
    stack.running("gang", 4)
    assert bound(stack, "gang").items() > survivors.items()
    assert sorted(bound(stack, "gang").values()) == ["spark", "spark", "volcano", "volcano"]
    stack.run_to_completion("gang", 4)
    stack.kubelet.wait_for(
        lambda: stack.cluster.get("vcjob", "gang")["status"]["state"]["phase"] == "Completed", "its end"
    )


def relabel(stack, queue, owner):
    labels = {"volchart.io/scheduler": owner, "volchart.io/secondary": None if owner == "volcano" else "true"}
    stack.cluster.patch("Queue", queue["name"], {"metadata": {"labels": labels}})


def test_a_scheduler_crashes_while_it_sees_a_busy_child_without_its_parent(stack, owners):
    fill(stack, "old", "volcano", "vision", 5)
    replica = stack.only_replica("volcano")
    relabel(stack, TREE[0], "ray")
    stack.kubelet.wait_for(lambda: replica.crashes, "the crash")
    relabel(stack, TREE[0], "volcano")
    assert stack.placements(vcjob("afterwards", "volcano", "vision")) == {("volcano", "vision")}
    assert [trouble for trouble in stack.new_troubles() if not trouble.startswith(f"{replica.name} ")] == []


def test_a_busy_tree_moves_and_moves_back_once_its_children_are_hidden(stack, owners):
    def move_tree(new):
        for child in TREE[1:]:
            relabel(stack, child, "in.transit")
        owners.move(new, *TREE)
        for child in TREE[1:] if new == "volcano" else ():
            relabel(stack, child, new)  # Helm removes no label that somebody else has set

    old = fill(stack, "old", "volcano", "vision", 30)
    move_tree("ray")
    stack.demand("new", "volcano", "speech", 20)
    assert stack.settled_cpus("ray", "new") == [20]
    move_tree("volcano")
    stack.demand("last", "volcano", "speech", 20)
    assert stack.settled_cpus("volcano", "last") == [10]
    assert (bound(stack, "old"), set(bound(stack, "new").values())) == (old, {"ray"})


def test_work_that_names_the_old_owner_waits_until_the_new_one_has_that_alias(stack, owners):
    owners.move("ray", LIMITED)
    stack.cluster.create(pod("filler", cpu=100, nodeName="ray"))
    stack.wait_cycles(stack.only_replica("ray"), 2)
    stack.demand("named", "ray", "limited", 10)
    owners.move("spark", LIMITED)
    assert stack.settled_cpus("spark", "named") == [0]

    owners.aliases = ["ray"]
    stack.install(owners.charts(), only=["spark-scheduler"])
    assert {each["spec"]["nodeName"] for each in stack.running("named")} == {"spark"}
    stack.clear()
    assert stack.placements(vcjob("own", "ray", "serve")) == {("ray", "serve")}


@pytest.mark.parametrize(("late", "share"), [("limited", 0), ("etl", 40)])
def test_a_late_queue_gets_part_of_a_full_pool_only_if_it_deserves_some(stack, owners, late, share):
    for queue in (LIMITED, BORROWER):
        owners.move("spark", queue)
    fill(stack, "early", "spark", "borrower", 100)
    stack.demand("late", "volcano", late, 40)
    assert stack.settled_cpus("spark", "late") == [share]
