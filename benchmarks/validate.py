"""How the time and memory of `validate` grow with a profile's queues, teams and namespaces."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import measure, medians, print_ratio
from tests.bed.cli import PROGRAM
from tests.profiles import scheduler, write_profile

TEAMS = (100, 1000)
TEAMS_PER_SCHEDULER = 20
CHILDREN = 4  # of each team's one parent queue
NAMESPACES = 3


def team(number, scheduler_name):
    name = f"team{number}"
    parent = {"name": name, "deserved": {"cpu": CHILDREN}, "capability": {"cpu": 100}}
    children = [{"name": f"{name}-{each}", "parent": name, "deserved": {"cpu": 1}} for each in range(CHILDREN)]
    return {
        "name": name,
        "scheduler": scheduler_name,
        "namespaces": [f"{name}-{each}" for each in range(NAMESPACES)],
        "groups": [name],
        "queues": [*children, parent],
    }


def profile_of(folder, teams, schedulers):
    names = ["volcano", *(f"pool{number}" for number in range(1, schedulers))]
    return write_profile(
        folder,
        name=f"t{teams}-s{schedulers}",
        crds={"source": "builtin"},
        ownership={"view": "private"},
        schedulers=list(map(scheduler, names)),
        teams=[team(number, names[number % schedulers]) for number in range(teams)],
    )


def main():
    few, many = TEAMS
    shapes = {"one scheduler": many, f"a scheduler for {TEAMS_PER_SCHEDULER} teams": TEAMS_PER_SCHEDULER}
    with tempfile.TemporaryDirectory() as folder:
        for shape, most in shapes.items():
            profiles = [profile_of(Path(folder), teams, max(teams // most, 1)) for teams in TEAMS]
            small, large = medians(*(partial(measure, PROGRAM, "validate", each) for each in profiles))
            what = f"validate, {many * (CHILDREN + 1):,} queues in {many:,} teams against a tenth, {shape}"
            print_ratio(f"{what}, time", large.seconds, small.seconds, "s", many / few)
            print_ratio(f"{what}, memory", large.mebibytes, small.mebibytes, "MiB", many / few)
