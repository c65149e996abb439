"""Timing a program, and printing a ratio. Figures mean something only beside others from the same run."""

import os
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measure(*command, cwd=None, env=None):
    """The wall time and peak memory of one run, which must succeed."""
    # An installed program has its bytecode cached.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | (env or {})
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} exited {child.returncode}:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def medians(*runs, repeats=5):
    """The median `Cost` of each function. They take turns, after a round that warms the caches."""
    rounds = [[run() for run in runs] for _ in range(repeats + 1)][1:]
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def print_ratio(what, ours, theirs, unit, limit):
    verdict = "at most" if ours / theirs <= limit else "MISSES the limit of"
    print(f"{what}: {ours / theirs:.2f} ({ours:.3g} {unit} against {theirs:.3g} {unit}; {verdict} {limit:.3g})")
