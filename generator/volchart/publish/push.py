"""Publishing: look at every chart in the registry, refuse or go on, then push what is missing."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from semver import Version

from volchart.errors import VolchartError
from volchart.helm.registry import Access, Registry, RegistryError, Stored, open_registry
from volchart.publish.bump import next_version
from volchart.publish.destination import Destination
from volchart.publish.locking import bump_command, current_lock, lock_entry
from volchart.publish.package import Package
from volchart.publish.signing import Keys, Signature, Signer, open_signer
from volchart.releases.lock import LockedCharts, write_lock
from volchart.releases.stack import Stack

_PARALLEL_LOOKUPS = 4


@dataclass(frozen=True)
class Published:
    chart: str
    version: str
    repository: str
    status: Literal["pushed", "unchanged", "missing"]  # missing: only in a dry run
    digest: str | None  # the manifest's
    archive_digest: str
    signature: Signature | None


@dataclass(frozen=True)
class _Sighting:
    package: Package
    repository: str
    stored: Stored | None

    @property
    def conflicts(self) -> bool:
        return self.stored is not None and self.stored.archive_digest != self.package.digest

    def outcome(self, stored: Stored | None, signature: Signature | None) -> Published:
        package = self.package
        return Published(
            chart=package.chart,
            version=package.version,
            repository=f"oci://{self.repository}",
            status="unchanged" if self.stored else "pushed" if stored else "missing",
            digest=stored.manifest_digest if stored else None,
            archive_digest=package.digest,
            signature=signature,
        )


def publish_stack(
    stack: Stack,
    destination: Destination,
    access: Access,
    keys: Keys,
    *,
    dry_run: bool = False,
    progress: Callable[[str], None] = lambda text: None,
) -> list[Published]:
    stack.require_crd_source("publish")
    lock = current_lock(stack)
    packages = [Package.of(release) for release in stack.releases]
    with open_registry(destination.host, access) as registry, open_signer(keys, registry) as signer:
        sightings = _observe(registry, {destination.repository(stack.profile.name, p.chart): p for p in packages})
        _check(stack, registry, signer, sightings)
        if dry_run:
            return [each.outcome(each.stored, _signature(signer, each, each.stored, dry_run)) for each in sightings]
        if lock is None:
            # Before the first push, so that a run which is cut off has still tied these versions to this content.
            _save(stack, lock := {release.name: lock_entry(release) for release in stack.releases})
        results = []
        for each in sightings:
            stored = each.stored or _push(stack, registry, each, progress)
            _record(stack, lock, each, stored)
            results.append(each.outcome(stored, _signature(signer, each, stored, dry_run)))
        return results


def _observe(registry: Registry, packages: dict[str, Package]) -> list[_Sighting]:
    def look(repository: str) -> _Sighting:
        package = packages[repository]
        return _Sighting(package, repository, registry.find(repository, package.version))

    with ThreadPoolExecutor(_PARALLEL_LOOKUPS) as pool:
        return list(pool.map(look, packages))


def _check(stack: Stack, registry: Registry, signer: Signer | None, sightings: Sequence[_Sighting]) -> None:
    if conflicts := [each for each in sightings if each.conflicts]:
        raise _conflict(stack, registry, conflicts, "nothing was pushed")
    missing = [each.package for each in sightings if not each.stored]
    if not missing:
        return
    if signer and not signer.keys.sign:
        names = ", ".join(f"{package.chart} {package.version}" for package in missing)
        raise VolchartError(f"not published, and so not signed: {names}", "pass --sign-key to push and sign")
    registry.lint({package.file: package.content for package in missing})


def _push(stack: Stack, registry: Registry, sighting: _Sighting, progress: Callable[[str], None]) -> Stored:
    package = sighting.package
    progress(f"pushing {package.chart} {package.version}")
    stored = registry.push(sighting.repository, package.version, package.content)
    if stored.archive_digest != package.digest:
        raise _conflict(stack, registry, [sighting], "it was pushed during this run")
    return stored


def _signature(signer: Signer | None, sighting: _Sighting, stored: Stored | None, dry_run: bool) -> Signature | None:
    if signer is None:
        return None
    return signer.settle(f"{sighting.repository}@{stored.manifest_digest}", dry_run=dry_run) if stored else "missing"


def _conflict(stack: Stack, registry: Registry, conflicts: Sequence[_Sighting], remark: str) -> VolchartError:
    taken = ", ".join(f"{each.repository}:{each.package.version}" for each in conflicts)
    message = f"the registry holds other content under {taken} ({remark})"
    if stack.loaded.path is None:
        return VolchartError(message, "a bundled profile cannot be bumped: write your own with `volchart init`")
    settings = " ".join(f"--set {each.package.chart}={_free_version(registry, each)}" for each in conflicts)
    return VolchartError(message, f"run `{bump_command(stack)} {settings}`, then publish again")


def _free_version(registry: Registry, sighting: _Sighting) -> str:
    """Above all that is published: after a lost lock, the next version is often taken too."""
    versions = [sighting.package.version]
    with contextlib.suppress(RegistryError):  # a login that may not list tags must still hear of the conflict
        versions.append(registry.highest_version(sighting.repository))
    return next_version(max(filter(Version.is_valid, versions), key=Version.parse), "patch")


def _record(stack: Stack, lock: LockedCharts, sighting: _Sighting, stored: Stored) -> None:
    chart = lock[sighting.package.chart]
    published = dict(sorted({**chart.published, sighting.repository: stored.manifest_digest}.items()))
    if published != chart.published:
        lock[sighting.package.chart] = chart.model_copy(update={"published": published})
        _save(stack, lock)


def _save(stack: Stack, lock: LockedCharts) -> None:
    if stack.loaded.path:
        write_lock(stack.loaded.path, lock)
