import json
import sys

import jsonschema
import pytest
import yaml

import volchart as api
from tests.bed import releases_in, run
from tests.charts.switches import SWITCHES
from tests.profiles import scheduler, write_profile
from volchart.catalog.images import KUBE_SCHEDULER
from volchart.profile.bundled import bundled_names, bundled_text
from volchart.profile.starter import with_fair_shares


def files_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", bundled_names())
def test_init_writes_a_commented_profile_that_is_valid_without_warnings(volchart, tmp_path, name):
    volchart("init", name)
    text = (tmp_path / "volchart.yaml").read_text()
    assert text == f"# yaml-language-server: $schema=volchart.schema.json\n{with_fair_shares(bundled_text(name))}"
    jsonschema.validate(yaml.safe_load(text), json.loads((tmp_path / "volchart.schema.json").read_text()))
    assert "volchart.yaml: valid" in volchart("validate", "volchart.yaml", "--strict").out


@pytest.mark.parametrize("name", ["full-stack", "scheduler-only", "air-gap", "openshift"])
def test_queues_added_to_a_new_profile_do_not_starve_and_the_bundled_one_keeps_its_config(volchart, tmp_path, name):
    volchart("init", name)
    for text, rules in (((tmp_path / "volchart.yaml").read_text(), []), (bundled_text(name), ["starving-queue"])):
        profile = yaml.safe_load(text)
        profile["schedulers"][-1]["queues"] = [{"name": "older"}, {"name": "younger"}]
        (tmp_path / "mine.yaml").write_text(json.dumps(profile))
        assert [each["rule"] for each in volchart("validate", "mine.yaml", "-o", "json").json()["problems"]] == rules


def test_init_replaces_nothing_and_checks_its_arguments(volchart, tmp_path):
    assert 'did you mean "full-stack"?' in volchart("init", "fullstack", code=1).err
    assert 'did you mean "prod"?' in volchart("init", "--name", "Prod", code=1).err
    assert list(tmp_path.iterdir()) == []
    volchart("init", "--name", "no")
    assert "exists already" in volchart("init", "crds-only", code=1).err
    assert volchart("show", "volchart.yaml", "-o", "json").json()["profile"] == "no"


def test_the_schema_takes_what_volchart_takes_and_refuses_a_misspelt_key(volchart, tmp_path):
    validator = jsonschema.Draft202012Validator(volchart("schema").json())
    for keys in SWITCHES.values():
        validator.validate(json.loads(write_profile(tmp_path, **keys).read_text()))
    layered = {"name": "a", "extends": "base.yaml", "schedulers": [{"name": "spark", "remove": True}]}
    assert validator.is_valid(layered)
    assert not validator.is_valid(layered | {"defaults": {"replica": 2}})
    assert not validator.is_valid({"name": "a"})


def test_the_schema_lets_a_profile_inherit_keys_that_are_otherwise_required(volchart, tmp_path):
    base = {
        "schedulers": [{"name": "volcano"}, {"name": "fast", "engine": "agent-scheduler"}],
        "admission": {"certificate": {"mode": "cert-manager", "issuerRef": {"name": "ca"}}},
    }
    layered = {
        "name": "a",
        "extends": str(write_profile(tmp_path, **base)),
        "schedulers": [{"name": "fast", "workers": 4}],
        "admission": {"certificate": {"issuerRef": {"kind": "ClusterIssuer"}}},
    }
    (tmp_path / "layered.json").write_text(json.dumps(layered))
    assert "layered.json: valid" in volchart("validate", "layered.json").out
    jsonschema.validate(layered, volchart("schema").json())


def test_render_writes_charts_and_their_order_and_says_that_its_crds_are_builtin(volchart, tmp_path):
    result = volchart("render", "full-stack", "-o", "json")
    releases = releases_in(tmp_path / "output/full-stack")
    assert result.json() == {"profile": "full-stack", "out": "output/full-stack", "releases": releases}
    assert [line.split(",")[0] for line in result.err.splitlines()] == ["note: using builtin CRDs"]
    assert releases[1] == {
        "name": "volcano-control-plane",
        "namespace": "volcano-system",
        "chart": "charts/volcano-control-plane",
        "version": "0.1.0",
        "needs": ["volcano-crds"],
    }
    for release in releases:
        chart = tmp_path / "output/full-stack" / release["chart"]
        assert yaml.safe_load((chart / "Chart.yaml").read_text())["name"] == release["name"]
        assert {".helmignore", "README.md", "values.schema.json"} < {each.name for each in chart.iterdir()}


