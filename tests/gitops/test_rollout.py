"""One cluster at a time: --only and --after."""

import pytest

from tests.gitops.repos import REGISTRY, REPO_URL
from tests.publish.profiles import differing, edit, full_stack, snapshot, write_profile

FLEET = ("--cluster=dev=dev.yaml", "--cluster=prod=prod.yaml")
UPGRADE = {"volcano": {"version": "1.15.1"}}


@pytest.fixture
def base(tmp_path):
    for name in ("dev", "prod"):
        write_profile(tmp_path / f"{name}.yaml", extends="base.yaml")
    return full_stack(tmp_path / "base.yaml", "1.14.4")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def gitops(volchart, base):
    def run(*args, engine="argocd", out="repo", clusters=FLEET, **options):
        return volchart("gitops", *clusters, "--engine", engine, "--out", out, "--repo-url", REPO_URL, *args, **options)

    return run


def versions_in(out):
    return {folder.name.rpartition("-c")[0].rpartition("-")[2] for folder in (out / "shared-charts").iterdir()}


@pytest.mark.parametrize(
    "layout", [[], ["--shared-charts"], ["--registry", REGISTRY]], ids=["own", "shared", "registry"]
)
@pytest.mark.parametrize("engine", ["argocd", "flux", "helmfile"])
def test_an_upgrade_reaches_dev_and_then_prod(volchart, gitops, base, tmp_path, out, engine, layout):
    def bump():
        for name in ("dev", "prod") if "--registry" in layout else ():
            volchart("bump", f"{name}.yaml")

    bump()
    gitops(*layout, engine=engine)
    before = snapshot(out)
    edit(base, **UPGRADE)
    bump()
    refusal = gitops(*layout, "--only=prod", "--after=dev", engine=engine, code=1).err
    assert "the cluster dev does not have this change yet" in refusal
    assert "give the same flags as then" in refusal
    assert snapshot(out) == before

    gitops(*layout, "--only=dev", engine=engine)
    after = snapshot(out)
    changed = {name for name in differing(before, after) if name in before} - {".volchart-gitops"}
    assert {name[:13] for name in changed} == {"clusters/dev/"}
    gitops(*layout, "--only=dev", "--check", engine=engine)
    gitops(*layout, "--check", engine=engine, code=1)
    if "--shared-charts" in layout:
        assert versions_in(out) == {"1.14.4", "1.15.1"}

    gitops(*layout, "--only=prod", "--after=dev", engine=engine)
    gitops(*layout, engine=engine, out="fresh")
    assert snapshot(out) == snapshot(tmp_path / "fresh")


def test_the_move_to_shared_charts_can_be_staged_too(gitops, out):
    gitops()
    before = snapshot(out / "clusters/prod")
    gitops("--shared-charts", "--only=prod", "--after=dev", code=1)
    gitops("--shared-charts", "--only=dev")
    assert snapshot(out / "clusters/prod") == before
    gitops("--shared-charts", "--only=prod", "--after=dev")
    gitops("--shared-charts", "--check")


def test_a_held_cluster_needs_no_sound_profile_and_no_place_on_the_command_line(gitops, base, tmp_path, out):
    gitops()
    before = snapshot(out)
    (tmp_path / "prod.yaml").write_text("[")
    edit(base, "spark", logLevel=5)
    gitops("--only=dev")
    assert gitops("--only=dev", "-o", "json", clusters=FLEET[:1]).json() == {
        "written": [],
        "removed": [],
        "warnings": [],
    }
    assert differing(before, snapshot(out)) == {"clusters/dev/charts/spark-scheduler/values.yaml"}


def test_a_spoilt_inventory_of_a_held_cluster_keeps_every_chart(gitops, base, out):
    gitops("--shared-charts")
    (out / "clusters/prod/.volchart-inventory").write_text("<<<<<<< HEAD\n[")
    edit(base, **UPGRADE)
    gitops("--shared-charts", "--only=dev")
    assert versions_in(out) == {"1.14.4", "1.15.1"}


def test_what_a_held_cluster_refers_to_stays_even_if_it_is_out_of_date(gitops, out):
    gitops("--shared-charts")
    chart = next(out.glob("shared-charts/volcano-scheduler-*"))
    (chart / "templates/queues.yaml").write_text("edited")
    before = snapshot(out)
    (warning,) = gitops("--shared-charts", "--only=dev", "--branch=next", "-o", "json").json()["warnings"]
    assert (warning["code"], f"bootstrap, shared-charts/{chart.name} would change" in warning["message"]) == (
        "held",
        True,
    )
    assert {name[:13] for name in differing(before, snapshot(out)) - {"README.md"}} == {"clusters/dev/"}


def test_a_cluster_can_join_while_the_others_are_held(gitops, tmp_path, out):
    gitops("--only=prod")
    assert "dev" not in (out / "bootstrap/applicationset.yaml").read_text()
    before = snapshot(out)
    assert "would also change it for those that are held back" in gitops("--only=dev", "--branch=next", code=1).err
    assert snapshot(out) == before
    assert "bootstrap changed" in gitops("--only=dev").err
    gitops(out="fresh")
    assert snapshot(out) == snapshot(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["--only=dve"], 2, 'no --cluster is named "dve"'),
        (["--only=dev,"], 2, 'no --cluster is named ""'),
        (["--only=prod", "--after=stage"], 2, "use one of: dev, prod"),
        (["--after=dev"], 2, "it needs --only"),
        (["--only=dev, prod", "--after=dev"], 2, "cannot come after itself"),
        (["--only=dev", "--engine=flux"], 1, "clusters/prod was written with --engine argocd"),
        (["--only=dev", "--namespace=delivery"], 1, "was written with --namespace argocd"),
        (["--only=dev", "--name=other"], 1, "was written with --name volchart"),
    ],
)
def test_a_stage_that_makes_no_sense_is_refused(gitops, out, args, code, message):
    gitops()
    before = snapshot(out)
    assert message in " ".join(gitops(*args, code=code).err.split())
    assert snapshot(out) == before


def test_only_needs_a_fleet(gitops):
    assert "give each with --cluster" in gitops("--only=dev", clusters=["dev.yaml"], code=2).err
    gitops(clusters=["dev.yaml"])
    assert "holds one cluster's files" in gitops("--only=dev", code=1).err
