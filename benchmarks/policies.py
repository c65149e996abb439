"""What the admission policies of 30 schedulers and 100 teams cost a pod that has nothing to do with Volcano."""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.creating import creator
from benchmarks.measure import print_ratio
from tests import bed
from tests.bed.cluster import MUTATING_POLICIES
from tests.cluster.site import NO_ADMISSION, Site, full_stack, scheduler
from tests.volcano.workloads import QUEUE, pod

SCHEDULERS, TEAMS = 30, 100
TURNS, PODS_PER_TURN = 11, 30


def install(site):
    names = ["volcano", *(f"pool{number}" for number in range(1, SCHEDULERS))]
    teams = [
        {
            "name": f"team{number}",
            "scheduler": names[number % SCHEDULERS],
            "namespaces": [f"team{number}"],
            "queues": [{"name": f"team{number}-{end}"} for end in ("batch", "adhoc")],
        }
        for number in range(TEAMS)
    ]
    schedulers = (scheduler(name, f"{name}-batch", f"{name}-adhoc") for name in names)
    site.apply(full_stack(*schedulers, teams=teams, admission=NO_ADMISSION))
    for name in names:
        stranger = pod("stranger", annotations={QUEUE: f"{name}-batch"}, schedulerName="other")
        bed.wait_for(lambda stranger=stranger: site.cluster.refusal(stranger), f"the policies of {name}")


def milliseconds(cluster):
    """Of each creation."""
    made, times = pod("web"), []
    made["metadata"] |= {"name": "", "generateName": "web-"}
    with creator(cluster) as create:
        for _ in range(PODS_PER_TURN):
            start = time.perf_counter()
            create(made)
            times.append(1000 * (time.perf_counter() - start))
    return times


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        bed.Cluster(flags=MUTATING_POLICIES) as full,
        bed.Cluster(flags=MUTATING_POLICIES) as empty,
    ):
        install(Site.of(full, 4, Path(folder)))
        turns = [(milliseconds(full), milliseconds(empty)) for _ in range(TURNS)][1:]
    ours, none = (statistics.median(each for turn in side for each in turn) for side in zip(*turns, strict=True))
    print_ratio(f"An unrelated pod, with {SCHEDULERS} schedulers and {TEAMS} teams against none", ours, none, "ms", 4)
