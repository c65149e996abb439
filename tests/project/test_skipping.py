"""When a test that lacks a program or data skips, and when it fails."""

import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import bed
from tests.bed import tools
from tests.conftest import skipping_what_is_missing

SAMPLE = """
import pytest
from tests import bed

@pytest.fixture
def manifest():
    return bed.shared("a.yaml")

def test_data_in_a_fixture(manifest): pass
def test_data(): bed.shared("b.yaml")
def test_program(): bed.tool("sh")
def test_python_alone(): pass
"""


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    """A checkout with nothing beside it, under CI."""
    root = tmp_path / "volchart"
    root.mkdir()
    for name, path in {"ROOT": root, "DOWNLOADED": root / ".test-data", "BESIDE": tmp_path / "shared"}.items():
        monkeypatch.setattr(tools, name, path)
    for name in ("VOLCHART_TEST_DATA", "VOLCHART_TEST_QUICK", "VOLCHART_VOLCANO_BIN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CI", "true")
    return root


def outcome(ask, *arguments):
    try:
        with skipping_what_is_missing():
            return ask(*arguments)
    except pytest.skip.Exception:
        return "skips"
    except pytest.fail.Exception:
        return "fails"


def supply(folder):
    folder.mkdir(parents=True)
    (folder / "a.yaml").touch()
    return folder / "a.yaml"


@pytest.mark.parametrize("way", ["beside", "downloaded", "named"])
def test_missing_data_fails_under_ci_once_somebody_supplies_data(clone, monkeypatch, way):
    assert outcome(bed.shared, "a.yaml") == "skips"
    if way == "named":
        monkeypatch.setenv("VOLCHART_TEST_DATA", "mistyped")
    else:
        (tools.BESIDE if way == "beside" else tools.DOWNLOADED).mkdir()
    assert outcome(bed.shared, "a.yaml") == "fails"
    monkeypatch.delenv("CI")
    assert outcome(bed.shared, "a.yaml") == "skips"


def test_a_named_folder_comes_before_the_download_and_that_before_the_folder_beside(clone, monkeypatch):
    monkeypatch.setenv("VOLCHART_TEST_DATA", "")
    assert supply(tools.BESIDE / "data") == outcome(bed.shared, "a.yaml")
    assert supply(tools.DOWNLOADED) == outcome(bed.shared, "a.yaml")
    monkeypatch.setenv("VOLCHART_TEST_DATA", "mine")
    assert supply(clone / "mine") == outcome(bed.shared, "a.yaml")


def test_a_missing_program_fails_under_ci_unless_the_user_would_supply_it():
    assert outcome(bed.tool, "no-such-program") == "fails"
    assert outcome(bed.volcano_program, "1.15.1", "vc-scheduler") == "skips"


def test_quick_leaves_out_even_what_is_there(clone, monkeypatch):
    supply(tools.DOWNLOADED)
    monkeypatch.setenv("VOLCHART_VOLCANO_BIN", str(clone))
    asks = [(bed.shared, "a.yaml"), (bed.tool, "sh"), (bed.volcano_program, ".test-data", "a.yaml")]
    assert all(outcome(*ask).exists() for ask in asks)
    monkeypatch.setenv("VOLCHART_TEST_QUICK", "1")
    assert [outcome(*ask) for ask in asks] == ["skips"] * 3


def test_a_property_test_stops_at_the_first_example_that_lacks_something():
    tried = []

    @given(st.text())
    def check(text):
        tried.append(text)
        bed.tool("no-such-program")

    assert outcome(check) == "fails"
    assert len(tried) == 1


def test_a_whole_run_names_what_it_skipped_and_fails_beside_an_empty_shared(clone):
    shutil.copytree(bed.ROOT / "tests/bed", clone / "tests/bed")
    for name in ("__init__.py", "conftest.py"):
        shutil.copy(bed.ROOT / "tests" / name, clone / "tests")
    (clone / "tests/test_sample.py").write_text(SAMPLE)
    command = (sys.executable, "-m", "pytest", "-ra", "--tb=no")
    options = {"cwd": clone, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}}

    report = bed.run(*command, **options).out
    assert "2 passed, 2 skipped" in report
    assert all(f"{name} is missing; run `make test-data`" in report for name in ("a.yaml", "b.yaml"))

    (clone.parent / "shared").mkdir()
    report = bed.run(*command, code=1, **options).out
    assert all(count in report for count in ("1 failed", "2 passed", "1 error"))
