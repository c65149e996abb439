"""The commands of the real 0.1.1, and the files that it writes, under today's volchart."""

import re
import shutil
import sys

import pytest
import yaml

from tests import bed
from tests.compatibility.release import lost, without
from tests.profiles import kube_scheduler, scheduler, write_profile

PROSE = ("message", "hint", "description", "title", "reasons")
TYPES = ("crds-only", "control-plane", "scheduler-only", "full-stack")
ENGINES = {
    "argocd": "--repo-url=https://example.com/a.git",
    "flux": "--repo-url=https://example.com/a.git",
    "helmfile": "",
}

INTERFACE = """
import importlib, inspect, json, typer, volchart
from volchart.cli.main import app

def described(command):
    parameters = {
        each.opts[0] if each.param_type_name == "option" else f"argument {position}": {
            "names": each.opts if each.param_type_name == "option" else [],
            "required": each.required,
            "repeats": each.multiple or each.nargs == -1,
            "default": str(getattr(each.default, "value", each.default)),
            "choices": [it.value for it in getattr(each.type_descriptor.annotation, "__members__", {}).values()],
        }
        for position, each in enumerate(sorted(command.params, key=lambda it: it.param_type_name))
    }
    commands = {name: described(each) for name, each in getattr(command, "commands", {}).items()}
    return {"parameters": parameters, "commands": commands}

place = "volchart.workloads.rules" if volchart.__version__ == "0.1.1" else "volchart.checks.rules"
functions = (volchart.load_profile, volchart.render, volchart.Profile, volchart.Release)
print(json.dumps({
    "volchart": described(typer.main.get_command(app)),
    "rules": [str(rule) for rule in importlib.import_module(place).Rule],
    "api": volchart.__all__,
    "signatures": {each.__name__: " ".join(inspect.signature(each).parameters) for each in functions},
}))
"""


@pytest.fixture
def profile(tmp_path):
    private = scheduler("spark", {"name": "etl", "capability": {"cpu": 8}}, ownership={"view": "private"})
    schedulers = [scheduler("volcano", "batch"), private, kube_scheduler("binpack")]
    return write_profile(tmp_path, name="prod", crds={"source": "builtin"}, schedulers=schedulers).name


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def type_that_init_writes(volchart):
    volchart("init")
    return yaml.safe_load((volchart.cwd / "volchart.yaml").read_text())["type"]


def test_every_command_flag_rule_and_python_name_is_still_there(earlier, volchart):
    old, new = earlier.printed_by(INTERFACE), bed.run(sys.executable, "-c", INTERFACE).json()
    assert old["volchart"]["commands"]["lint"]["parameters"]["--output"]["choices"] == ["text", "json", "sarif"]
    # An argument may become optional or take more values, and no new one may be required.
    loosened = (".required was True, and is False", ".repeats was False, and is True")
    # `init` now applies this default itself, so that it can tell a type from the files of --from-values.
    new["volchart"]["commands"]["init"]["parameters"]["argument 0"]["default"] = type_that_init_writes(volchart)
    assert [place for place in lost(old, new) if not place.endswith(loosened)] == []
    for name, command in old["volchart"]["commands"].items():
        required = {key for key, each in new["volchart"]["commands"][name]["parameters"].items() if each["required"]}
        assert required <= command["parameters"].keys()


def keys_of(schema, node, path=""):
    """Each key of a profile, and each value of a key that has a fixed set of them."""
    node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    yield from (f"{path}={value}" for value in node.get("enum", [node["const"]] if "const" in node else []))
    for inner in (*node.get("anyOf", ()), *node.get("oneOf", ()), node.get("items"), node.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from keys_of(schema, inner, path)
    for name, inner in node.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from keys_of(schema, inner, f"{path}.{name}")


def test_every_key_of_a_profile_is_still_there(earlier, volchart):
    old, new = earlier.run(volchart, "schema")[0].json(), volchart("schema").json()
    keys = set(keys_of(old, old))
    assert {".schedulers.queues.capability", ".ownership.view=private"} <= keys
    assert keys - set(keys_of(new, new)) == set()


def test_profiles_keep_their_meaning(earlier, volchart, tmp_path):
    """Those that it bundled, as copies and by name, and those that its `init` wrote."""
    bundled = sorted(file.stem for file in earlier.profiles.glob("*.yaml"))
    shutil.copytree(earlier.profiles, tmp_path / "copies")
    profiles = [*bundled, *(f"copies/{name}.yaml" for name in bundled), *(f"init/{kind}.yaml" for kind in TYPES)]
    earlier.run(
        volchart,
        *(f"init {kind} --out init/{kind}.yaml" for kind in TYPES),
        *(f"render {each} --out old/{each}" for each in profiles),
    )
    for each in profiles:
        volchart("render", each, "--out", f"new/{each}")
        assert bed.releases_in(tmp_path / "new" / each) == bed.releases_in(tmp_path / "old" / each)

    def values(side):
        files = (tmp_path / side).rglob("values.yaml")
        return {str(file.relative_to(tmp_path / side)): yaml.load(file.read_text(), yaml.CSafeLoader) for file in files}

    old, new = values("old"), values("new")
    assert len(old) > len(profiles)
    assert lost(old, new) == []
    configs = {name: each["config"] for name, each in old.items() if "config" in each}
    assert configs == {name: new[name]["config"] for name in configs} != {}


def test_json_keeps_its_fields_and_commands_their_exit_codes(earlier, volchart, profile, tmp_path):
    (tmp_path / "broken.yaml").write_text((tmp_path / profile).read_text().replace("capability", "capabilty"))
    job = "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: a}, spec: {queue: etl, tasks: []}}"
    (tmp_path / "job.yaml").write_text(job)
    commands = [
        *(f"{command} {profile} -o json" for command in ("validate", "show", "render", "images", "package")),
        *(f"bump {profile} {flag} -o json" for flag in ("--dry-run", "--check")),
        "validate broken.yaml -o json",
        f"lint {profile} job.yaml -o json",
        f"gitops {profile} --engine helmfile --out deploy -o json",
    ]
    olds = earlier.run(volchart, *commands, code=None)
    assert [each.code for each in olds] == [0, 0, 0, 0, 0, 0, 1, 1, 1, 0]
    for folder in ("output", "deploy"):
        shutil.rmtree(tmp_path / folder)
    for old in olds:
        new = volchart(*old.args, code=old.code)
        assert lost(*(without(each.json(), *PROSE, "digest") for each in (old, new))) == [], old.args


def test_its_lock_output_folder_and_repositories_are_taken_over(earlier, volchart, profile, tmp_path):
    def generate(top):
        gitops = (f"gitops {profile} --engine {name} {flag} --out {top}/{name}" for name, flag in ENGINES.items())
        return f"render {profile} --out {top}/output", *gitops

    earlier.run(volchart, f"bump {profile}", f"bump {profile} --set spark-scheduler=1.4.2", *generate("old"))
    before = files_in(tmp_path / "old")

    volchart("bump", profile, "--check", code=1)
    bumps = volchart("bump", profile, "-o", "json").json()["charts"]
    assert {each["change"] for each in bumps} <= {"patch", "minor"}
    assert {each["chart"]: each["previous"] for each in bumps}["spark-scheduler"] == "1.4.2"
    said = "".join(volchart(*command.split()).err for command in (*generate("old"), *generate("new")))

    assert re.findall(r"(?s)warning: (.*?)[,;]", said) == ["bootstrap changed"]  # that of Argo CD
    after = files_in(tmp_path / "old")
    assert after != before
    assert after == files_in(tmp_path / "new")
