"""The clusters that a repository serves, each with the releases of all its profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from volchart.charts.chart import chart_files
from volchart.errors import Finding, InputError, Location, VolchartError
from volchart.gitops.settings import check_name
from volchart.model.component_kinds import CHART_NEEDS
from volchart.publish.destination import Destination
from volchart.publish.locking import current_lock
from volchart.releases.model import Release
from volchart.releases.stack import Stack, load_stacks

CLUSTERS_FOLDER = "clusters"


@dataclass(frozen=True)
class Cluster:
    name: str | None  # None for a repository's only cluster, whose files are at the top
    profiles: tuple[str, ...]
    releases: tuple[Release, ...]  # in install order
    charts: dict[str, bytes]  # by path from the cluster's folder; empty when a registry has them

    @property
    def folder(self) -> str:
        return f"{CLUSTERS_FOLDER}/{self.name}" if self.name else "."


def chart_path(release: Release) -> str:
    return f"charts/{release.name}"


def load_fleet(
    profiles_by_cluster: Mapping[str | None, Sequence[str]], registry: Destination | None
) -> tuple[list[Cluster], list[Finding]]:
    """The clusters by name, and the warnings. Each cluster is checked for collisions by itself."""
    clusters, warnings = [], set[Finding]()
    loaded: dict[tuple[str, ...], Cluster] = {}
    files_by_profile: dict[str, Path | None] = {}
    for name, references in sorted(profiles_by_cluster.items(), key=lambda item: item[0] or ""):
        if name is not None:
            check_name("the cluster name", name)
        if (key := tuple(references)) not in loaded:
            stacks = _stacks_of(name, references)
            for stack in stacks:
                stack.require_crd_source("gitops")
                warnings.update(stack.warnings)
                if registry:
                    _claim_name(stack, files_by_profile, registry)
                    warnings.update(_unpublished(stack, registry))
            loaded[key] = _cluster_of(stacks, with_charts=registry is None)
        clusters.append(replace(loaded[key], name=name))
    return clusters, sorted(warnings)


def _stacks_of(cluster: str | None, references: Sequence[str]) -> list[Stack]:
    try:
        return load_stacks(references)
    except InputError as failure:
        if cluster is None:
            raise
        # A base profile serves many clusters, so its file and line do not say which of them fails.
        problems = (replace(each, message=f"{each.message} (in cluster {cluster})") for each in failure.problems)
        raise InputError(problems) from None


def _cluster_of(stacks: Sequence[Stack], *, with_charts: bool) -> Cluster:
    kinds = list(CHART_NEEDS)
    by_name = sorted(stacks, key=lambda stack: stack.profile.name)
    releases = sorted((each for stack in by_name for each in stack.releases), key=lambda each: kinds.index(each.kind))
    charts = {
        f"{chart_path(release)}/{name}": content
        for release in (releases if with_charts else ())
        for name, content in chart_files(release).items()
    }
    shared = [release for release in releases if release.kind in ("crds", "control-plane")]

    def placed(release: Release) -> Release:
        needs = [other.name for other in shared if other.kind in CHART_NEEDS[release.kind]]
        # Parsed CRDs are most of a profile's memory, and nothing after this reads them.
        return replace(release, needs=tuple(dict.fromkeys([*needs, *release.needs])), crds=())

    return Cluster(None, tuple(stack.profile.name for stack in stacks), tuple(map(placed, releases)), charts)


def _claim_name(stack: Stack, files_by_profile: dict[str, Path | None], registry: Destination) -> None:
    name, file = stack.profile.name, stack.loaded.path and stack.loaded.path.resolve()
    if (first := files_by_profile.setdefault(name, file)) != file:
        message = (
            f'{stack.loaded.label} and {first.name if first else "a bundled profile"} are both named "{name}",'
            f" so their charts would share oci://{registry.folder(name)}"
        )
        raise VolchartError(message, "give each profile a name of its own")


def _unpublished(stack: Stack, registry: Destination) -> list[Finding]:
    lock = current_lock(stack) or {}
    published = {repository for chart in lock.values() for repository in chart.published}
    missing = [
        f"{release.name} {release.version}"
        for release in stack.releases
        if registry.repository(release.profile, release.name) not in published
    ]
    if not missing:
        return []
    message = f"no lock records {', '.join(missing)} as published to oci://{registry.base}"
    return [Finding(Location(stack.loaded.label), message, "run `volchart publish` before you push", "warning")]
