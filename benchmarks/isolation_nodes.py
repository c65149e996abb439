"""What Kubernetes' own scheduler takes from a Volcano scheduler's pool, with and without `dedicated`.

It runs Volcano's own programs and kube-scheduler: see docs/testing.md for what that needs.
"""

import tempfile
from itertools import product
from pathlib import Path

from benchmarks.isolation import POOL_CPUS, VERSIONS
from benchmarks.measure import side_by_side
from tests.bed import need_volcano
from tests.bed.cluster import MUTATING_POLICIES
from tests.volcano.stack import DEDICATED_TAINT, JOB_CPUS, full_stack, pool, render, running_stack, scheduler

FLOOD_CPUS = 300
# Whether the pool is dedicated, the API server's flags, and whether Volcano's admission runs.
SETTINGS = {
    "Not dedicated": (False, (), True),
    "Dedicated, with Volcano's pod webhook alone": (True, (), True),
    "Dedicated, with MutatingAdmissionPolicy alone": (True, MUTATING_POLICIES, False),
}


def share_out(version, setting):
    """The CPUs of `spark`'s pool that ordinary pods take, and those that `spark` then gets."""
    dedicated, flags, admission = SETTINGS[setting]
    schedulers = (scheduler("volcano"), scheduler("spark", "etl", nodePool=pool("spark", dedicated=dedicated)))
    profile = full_stack(version, *schedulers, ownership={"dispatch": "queue"}, admission={"enabled": admission})
    with tempfile.TemporaryDirectory() as folder, running_stack(Path(folder), flags=flags) as stack:
        stack.add_pool("volcano", cpu=POOL_CPUS)
        stack.add_pool("spark", cpu=POOL_CPUS, taints=[DEDICATED_TAINT] if dedicated else [])
        stack.install(render(folder, "main", **profile))
        stack.cluster.start_scheduler()
        taken = JOB_CPUS * sum(each["spec"]["nodeName"] == "spark" for each in stack.flood(FLOOD_CPUS))
        stack.wait_cycles(stack.only_replica("spark"), 2)
        stack.demand("measured", "volcano", "etl", POOL_CPUS)
        return taken, *stack.settled_cpus("spark", "measured")


def main():
    need_volcano(*VERSIONS)
    cases, losses = list(product(VERSIONS, SETTINGS)), []
    shares = dict(zip(cases, side_by_side(share_out, *zip(*cases, strict=True)), strict=True))
    for version in VERSIONS:
        print(
            f"\nVolcano {version}: a pool of {POOL_CPUS} CPUs, while ordinary pods ask the cluster for {FLOOD_CPUS}\n"
        )
        print("| `spark`'s pool | Ordinary pods take | `spark` then gets |\n|---|---|---|")
        for name, (dedicated, *_) in SETTINGS.items():
            taken, got = shares[version, name]
            print(f"| {name} | {taken} | {got} |", flush=True)
            if dedicated and got < POOL_CPUS:
                losses.append((version, name))
    if losses:
        raise SystemExit(f"Dedicated pools lost CPUs: {losses}")