def test_two_renders_are_the_same_bytes_whatever_the_environment(volchart, tmp_path):
    profile = write_profile(tmp_path, **SWITCHES["every-pod-setting"])
    volchart.spawn("render", profile, "--out", "a", env={"PYTHONHASHSEED": "1"})
    volchart.spawn("render", profile.name, "--out", "b", env={"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo", "LC_ALL": "C"})
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b")


def test_a_removed_scheduler_takes_its_chart_along_but_not_a_users_file(volchart, tmp_path):
    volchart("render", "full-stack", "--out", "out")
    (tmp_path / "out/notes.txt").write_text("mine")
    result = volchart("render", write_profile(tmp_path), "--out", "out")
    assert 'replaced the charts of the profile "full-stack"' in result.err
    assert sorted(each.name for each in (tmp_path / "out/charts").iterdir()) == [
        "volcano-control-plane",
        "volcano-crds",
        "volcano-scheduler",
    ]
    assert (tmp_path / "out/notes.txt").read_text() == "mine"


def test_strict_makes_warnings_fail(volchart, tmp_path):
    profile = write_profile(tmp_path, schedulers=[{"name": "volcano"}, scheduler("spark", "etl")])
    assert "warning: " in volchart("validate", profile).err
    report = volchart("validate", profile, "--strict", "-o", "json", code=1).json()
    (problem,) = report["problems"]
    assert report["valid"] is False
    assert problem.keys() == {"file", "line", "key", "severity", "message", "hint", "rule"}
    assert (problem["severity"], problem["key"]) == ("warning", "schedulers[1].nodePool")


def test_images_lists_every_image_with_a_fixed_tag(volchart, tmp_path):
    profile = write_profile(tmp_path, extends="air-gap", ownership={"view": "private"})
    assert (
        volchart("images", profile).out.split()
        == volchart("images", profile, "-o", "json").json()["images"]
        == [
            "mirror.example.com/library/caddy:2.11.2-alpine",
            "mirror.example.com/volcanosh/vc-controller-manager:v1.15.1",
            "mirror.example.com/volcanosh/vc-scheduler:v1.15.1",
            "mirror.example.com/volcanosh/vc-webhook-manager:v1.15.1",
        ]
    )


def test_images_can_pair_each_mirrored_image_with_its_source(volchart, tmp_path):
    profile = write_profile(tmp_path, extends="kube-scheduler", type=None, defaults={"imageRegistry": "mirror/k8s"})
    source, mirrored = volchart("images", profile, "--sources").out.split()
    assert (source, mirrored) == (f"{KUBE_SCHEDULER}:v1.34.3", "mirror/k8s/kube-scheduler:v1.34.3")


def test_show_draws_a_queue_under_its_parent(volchart, tmp_path):
    queues = [{"name": "child", "parent": "team", "capability": {"cpu": 4}}, "team"]
    profile = write_profile(tmp_path, type="scheduler-only", schedulers=[scheduler("spark", *queues)])
    assert volchart("show", profile).out.endswith("    └── queue team\n        └── queue child: capability cpu=4\n")
    assert '  r0_2 -.- r0_2_0("queue child: capability cpu=4")\n' in volchart("show", profile, "-o", "mermaid").out


def test_version_usage_errors_and_completion(volchart):
    assert volchart("--version").out == f"volchart {api.__version__}\n"
    assert "Missing argument" in volchart("render", code=2).err
    words = {"_VOLCHART_COMPLETE": "complete_bash", "COMP_WORDS": "volchart render full", "COMP_CWORD": "2"}
    assert volchart.spawn(env=words).out.split() == ["full-stack"]


def test_help_loads_no_heavy_library():
    script = "import sys; from volchart.cli.main import run; run(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = set(run(sys.executable, "-c", script).err.split())
    assert "typer" in loaded
    assert loaded & {"pydantic", "kubernetes", "jinja2", "yaml", "pyhelm3", "requests"} == set()


def test_the_python_api_loads_and_renders_as_the_command_does(volchart, tmp_path):
    profile = api.load_profile("full-stack")
    assert profile.releases[0] == api.Release("volcano-crds", "volcano-system", "0.1.0", ())
    api.render(profile, tmp_path / "api")
    volchart("render", "full-stack", "--out", "command")
    assert files_in(tmp_path / "api") == files_in(tmp_path / "command")
    with pytest.raises(api.VolchartError, match="is neither a file nor a bundled profile"):
        api.load_profile(tmp_path / "missing.yaml")
