"""`validate`, `plan` and `doctor` say the same of one faulty set-up, for every rule that two of them can see."""

import re
import time
from typing import NamedTuple

import pytest

from tests.checks.still import as_anothers
from tests.profiles import agent_scheduler, pool, scheduler, write_profile
from tests.volcano.workloads import QUEUE, pod
from volchart.checks.rules import Rule

COMMANDS = {"validate", "plan", "doctor"}
BUILTIN = {"source": "builtin"}
RESERVED = {"guarantee": {"resource": {"cpu": 2}}}


class SetUp(NamedTuple):
    """Each profile is valid by itself. The first is in the cluster when the second is planned."""

    first: dict
    second: dict
    first_is_anothers: bool = False
    nodes: tuple = ()  # the pool of each
    taints: tuple = ()  # on every node
    work: tuple = ()


def full(*schedulers, **keys):
    return {"crds": BUILTIN, "schedulers": schedulers or [scheduler("volcano")], **keys}


def only(*schedulers, **keys):
    return {"type": "scheduler-only", "schedulers": schedulers, **keys}


def spark(*queues, **settings):
    return scheduler("spark", *queues or ["etl"], **settings)


def in_etl(**fields):
    return pod("work", annotations={QUEUE: "etl"}, schedulerName="spark", **fields)


BY_QUEUE = {"dispatch": "queue"}
DEDICATED = pool("spark", dedicated=True)
TAINT = {"key": "volchart.io/dedicated", "effect": "NoSchedule"}
CONTROL_PLANE = {"type": "control-plane"}
CRDS = {"type": "crds-only", "crds": BUILTIN}
TREE = [{"name": "org", "capability": {"cpu": 8}}, {"name": "team", "parent": "org"}]
LEFT_ROLE = {
    "apiVersion": "rbac.authorization.k8s.io/v1",
    "kind": "ClusterRole",
    "metadata": {
        "name": "left",
        "labels": {"volchart.io/profile": "second"},
        "annotations": {"meta.helm.sh/release-name": "old-scheduler", "meta.helm.sh/release-namespace": "gone"},
    },
}
CORDONED = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "spark", "labels": {"pool": "spark"}},
    "spec": {"unschedulable": True},
}
RESTRICTED = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": "strict", "labels": {"pod-security.kubernetes.io/enforce": "baseline"}},
}
ANOTHERS_AGENT = {
    "apiVersion": "apps/v1",
    "kind": "DaemonSet",
    "metadata": {"name": "theirs"},
    "spec": {
        "selector": {"matchLabels": {"app": "theirs"}},
        "template": {
            "metadata": {"labels": {"app": "theirs"}},
            "spec": {"containers": [{"name": "agent", "image": "volcanosh/vc-agent:v1.15.1"}]},
        },
    },
}
SET_UPS = {
    Rule.SHARED_SHARD: SetUp(
        full(scheduler("volcano", sharding="soft")),
        only(agent_scheduler("fast", sharding={"mode": "soft", "name": "volcano"})),
    ),
    Rule.MISSING_SHARD: SetUp(
        full(controller={"sharding": {"enabled": True, "config": {"schedulerConfigs": [{"name": "other"}]}}}),
        only(agent_scheduler("fast", sharding="hard")),
    ),
    Rule.SHARD_ACROSS_POOLS: SetUp(full(), only(spark(sharding="hard"))),
    Rule.AGENT_SHUT_OUT: SetUp(
        CRDS, CONTROL_PLANE | {"agent": {"enabled": True, "namespace": "strict"}}, work=(RESTRICTED,)
    ),
    Rule.SECOND_AGENT: SetUp(CRDS, CONTROL_PLANE | {"agent": True}, work=(ANOTHERS_AGENT,)),
    Rule.UNKNOWN_SCHEDULER: SetUp(full() | {"schedulers": []}, only(spark()), first_is_anothers=True),
    Rule.LOST_RELEASE: SetUp(full(), only(spark()), work=(LEFT_ROLE,)),
    Rule.CRD_MISSING: SetUp(full(version="1.12.4"), only(spark())),
    Rule.SCHEDULER_NAME: SetUp(full(), only(spark(ownership={"dispatch": "queue"}))),
    Rule.POOL_NOT_DEDICATED: SetUp(
        full({"name": "volcano"}, ownership=BY_QUEUE), only(spark(nodePool=DEDICATED), ownership=BY_QUEUE)
    ),
    Rule.UNTAINTED_NODES: SetUp(full(), only(spark(nodePool=DEDICATED)), nodes=("volcano", "spark")),
    Rule.STRAY_TAINT: SetUp(full(), only(spark()), nodes=("spark",), taints=(TAINT,)),
    Rule.FOREIGN_PODS: SetUp(
        full(), only(spark()), nodes=("volcano", "spark"), work=(pod("web", cpu=4, nodeName="spark"),)
    ),
    Rule.STRANDED_PODS: SetUp(full(), only(spark(nodePool=DEDICATED)), work=(in_etl(),)),
    Rule.OUTGROWN_POOL: SetUp(full(), only(spark()), nodes=("spark",), work=(in_etl(cpu=8, nodeName="old"),)),
    Rule.SECOND_PRIMARY: SetUp(full(), only(spark(primary=True))),
    Rule.SECOND_CONTROLLER: SetUp(
        full(), CONTROL_PLANE | {"volcano": {"version": "1.15.1", "namespace": "other"}}, first_is_anothers=True
    ),
    Rule.SHARED_LEASE: SetUp(full(), only(spark(namespace="volcano-system", fullnameOverride="vc-controller-manager"))),
    Rule.UNTESTED_VERSION: SetUp(full(), only(spark(), volcano={"version": "1.17.0", "like": "1.16"})),
    Rule.NO_CONTROLLER: SetUp(CRDS, only(spark())),
    Rule.SCHEDULER_NOT_SERVED: SetUp(full(), only(spark(podGroupController={"enabled": False}))),
    Rule.JOB_DEFAULT: SetUp(full() | {"schedulers": []}, only(spark(primary=True))),
    Rule.VERSION_SKEW: SetUp(full(), only(spark(), version="1.14.4")),
    Rule.PLACEMENT: SetUp(full(), only(spark(nodeSelector={"role": "none"})), nodes=("volcano", "spark")),
    Rule.POOLS_OVERLAP: SetUp(full(), only(spark(nodePool=pool("volcano")))),
    Rule.EMPTY_POOL: SetUp(full(), only(spark()), nodes=("volcano",)),
    Rule.UNUSABLE_POOL: SetUp(full(), only(spark()), work=(CORDONED,)),
    Rule.UNKNOWN_RESOURCE: SetUp(full(), only(spark({"name": "etl", "capability": {"a.io/gpu": 1}})), nodes=("spark",)),
    Rule.PROMISE_ABOVE_POOL: SetUp(full(), only(spark({"name": "etl", "deserved": {"cpu": 9}})), nodes=("spark",)),
    Rule.MATCHES_NO_NODE: SetUp(full(), only(spark(nodePool=pool("spark", values=["spark", "x"]))), nodes=("spark",)),
    Rule.UNKNOWN_NAMESPACE: SetUp(full(), only(spark({"name": "etl", "namespaces": ["absent"]}))),
    Rule.MISSING_REFERENCE: SetUp(full(), only(spark(imagePullSecrets=[{"name": "absent"}]))),
    Rule.QUOTA_LEAK: SetUp(full(), only(spark({"name": "etl", "deserved": {"cpu": 2}} | RESERVED))),
    Rule.EARLY_ENQUEUE: SetUp(full(), only(spark(actions=["allocate"], ownership={"view": "shared"}))),
    Rule.SHARED_ROOT_QUEUE: SetUp(full(version="1.12.4"), only(spark(), version="1.12.4")),
    Rule.QUEUE_REFUSED: SetUp(full(), only(spark({"name": "etl"} | RESERVED), version="1.12.4")),
    Rule.NO_HEADROOM: SetUp(CRDS, only(spark(*TREE), version="1.13.3"), nodes=("spark",)),
    Rule.IGNORED_CONFIG: SetUp(full(), only(spark(plugins=[{"name": "gang", "enabledPreemptable": False}]))),
    Rule.INCOMPLETE_CONFIG: SetUp(full(), only(spark(tiers=[{"plugins": ["gang", "capacity"]}]))),
    Rule.IDLE_PREEMPT: SetUp(full(), only(spark(actions=["enqueue", "allocate", "preempt"]))),
    Rule.IDLE_RECLAIM: SetUp(full(), only(spark(actions=["enqueue", "allocate", "reclaim"]))),
    Rule.BLIND_EVICTION: SetUp(full(), only(spark(actions=["enqueue", "allocate", "preempt"], plugins=["pdb"]))),
    Rule.STARVING_QUEUE: SetUp(full(), only(spark("etl", "adhoc"))),
    Rule.NO_NODE_GROUP: SetUp(full(), only(spark(plugins=["nodegroup"]))),
    Rule.QUEUE_WITHOUT_OWNER: SetUp(full(scheduler("volcano", *TREE)), only(spark("org"))),
}


