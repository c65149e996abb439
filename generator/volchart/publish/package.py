"""A profile's charts as archives, at the versions that its lock gives them."""

import glob
from dataclasses import dataclass
from pathlib import Path

from volchart.charts.chart import chart_files
from volchart.errors import VolchartError
from volchart.files.writing import recorded_files, write_folder
from volchart.helm.registry import sha256_digest
from volchart.publish.archive import pack
from volchart.publish.locking import current_lock
from volchart.releases.model import Release
from volchart.releases.stack import Stack

_PURPOSE = "package-"


@dataclass(frozen=True)
class Package:
    chart: str
    version: str
    content: bytes

    @classmethod
    def of(cls, release: Release) -> "Package":
        return cls(release.name, release.version, pack(release.name, chart_files(release)))

    @property
    def file(self) -> str:
        return f"{self.chart}-{self.version}.tgz"

    @property
    def digest(self) -> str:
        return sha256_digest(self.content)


def write_packages(stack: Stack, folder: Path) -> list[Package]:
    """Writes the archives, and removes the older ones of this profile."""
    current_lock(stack)
    packages = [Package.of(release) for release in stack.releases]
    files = {package.file: package.content for package in packages}
    _refuse_other_profiles_names(folder, stack.profile.name, set(files))
    write_folder(folder, files, _PURPOSE + stack.profile.name)
    return packages


def _refuse_other_profiles_names(folder: Path, profile: str, names: set[str]) -> None:
    prefix = f".volchart-{_PURPOSE}"
    for record in sorted(glob.glob(f"{prefix}*", root_dir=folder)):  # noqa: PTH207 (never raises)
        other = record.removeprefix(prefix)
        if other == profile or other.endswith(".tmp"):
            continue
        if shared := names & recorded_files(folder, _PURPOSE + other):
            message = f'{folder / min(shared)} is an archive of the profile "{other}"'
            raise VolchartError(message, "give each profile its own --out")
