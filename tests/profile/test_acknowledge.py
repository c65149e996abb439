"""`acknowledge`, in every command that shows a profile's warnings."""

import pytest

from tests.adopt.installs import install
from tests.cluster.site import Site, codes
from tests.profiles import problems_of, scheduler, write_profile

BUILTIN = {"source": "builtin"}
# Alone, this leaks into whichever scheduler it joins; `weight` does nothing under the default plugins.
RESERVING = {"name": "etl", "guarantee": {"resource": {"cpu": 2}}, "deserved": {"cpu": 2}}
JOINING = {"type": "scheduler-only", "schedulers": [scheduler("spark", RESERVING | {"weight": 2})]}


@pytest.mark.parametrize("name", ["leak", "quota-leak"])
def test_strict_passes_once_each_shown_code_is_acknowledged(volchart, tmp_path, name):
    def strict(*acknowledge, code):
        return volchart("validate", write_profile(tmp_path, **JOINING, acknowledge=acknowledge), "--strict", code=code)

    shown = [line.rpartition(" ")[2] for line in strict(code=1).err.splitlines() if line.startswith("warning:")]
    assert sorted(shown) == ["[idle-setting]", "[quota-leak]"]
    assert "quota-leak" not in strict(name, code=1).err
    assert strict(name, "idle-setting", code=0).err == ""


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("pool-overlaps", 'is not the code of a warning; did you mean "pool-overlap"?'),
        ("foreign-queue", "is an error, and only a warning can be acknowledged"),
        ("live-work", "is an error"),
        ("crd-at-risk", "is an error"),
        ("visibility", "is a note"),
    ],
)
def test_only_a_warnings_code_is_taken(tmp_path, name, said):
    (problem,) = problems_of(write_profile(tmp_path, acknowledge=["leak", name]))
    assert (problem.severity, problem.location.key) == ("error", "acknowledge[1]")
    assert said in str(problem)


def test_a_leak_that_is_refused_stays_refused(tmp_path):
    schedulers = [scheduler("volcano"), scheduler("spark", RESERVING)]
    (problem,) = problems_of(write_profile(tmp_path, schedulers=schedulers, acknowledge=["leak"]))
    assert (problem.severity, problem.rule) == ("error", "quota-leak")
    assert "cannot be acknowledged" in problem.hint


def test_one_profile_does_not_answer_for_another(volchart, tmp_path):
    main = write_profile(tmp_path, name="main", schedulers=[scheduler("volcano")], acknowledge=["idle-setting"])
    team = write_profile(tmp_path, type="scheduler-only", schedulers=[scheduler("spark", {"name": "a", "weight": 2})])
    problems = volchart("validate", team, main, "--strict", "-o", "json", code=1).json()["problems"]
    assert [(each["file"], each["rule"]) for each in problems] == [(str(team), "idle-setting")]


def test_an_empty_list_of_namespaces_is_not_silent(tmp_path):
    (problem,) = problems_of(
        write_profile(tmp_path, schedulers=[scheduler("volcano", {"name": "a", "namespaces": []})])
    )
    assert problem.rule == "empty-namespaces"
    assert "opens it to every namespace; to refuse all work, set `state: closed`" in str(problem)


def test_gitops(volchart, tmp_path):
    def warnings(folder, *acknowledge):
        flags = ("--engine=helmfile", f"--out={folder}", "--registry=oci://registry.example.com/a", "--git-secret=a")
        for queue in ("old", "new"):
            schedulers = [scheduler("volcano", {"name": queue, "weight": 2})]
            profile = write_profile(tmp_path, crds=BUILTIN, schedulers=schedulers, acknowledge=acknowledge)
            said = volchart("gitops", profile, *flags).err
        return {line.rpartition(" ")[2].strip("[]") for line in said.splitlines()}

    every = warnings("first")
    assert every == {"idle-setting", "unpublished", "unused-flag", "left-behind"}
    assert warnings("second", *every) == set()


def test_plan_and_doctor_beside_upstream(fresh_cluster, tmp_path):
    install(fresh_cluster, "1.15.1")
    fresh_cluster.add_node("node", {"pool": "general"})
    site = Site.of(fresh_cluster, 4, tmp_path)
    keys = {"type": "scheduler-only", "schedulers": [scheduler("spark", {"name": "a", "weight": 2})]}

    def told(*acknowledge):
        profile = write_profile(tmp_path, **keys, acknowledge=acknowledge)
        plan = site.volchart("plan", profile, "-o", "json")
        findings = site.volchart("doctor", profile, "-o", "json", code=1).json()["findings"]
        return codes(plan.json(), "warnings"), "[idle-setting]" in plan.err, {each["rule"] for each in findings}

    site.volchart("apply", write_profile(tmp_path, **keys), "--yes", "--no-wait")
    assert "[leak]" in site.volchart("plan", tmp_path / "test.yaml").err
    planned, has_idle_setting, examined = told()
    assert has_idle_setting
    assert {"quota-leak", "empty-pool"} <= examined
    assert told("leak", "idle-setting", "empty-pool") == (
        planned - {"leak", "empty-pool"},
        False,
        examined - {"quota-leak", "empty-pool"},
    )
