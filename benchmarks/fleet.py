"""`volchart gitops` for fifty clusters against five: each may take ten times the time and memory at most."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

from tests import bed
from tests.bed.cli import PROGRAM

SIZES = (5, 50)
VERSIONS = ("1.14.4", "1.15.1")
REPEATS = 3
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


def measure(engine: str, count: int) -> tuple[float, float]:
    """Seconds, and peak memory in MiB, of writing a new repository."""
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "gitops", f"--engine={engine}", "--out=repo", "--repo-url=https://git.example.com/a.git"]
        command += write_profiles(Path(folder), count)
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"volchart gitops exited {child.returncode}")
    return seconds, usage.ru_maxrss / 1024


def main() -> None:
    for engine in ("argocd", "flux", "helmfile"):
        runs = [[measure(engine, count) for count in SIZES] for _ in range(REPEATS)]
        for index, (what, unit) in enumerate((("time", "s"), ("memory", "MiB"))):
            few, many = (statistics.median(run[size][index] for run in runs) for size in range(len(SIZES)))
            figures = f"{many:.1f} {unit} against {few:.1f} {unit}"
            print(f"gitops {engine}, {SIZES[1]} clusters against {SIZES[0]}, {what}: {many / few:.1f}x", end=" ")
            print(f"({figures}; at most {LIMIT}x)")


if __name__ == "__main__":
    main()
