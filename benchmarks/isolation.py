"""What a neighbour costs a Volcano scheduler under each setting, and what the private view costs.

It runs Volcano's own programs from rendered charts: see docs/testing.md for what that needs, and docs/ownership.md
for the method.
"""

import json
import re
import statistics
import tempfile
import time
from collections import ChainMap
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import yaml

from benchmarks.creating import create_all
from benchmarks.measure import print_ratio, side_by_side
from tests.bed import VOLCANO_VERSIONS, Volchart, need_volcano, official_objects
from tests.bed.images import is_system_pod
from tests.volcano.stack import (
    full_stack,
    pool,
    render,
    reserving,
    running_stack,
    scheduler,
    scheduler_only,
    write_profile,
)
from tests.volcano.workloads import GROUP, pod, pod_group

VERSIONS = (VOLCANO_VERSIONS[0], VOLCANO_VERSIONS[-1])
POOL_CPUS = 100
BURST_PODS = 500
# Views and their bursts, in an order in which a drift over time favours neither.
TURNS = (("shared", 5), ("private", 10), ("shared", 5))
PODS = "/api/v1/namespaces/default/pods"

# The CPUs that the neighbour asks for, and those that it reserves.
SITUATIONS = {"runs 100": (100, 0), "reserves 100": (0, 100), "runs 100, 120 wait": (220, 0)}
RESERVATION = ("guarantee", "deserved")


def upstream_tiers(version):
    configs = {item["metadata"]["name"]: item["data"] for item in official_objects(version, "ConfigMap")}
    return yaml.safe_load(configs["volcano-scheduler-configmap"]["volcano-scheduler.conf"])["tiers"]


def settings(version):
    """Each row of the table, as the options of `declared`."""
    tiers = upstream_tiers(version)
    unshared = [{"plugins": [each for each in tier["plugins"] if each["name"] != "proportion"]} for tier in tiers]
    return {
        "Upstream's config": {"tiers": tiers},
        "Upstream's without `proportion`": {"tiers": unshared},
        "volchart's config": {},
        "volchart's, autoscaled pools": {"autoscaled": True},
        "volchart's, queue trees": {"tree": True},
        "Private view, volchart's config": {"ownership": {"view": "private"}},
        "Private view, upstream's config": {"ownership": {"view": "private"}, "tiers": tiers},
    }


def declared(name, reserved=0, *, autoscaled=False, tree=False, **options):
    """A scheduler, with the queue that takes its work last."""
    names = [f"{name}-parent", f"{name}-child"] if tree else [f"{name}-work"]
    queues = [reserving(each, reserved) if reserved else {"name": each} for each in names]
    if tree:
        queues[1]["parent"] = names[0]
    # Without an election, a new pod need not wait for the old one's lease.
    return scheduler(name, *queues, nodePool=pool(name, autoscaled=autoscaled), leaderElection=False, **options)


def profiles(version, options, reserved=0):
    """The neighbour's and the measured scheduler's. Each is valid alone, which is how a refused pair is installed."""
    return {
        "neighbour": full_stack(version, declared("flink", reserved, primary=True, **options)),
        "measured": scheduler_only(version, declared("spark", **options)),
    }


def accepted(folder, pair):
    paths = [write_profile(folder, name, **profile) for name, profile in pair.items()]
    result = Volchart(cwd=folder)("validate", *paths, code=None)
    if result.code and "ownership.view" not in result.text:
        raise AssertionError(f"refused for something other than isolation:\n{result.text}")
    return result.code == 0


def cpus_beside_neighbour(stack, pair, asked):
    """The CPUs that `spark` gets of its own idle pool."""
    theirs, ours = (profile["schedulers"][0]["queues"] for profile in pair.values())
    for queue in theirs if "guarantee" in theirs[0] else reversed(theirs):  # A child never has more than its parent.
        stack.cluster.patch("Queue", queue["name"], {"spec": {key: queue.get(key) for key in RESERVATION}})
        stack.wait_cycles(stack.only_replica("flink"), 1)
    stack.demand("neighbour", "flink", theirs[-1]["name"], asked)
    stack.kubelet.wait_for(lambda: stack.cpus("neighbour") == min(asked, POOL_CPUS), "the neighbour to fill its pool")
    stack.wait_cycles(stack.only_replica("spark"), 2)
    stack.demand("measured", "spark", ours[-1]["name"], POOL_CPUS)
    (cpus,) = stack.settled_cpus("spark", "measured")
    stack.clear()
    return cpus


def measure_setting(stack, version, options):
    """For each situation, the CPUs and whether `validate` accepts the two profiles together."""
    for name, profile in profiles(version, options).items():
        stack.install(render(stack.folder, name, **profile), ["flink-scheduler", "spark-scheduler"])
    cells = {}
    for situation, (asked, reserved) in SITUATIONS.items():
        pair = profiles(version, options, reserved)
        cells[situation] = cpus_beside_neighbour(stack, pair, asked), accepted(stack.folder, pair)
    return cells


