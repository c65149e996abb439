"""Charts that contain no profile's settings, so that many clusters can share one copy."""

import json
import re
from dataclasses import dataclass, replace

from volchart.charts.chart import chart_files_with, files_digest
from volchart.files.text import render_text
from volchart.releases.model import Release

# Helm would merge default values into each release's maps, so a release could never leave a key out.
_NO_DEFAULTS = "# No defaults: `volchart gitops --shared-charts` writes each release's values in full.\n{}\n"


@dataclass(frozen=True)
class SharedChart:
    name: str
    version: str  # ends in a digest of the files, so it identifies them without a lock file
    files: dict[str, bytes]

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


class SharedCharts:
    """Gives each release its shared chart, and makes each chart once."""

    def __init__(self) -> None:
        self._made: list[tuple[object, SharedChart]] = []

    def of(self, release: Release) -> SharedChart:
        # Comparing is faster than hashing here, because profiles with the same CRD file share the parsed schemas.
        recipe = (release.kind, release.app_version, release.like, type(release.values), release.crds)
        chart = next((chart for made_from, chart in self._made if made_from == recipe), None)
        if chart is None:
            self._made.append((recipe, chart := _shared_chart(release)))
        return chart


def _shared_chart(release: Release) -> SharedChart:
    name = release.kind if release.kind.startswith(("volcano-", "kube-")) else f"volcano-{release.kind}"
    # Sort the keys, so that equal CRDs give equal files whichever profile comes first.
    crds = tuple(json.loads(json.dumps(release.crds), object_pairs_hook=lambda pairs: dict(sorted(pairs))))
    generic = replace(release, name=name, profile="", version="0.0.0", crds=crds)
    readme = render_text("chart/shared-README.md.j2", release=generic)
    files = chart_files_with(generic, readme=readme, values=_NO_DEFAULTS)
    # A kube-scheduler's version can be any image's tag.
    numbers = re.match(r"((0|[1-9]\d{0,5})\.){2}(0|[1-9]\d{0,5})", release.app_version)
    version = f"{numbers[0] if numbers else '0.0.0'}-c{files_digest(files)[:12]}"
    files["Chart.yaml"] = render_text("chart/Chart.yaml.j2", release=replace(generic, version=version)).encode()
    return SharedChart(name, version, files)
