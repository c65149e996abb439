"""`volchart gitops` for fifty clusters against five: each may take ten times the time and memory at most."""

import tempfile
from functools import partial
from pathlib import Path

import yaml

from benchmarks.measure import Cost, measure, medians, print_ratio
from tests import bed
from tests.bed.cli import PROGRAM

FEW, MANY = 5, 50
VERSIONS = ("1.14.4", "1.15.1")
LIMIT = 10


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


def generate(engine: str, count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        flags = (f"--engine={engine}", "--out=repo", "--repo-url=https://git.example.com/deploy.git")
        return measure(PROGRAM, "gitops", *flags, *write_profiles(Path(folder), count), cwd=folder)


def main() -> None:
    for engine in ("argocd", "flux", "helmfile"):
        few, many = medians(partial(generate, engine, FEW), partial(generate, engine, MANY), repeats=3)
        what = f"gitops --engine {engine}, {MANY} clusters against {FEW}"
        print_ratio(f"{what}, time", many.seconds, few.seconds, "s", LIMIT)
        print_ratio(f"{what}, memory", many.mebibytes, few.mebibytes, "MiB", LIMIT)
