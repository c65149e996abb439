"""Publishing the shared charts that a profile needs. Their versions are computed from their content."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from volchart.charts.shared import SharedCharts
from volchart.charts.values import values_file
from volchart.helm.program import run_helm
from volchart.helm.registry import Registry, Stored
from volchart.publish.archive import pack
from volchart.publish.destination import SHARED_FOLDER, Destination
from volchart.publish.package import Package
from volchart.releases.stack import Stack


class SharedPackages:
    def __init__(self, stack: Stack, destination: Destination) -> None:
        charts = SharedCharts()
        self._users = {
            Package(chart.name, chart.version, pack(chart.name, chart.files)): release
            for release in stack.releases
            for chart in [charts.of(release)]
        }
        self.packages = [(destination.repository(SHARED_FOLDER, each.chart), each) for each in self._users]

    def lint(self, registry: Registry, missing: Sequence[Package]) -> None:
        """A shared chart renders only with a release's values."""
        with tempfile.TemporaryDirectory(prefix="volchart-") as folder:
            for package in missing:
                (archive := Path(folder, package.file)).write_bytes(package.content)
                (values := Path(folder, "values.yaml")).write_text(values_file(self._users[package]), encoding="utf-8")
                run_helm("lint", "--quiet", archive, "--values", values)

    def conflict_hint(self, registry: Registry, conflicts: Sequence[tuple[str, Package]]) -> str:
        return "the version is a digest, so volchart did not push that content; delete it there, or choose another path"

    def begin(self) -> None:
        """No lock is kept."""

    def record(self, repository: str, package: Package, stored: Stored) -> None:
        """No lock is kept."""
