"""Timing a program, and printing a ratio. Figures mean something only beside others from the same run."""

import multiprocessing
import os
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

SIDE_BY_SIDE = 4
# Linux starts a child's peak memory at its parent's, so the parent has to be small.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(code)
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(*command, cwd=None, env=None):
    """The wall time and peak memory of one run, which must succeed."""
    # An installed program has its bytecode cached.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | (env or {})
    launcher = [sys.executable, "-S", "-c", LAUNCHER, *command]
    done = subprocess.run(launcher, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def medians(*runs, repeats=3):
    """The median `Cost` of each function. They take turns, and the median leaves out a first run with cold caches."""
    return median_costs([[run() for run in runs] for _ in range(repeats)])


def median_costs(rounds):
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def side_by_side(function, *arguments):
    """Like `map`, in processes. For counts that are not timed, and whose runs mostly wait."""
    with ProcessPoolExecutor(SIDE_BY_SIDE, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(function, *arguments))


def print_ratio(what, ours, theirs, unit, limit):
    verdict = "at most" if ours / theirs <= limit else "MISSES the limit of"
    print(f"{what}: {ours / theirs:.2f} ({ours:.3g} {unit} against {theirs:.3g} {unit}; {verdict} {limit:.3g})")
