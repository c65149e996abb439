"""`apply` of ten schedulers, on an empty cluster and then unchanged, against `helmfile sync` of the same charts.

Neither waits for pods, since none run. helmfile gets its quickest form: no dependency build, and every release at once
that `needs` allows.
"""

import tempfile
from pathlib import Path

import yaml

from benchmarks.measure import measure, median_costs, print_ratio
from tests import bed
from tests.bed.cli import PROGRAM
from tests.cluster.site import Site, full_stack, scheduler

SCHEDULERS = 10
ROUNDS = 5


def write_helmfile(output):
    releases = bed.releases_in(output)
    homes = {release["name"]: release["namespace"] for release in releases}
    entries = [
        {
            "name": release["name"],
            "namespace": release["namespace"],
            "chart": f"./{release['chart']}",
            "needs": [f"{homes[name]}/{name}" for name in release["needs"]],
        }
        for release in releases
    ]
    path = output / "helmfile.yaml"
    path.write_text(yaml.safe_dump({"helmDefaults": {"skipDeps": True}, "releases": entries}))
    return path


def one_round(major):
    """A first and a second run of each program, each program on an empty cluster of its own."""
    names = ["volcano", *(f"team-{number}" for number in range(1, SCHEDULERS))]
    schedulers = (scheduler(name, f"{name}-batch", f"{name}-adhoc") for name in names)
    profile = full_stack(*schedulers, exact=True, admission={"failurePolicy": "Ignore"})
    with tempfile.TemporaryDirectory() as folder:
        with bed.Cluster() as cluster:
            site = Site.of(cluster, major, Path(folder))
            command = (PROGRAM, "apply", site.write(profile), "--yes", "--no-wait")
            ours = [measure(*command, env=site.volchart.environment()) for _ in range(2)]
            assert list(site.revisions().values()) == [1] * (SCHEDULERS + 2), "the second run must make no revision"
        with bed.Cluster() as cluster:
            site = Site.of(cluster, major, Path(folder))
            command = (bed.tool("helmfile"), "--file", write_helmfile(site.render(profile)), "sync")
            theirs = [measure(*command, env=site.volchart.environment()) for _ in range(2)]
    return *ours, *theirs


def main():
    for major in (4, 3):
        install, unchanged, first_sync, second_sync = median_costs([one_round(major) for _ in range(ROUNDS)])
        what = f"{SCHEDULERS} schedulers, against helmfile sync, Helm {major}"
        print_ratio(f"First install of {what}", install.seconds, first_sync.seconds, "s", limit=1)
        print_ratio(f"Unchanged apply of {what}", unchanged.seconds, second_sync.seconds, "s", limit=0.5)
