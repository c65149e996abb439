"""Publishing a profile's own charts. The lock file gives their versions, and records where they were pushed."""

import contextlib
from collections.abc import Sequence

from semver import Version

from volchart.helm.registry import Registry, RegistryError, Stored
from volchart.publish.bump import next_version
from volchart.publish.destination import Destination
from volchart.publish.locking import bump_command, current_lock, lock_entry
from volchart.publish.package import Package
from volchart.releases.lock import write_lock
from volchart.releases.stack import Stack


class LockedPackages:
    def __init__(self, stack: Stack, destination: Destination) -> None:
        self._stack, self._lock = stack, current_lock(stack) or {}
        self.packages = [(destination.repository(each.profile, each.name), Package.of(each)) for each in stack.releases]

    def lint(self, registry: Registry, missing: Sequence[Package]) -> None:
        registry.lint({package.file: package.content for package in missing})

    def conflict_hint(self, registry: Registry, conflicts: Sequence[tuple[str, Package]]) -> str:
        if self._stack.loaded.path is None:
            return "a bundled profile cannot be bumped: write your own with `volchart init`"
        settings = (f"--set {each.chart}={_free_version(registry, place, each)}" for place, each in conflicts)
        return f"run `{bump_command(self._stack)} {' '.join(settings)}`, then publish again"

    def begin(self) -> None:
        """Writes the lock file before the first push, so that an interrupted run has recorded the pushed versions."""
        if not self._lock:
            self._lock = {release.name: lock_entry(release) for release in self._stack.releases}
            self._save()

    def record(self, repository: str, package: Package, stored: Stored) -> None:
        chart = self._lock[package.chart]
        published = dict(sorted({**chart.published, repository: stored.manifest_digest}.items()))
        if published != chart.published:
            self._lock[package.chart] = chart.model_copy(update={"published": published})
            self._save()

    def _save(self) -> None:
        if self._stack.loaded.path:
            write_lock(self._stack.loaded.path, self._lock)


def _free_version(registry: Registry, repository: str, package: Package) -> str:
    """A version above every published one. If the lock file was lost, the very next version may be taken too."""
    versions = [package.version]
    with contextlib.suppress(RegistryError):  # report the conflict even if this login may not list tags
        versions.append(registry.highest_version(repository))
    return next_version(max(filter(Version.is_valid, versions), key=Version.parse), "patch")
