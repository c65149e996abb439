"""Output folders are written whole or not at all, and only volchart's own files are touched."""

import signal
import sys

import pytest

from tests.bed import run
from volchart.errors import VolchartError
from volchart.files.writing import write_folder

OLD = {"a/one": "old", "a/stale": "old", "gone/two": "old"}
NEW = {"a/one": "new", "b/three": "new" * 1000}


def content(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {name: file.read_text() for file in files if not (name := str(file.relative_to(folder))).startswith(".")}


@pytest.fixture
def out(tmp_path):
    write_folder(tmp_path / "out", OLD, "test")
    return tmp_path / "out"


def write_in_a_process(out, preparation, code):
    script = f"""
import os, pathlib, resource, signal
from volchart.files.writing import write_folder
{preparation}
write_folder(pathlib.Path({str(out)!r}), {NEW!r}, "test")
"""
    return run(sys.executable, "-B", "-c", script, code=code)


def signal_after(method, calls, name):
    return f"""
real, count = pathlib.Path.{method}, iter(range(1, 99))
def counted(*args):
    real(*args)
    if next(count) == {calls}:
        os.kill(os.getpid(), signal.{name})
pathlib.Path.{method} = counted
"""


def test_stale_files_go_and_the_users_own_stay(out):
    (out / "a/mine").write_text("mine")
    changes = write_folder(out, NEW, "test")
    assert content(out) == NEW | {"a/mine": "mine"}
    assert changes.removed == ("a/stale", "gone/two")
    assert not (out / "gone").exists()
    assert not write_folder(out, NEW, "test")


def test_a_users_file_in_the_way_stops_the_whole_write(out):
    (out / "b").mkdir()
    (out / "b/three").write_text("mine")
    with pytest.raises(VolchartError, match="three would be replaced, but volchart did not write it"):
        write_folder(out, NEW, "test")
    assert content(out) == OLD | {"b/three": "mine"}


@pytest.mark.parametrize("way", ["name", "link", "record"])
def test_nothing_outside_the_folder_is_written_or_removed(out, way):
    (outside := out.with_name("outside")).mkdir()
    (outside / "three").write_text("safe")
    if way == "link":
        (out / "b").symlink_to(outside)
    if way == "record":
        (out / ".volchart-test").write_text("../outside/three\n")
    with pytest.raises(VolchartError, match="leads out of"):
        write_folder(out, {"../outside/three": "new"} if way == "name" else NEW, "test")
    assert content(outside) == {"three": "safe"}


def test_running_out_of_space_leaves_the_old_output(out):
    result = write_in_a_process(out, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))", code=1)
    assert "cannot write" in result.err
    assert content(out) == OLD


@pytest.mark.parametrize("calls", [1, 2, 4])
def test_a_kill_while_writing_leaves_the_old_output(out, calls):
    write_in_a_process(out, signal_after("write_bytes", calls, "SIGKILL"), -signal.SIGKILL)
    assert content(out) == OLD
    write_folder(out, NEW, "test")
    assert content(out) == NEW
    assert sorted(each.name for each in out.iterdir()) == [".volchart-test", "a", "b"]


def test_a_signal_during_the_renames_waits_for_their_end(out):
    write_in_a_process(out, signal_after("replace", 2, "SIGTERM"), -signal.SIGTERM)
    assert content(out) == NEW


def test_a_kill_during_the_renames_is_finished_by_the_next_run(out):
    write_in_a_process(out, signal_after("replace", 3, "SIGKILL"), -signal.SIGKILL)
    write_folder(out, OLD, "test")
    assert content(out) == OLD
