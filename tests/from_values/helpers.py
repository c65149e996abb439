import json
import re
from pathlib import Path

import yaml

from tests.bed import ROOT
from volchart.from_values.convert import convert

SAMPLES = Path(__file__).parent / "samples"
PAGE = ROOT / "docs/upstream-values.md"


def converted(folder, *files, version=None, release="volcano", namespace="volcano-system"):
    """Each file is a path, text or data."""
    paths = []
    for number, file in enumerate(files):
        paths.append(file if isinstance(file, Path) else folder / f"values-{number}.yaml")
        if not isinstance(file, Path):
            paths[-1].write_text(file if isinstance(file, str) else json.dumps(file, indent=1))
    return convert(paths, folder / "prod.yaml", name="prod", version=version, release=release, namespace=namespace)


def data_of(conversion):
    return yaml.safe_load(conversion.text)


def listed_under(heading):
    """The words in backquotes in one section of the page."""
    section = PAGE.read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"`([^`]+)`", section)
