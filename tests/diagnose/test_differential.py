"""The real scheduler judges `why` in seeded situations. docs/troubleshoot.md has the method."""

import os
import random
import re
from collections import Counter

import pytest

from tests import bed
from tests.diagnose.bare_scheduler import QUIET_CYCLES, bare_scheduler
from tests.diagnose.clinic import Clinic
from tests.diagnose.random_situations import GPU, situation

FIRST, _, LAST = os.environ.get("VOLCHART_TEST_SEEDS", "0-19").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
PATIENCE = 5 * QUIET_CYCLES

# For a cause that no other work has a part in: its rule, words of its message, and the mends that would remove it.
MENDS_OF = [
    ("queue-closed", "", {"open"}),
    ("gang-incomplete", "", {"minimum"}),
    ("no-matching-node", "", {"selectors"}),
    ("pod-too-large", "", {"size", "selectors"}),
    ("nodes-full", "even with no other work", {"size", "selectors"}),
    ("gang-too-large", "that is its capability", {"capabilities"}),
    ("gang-too-large", "of its capability of", {"capabilities"}),
    ("gang-too-large", "its parent", {"capabilities", "guarantees"}),
    ("gang-too-large", "guaranteed to", {"size", "guarantees"}),
    ("gang-too-large", "", {"size"}),
]


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with bare_scheduler(tmp_path_factory.mktemp("bare"), "1.15.1") as running:
        yield running


def test_why_agrees_with_the_real_scheduler(scheduler, tmp_path):
    clinic = Clinic(scheduler.cluster, bed.Volchart(tmp_path).using(cluster=scheduler.cluster))
    verdicts = Counter()
    for seed in SEEDS:
        verdict, answer = judge(scheduler, clinic, seed)
        verdicts[verdict, answer["cause"]["rule"] + " (wait)" * says_wait(answer)] += 1
        details = "" if verdict == "true" else f": {answer['workload']}: {answer['cause']} {answer['reports']}"
        print(f"seed {seed}: {verdict}{details}", flush=True)  # noqa: T201 - all the seeds take a quarter of an hour
    report = [f"{count:4} {verdict}: {rule}" for (verdict, rule), count in sorted(verdicts.items())]
    print(*report, sep="\n")  # noqa: T201 - the docs take their figure from this
    assert len(SEEDS) < 20 or any("wait" in rule for _, rule in verdicts), "no answer said to wait"
    assert not [rule for verdict, rule in verdicts if verdict != "true" and "wait" in rule]
    assert sum(count for (verdict, _), count in verdicts.items() if verdict == "true") >= 0.95 * len(SEEDS)


def says_wait(answer):
    return bool(re.search(r"\bwait\b", answer["cause"]["hint"]))


def judge(scheduler, clinic, seed):
    """Asks about one running gang and one that is stuck, and then tries whether the answer is true."""
    made, dice = situation(seed), random.Random(seed)
    gangs, settled = build(scheduler, made), None
    while gangs != settled:  # an answer counts only if nothing moved while it was given
        subject, settled = dice.choice(stuck(gangs)), gangs
        running = sorted(name for name, (_, pods) in gangs.items() if pods and all(pods.values()))
        calm = [clinic.why(f"podgroup/{name}") for name in dice.sample(running, min(1, len(running)))]
        answer = clinic.why(f"podgroup/{subject}")
        gangs = scheduler.gangs()
    assert [each for each in calm if each["state"] != "running" or each["cause"]] == []
    assert answer["state"] == "pending"
    if answer["inTheWay"]:
        named = [title.rpartition("/")[2] for title in answer["inTheWay"]]
        all_run = all(any(gangs[name][1].values()) for name in named)
        is_true = (all_run or not says_wait(answer)) and starts_without(scheduler, subject, named, gangs)
        return "true" if is_true else "false", answer
    cause = answer["cause"]
    mends = next(
        (mends for rule, words, mends in MENDS_OF if rule == cause["rule"] and words in cause["message"]), None
    )
    if not mends or says_wait(answer):
        return "no answer", answer
    return "true" if only_these_help(scheduler, subject, mends, gangs) else "false", answer


def build(scheduler, made):
    """Gangs arrive in waves, until there have been two and one gang is stuck."""
    cluster = scheduler.cluster
    scheduler.clear()
    scheduler.configure(made.config)
    for node in made.nodes:
        cluster.add_node(**node)
    for each in made.queues:
        name = cluster.create(each)["metadata"]["name"]
        cluster.patch(
            "Queue", name, {"status": {"state": "Closed" if name in made.closed else "Open"}}, subresource="status"
        )
    for number, wave in enumerate(made.waves):
        for each in (each for gang in wave for each in gang):
            cluster.create(each)
        if stuck(gangs := scheduler.settle()) and number:
            return gangs
    raise AssertionError("nothing is stuck")


def stuck(gangs):
    return sorted(name for name, (_, pods) in gangs.items() if not all(pods.values()))


def newly_bound(name, before, now):
    return [pod for pod, bound in now.get(name, (None, {}))[1].items() if bound and not before[name][1][pod]]


def starts_without(scheduler, subject, named, before):
    """Only the named work ends. Other waiting work may have its turn first, and then ends too."""
    for name in set(named) - {subject}:
        scheduler.end(name)
    for pod in (pod for pod, bound in before[subject][1].items() if bound and subject in named):
        scheduler.set_phase(pod, "Succeeded")
    patience = QUIET_CYCLES
    while not newly_bound(subject, before, now := scheduler.settle(patience)):
        others = {name: pods for name in now if (pods := newly_bound(name, before, now))}
        if not others and patience == PATIENCE:
            return False
        patience = QUIET_CYCLES if others else PATIENCE
        for pod in (pod for pods in others.values() for pod in pods):
            scheduler.set_phase(pod, "Succeeded")
    return True


def only_these_help(scheduler, subject, mends, before):
    """It must stay stuck with no other work and every other mend made, and start with these."""
    for name in before.keys() - {subject}:
        scheduler.end(name)
    mend(scheduler.cluster, subject, {each for *_, some in MENDS_OF for each in some} - mends, before)
    if newly_bound(subject, before, scheduler.settle()):
        return False
    mend(scheduler.cluster, subject, mends, before)
    return any(newly_bound(subject, before, scheduler.settle(cycles)) for cycles in (QUIET_CYCLES, PATIENCE))


def mend(cluster, subject, mends, gangs):
    for name in (each["metadata"]["name"] for each in cluster.list("Queue")):
        removed = {
            key: None
            for key, mended in (("capability", "capabilities"), ("guarantee", "guarantees"))
            if mended in mends
        }
        cluster.patch("Queue", name, {"spec": removed})
        if "open" in mends:
            cluster.patch("Queue", name, {"status": {"state": "Open"}}, subresource="status")
    spec = cluster.get("PodGroup", subject)["spec"]
    if "minimum" in mends:
        cluster.patch("PodGroup", subject, {"spec": {"minMember": min(spec["minMember"], len(gangs[subject][1]))}})
    selector = cluster.get("Pod", f"{subject}-0")["spec"].get("nodeSelector", {})
    for name in (each["metadata"]["name"] for each in cluster.list("Node")):
        if "selectors" in mends:
            cluster.patch("Node", name, {"metadata": {"labels": selector}, "spec": {"taints": None}})
        if "size" in mends:
            size = {"cpu": "500", "memory": "2Ti", GPU: "100"}
            cluster.patch("Node", name, {"status": {"allocatable": size, "capacity": size}}, subresource="status")
