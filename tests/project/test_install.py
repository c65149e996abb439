"""volchart as pip installs it, away from the checkout. It borrows our dependencies, so no index is asked."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.bed import ROOT, run, tool

SOURCES = ("generator", "templates", "profiles", "pyproject.toml", "README.md", "LICENSE")
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation")


def files_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def sources_in(folder):
    return {file for file in files_in(folder) if file.suffix != ".pyc"}


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_volchart_renders_the_full_stack(tmp_path, way):
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    if way == "git":
        git = (tool("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com")
        for command in (["init"], ["add", "."], ["commit", "--message=source"]):
            run(*git, *command)
        package = f"git+{source.as_uri()}"
    else:
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, package)
    shutil.rmtree(source)

    # With -S, the link that leads from this environment back to the checkout is not followed.
    path = {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}
    run(sys.executable, "-S", site / "bin/volchart", "render", "full-stack", env=path, cwd=tmp_path)

    assert files_in(tmp_path / "output/full-stack") == files_in(ROOT / "output/full-stack")
    assert {each.name for each in site.iterdir() if each.suffix != ".dist-info"} == {"bin", "volchart"}
    assert sources_in(site / "volchart") == {
        *sources_in(ROOT / "generator/volchart"),
        *(folder / file for folder in map(Path, ("templates", "profiles")) for file in sources_in(ROOT / folder)),
    }
