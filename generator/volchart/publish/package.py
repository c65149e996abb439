"""A profile's charts as archives, at the versions that its lock gives them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from volchart.charts.chart import chart_files
from volchart.files.writing import write_folder
from volchart.publish.archive import archive_name, pack
from volchart.publish.locking import current_lock
from volchart.releases.model import Release
from volchart.releases.stack import Stack


@dataclass(frozen=True)
class Package:
    chart: str
    version: str
    file: str
    content: bytes

    @classmethod
    def of(cls, release: Release) -> "Package":
        return cls(release.name, release.version, archive_name(release), pack(release.name, chart_files(release)))

    @property
    def digest(self) -> str:
        return f"sha256:{hashlib.sha256(self.content).hexdigest()}"


def write_packages(stack: Stack, folder: Path) -> list[Package]:
    """Writes the archives, and removes the older ones of this profile."""
    current_lock(stack)
    packages = [Package.of(release) for release in stack.releases]
    write_folder(folder, {package.file: package.content for package in packages}, f"package-{stack.profile.name}")
    return packages
