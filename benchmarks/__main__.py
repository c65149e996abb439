"""Runs every benchmark, or those named: `make bench ARGS="render startup"`."""

import sys
import tempfile
import time
from importlib import import_module

from tests.bed import Missing, isolated

NAMES = (
    "startup",
    "render",
    "validate",
    "apply",
    "queue_trees",
    "policies",
    "diagnose",
    "usage",
    "fleet",
    "bootstrap",
    "isolation",
    "isolation_nodes",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"no benchmark is named {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")
for name in sys.argv[1:] or NAMES:
    print(f"== {name}", flush=True)
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as home, isolated(home):
        try:
            import_module(f"benchmarks.{name}").main()
        except Missing as missing:
            print(f"Skipped: {missing}")
    print(f"({name} took {time.monotonic() - start:.0f} seconds)", flush=True)
