"""`apply` with ten schedulers and nothing to change, against `helmfile sync` of the same charts.

Neither waits for pods, since none run. helmfile gets its quickest form: no dependency build, and every release at once
that `needs` allows.
"""

import tempfile
from pathlib import Path

import yaml

from benchmarks.measure import measure, medians, print_ratio
from tests import bed
from tests.bed.cli import PROGRAM
from tests.cluster.site import Site, full_stack, scheduler

SCHEDULERS = 10
REPEATS = 3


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


def compare(site):
    names = ["volcano", *(f"team-{number}" for number in range(1, SCHEDULERS))]
    schedulers = (scheduler(name, f"{name}-batch", f"{name}-adhoc") for name in names)
    profile = full_stack(*schedulers, exact=True, admission={"failurePolicy": "Ignore"})
    site.apply(profile)
    source, helmfile, environment = (
        site.write(profile),
        write_helmfile(site.render(profile)),
        site.volchart.environment(),
    )

    def apply():
        before = site.revisions()
        cost = measure(PROGRAM, "apply", source, "--yes", "--no-wait", env=environment)
        if site.revisions() != before:
            raise SystemExit("apply made a revision, though nothing had changed")
        return cost

    def sync():
        return measure(bed.tool("helmfile"), "--file", helmfile, "sync", env=environment)

    ours, theirs = medians(apply, sync, repeats=REPEATS)
    what = f"Unchanged apply of {SCHEDULERS} schedulers, against helmfile sync, Helm {site.helm.major}"
    print_ratio(what, ours.seconds, theirs.seconds, "s", limit=0.5)


def main():
    for major in (3, 4):
        with bed.Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
            compare(Site.of(cluster, major, Path(folder)))
