"""`volchart gitops` for fifty clusters.

Against five, it may take ten times the time and memory at most. With shared charts, it may take half the time that
release 0.1.1 took to write each cluster's own.
"""

import tempfile
from functools import partial
from pathlib import Path

import yaml

from benchmarks.measure import Cost, measure, medians, print_ratio
from tests import bed
from tests.bed.cli import PROGRAM
from tests.gitops.earlier import unpack_0_1_1

FEW, MANY = 5, 50
VERSIONS = ("1.14.4", "1.15.1")
LIMIT = 10
ROUNDS = 7  # shared charts are closer to their limit than one round is to the next


def write_profiles(folder: Path, count: int) -> list[str]:
    """The hardest case: no two clusters share a profile, and each has upstream's full CRDs."""
    schedulers = [
        {"name": name, "nodePool": {"label": "pool", "values": [name]}, "queues": [{"name": f"{name}-jobs"}]}
        for name in ("volcano", "spark", "flink")
    ]
    base = {"apiVersion": "volchart/v1", "type": "full-stack", "schedulers": schedulers}
    (folder / "base.yaml").write_text(yaml.safe_dump(base))
    for number in range(count):
        version = VERSIONS[number % len(VERSIONS)]
        own = {"volcano": {"version": version}, "crds": {"source": str(bed.official_manifest(version))}}
        (folder / f"c{number}.yaml").write_text(yaml.safe_dump({"name": f"c{number}", "extends": "base.yaml", **own}))
    return [f"--cluster=c{number}=c{number}.yaml" for number in range(count)]


def generate(engine: str, count: int, *more: str, program=(PROGRAM,), env=None) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        flags = (f"--engine={engine}", "--out=repo", "--repo-url=https://git.example.com/deploy.git", *more)
        return measure(*program, "gitops", *flags, *write_profiles(Path(folder), count), cwd=folder, env=env)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, env = unpack_0_1_1(Path(folder, "0.1.1"))
        for engine in ("argocd", "flux", "helmfile"):
            few, many, shared, earlier = medians(
                partial(generate, engine, FEW),
                partial(generate, engine, MANY),
                partial(generate, engine, MANY, "--shared-charts"),
                partial(generate, engine, MANY, program=program, env=env),
                repeats=ROUNDS,
            )
            what = f"gitops --engine {engine}, {MANY} clusters"
            print_ratio(f"{what} against {FEW}, time", many.seconds, few.seconds, "s", LIMIT)
            print_ratio(f"{what} against {FEW}, memory", many.mebibytes, few.mebibytes, "MiB", LIMIT)
            print_ratio(f"{what}, shared charts against their own", shared.seconds, many.seconds, "s", 1)
            print_ratio(f"{what}, shared charts against their own in 0.1.1", shared.seconds, earlier.seconds, "s", 0.5)
