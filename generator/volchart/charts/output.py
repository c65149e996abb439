"""The output folder of `render`: every chart, and the order in which to install them."""

import re
from pathlib import Path
from typing import Any

from volchart.charts.chart import chart_files
from volchart.files.manifests import dump_yaml
from volchart.files.reading import MIB, read_bytes
from volchart.files.writing import FolderChanges, recorded_files, write_folder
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


def profile_rendered_in(folder: Path) -> str | None:
    """The name of the profile that was last rendered into the folder, if any."""
    if "releases.yaml" not in recorded_files(folder, "render") or not (index := folder / "releases.yaml").is_file():
        return None
    found = re.search(rb'(?m)^profile: "?([-a-z0-9]+)', read_bytes(index, 8 * MIB))
    return found[1].decode() if found else None


def render(stack: Stack, out: Path) -> FolderChanges:
    return write_folder(out, output_files(stack), "render")