def test_every_rule_that_two_commands_can_see_has_a_set_up():
    # `test_configs.py` has the two that `doctor` can find only in what no profile made.
    shared = {rule for rule in Rule if len(COMMANDS.intersection(rule.commands)) > 1}
    assert {*SET_UPS, Rule.REMOVED_API, Rule.DOUBTFUL_AMOUNT} == shared


@pytest.mark.parametrize("rule", SET_UPS, ids=str)
def test_the_commands_agree(still, tmp_path, rule):
    set_up, volchart = SET_UPS[rule], still.volchart
    first = write_profile(tmp_path, name="first", **set_up.first)
    second = write_profile(tmp_path, name="second", **set_up.second)
    for name in set_up.nodes:
        still.add_node(name, {"pool": name}, taints=set_up.taints)
    for manifest in set_up.work:
        still.add(manifest)
    still.put(first, as_anothers if set_up.first_is_anothers else lambda _: None)

    # The API server records the ages of objects in whole seconds.
    a_second_later = time.monotonic() + 1
    said = {}
    if "validate" in rule.commands:
        problems = volchart("validate", first, second, "-o", "json", code=None).json()["problems"]
        said["validate"] = [each["message"] for each in problems if each["rule"] == rule.code]
    plan = volchart("plan", second, "-o", "json", code=None).json()
    said["plan"] = [each["message"] for each in plan["obstacles"] + plan["warnings"] if each["code"] == rule.plan_code]
    time.sleep(max(0, a_second_later - time.monotonic()))
    still.put(second)
    findings = volchart("doctor", "-o", "json", code=1).json()["findings"]
    said["doctor"] = [each["message"] for each in findings if each["rule"] == rule.code]

    messages = {command: sorted(re.sub(r" at \S+:\d+", "", each) for each in said[command]) for command in said}
    assert said["plan"]
    assert all(each == messages["plan"] for each in messages.values()), said
    assert (rule.plan_code in {each["code"] for each in plan["obstacles"]}) or not rule.blocking
