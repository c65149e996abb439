"""`apply` takes a tree of 1,000 queues to one whose guarantees all grow in CPU and shrink in memory.

Volcano's own webhook judges each write: see docs/testing.md for what that needs.
"""

import tempfile
from pathlib import Path

from benchmarks.measure import measure, print_ratio
from tests import bed
from tests.bed.cli import PROGRAM
from tests.cluster.site import Site, full_stack, scheduler
from tests.queue_trees import three_levels, unlike
from tests.volcano.stack import running_stack

VERSION = "1.15.1"
SHAPE = (10, 9, 10)


def apply(site, queues, *flags):
    """No scheduler runs, as it has no part in this."""
    profile = site.write(full_stack(scheduler("volcano", *queues, replicas=0), version=VERSION, exact=True))
    cost = measure(PROGRAM, "apply", profile, "--yes", *flags, env=site.volchart.environment())
    assert unlike(site.cluster, queues) == [], "every queue must be as declared"
    return cost


def main():
    bed.need_volcano(VERSION)
    before, after = three_levels(*SHAPE, cpu=1, memory=2), three_levels(*SHAPE, cpu=2, memory=1)
    with tempfile.TemporaryDirectory() as folder, running_stack(Path(folder)) as stack:
        site = Site.of(stack.cluster, 4, Path(folder))
        apply(site, [])
        creating, changing = (apply(site, queues, "--no-wait") for queues in (before, after))
    what = f"Changing a tree of {len(after):,} queues at the first try, against creating it"
    print_ratio(what, changing.seconds, creating.seconds, "s", 3)
