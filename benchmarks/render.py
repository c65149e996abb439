"""`volchart render` against `helmfile template` on the charts that it made, and against itself on a larger profile."""

import shutil
import tempfile
from pathlib import Path

import yaml

from benchmarks.measure import measure, medians, print_ratio
from tests.bed import official_manifest, releases_in, tool
from tests.bed.cli import PROGRAM
from tests.profiles import scheduler, write_profile


def profile_of(folder, count, **keys):
    """A full-stack with that many Volcano schedulers, each with a pool and two queues."""
    quota = {"capability": {"cpu": 64, "memory": "256Gi"}, "deserved": {"cpu": 32, "memory": "128Gi"}}
    names = ["volcano", *(f"team{number}" for number in range(1, count))]
    schedulers = [scheduler(name, *({"name": f"{name}-{end}", **quota} for end in "ab")) for name in names]
    return write_profile(folder, name=f"p{count}", schedulers=schedulers, **keys)


def render(profile):
    """Into an empty folder, so that every file is written."""
    out = profile.with_suffix("")
    shutil.rmtree(out, ignore_errors=True)
    return measure(PROGRAM, "render", profile, "--out", out)


def helmfile_template(profile):
    out = profile.with_suffix("")
    releases = [
        {"name": each["name"], "namespace": each["namespace"], "chart": f"./{each['chart']}"}
        for each in releases_in(out)
    ]
    (out / "helmfile.yaml").write_text(yaml.safe_dump({"releases": releases}))
    return measure(tool("helmfile"), "template", "--skip-deps", f"--helm-binary={tool('helm4')}", cwd=out)


def against_helmfile(title, profile, limit):
    ours, theirs = medians(lambda: render(profile), lambda: helmfile_template(profile))
    print_ratio(f"render against helmfile template, {title}", ours.seconds, theirs.seconds, "s", limit)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        against_helmfile("10 schedulers", profile_of(folder, 10), 1)
        against_helmfile("50 schedulers", profile_of(folder, 50), 1 / 3)
        few, many = profile_of(folder, 20), profile_of(folder, 200)
        small, large = medians(lambda: render(few), lambda: render(many))
        print_ratio("render, 200 schedulers against 20, time", large.seconds, small.seconds, "s", 10)
        print_ratio("render, 200 schedulers against 20, memory", large.mebibytes, small.mebibytes, "MiB", 10)
        heavy = {
            "crds": {"source": str(official_manifest("1.15.1"))},
            "defaults": {"resources": {"limits": {"cpu": 1}}},
        }
        against_helmfile("10 schedulers, exact CRDs and pod settings", profile_of(folder, 10, **heavy), 1)
        against_helmfile("50 schedulers, exact CRDs and pod settings", profile_of(folder, 50, **heavy), 1 / 3)
