"""Volcano's real agent scheduler beside a Volcano scheduler, each under its chart's own rights."""

import pytest

from tests import bed
from tests.bed.kubelet import SYSTEM_NODE
from tests.cluster.site import Site, full_stack, scheduler
from tests.profiles import agent_scheduler, pool
from tests.volcano.stack import DEDICATED_TAINT, running_stack
from tests.volcano.workloads import pod, vcjob

SHARDS = {
    "schedulerConfigs": [
        {
            "name": "fast",
            "type": "agent",
            "policies": [{"name": "warmup"}, {"name": "node-limit", "arguments": {"maxNodes": 1}}],
        },
        {"name": "volcano", "type": "volcano", "policies": [{"name": "node-limit", "arguments": {"maxNodes": 9}}]},
    ],
    "shardSyncPeriod": "2s",
}


@pytest.fixture
def stack(version, tmp_path):
    if version.startswith(("1.12", "1.13")):
        pytest.skip("it has no agent scheduler")
    bed.volcano_program(version, "vc-agent-scheduler")
    with running_stack(tmp_path) as stack:
        # The agent scheduler exits on a pod whose node does not exist.
        stack.cluster.add_node(SYSTEM_NODE, cpu=0, taints=[{"key": "system", "effect": "NoSchedule"}])
        yield stack


def nodes_of(stack, scheduler_name, count=4, **fields):
    if scheduler_name == "volcano":
        stack.submit(vcjob("volcano", "volcano", "default", replicas=count))
    else:
        for number in range(count):
            stack.submit(pod(f"{scheduler_name}-{number}", app=scheduler_name, schedulerName=scheduler_name, **fields))
    return {each["spec"]["nodeName"] for each in stack.running(scheduler_name, count)}


def test_without_sharding_it_binds_on_its_dedicated_pool(stack, version, untroubled):
    site = Site.of(stack.cluster, 4, stack.folder)
    fast = agent_scheduler("fast", nodePool=pool("fast", dedicated=True), workers=2)
    profile = full_stack(scheduler("volcano"), fast, version=version, exact=True)
    stack.add_pool("volcano")
    stack.add_pool("fast", taints=[DEDICATED_TAINT])

    assert "bound to fast" in " ".join(site.run("apply", profile, "--yes", "--verify").out.split())

    assert 'nodeSelector: {pool: "fast"}' in stack.cluster.refusal(pod("anywhere", schedulerName="fast"))
    assert nodes_of(stack, "volcano") == {"volcano"}
    assert nodes_of(stack, "fast", nodeSelector={"pool": "fast"}) == {"fast"}
    assert [each["metadata"]["name"][:7] for each in stack.cluster.list("PodGroup")] == ["volcano"]
    status = site.run("status", profile, "-o", "json").json()
    assert {each["name"]: (each["engine"], bool(each["leader"])) for each in status["schedulers"]} == {
        "volcano": ("volcano", True),
        "fast": ("agent-scheduler", True),
    }
    assert site.volchart("doctor", "--ignore=untested-version", "-o", "json").json()["findings"] == []
    stack.submit(pod("huge", cpu=64, schedulerName="fast", nodeSelector={"pool": "fast"}))
    assert "pod-too-large" in site.volchart("why", "pod/huge", "-o", "json", code=None).out


@pytest.mark.parametrize("mode", ["hard", "soft"])
def test_with_sharding_each_binds_in_its_own_shard(stack, version, untroubled, mode):
    if version.startswith("1.14"):
        pytest.skip("its sharding controller takes no config")
    site = Site.of(stack.cluster, 4, stack.folder)
    schedulers = {"name": "volcano", "sharding": mode}, agent_scheduler("fast", sharding=mode)
    controller = {"sharding": {"enabled": True, "config": SHARDS}}
    profile = full_stack(*schedulers, version=version, exact=True, controller=controller)
    stack.add_pool("a")
    stack.cluster.add_node("warm", {"node.volcano.sh/warmup": "true"}, cpu=32)
    stack.add_pool("z")

    said = site.run("apply", profile, "--yes").err.splitlines()
    warnings = [line for line in said if line.startswith("warning") and "[untested-version]" not in line]
    assert {"node pools of" in line for line in warnings} == ({True} if mode == "soft" else set())

    def shards():
        found = {
            each["metadata"]["name"]: set(each["spec"]["nodesDesired"]) for each in stack.cluster.list("NodeShard")
        }
        return found if found.keys() == {"fast", "volcano"} and all(found.values()) else None

    dealt = stack.kubelet.wait_for(shards, "both shards")
    assert dealt["fast"] == {"warm"}
    assert dealt["fast"].isdisjoint(dealt["volcano"])
    assert nodes_of(stack, "fast") == dealt["fast"]
    assert nodes_of(stack, "volcano") <= dealt["volcano"]
