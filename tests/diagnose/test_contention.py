"""Which other work `why` names, from plain data. `test_differential.py` holds the same sums to the real scheduler."""

import json
from datetime import UTC, datetime

import pytest
from semver import Version

from tests.diagnose.clinic import queue
from tests.workloads.samples import GROUP, deployment, pod, pod_group, template
from volchart.diagnose.causes import first_cause
from volchart.diagnose.waiting_gang import WaitingGang, waiting_gangs
from volchart.live.workload_tree import WorkloadTree
from volchart.model.nodes import Node
from volchart.model.pods import Group, Pod
from volchart.model.queues import queues_by_name
from volchart.model.recognition import components_in
from volchart.model.resources import amounts
from volchart.model.state import LiveState

BORN = {"namespace": "default", "creationTimestamp": "2026-01-01T00:00:00Z", "uid": "1"}
SERVICE = {
    "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "2", "controller": True}]
}


def work(name, in_queue, cpu, nodes=("",), phase="Running", about=None, **spec):
    """A PodGroup and then its pods, one for each of `nodes`."""
    group = pod_group(in_queue, name, cpu=cpu * max(1, len(nodes)), members=max(1, len(nodes)), **BORN)
    pods = (template("volcano", cpu=cpu, annotations={GROUP: name}, nodeName=node, **spec) for node in nodes)
    return [
        group | {"status": {"phase": phase}},
        *(pod(each, f"{name}-{n}", **BORN, **about or {}) for n, each in enumerate(pods)),
    ]


def cause_of(subject, *others, plugins=("capacity",), knows_groups=True, gang=True, state="Open", flags=(), **specs):
    """On two nodes of 8 CPUs, with the queues `a` and `b`."""
    container = {"name": "it", "image": "volcanosh/vc-scheduler:v1.15.1", "args": ["--leader-elect=false", *flags]}
    running = deployment(template(containers=[container]), "it", replicas=1, **BORN) | {"status": {"readyReplicas": 1}}
    plugins = (*["gang"] * gang, "predicates", *plugins)
    tier = [{"name": each} if isinstance(each, str) else each for each in plugins]
    config = {"actions": "enqueue, allocate, backfill", "tiers": [{"plugins": tier}]}
    queues = [queue(name, **specs.get(name, {})) | {"status": {"state": state}} for name in {"a", "b", *specs}]
    groups = [Group.of(each[0]) for each in (subject, *others)]
    live = LiveState(
        components=[each.with_config(json.dumps(config)) for each in components_in([running])],
        queues=queues_by_name(queues),
        nodes=[Node(name, {"name": name}, amounts({"cpu": 8, "pods": 99}), [], True, False) for name in "xy"],
        pods=[Pod.of(each, {}) for gang in (subject, *others) for each in gang[1:]],
        groups=groups if knows_groups else [],
        now=datetime.now(UTC),
        version=Version(1, 34),
    )
    group, *pods = subject
    name = group["metadata"]["name"]
    tree = WorkloadTree(group, [], pods, {name: group}, {name: pods}, [])
    return first_cause(WaitingGang(tree, live, next(waiting_gangs(tree))[1], name))


def named(cause):
    return sorted(title.removeprefix("PodGroup default/") for title in cause.factors)


CAPPED = {"capability": {"cpu": 4}}
NOWHERE = {"nodeSelector": {"name": "z"}}


def test_it_names_the_least_work_whose_end_frees_one_node():
    others = [
        work(f"{node}{n}", "b", cpu, [node])
        for node, sizes in (("x", (2, 2, 2)), ("y", (3, 4)))
        for n, cpu in enumerate(sizes)
    ]
    cause = cause_of(work("it", "a", 6, phase="Inqueue"), *others, plugins=())
    assert (cause.rule, named(cause)) == ("nodes-full", ["x0", "x1"])
    assert cause.hint.startswith("wait for PodGroup default/x1 and PodGroup default/x0 to end")


@pytest.mark.parametrize(("plugins", "rule"), [(("proportion",), "queue-closed"), ((), "nodes-full")])
def test_a_closed_queue_stops_a_podgroup_only_under_a_quota_plugin(plugins, rule):
    full = work("full", "b", 8, ["x", "y"])
    assert cause_of(work("it", "a", 4, phase="Inqueue"), full, plugins=plugins, state="Closed").rule == rule


@pytest.mark.parametrize(("gang", "rule"), [(True, "gang-incomplete"), (False, "nodes-full")])
def test_missing_members_stop_a_podgroup_only_under_the_gang_plugin(gang, rule):
    short, full = work("it", "a", 4, ["", ""], phase="Inqueue")[:-1], work("full", "b", 8, ["x", "y"])
    assert cause_of(short, full, plugins=(), gang=gang).rule == rule


