"""What each released volchart wrote for the profile in `stored/<version>`. Never edit or refresh those files."""

import json
import shutil
from pathlib import Path

import pytest

from tests.bed import releases_in

STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True, params=sorted(folder.name for folder in STORED.iterdir()))
def stored(request, tmp_path):
    """Most files of an output folder are not kept. Those that its record lists get placeholders."""
    shutil.copytree(STORED / request.param, tmp_path, dirs_exist_ok=True)
    for record in (tmp_path / "output/.volchart-render", tmp_path / "deploy/.volchart-gitops"):
        for file in (record.parent / name for name in record.read_text().splitlines()[1:]):
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("placeholder")
        (record.parent / "notes.txt").write_text("mine")


def assert_renewed(folder):
    assert [file for file in folder.rglob("*") if file.is_file() and file.read_text() == "placeholder"] == []
    assert (folder / "notes.txt").read_text() == "mine"


def test_render_takes_over_the_old_output_and_keeps_the_locked_versions(volchart, tmp_path):
    volchart("render", "volchart.yaml", "--out", "output")
    assert_renewed(tmp_path / "output")
    assert [each["version"] for each in releases_in(tmp_path / "output")] == ["0.1.0", "0.1.0", "1.4.2"]


def test_todays_charts_are_no_breaking_change_from_the_locked_ones(volchart):
    bumps = json.loads(volchart("bump", "volchart.yaml", "-o", "json").out)["charts"]
    assert len(bumps) == 3
    assert {each["change"] for each in bumps} <= {"unchanged", "patch", "minor"}


def test_gitops_takes_over_the_old_repository_and_nothing_would_be_uninstalled(volchart, tmp_path):
    place = ("--repo-url", "https://git.example.com/ops/deploy.git", "--repo-path", "deploy")
    result = volchart("gitops", "volchart.yaml", "--engine", "flux", "--out", "deploy", *place)
    assert_renewed(tmp_path / "deploy")
    assert "warning" not in result.text
    assert "name: volchart-stored\n" in (tmp_path / "deploy/.volchart-inventory").read_text()
