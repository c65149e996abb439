"""One release's chart, as files."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from volchart.charts.values import values_file, values_schema
from volchart.files.manifests import Manifest, dump_yaml
from volchart.files.text import render_text
from volchart.model.component_kinds import ChartKind
from volchart.releases.model import Release

_FOR_SCHEDULING = ("_admission-policy.tpl", "_pool.tpl", "squatters.yaml", "monitoring.yaml")
_UNUSED = {"crds": ("_component.tpl", *_FOR_SCHEDULING), "agent": _FOR_SCHEDULING}  # of the common templates


def chart_files(release: Release) -> dict[str, bytes]:
    """The chart's files by path. They depend only on the release, and only Chart.yaml contains its version."""
    readme = render_text("chart/README.md.j2", release=release, values=release.values)
    return chart_files_with(release, readme=readme, values=values_file(release))


def chart_files_with(release: Release, *, readme: str, values: str) -> dict[str, bytes]:
    """The chart's files, with the given text in the two files that contain the release's settings."""
    generated = {
        "Chart.yaml": render_text("chart/Chart.yaml.j2", release=release),
        "README.md": readme,
        "values.yaml": values,
        "values.schema.json": values_schema(type(release.values)),
        **{spec_path(crd): _spec_file(json.dumps(crd["spec"])) for crd in release.crds},
    }
    return dict(
        sorted((_static_files(release.kind) | {name: text.encode() for name, text in generated.items()}).items())
    )


def spec_path(crd: Manifest) -> str:
    """The file that holds a CRD's spec. The chart's template copies it without changing it."""
    return f"specs/{crd['metadata']['name']}.yaml"


def files_digest(chart: Mapping[str, bytes]) -> str:
    """A SHA-256 in hex. Lock files store it, so the way it is computed must never change."""
    digest = hashlib.sha256()
    for name, content in sorted(chart.items()):
        digest.update(f"{name}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()


@lru_cache(maxsize=64)  # many clusters' charts hold the same CRDs
def _spec_file(spec_json: str) -> str:
    return dump_yaml(json.loads(spec_json))


@cache
def _static_files(kind: ChartKind) -> dict[str, bytes]:
    root = files("volchart.templates")
    found = dict(_walk(root / "common")) | dict(_walk(root / kind))
    for name in _UNUSED.get(kind, ()):
        del found[f"templates/{name}"]
    found[".helmignore"] = found.pop("helmignore")  # a wheel's package data leaves out dot files
    return found


def _walk(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for item in folder.iterdir():
        if item.is_dir():
            yield from _walk(item, f"{prefix}{item.name}/")
        else:
            # A checkout with CRLF line ends must give the same charts.
            yield prefix + item.name, item.read_text(encoding="utf-8").encode()
