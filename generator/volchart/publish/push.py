"""Publishing: look up every chart in the registry, stop if one conflicts, and then push the missing ones."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, Protocol

from volchart.errors import VolchartError
from volchart.helm.registry import Access, Registry, Stored, open_registry
from volchart.publish.destination import Destination
from volchart.publish.locked_packages import LockedPackages
from volchart.publish.package import Package
from volchart.publish.shared_packages import SharedPackages
from volchart.publish.signing import Keys, Signature, Signer, open_signer
from volchart.releases.stack import Stack

_PARALLEL_LOOKUPS = 4


@dataclass(frozen=True)
class Published:
    chart: str
    version: str
    repository: str
    status: Literal["pushed", "unchanged", "missing"]  # missing: only in a dry run
    digest: str | None  # of the OCI manifest
    archive_digest: str
    signature: Signature | None


@dataclass(frozen=True)
class _Lookup:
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


class _Charts(Protocol):
    """What differs between a profile's own charts and shared ones."""

    packages: list[tuple[str, Package]]  # each with its repository

    def lint(self, registry: Registry, missing: Sequence[Package]) -> None: ...
    def conflict_hint(self, registry: Registry, conflicts: Sequence[tuple[str, Package]]) -> str: ...
    def begin(self) -> None: ...
    def record(self, repository: str, package: Package, stored: Stored) -> None: ...


def publish_stack(
    stack: Stack,
    destination: Destination,
    access: Access,
    keys: Keys,
    *,
    shared_charts: bool = False,
    dry_run: bool = False,
    progress: Callable[[str], None] = lambda text: None,
) -> list[Published]:
    stack.require_crd_source("publish")
    charts: _Charts = (SharedPackages if shared_charts else LockedPackages)(stack, destination)
    with open_registry(destination.host, access) as registry, open_signer(keys, registry) as signer:
        lookups = _observe(registry, charts.packages)
        _check(charts, registry, signer, lookups)
        if dry_run:
            return [each.outcome(each.stored, _signature(signer, each, each.stored, dry_run)) for each in lookups]
        charts.begin()
        results = []
        for each in lookups:
            stored = each.stored or _push(charts, registry, each, progress)
            charts.record(each.repository, each.package, stored)
            results.append(each.outcome(stored, _signature(signer, each, stored, dry_run)))
        return results


def _observe(registry: Registry, packages: Sequence[tuple[str, Package]]) -> list[_Lookup]:
    def look(wanted: tuple[str, Package]) -> _Lookup:
        repository, package = wanted
        return _Lookup(package, repository, registry.find(repository, package.version))

    with ThreadPoolExecutor(_PARALLEL_LOOKUPS) as pool:
        return list(pool.map(look, packages))


def _check(charts: _Charts, registry: Registry, signer: Signer | None, lookups: Sequence[_Lookup]) -> None:
    if conflicts := [each for each in lookups if each.conflicts]:
        raise _conflict(charts, registry, conflicts, "nothing was pushed")
    missing = [each.package for each in lookups if not each.stored]
    if not missing:
        return
    if signer and not signer.keys.sign:
        names = ", ".join(f"{package.chart} {package.version}" for package in missing)
        raise VolchartError(f"not published, and so not signed: {names}", "pass --sign-key to push and sign")
    charts.lint(registry, missing)


def _push(charts: _Charts, registry: Registry, lookup: _Lookup, progress: Callable[[str], None]) -> Stored:
    package = lookup.package
    progress(f"pushing {package.chart} {package.version}")
    stored = registry.push(lookup.repository, package.version, package.content)
    if stored.archive_digest != package.digest:
        raise _conflict(charts, registry, [lookup], "it was pushed during this run")
    return stored


def _signature(signer: Signer | None, lookup: _Lookup, stored: Stored | None, dry_run: bool) -> Signature | None:
    if signer is None:
        return None
    return (
        signer.sign_or_verify(f"{lookup.repository}@{stored.manifest_digest}", dry_run=dry_run) if stored else "missing"
    )


def _conflict(charts: _Charts, registry: Registry, conflicts: Sequence[_Lookup], remark: str) -> VolchartError:
    taken = ", ".join(f"{each.repository}:{each.package.version}" for each in conflicts)
    message = f"the registry holds other content under {taken} ({remark})"
    return VolchartError(
        message, charts.conflict_hint(registry, [(each.repository, each.package) for each in conflicts])
    )
