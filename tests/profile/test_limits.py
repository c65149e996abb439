"""Every stated limit, from just below and just above, under a cap on memory and processor time."""

import json
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests import bed
from tests.capped import run_capped
from tests.cluster.site import EXHAUSTIVE
from tests.profiles import pool, scheduler, write_profile
from volchart.errors import VolchartError
from volchart.files.reading import MIB
from volchart.publish.destination import Destination


class Limit(NamedTuple):
    most: int
    command: Callable  # writes an input of a given size into a folder, and returns the arguments
    refusal: str = "limit"
    code: int = 1  # past the limit
    is_slow: bool = False  # at the limit; then it runs only in the exhaustive tests


def numbered(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def validate(make):
    """`make` gives a profile's keys for a size."""
    return lambda folder, size: ("validate", write_profile(folder, **make(size)))


def of_scheduler(make):
    return validate(lambda size: {"schedulers": [scheduler("volcano") | make(size)]})


def team(name, queues=1, **keys):
    return {
        "name": name,
        "namespaces": [name],
        "queues": [{"name": each} for each in numbered(f"{name}-", queues)],
    } | keys


def of_team(make):
    return validate(lambda size: {"teams": [team("a") | make(size)]})


def teams_on(size, *names):
    teams = [team(each, scheduler=names[number % len(names)]) for number, each in enumerate(numbered("t", size))]
    return {"schedulers": list(map(scheduler, names)), "teams": teams}


def shared_queues(size):
    names = numbered("q", size)
    return {"schedulers": [scheduler("volcano", *names)], "teams": [team("a", sharedQueues=names)]}


def queues_with_teams(size):
    own = scheduler("volcano", *numbered("q", size - 4900))
    return {"schedulers": [own], "teams": [team(each, 100) for each in numbered("t", 49)]}


def policy_characters(size):
    """Each name counts with eight more."""
    namespaces = [f"n{number:041}" for number in range(9999)]
    names = "a", "q" * (size - 9999 * 50 - 17)
    return {"queues": [{"name": name, "namespaces": namespaces[index::2]} for index, name in enumerate(names)]}


def queue_annotations(size):
    """The child inherits 6,000 namespaces of 42 characters, which are joined by commas."""
    parent = {"name": "parent", "namespaces": [f"n{number:041}" for number in range(6000)]}
    note = "a" * (size - (6000 * 43 - 1) - len("note"))
    return {"queues": [parent, {"name": "child", "parent": "parent", "annotations": {"note": note}}]}


def padded(path, size):
    """With a comment, to that many bytes."""
    text = path.read_bytes() + b"\n"
    path.write_bytes(text + b"#" * (size - len(text)))
    return path


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def team_files(folder, count):
    keys = teams_on(count, "volcano", "spark")
    for each in keys.pop("teams"):
        written(folder / f"teams/{each['name']}.yaml", json.dumps(each))
    return "validate", write_profile(folder, teamsFrom=["teams/*.yaml"], **keys)


def team_bytes(folder, size):
    for name, share in (("a", MIB), ("b", size - MIB)):
        padded(written(folder / f"teams/{name}.yaml", json.dumps(team(name))), share)
    return "validate", write_profile(folder, teamsFrom=["teams/*.yaml"])


def patterns(folder, count):
    written(folder / "a.yaml", json.dumps(team("a")))
    return "validate", write_profile(folder, teamsFrom=["a.yaml"] * count)


def chain(folder, length):
    write_profile(folder, name="p0")
    for number in range(length):
        written(folder / f"p{number + 1}.yaml", f"name: p{number + 1}\nextends: p{number}.yaml\n")
    return "validate", folder / f"p{length}.yaml"


def crd_folder(folder):
    return written(folder / "crds/volcano.yaml", bed.official_manifest("1.15.1").read_text()).parent


def crd_bytes(folder, size):
    return "validate", write_profile(folder, crds={"source": str(padded(crd_folder(folder) / "volcano.yaml", size))})


def crd_files(folder, count):
    source = crd_folder(folder)
    for name in numbered("empty", count - 1):
        (source / f"{name}.yaml").touch()
    return "validate", write_profile(folder, crds={"source": str(source)})


def lock_bytes(folder, size):
    profile = write_profile(folder, crds={"source": "builtin"})
    bed.Volchart(folder)("bump", profile)
    padded(next(folder.glob("*.lock.yaml")), size)
    return "validate", profile


def inventory_bytes(folder, size):
    command = (
        "gitops",
        write_profile(folder, crds={"source": "builtin"}),
        "--engine=helmfile",
        "--out",
        folder / "repo",
    )
    bed.Volchart(folder)(*command)
    padded(folder / "repo/.volchart-inventory", size)
    return command


def flux_values(folder, size):
    def command(extra):
        notes = ["a" * 200_000] * 5 + ["a" * (1 + extra)]
        queues = [{"name": f"q{number}", "annotations": {"note": note}} for number, note in enumerate(notes)]
        profile = write_profile(folder, crds={"source": "builtin"}, schedulers=[scheduler("volcano", *queues)])
        url = "https://git.example.com/deploy.git"
        return "gitops", profile, "--engine=flux", "--shared-charts", "--repo-url", url, "--out", folder / "repo"

    bed.Volchart(folder)(*command(0))
    return command(size - max(each.stat().st_size for each in folder.rglob("volcano-scheduler.yaml")))


def version_length(folder, size):
    version = "1.0.0-".ljust(size, "a")
    return "bump", write_profile(folder, crds={"source": "builtin"}), "--set", f"volcano-scheduler={version}"


def lint(make):
    """`make` gives a workload file's text for a size. The same loader reads profiles."""
    return lambda folder, size: ("lint", write_profile(folder), written(folder / "work.yaml", make(size)))


def nested(depth):
    return "[" * depth + "]" * depth


def values(count):
    return "[" + "a," * (count - 1) + "]"


def aliased_values(count):
    return f"- &one x\n- &many {values(1000)}\n- [{'*many,' * (count // 1000)}{'*one,' * (count % 1000)}]"


def aliased_text(size):
    return f"- &one x\n- &long {'x' * MIB}\n- [{'*long,' * (size // MIB)}{'*one,' * (size % MIB)}]"


def merged_keys(count):
    """Each merge copies all the keys again."""
    keys = ", ".join(f"{key}: v" for key in numbered("k", 25_000))
    return f"- {'{<<: ' * (count // 25_000)}{{{keys}}}{'}' * (count // 25_000)}\n" + "- {<<: {a: b}}\n" * (
        count % 25_000
    )


LIMITS = {
    "bytes of a profile": Limit(2 * MIB, lambda folder, size: ("validate", padded(write_profile(folder), size))),
    "bytes of a CRD source": Limit(32 * MIB, crd_bytes),
    "files of a CRD source": Limit(1000, crd_files),
    "bytes of a lock file": Limit(8 * MIB, lock_bytes),
    "bytes of a repository's inventory": Limit(16 * MIB, inventory_bytes, code=0),
    "bytes of a values file for Flux": Limit(MIB, flux_values),
    "characters of a chart's version": Limit(128, version_length, "neither a level nor a version"),
    "files that a profile extends": Limit(20, chain),
    "schedulers": Limit(
        1000, validate(lambda n: {"schedulers": list(map(scheduler, ["volcano", *numbered("s", n - 1)]))}), is_slow=True
    ),
    "characters of a scheduler's name": Limit(40, of_scheduler(lambda n: {"name": "s" * n}), "40"),
    "queues of a scheduler": Limit(1000, of_scheduler(lambda n: scheduler("volcano", *numbered("q", n)))),
    "levels of queues": Limit(
        5,
        of_scheduler(
            lambda n: {"queues": [{"name": f"q{i}", "parent": f"q{i - 1}" if i else "root"} for i in range(n)]}
        ),
        "Volcano allows 5",
    ),
    "aliases of a scheduler": Limit(20, of_scheduler(lambda n: {"aliases": numbered("a", n)})),
    "taints of a pool": Limit(
        20, of_scheduler(lambda n: {"nodePool": pool("a", taints=[{"key": key} for key in numbered("k", n)])})
    ),
    "replicas": Limit(100, of_scheduler(lambda n: {"replicas": n}), "100"),
    "weight of a queue": Limit(65535, of_scheduler(lambda n: {"queues": [{"name": "q", "weight": n}]}), "65535"),
    "acknowledged codes": Limit(200, validate(lambda n: {"acknowledge": ["idle-setting"] * n})),
    "teams of a profile": Limit(2000, validate(lambda n: teams_on(n, "volcano", "spark", "flink"))),
    "teams of a scheduler": Limit(1000, validate(lambda n: teams_on(n, "volcano"))),
    "queues of a scheduler and its teams": Limit(5000, validate(queues_with_teams)),
    "characters in a scheduler's policies": Limit(500_000, of_scheduler(policy_characters)),
    "bytes of a queue's annotations": Limit(260_000, of_scheduler(queue_annotations)),
    "team files": Limit(2000, team_files, is_slow=True),
    "bytes of team files": Limit(2 * MIB, team_bytes),
    "patterns of team files": Limit(100, patterns),
    "namespaces of a team": Limit(100, of_team(lambda n: {"namespaces": numbered("n", n)})),
    "queues of a team": Limit(100, of_team(lambda n: team("a", n))),
    "shared queues of a team": Limit(100, validate(shared_queues)),
    "groups of a team": Limit(100, of_team(lambda n: {"groups": numbered("g", n)})),
    "bytes of a workload file": Limit(32 * MIB, lint(lambda n: "#" * n)),
    "lines of a workload file": Limit(1_000_000, lint(lambda n: "\n" * n)),
    "values of a workload file": Limit(2_000_000, lint(values), is_slow=True),
    "collections of a workload file": Limit(400_000, lint(lambda n: "[" + "{}," * (n - 1) + "]"), is_slow=True),
    "nesting": Limit(100, lint(nested)),
    "nesting through an alias": Limit(100, lint(lambda n: f"- &deep {nested(n - 2)}\n- [*deep]")),
    "values that aliases bring": Limit(250_000, lint(aliased_values)),
    "text that aliases bring": Limit(16 * MIB, lint(aliased_text)),
    "keys that merges bring": Limit(2_000_000, lint(merged_keys), is_slow=True),
}


@pytest.mark.parametrize("name", [name for name, limit in LIMITS.items() if EXHAUSTIVE or not limit.is_slow])
def test_input_at_a_limit_is_taken(name, tmp_path):
    limit = LIMITS[name]
    code, text = run_capped(tmp_path, limit.command(tmp_path, limit.most))
    assert (code, "the limit" in text) == (0, False), text[-2000:]


@pytest.mark.parametrize("name", LIMITS)
def test_input_just_past_a_limit_is_refused(name, tmp_path):
    limit = LIMITS[name]
    code, text = run_capped(tmp_path, limit.command(tmp_path, limit.most + 1))
    assert (code, limit.refusal in text, "Traceback" in text) == (limit.code, True, False), text[-2000:]


def test_a_repository_name_has_255_characters_at_most():
    destination = Destination.parse("oci://registry.example.com/charts")
    room = 255 - len(destination.repository("prod", ""))
    assert len(destination.repository("prod", "c" * room)) == 255
    with pytest.raises(VolchartError, match="longer than the 255 characters"):
        destination.repository("prod", "c" * (room + 1))