@contextmanager
def two_pools(version):
    with (
        tempfile.TemporaryDirectory() as folder,
        running_stack(Path(folder), hold=lambda pod: not is_system_pod(pod)) as stack,
    ):
        for name in ("flink", "spark"):
            stack.add_pool(name, cpu=POOL_CPUS)
        stack.install(render(folder, "neighbour", **full_stack(version, declared("flink", primary=True))))
        yield stack


def measure_rows(version, names):
    with two_pools(version) as stack:
        return {(version, name): measure_setting(stack, version, settings(version)[name]) for name in names}


def print_isolation():
    """Returns the cells in which an accepted setting lost CPUs."""
    names, losses = list(settings(VERSIONS[0])), []
    shares = product(VERSIONS, (names[: len(names) // 2 + 1], names[len(names) // 2 + 1 :]))
    rows = ChainMap(*side_by_side(measure_rows, *zip(*shares, strict=True)))
    for version in VERSIONS:
        print(
            f"\nVolcano {version}: the CPUs that a scheduler gets of its own idle {POOL_CPUS}, when its neighbour...\n"
        )
        print("| Setting | " + " | ".join(SITUATIONS) + " |\n" + "|---" * (len(SITUATIONS) + 1) + "|")
        for name in names:
            cells = rows[version, name]
            texts = [f"{cpus}" if valid else f"{cpus}, refused" for cpus, valid in cells.values()]
            print(f"| {name} | " + " | ".join(texts) + " |", flush=True)
            losses += [(version, name, key) for key, (cpus, valid) in cells.items() if valid and cpus < POOL_CPUS]
    return losses


def wait_for_bindings(cluster, revision):
    bound = set()
    while True:  # The API server ends a watch that falls behind.
        options = {"watch": 1, "resourceVersion": revision, "fieldSelector": "spec.nodeName!="}
        with cluster.request("GET", PODS, stream=True, **options) as events:
            for line in events.iter_lines(chunk_size=None):
                about = json.loads(line)["object"]["metadata"]
                bound.add(about["name"])
                revision = about["resourceVersion"]
                if len(bound) == BURST_PODS:
                    return


def seconds_to_bind(stack, replica):
    """From the creation of a gang's PodGroup to the binding of its last pod. The pods exist beforehand."""
    cluster = stack.cluster
    fields = {"app": "burst", "annotations": {GROUP: "burst"}, "schedulerName": "spark", "cpu": "100m"}
    create_all(cluster, [pod(f"burst-{number}", **fields) for number in range(BURST_PODS)])
    stack.wait_cycles(replica, 2, interval=0.02)  # so that every burst starts at the same point of a cycle
    group = pod_group("burst", "spark-work")
    group["spec"]["minMember"] = BURST_PODS
    revision = cluster.request("GET", PODS, limit=1).json()["metadata"]["resourceVersion"]
    start = time.perf_counter()
    cluster.create(group)
    wait_for_bindings(cluster, revision)
    seconds = time.perf_counter() - start
    stack.clear()
    return seconds


def mebibytes(pid, measure):
    return int(re.search(rf"{measure}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def print_cost(stack, version):
    stack.helm("uninstall", "flink-scheduler", "--namespace", "volcano-system")
    times, memory = {"shared": [], "private": []}, []
    for view, bursts in TURNS:
        measured = declared("spark", ownership={"view": view})
        stack.install(render(stack.folder, "measured", **scheduler_only(version, measured)))
        replica = stack.only_replica("spark")
        seconds_to_bind(stack, replica)  # warms a new process up
        times[view] += [seconds_to_bind(stack, replica) for _ in range(bursts)]
        if view == "private":
            memory.append([mebibytes(replica.pid("view"), measure) for measure in ("VmHWM", "RssAnon")])
    print(f"\nVolcano {version}: binding a gang of {BURST_PODS} pods, {len(times['shared'])} times under each view\n")
    for view, seconds in times.items():
        print(f"{view}: median {statistics.median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")
    print_ratio("private / shared", statistics.median(times["private"]), statistics.median(times["shared"]), "s", 1.1)
    peak, heap = map(max, zip(*memory, strict=True))
    print(f"sidecar: {peak:.0f} MiB resident at its peak; {heap:.0f} MiB without the program's file", flush=True)


def main():
    need_volcano(*VERSIONS)
    losses = print_isolation()
    with two_pools(VERSIONS[0]) as stack:
        print_cost(stack, VERSIONS[0])
    if losses:
        raise SystemExit(f"Settings that validate accepts lost CPUs: {losses}")
