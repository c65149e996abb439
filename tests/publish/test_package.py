import gzip
import hashlib
import io
import os
import shutil
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.publish.mishaps import killed, out_of_space
from tests.publish.profiles import STACK_CHARTS, edit, full_stack, scheduler_only, snapshot
from volchart.errors import VolchartError
from volchart.publish.archive import pack


def unpacked(content):
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(content))) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive}


def test_archives_are_the_same_in_any_folder_time_zone_and_locale_with_any_file_times(volchart, tmp_path):
    first = full_stack(tmp_path / "a/prod.yaml")
    second = shutil.copytree(first.parent, tmp_path / "ü b") / first.name
    os.utime(second, (86400, 86400))
    volchart.spawn("package", first, "--out", "one", env={"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "1"})
    elsewhere = {"TZ": "America/Lima", "PYTHONHASHSEED": "2", "LC_ALL": "C"}
    volchart.spawn("package", second.name, "--out", tmp_path / "two", env=elsewhere, cwd=second.parent)
    assert snapshot(tmp_path / "one") == snapshot(tmp_path / "two")
    assert {file.name for file in tmp_path.glob("one/*.tgz")} == {f"{name}-0.1.0.tgz" for name in STACK_CHARTS}


def test_the_archive_format_never_changes():
    """Other bytes for the same chart would make every published version look like a conflict."""
    content = pack("demo", {"values.yaml": b"a: 1\n" * 20000, "Chart.yaml": b"name: demo\n", "n" * 120: b""})
    assert hashlib.sha256(content).hexdigest() == "93c616379264ce0947c5af3b8b70496b004b411c8d50daa349e66daad496ffcc"


def test_an_archive_holds_the_rendered_chart_and_helm_takes_it(volchart, tmp_path, helm):
    profile = full_stack(tmp_path / "prod.yaml")
    charts = volchart("package", profile, "-o", "json").json()["charts"]
    volchart("render", profile)
    files = {}
    for chart in charts:
        content = (tmp_path / chart["file"]).read_bytes()
        assert chart["digest"] == f"sha256:{hashlib.sha256(content).hexdigest()}"
        files |= unpacked(content)
    assert files == snapshot(tmp_path / "output/prod/charts")
    helm("lint", "--strict", *(tmp_path / chart["file"] for chart in charts))


def test_only_this_profiles_older_archives_are_removed(volchart, tmp_path):
    team, crds = scheduler_only(tmp_path / "team.yaml"), "crds-only"
    volchart("bump", team)
    for profile in (team, crds):
        volchart("package", profile, "--out", "dist")
    (tmp_path / "dist/mine.tgz").touch()
    edit(team, "spark", logLevel=5)
    volchart("bump", team)
    volchart("package", team, "--out", "dist")
    names = {file.name for file in tmp_path.glob("dist/*.tgz")}
    assert names == {"mine.tgz", "spark-scheduler-0.1.1.tgz", "volcano-crds-0.1.0.tgz"}


def test_another_profiles_archive_of_the_same_name_is_not_replaced(volchart, tmp_path):
    volchart("package", scheduler_only(tmp_path / "prod.yaml"), "--out", "dist")
    refusal = volchart("package", scheduler_only(tmp_path / "eu.yaml"), "--out", "dist", code=1).err
    assert 'is an archive of the profile "prod"' in refusal


def test_a_full_disk_changes_nothing_and_a_killed_run_is_finished_by_the_next(volchart, tmp_path):
    team, command = scheduler_only(tmp_path / "team.yaml"), ("package", "team.yaml", "--out=dist")
    volchart(*command)
    before = snapshot(tmp_path / "dist")
    volchart("bump", team, "--set=spark-scheduler=minor")
    assert "cannot write dist" in out_of_space(command, tmp_path).err
    assert snapshot(tmp_path / "dist") == before
    killed(command, tmp_path, after_renames=2)
    volchart(*command)
    volchart("package", team, "--out=fresh")
    assert snapshot(tmp_path / "dist") == snapshot(tmp_path / "fresh")


@given(st.lists(st.sampled_from(["..", ".", "", "a", "é b", "..\\a", "x" * 99]), min_size=1, max_size=4).map("/".join))
def test_no_entry_can_unpack_outside_its_chart(name):
    if set(name.split("/")) <= {"a", "é b", "x" * 99}:
        assert unpacked(pack("demo", {name: b"text"})) == {f"demo/{name}": b"text"}
    else:
        with pytest.raises(VolchartError, match="would not unpack inside"):
            pack("demo", {name: b""})


@pytest.mark.parametrize("keys", [{"name": "../up"}, {"initialChartVersion": "1.0.0+../../up"}])
def test_no_name_in_a_profile_can_write_outside_the_folder(volchart, tmp_path, keys):
    profile = scheduler_only(tmp_path / "team.yaml", **keys)
    assert next(iter(keys)) in volchart("package", profile, code=1).err
    assert list(tmp_path.iterdir()) == [profile]
