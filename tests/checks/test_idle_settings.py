"""Settings that do nothing, and those that only look so. `test_agreement.py` runs each rule against an API server."""

from dataclasses import replace

import pytest

from tests.profiles import pool, scheduler, stack_of, write_profile
from volchart.checks.run import run_checks
from volchart.model.nodes import Node
from volchart.model.resources import amounts
from volchart.releases.state import state_of

GPU = "nvidia.com/gpu"
TAINT = {"key": GPU, "effect": "NoSchedule"}
RULES = {"unusable-pool", "unknown-resource", "promise-above-pool", "matches-no-node", "unknown-namespace"}
AUTOSCALED = {"nodePool": pool("volcano", autoscaled=True)}
SIZE = amounts({"cpu": 8, "memory": "8Gi", GPU: 2, "hugepages-2Mi": "1Gi"})
NODE = Node(
    "a",
    {"pool": "volcano", "volcano.sh/nodegroup-name": "fast"},
    SIZE,
    [TAINT | {"value": "yes"}],
    ready=True,
    cordoned=False,
)
ELSEWHERE = NODE._replace(name="b", labels={"pool": "spare"}, allocatable=amounts({"cpu": 8, "example.com/fpga": 1}))


def limited(resource, most=1):
    return {"name": "q", "capability": {resource: most}}


def reserving(name, cpu, **keys):
    return {"name": name, "guarantee": {"resource": {"cpu": cpu}}, "deserved": {"cpu": cpu}, **keys}


def packing(resource):
    return {"plugins": [{"name": "binpack", "arguments": {"binpack.resources": resource}}]}


def in_groups(*names):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": list(names)}
    return {"name": "q", "affinity": {"nodeGroupAffinity": required}}


# The queues, the scheduler's other settings, the pool's nodes, and what the only finding says.
CASES = {
    "a misspelt resource": ([limited(f"{GPU}s")], {}, [NODE], f'did you mean "{GPU}"?'),
    "a misspelt fence": ([limited(f"{GPU}s", 0)], {}, [NODE], f'did you mean "{GPU}"?'),
    "a fence": ([limited("amd.com/gpu", 0)], {}, [NODE], None),
    "another pool's resource": ([limited("example.com/fpga")], {}, [NODE], "only other pools have it"),
    "a device class": ([limited("deviceclass/gpu.nvidia.com")], {}, [NODE], None),
    "a slip in an autoscaled pool": ([limited(f"{GPU}s")], AUTOSCALED, [NODE], "did you mean"),
    "nodes that may yet come": ([limited("hugepages-1Gi", "1Gi"), reserving("r", 99)], AUTOSCALED, [NODE], None),
    "an autoscaled pool at zero": ([limited(f"{GPU}s"), reserving("r", 99)], AUTOSCALED, [], None),
    "binpack's slip": ([], packing(f"{GPU}s"), [NODE], "`binpack` weighs"),
    "binpack for another pool": ([], packing("example.com/fpga"), [NODE], None),
    "guarantees that add up": (
        [reserving("a", 5), reserving("b", 4)],
        {},
        [NODE],
        '9 cpu is guaranteed to "a" and "b"',
    ),
    "a child's part of a guarantee": ([reserving("a", 8), reserving("b", 8, parent="a")], {}, [NODE], None),
    "one guarantee, told once": ([reserving("a", 9)], {}, [NODE], "other queues get none"),
    "cordoned": ([], {}, [NODE._replace(cordoned=True), NODE._replace(ready=False)], "cordoned or not ready"),
    "partly cordoned": ([], {}, [NODE._replace(cordoned=True), NODE], None),
    "scaling down": ([], AUTOSCALED, [NODE._replace(cordoned=True)], None),
    "a pool's value": ([], {"nodePool": pool("volcano", values=["volcano", "sprae"])}, [NODE], 'did you mean "spare"?'),
    "a taint of any value": ([], {"nodePool": pool("volcano", taints=[TAINT])}, [NODE], None),
    "a taint's value": ([], {"nodePool": pool("volcano", taints=[TAINT | {"value": "true"}])}, [NODE], f"{GPU}=yes"),
    "one of two node groups": (
        [in_groups("fast", "fats")],
        {"plugins": [{"name": "nodegroup"}]},
        [NODE],
        'did you mean "fast"?',
    ),
    "a namespace that a child inherits": (
        [{"name": "org", "namespaces": ["dta"]}, {"name": "a", "parent": "org"}],
        {},
        [NODE],
        'may use the queue "org", but does not exist; did you mean "data"?',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_setting_is_reported_only_if_it_does_nothing(tmp_path, case):
    queues, settings, nodes, said = CASES[case]
    declared = state_of([stack_of(tmp_path, schedulers=[scheduler("volcano", *queues, **settings)]).loaded])
    state = replace(declared, nodes=[*nodes, ELSEWHERE], namespaces={"data": {}})
    found = [str(each) for each in run_checks(state) if each.rule in RULES]
    assert [said in each for each in found] == [True] if said else found == [], found


def test_a_plan_knows_which_namespaces_it_creates_and_what_pods_refer_to(still, tmp_path):
    def team(name, **keys):
        return {"name": name, "namespaces": [name], "queues": [{"name": name}], **keys}

    for name, kind in (("good", "kubernetes.io/dockercfg"), ("opaque", "Opaque")):
        about = {"name": name, "namespace": "volcano-system"}
        still.add(
            {"apiVersion": "v1", "kind": "Secret", "metadata": about, "type": kind, "stringData": {".dockercfg": "{}"}}
        )
    profile = write_profile(
        tmp_path,
        crds={"source": "builtin"},
        defaults={"imagePullSecrets": [{"name": "good"}, {"name": "opaque"}]},
        schedulers=[scheduler("volcano", priorityClassName="urgent")],
        teams=[team("made", groups=["makers"]), team("unmade")],
    )
    plan = still.volchart("plan", profile, "-o", "json").json()
    said = sorted(
        each["message"] for each in plan["warnings"] if each["code"] in ("unknown-namespace", "missing-reference")
    )
    absent = [
        f'the namespace "{name}" belongs to the team "{name}", but does not exist'
        for name in ("made", "unmade")
        if name not in plan["newNamespaces"]
    ]
    assert "made" in plan["newNamespaces"]
    assert said[:-1] == ["PriorityClass urgent does not exist, so the pods of volcano-scheduler are refused", *absent]
    assert said[-1].startswith("the pull Secret volcano-system/opaque has the type Opaque")
