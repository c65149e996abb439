"""Seeded pools, queue trees, scheduler configs and gangs, as plain data."""

import random
from dataclasses import dataclass

from tests.diagnose.clinic import queue
from tests.workloads.samples import GROUP

GPU = "example.com/gpu"
TAINT = {"key": "reserved", "effect": "NoSchedule"}


@dataclass
class Situation:
    config: dict
    nodes: list[dict]  # the arguments of `add_node`
    queues: list[dict]  # parents first
    closed: set[str]
    waves: list[list[list[dict]]]  # each gang is a PodGroup and then its pods


def situation(seed):
    dice = random.Random(seed)
    config, is_tree = _config(dice)
    nodes = [_node(dice, f"s{seed}-n{number}") for number in range(dice.randint(1, 4))]
    queues, leaves = _queues(dice, f"s{seed}", sum(node["cpu"] for node in nodes), is_tree)
    closed = {name for name in leaves[1:] if dice.random() < 0.05}
    waves = [
        [_gang(dice, f"s{seed}-w{wave}{letter}", dice.choice(leaves), nodes) for letter in "abcd"[: dice.randint(2, 4)]]
        for wave in range(40)  # enough to fill the largest pool; the test stops at the first gang that is stuck
    ]
    return Situation(config, nodes, queues, closed, waves)


def _config(dice):
    quota = dice.choice(["capacity", "tree", "tree", "proportion", "proportion", ""])
    actions = ["enqueue"] * (dice.random() < 0.9) + ["allocate"]
    actions += [name for name in ("preempt", "reclaim") if dice.random() < 0.2] + ["backfill"]
    first = [{"name": "priority"}] + [{"name": "gang"}] * (dice.random() < 0.9) + [{"name": "conformance"}]
    second = [{"name": name} for name in ("drf", "nodeorder", "binpack") if dice.random() < 0.7]
    second.append({"name": "predicates"})
    if quota:
        plugin = {"name": "capacity", "enableHierarchy": True} if quota == "tree" else {"name": quota}
        second.append(plugin | ({"enableJobEnqueued": False} if dice.random() < 0.15 else {}))
    if dice.random() < 0.35:
        second.insert(0, {"name": "overcommit", "arguments": {"overcommit-factor": dice.choice([1.0, 1.2, 1.5])}})
    return {"actions": ", ".join(actions), "tiers": [{"plugins": first}, {"plugins": second}]}, quota == "tree"


def _node(dice, name):
    return {
        "name": name,
        "labels": {"rack": dice.choice("ab")},
        "cpu": dice.choice([4, 8, 8, 16]),
        "memory": dice.choice(["16Gi", "32Gi"]),
        "taints": [TAINT] * (dice.random() < 0.08),
        "resources": {GPU: str(dice.choice([2, 4]))} if dice.random() < 0.3 else {},
    }


def _queues(dice, prefix, cpus, is_tree):
    queues, leaves = [], []

    def add(name, parent, most, depth):
        spec = {"parent": parent, "weight": dice.randint(1, 3), "reclaimable": dice.random() < 0.8}
        if dice.random() < 0.45:
            most = dice.randint(max(1, most // 2), most)
            spec["capability"] = {"cpu": str(most)}
        if dice.random() < 0.4:
            share = str(max(1, most // dice.randint(2, 4)))
            spec["deserved"] = {"cpu": share}
            spec |= {"guarantee": {"resource": {"cpu": share}}} if dice.random() < 0.4 else {}
        queues.append(queue(name, **spec))
        children = dice.choice([0, 2]) if is_tree and depth < 3 else 0
        for number in range(children):
            add(f"{name}{number}", name, most, depth + 1)
        leaves.extend([] if children else [name])

    for letter in "xyz"[: dice.randint(1, 3)]:
        add(f"{prefix}-{letter}", "root", cpus, 1)
    return queues, leaves


def _gang(dice, name, in_queue, nodes):
    needs = {"cpu": dice.choice([1, 1, 2, 2, 3, 4, 6]), "memory": dice.choice([1, 2, 4, 8])}
    needs |= {GPU: dice.randint(1, 2)} if dice.random() < 0.2 and any(node["resources"] for node in nodes) else {}
    members = [needs] * dice.choice([1, 1, 2, 2, 3, 4])
    if dice.random() < 0.15:
        members.append({"cpu": 1, "memory": 1})
    elastic = dice.random() < 0.2 and members[-1] is needs
    minimum = dice.randint(1, len(members)) if elastic else len(members) + (dice.random() < 0.03)
    counted = (members + members)[:minimum]
    urgency = {"priorityClassName": dice.choice(["low", "high"])} if dice.random() < 0.3 else {}
    spec = {"queue": in_queue, "minMember": minimum, **urgency}
    if dice.random() < 0.9:
        spec["minResources"] = _quantities({key: sum(each.get(key, 0) for each in counted) for key in needs})
    group = {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "metadata": {"name": name},
        "spec": spec,
    }
    placement = {"nodeSelector": {"rack": dice.choice("ab")}} if dice.random() < 0.12 else {}
    ending = {"restartPolicy": "Always" if name.endswith("d") else "Never"}  # a wave's fourth gang is a service
    pods = [_pod(f"{name}-{number}", name, each, urgency | placement | ending) for number, each in enumerate(members)]
    return [group, *(pods if dice.random() > 0.03 else [])]


def _quantities(needs):
    return {name: f"{number}Gi" if name == "memory" else str(number) for name, number in needs.items()}


def _pod(name, group, needs, fields):
    container = {"name": "work", "image": "work", "resources": {"limits": _quantities(needs)}}
    spec = {"schedulerName": "volcano", "containers": [container], **fields}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "annotations": {GROUP: group}}, "spec": spec}
