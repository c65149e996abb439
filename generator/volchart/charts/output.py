"""The output folder of `render`: every chart, and the order in which to install them."""

from pathlib import Path
from typing import Any

from volchart.charts.chart import chart_files
from volchart.files.manifests import dump_yaml
from volchart.files.writing import FolderChanges, write_folder
from volchart.releases.stack import Stack


def release_entries(stack: Stack) -> list[dict[str, Any]]:
    return [
        {
            "name": release.name,
            "namespace": release.namespace,
            "chart": f"charts/{release.name}",
            "version": release.version,
            "needs": list(release.needs),
        }
        for release in stack.releases
    ]


def output_files(stack: Stack) -> dict[str, bytes]:
    index = dump_yaml({"profile": stack.profile.name, "releases": release_entries(stack)})
    found = {"releases.yaml": f"# Install in this order, and uninstall in reverse.\n{index}".encode()}
    for release in stack.releases:
        found |= {f"charts/{release.name}/{name}": content for name, content in chart_files(release).items()}
    return found


def default_folder(stack: Stack) -> Path:
    return Path("output", stack.profile.name)


def render(stack: Stack, out: Path) -> FolderChanges:
    return write_folder(out, output_files(stack), "render")