def test_it_does_not_say_wait_for_all_of_a_resource_that_proportion_divides():
    whole = work("it", "a", 8, ["", ""], phase="Inqueue")
    running, waiting = work("running", "a", 1, ["x"]), work("waiting", "b", 0, phase="Inqueue")
    waiting[1]["spec"]["containers"][0]["resources"] = {"requests": {"example.com/gpu": "1"}}
    assert cause_of(whole, running, plugins=("proportion",)).hint.startswith("wait for")
    assert "the rounding of `proportion`" in cause_of(whole, running, waiting, plugins=("proportion",)).hint


def test_a_full_queue_on_full_nodes_needs_the_end_of_both():
    others = work("mate", "a", 3, ["y"]), work("squatter", "b", 8, ["x"])
    cause = cause_of(work("it", "a", 2, phase="Pending", nodeSelector={"name": "x"}), *others, a=CAPPED)
    assert (cause.rule, named(cause)) == ("queue-full", ["mate", "squatter"])


@pytest.mark.parametrize(
    ("others", "rule", "hint"),
    [
        ([work("orphan", "a", 4, (), "Inqueue")], "held-quota", "fix or delete PodGroup default/orphan"),
        ([work("lost", "a", 4, phase="Inqueue", **NOWHERE)], "held-quota", "fix or delete PodGroup default/lost"),
        ([work("web", "a", 4, ["x"], about=SERVICE)], "queue-full", "scale down PodGroup default/web"),
        (
            [work("first", "a", 4, ["x"]), work("lost", "a", 4, phase="Pending", **NOWHERE)],
            "held-quota",
            "fix or delete PodGroup default/lost (the end of PodGroup default/first is needed too)",
        ),
    ],
    ids=["no pods", "never starts", "never ends", "would take the room"],
)
def test_it_does_not_say_wait_where_the_end_of_running_work_is_not_enough(others, rule, hint):
    cause = cause_of(work("it", "a", 1, phase="Pending"), *others, a=CAPPED)
    assert (cause.rule, cause.hint.partition(", or ")[0]) == (rule, hint)


