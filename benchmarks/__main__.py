"""Runs every benchmark, or those named: `make bench ARGS="render startup"`."""

import sys
import tempfile
from importlib import import_module

from tests.bed import Missing, isolated

NAMES = ("startup", "render", "apply", "diagnose", "usage", "fleet", "bootstrap", "isolation", "isolation_nodes")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"no benchmark is named {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")
for name in sys.argv[1:] or NAMES:
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory() as home, isolated(home):
        try:
            import_module(f"benchmarks.{name}").main()
        except Missing as missing:
            print(f"Skipped: {missing}")
