"""`diff --against`, with real Git, and fleets."""

import json
import shutil

import pytest

from tests import bed
from tests.profiles import scheduler, write_profile


@pytest.fixture
def git(tmp_path):
    def run(*args):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        return bed.run(bed.tool("git"), *identity, *args, cwd=tmp_path).out

    run("init", "--quiet", "--initial-branch=main")
    return run


def commit(git):
    git("add", "--all")
    git("commit", "--quiet", "--message=change")


def write(path, **data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=1))


def base(folder, cpu, **keys):
    return write_profile(
        folder, name="base", schedulers=[scheduler("volcano", {"name": "etl", "capability": {"cpu": cpu}})], **keys
    )


def child(path, extends, **keys):
    write(path, apiVersion="volchart/v1", name=path.stem, extends=extends, **keys)


def team(path, cpu):
    write(path, name=path.stem, namespaces=[path.stem], queues=[{"name": path.stem, "capability": {"cpu": cpu}}])


def test_the_old_side_has_its_own_base_team_files_crds_and_lock(volchart, git, tmp_path):
    common = tmp_path / "common files"
    base(common, 8, teamsFrom=["teams/*.yaml"], crds={"source": "crds"})
    team(common / "teams/search.yaml", 4)
    team(common / "teams/gone.yaml", 4)
    team(tmp_path / "elsewhere/linked.yaml", 4)
    (common / "teams/linked.yaml").symlink_to("../../elsewhere/linked.yaml")
    (common / "crds").mkdir()
    shutil.copy(bed.official_manifest("1.15.1"), common / "crds/all.yaml")
    (tmp_path / "link").symlink_to("common files")
    child(tmp_path / "clusters/eu.yaml", "../link/base.yaml")
    (tmp_path / ".gitattributes").write_text("*.yaml export-ignore\n")
    volchart("bump", "clusters/eu.yaml")
    commit(git)
    assert volchart("diff", "clusters/eu.yaml", "--against=HEAD", "--detailed-exitcode").out == "No changes to eu.\n"

    base(common, 16, teamsFrom=["teams/*.yaml"], crds={"source": "builtin"})
    team(common / "teams/search.yaml", 5)
    team(tmp_path / "elsewhere/linked.yaml", 6)
    team(common / "teams/new.yaml", 4)
    git("rm", "--quiet", "-r", common / "teams/gone.yaml", common / "crds")
    volchart("bump", "clusters/eu.yaml")
    before = git("status", "--porcelain")
    out = volchart("diff", "eu.yaml", "--against=main", cwd=tmp_path / "clusters").out

    for line in (
        "etl: capability.cpu goes from 8 to 16",
        "search: capability.cpu goes from 4 to 5",
        "linked: capability.cpu goes from 4 to 6",
        "gone is removed",
        "new is added",
        "volcano-scheduler goes from chart version 0.1.0 to 1.0.0",
        "builtin CRDs would replace the full schemas",
    ):
        assert line in out
    assert git("status", "--porcelain") == before


def test_a_fleet_is_grouped_by_how_it_changes(volchart, git, tmp_path):
    base(tmp_path, 8)
    pinned = [{"name": "volcano", "queues": [{"name": "etl", "capability": {"cpu": 2}}]}]
    for name, keys in {
        "eu": {},
        "us": {"initialChartVersion": "3.0.0"},
        "dev": {"schedulers": pinned},
        "old": {},
    }.items():
        child(tmp_path / f"{name}.yaml", "base.yaml", **keys)
    commit(git)
    git("checkout-index", "--all", "--prefix=before/")
    base(tmp_path, 16)
    (tmp_path / "old.yaml").unlink()
    child(tmp_path / "asia.yaml", "base.yaml")
    fleet = [f"--cluster={name}={name}.yaml" for name in ("us", "eu", "dev", "asia", "old")]

    result = volchart("diff", *fleet, "--against=HEAD", "--engine=flux", "-o", "json")
    assert result.json()["groups"] == [["old"], ["asia"], ["eu", "us"]]
    assert "asia.yaml is not at HEAD, so all that it holds is new" in result.err
    assert "old.yaml is not in the working tree, so all that it holds is removed" in result.err
    out = volchart("diff", "before", ".", *fleet[:3], "-o", "markdown").out
    assert out.startswith("### Changes to `eu`, `us`\n")
    assert out.endswith("No changes to `dev`.\n")
    assert len(out.splitlines()) < 15


def test_a_renamed_file_is_followed(volchart, git, tmp_path):
    base(tmp_path, 8)
    commit(git)
    git("mv", "base.yaml", "prod.yaml")
    assert volchart("diff", "prod.yaml", "--against=HEAD").out == "No changes to base.\n"


def test_an_old_fault_is_named_by_its_revision(volchart, git, tmp_path):
    base(tmp_path, "lots")
    child(tmp_path / "eu.yaml", "base.yaml")
    commit(git)
    base(tmp_path, 8)
    assert volchart("diff", "eu.yaml", "--against=HEAD", code=1).err.startswith("error: HEAD:base.yaml:")


@pytest.mark.parametrize("revision", ["nowhere", "--output=file", "", "HEAD:base.yaml"])
def test_what_is_no_commit_is_refused(volchart, git, tmp_path, revision):
    base(tmp_path, 8)
    commit(git)
    assert "is not a commit in" in volchart("diff", "base.yaml", f"--against={revision}", code=1).err


def test_a_range_is_answered_with_the_merge_base(volchart, git, tmp_path):
    base(tmp_path, 8)
    commit(git)
    assert "git merge-base" in volchart("diff", "base.yaml", "--against=main...HEAD", code=1).err


def test_a_profile_outside_git_is_refused(volchart, tmp_path):
    bed.tool("git")
    base(tmp_path, 8)
    result = volchart(
        "diff", "base.yaml", "--against=HEAD", env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}, code=1
    )
    assert "cannot find the Git checkout of base.yaml" in result.err


def test_todays_file_never_passes_for_the_old_one(volchart, git, tmp_path, tmp_path_factory):
    outside = base(tmp_path_factory.mktemp("outside"), 8)
    for name, extends in {
        "inside": base(tmp_path, 8),
        "outside": outside,
        "above": f"../{outside.parent.name}/base.yaml",
        "module": "vendor/base.yaml",
    }.items():
        child(tmp_path / f"{name}.yaml", str(extends))
    commit(git)
    git("update-index", "--add", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD').strip()},vendor")
    git("commit", "--quiet", "--message=submodule")

    assert "by its absolute path" in volchart("diff", "inside.yaml", "--against=HEAD", code=1).err
    assert "is outside the Git checkout" in volchart("diff", "above.yaml", "--against=HEAD", code=1).err
    assert "is in a submodule" in volchart("diff", "module.yaml", "--against=HEAD", code=1).err
    assert "both sides read it as it is now" in volchart("diff", "outside.yaml", "--against=HEAD").err