def test_a_rule_that_is_not_worked_out_is_named_in_place_of_wait():
    spread = [{"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]
    cause = cause_of(
        work("it", "a", 1, phase="Pending", topologySpreadConstraints=spread), work("first", "a", 4, ["x"]), a=CAPPED
    )
    assert "it is not known whether its topology spread" in cause.hint
    assert "wait" not in cause.hint


def test_overcommit_counts_the_backlog_of_other_queues():
    pinned = {"nodeSelector": {"name": "x"}}
    others = [work("one", "b", 5, ["x"]), *(work(name, "b", 5, phase="Inqueue", **pinned) for name in ("two", "three"))]
    cause = cause_of(work("it", "a", 5, phase="Pending"), *others, plugins=("overcommit",))
    assert (cause.rule, named(cause)) == ("overcommitted", ["one"])
    assert (
        'uses 5 and has promised 10 (to PodGroup default/two in "b" and PodGroup default/three in "b") of 19.2'
        in cause.message
    )


def test_proportion_deals_what_one_queue_does_not_ask_for_to_the_other():
    others = (
        work("first", "a", 5, ["x", "y"]),
        work("rival", "b", 3, ["x"]),
        work("next", "b", 2, phase="Inqueue", **NOWHERE),
    )
    cause = cause_of(work("it", "a", 2, phase="Inqueue"), *others, plugins=("proportion",))
    assert "uses 10 and `proportion` assures it only 11 of 16" in cause.message


def test_a_borrower_is_named_with_the_reason_why_nothing_is_reclaimed():
    share = {"deserved": {"cpu": 8}}
    cause = cause_of(work("it", "a", 2, phase="Inqueue"), work("big", "b", 8, ["x", "y"]), a=share, b=share)
    assert (cause.rule, named(cause)) == ("borrowed-share", ["big"])
    assert cause.message.endswith('"b" uses 16 against its 8, and "volcano" has no action `reclaim`')


def test_a_podgroup_in_a_parent_stops_every_queue():
    tree = {"name": "capacity", "enableHierarchy": True}
    cause = cause_of(
        work("it", "a", 1, phase="Pending"), work("early", "b", 1, ["x"]), plugins=(tree,), c={"parent": "b"}
    )
    assert cause.rule == "non-leaf-queue"
    assert 'PodGroup default/early is in the queue "b"' in cause.message


def waiting(cpu=1, **settings):
    return work("it", "a", cpu, phase="Pending", **settings)


def with_pods(gang, **fields):
    return [gang[0], *(each | fields for each in gang[1:])]


NO_IMAGE = {"containerStatuses": [{"name": "work", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}
RAY = {"ownerReferences": [SERVICE["ownerReferences"][0] | {"apiVersion": "ray.io/v1", "kind": "RayCluster"}]}


@pytest.mark.parametrize(
    ("first", "hint"),
    [
        (work("first", "a", 4, ["x"], restartPolicy="Always"), "delete PodGroup default/first (`restartPolicy"),
        (work("first", "a", 4, ["x"], restartPolicy="Always", about=RAY), "scale down PodGroup default/first"),
        (work("first", "a", 4, ["x"], restartPolicy="Always", activeDeadlineSeconds=9), "wait for"),
        (with_pods(work("first", "a", 4, ["x"]), status=NO_IMAGE), "fix or delete PodGroup default/first"),
    ],
    ids=["a bare pod", "an operator's service", "a deadline", "no image"],
)
def test_it_says_wait_only_for_pods_that_can_end(first, hint):
    assert cause_of(waiting(), first, a=CAPPED).hint.startswith(hint)


def test_a_waiting_service_would_take_the_room_and_keep_it():
    others = work("x", "b", 8, ["x"]), work("y", "b", 8, ["y"], about=SERVICE)
    subject, web = work("it", "a", 6, phase="Inqueue"), work("web", "b", 6, phase="Inqueue", about=SERVICE)
    assert cause_of(subject, *others, plugins=()).hint.startswith("wait for PodGroup default/x ")
    assert "but PodGroup default/web may take it first" in cause_of(subject, *others, web, plugins=()).hint


def test_hopeless_work_is_found_at_the_end_of_a_long_backlog():
    backlog = [work(f"next{n}", "a", 4, phase="Pending") for n in range(40)]
    lost = work("lost", "a", 4, phase="Pending", **NOWHERE)
    cause = cause_of(waiting(), work("first", "a", 4, ["x"]), *backlog, lost, a=CAPPED)
    assert "fix or delete" in cause.hint
    assert "lost" in named(cause)


def test_each_task_must_have_its_own_minimum():
    group, *workers = work("it", "a", 1, ["", ""], "Inqueue")
    chief = work("it", "a", 9)[1]
    for each, task in zip([*workers, chief], ("worker", "worker", "chief"), strict=True):
        each["metadata"]["annotations"]["volcano.sh/task-spec"] = task
    group["spec"]["minTaskMember"] = {"chief": 1, "worker": 1}
    cause = cause_of([group, *workers, chief], work("first", "b", 8, ["x", "y"]), plugins=())
    assert cause.rule == "pod-too-large"


@pytest.mark.parametrize("gate", ["example.com/later", "other.volcano.sh/later"])
def test_gated_pods_hold_no_quota(gate):
    gated = work("gated", "a", 3, phase="Inqueue", schedulingGates=[{"name": gate}])
    cause = cause_of(waiting(3), gated, work("first", "a", 2, ["x"]), a=CAPPED)
    assert (named(cause), "promised" in cause.message) == (["first"], False)


@pytest.mark.parametrize(
    ("features", "stays"),
    [
        ("SchedulingGatesQueueAdmission=True", False),
        ("AllAlpha=1", False),
        ("AllAlpha=true, SchedulingGatesQueueAdmission=false", True),
        ("SchedulingGatesQueueAdmission=true,SchedulingGatesQueueAdmission=f", True),
    ],
)
def test_volcanos_own_gate_is_the_cause_only_if_its_feature_is_off(features, stays):
    gate = "scheduling.volcano.sh/queue-allocation-gate"
    group, gated = work("it", "a", 3, phase="Inqueue", schedulingGates=[{"name": gate}])
    gated["metadata"]["annotations"][gate] = "true"
    cause = cause_of([group, gated], work("first", "a", 2, ["x"]), flags=[f"--feature-gates={features}"], a=CAPPED)
    assert ("lacks the feature gate" in cause.message) == stays


@pytest.mark.parametrize(
    ("subject", "plugin", "doubt"),
    [
        (work("it", "a", 1, (), "Pending"), "drf", "the pods that it has not created yet"),
        (waiting(), "our-own", "`our-own`"),
        (waiting(), {"name": "resource-strategy-fit", "arguments": {"proportional": {"enable": True}}}, "`resource-"),
    ],
)
def test_what_it_cannot_see_is_named_in_place_of_wait(subject, plugin, doubt):
    cause = cause_of(subject, work("first", "a", 4, ["x"]), plugins=("capacity", plugin), a=CAPPED)
    assert f"it is not known whether {doubt}" in cause.hint


def test_without_the_other_podgroups_it_does_not_look_ahead():
    cause = cause_of(work("it", "a", 1, phase="Inqueue"), work("first", "a", 8, ["x", "y"]), knows_groups=False)
    assert (cause.rule, named(cause)) == ("unexplained", [])


@pytest.mark.parametrize("plugin", ["proportion", "overcommit", {"name": "capacity", "enableHierarchy": True}])
@pytest.mark.parametrize("queues", [{}, {"a": {"parent": "c"}, "c": {"parent": "d"}, "d": {"parent": "c"}}])
def test_a_podgroup_with_no_status_and_no_minimum_gets_an_answer(plugin, queues):
    subject, rival = waiting(), work("rival", "a", 1, (), "Pending")
    for group in (subject[0], rival[0]):
        del group["status"]
        group["spec"]["minMember"] = 0
    assert "first" in named(cause_of(subject, rival, work("first", "a", 8, ["x", "y"]), plugins=(plugin,), **queues))
