"""Pools that overlap or are empty. The search for overlaps must agree with a comparison of every pair."""

from random import Random

import pytest

from volchart.catalog.agents import SHARD_MODE_FLAG
from volchart.checks.node_pools import empty_pools, overlapping_pools
from volchart.model.component_kinds import SCHEDULER
from volchart.model.nodes import Node
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState

LABELS = [f"{key}:{value}" for key in ("pool", "zone") for value in "abc"]


def scheduler(name, *labels, sharding="none"):
    workload = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {}}
    flags = {"scheduler-name": [name], "node-selector": list(labels), SHARD_MODE_FLAG: [sharding]}
    return Scheduler(SCHEDULER, workload, {}, flags)


def reported(schedulers, nodes=None):
    found = overlapping_pools(ClusterState(components=schedulers, nodes=nodes))
    return sorted(each.subject.removeprefix("scheduler ") for each in found)


def overlap(one, other, nodes):
    if one.scheduler_name == other.scheduler_name or one.sharding == other.sharding == "hard":
        return False
    if not one.pool or not other.pool or one.pool & other.pool:
        return True
    if nodes:
        return any(one.in_pool(node) and other.in_pool(node) for node in nodes)
    return len({key for key, _ in one.pool | other.pool}) > 1


def test_a_hard_shard_is_exempt_only_from_other_hard_shards():
    first, last = scheduler("first", "zone:a", sharding="hard"), scheduler("last", "pool:b", sharding="hard")
    assert reported([first, last]) == []
    assert reported([first, scheduler("b", "pool:a"), scheduler("c", "zone:b"), last]) == ["b", "c", "last"]


@pytest.mark.parametrize("node_count", [0, 4])
def test_random_pools(node_count):
    random = Random(1)
    for _ in range(500):
        labels = [{key: random.choice("abc") for key in ("pool", "zone")} for _ in range(node_count)]
        nodes = [Node.of({"metadata": {"name": f"n{number}", "labels": each}}) for number, each in enumerate(labels)]
        schedulers = [
            scheduler(
                random.choice("pqrstu"),
                *random.sample(LABELS, random.choice([0, 1, 1, 1, 1, 2])),
                sharding=random.choice(["none", "soft", "hard", "hard"]),
            )
            for _ in range(5)
        ]
        ranked = sorted(schedulers, key=lambda each: bool(nodes) and not each.pool)
        expected = {
            each.scheduler_name
            for position, each in enumerate(ranked)
            if any(overlap(each, other, nodes) for other in ranked[:position])
        }
        assert reported(schedulers, nodes) == sorted(expected)


@pytest.mark.parametrize(
    ("pool", "advice"), [("tier:gpus", "the nodes have tier=cpu and tier=gpu, so"), ("zone:a", "label its nodes")]
)
def test_an_empty_pool_names_the_values_that_its_label_has(pool, advice):
    nodes = [Node.of({"metadata": {"name": tier, "labels": {"tier": tier}}}) for tier in ("gpu", "cpu")]
    (finding,) = empty_pools(ClusterState(components=[scheduler("accel", pool)], nodes=nodes))
    assert finding.hint.startswith(advice)
