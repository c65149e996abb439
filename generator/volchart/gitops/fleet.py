"""The clusters that a repository serves, each with the releases of all its profiles."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from volchart.charts.chart import chart_files
from volchart.charts.shared import SharedChart, SharedCharts
from volchart.charts.values import values_file
from volchart.checks.rules import Rule
from volchart.errors import Finding, InputError, Location, VolchartError
from volchart.gitops.settings import Settings, check_name
from volchart.model.component_kinds import CHART_NEEDS
from volchart.publish.destination import SHARED_FOLDER, Destination
from volchart.publish.locking import current_lock
from volchart.releases.model import Release
from volchart.releases.stack import Stack, load_stacks

CLUSTERS_FOLDER = "clusters"
SHARED_CHARTS_FOLDER = "shared-charts"
VALUES_FOLDER = "values"


class ChartRef(NamedTuple):
    """Where an engine finds a release's chart."""

    name: str
    version: str
    registry_folder: str
    path: str  # relative to the output folder
    values: str | None = None  # a shared chart's values file, relative to the cluster's folder


@dataclass(frozen=True)
class Cluster:
    name: str | None  # None for a repository's only cluster, whose files are at the top
    profiles: tuple[str, ...] = ()
    releases: tuple[Release, ...] = ()  # in install order
    files: dict[str, bytes] = field(default_factory=dict)  # its own charts or values, by path within its folder
    shared_charts: dict[str, SharedChart] = field(default_factory=dict)  # by release
    acknowledged: frozenset[str] = frozenset()  # the warnings that all its profiles accept

    @property
    def folder(self) -> str:
        return f"{CLUSTERS_FOLDER}/{self.name}" if self.name else "."

    def chart_of(self, release: Release) -> ChartRef:
        if chart := self.shared_charts.get(release.name):
            return ChartRef(chart.name, chart.version, SHARED_FOLDER, shared_path(chart), _values_path(release))
        path = PurePosixPath(self.folder, _chart_path(release))
        return ChartRef(release.name, release.version, release.profile, str(path))

    def relative(self, path: str) -> str:
        """Makes a path within the output folder relative to this cluster's folder."""
        return posixpath.relpath(f"/{path}", f"/{self.folder}")


def shared_path(chart: SharedChart) -> str:
    return f"{SHARED_CHARTS_FOLDER}/{chart}"


def _chart_path(release: Release) -> str:
    return f"charts/{release.name}"


def _values_path(release: Release) -> str:
    return f"{VALUES_FOLDER}/{release.name}.yaml"


def load_fleet(
    profiles_by_cluster: Mapping[str | None, Sequence[str]], settings: Settings
) -> tuple[list[Cluster], list[Finding]]:
    """Returns the clusters, sorted by name, and the warnings. Profiles can collide only within one cluster."""
    clusters, warnings, shared = [], set[Finding](), SharedCharts()
    loaded: dict[tuple[str, ...], Cluster] = {}
    files_by_profile: dict[str, Path | None] = {}
    profiles_by_repository: dict[str, str] = {}
    for name, references in sorted(profiles_by_cluster.items(), key=lambda item: item[0] or ""):
        if name is not None:
            check_name("the cluster name", name)
        if (key := tuple(references)) not in loaded:
            stacks = stacks_of(name, references)
            for stack in stacks:
                stack.require_crd_source("gitops")
                warnings.update(stack.warnings)
                if settings.registry and not settings.shared_charts:
                    _require_unique_name(stack, files_by_profile, settings.registry)
                    _require_unique_repositories(stack, profiles_by_repository, settings.registry)
                    warnings.update(_unpublished(stack, settings.registry))
            loaded[key] = _cluster_of(stacks, settings, shared)
        clusters.append(replace(loaded[key], name=name))
    return clusters, sorted(warnings)


def unacknowledged_in(fleet: Sequence[Cluster], warnings: Iterable[Finding]) -> list[Finding]:
    """A warning's subject names its cluster. A warning without a subject is about all clusters."""
    by_name = {cluster.name or "": cluster.acknowledged for cluster in fleet}
    by_name[""] = _common(by_name.values())
    return [each for each in warnings if each.rule not in by_name.get(each.subject, ())]


def acknowledged_by_all(stacks: Sequence[Stack]) -> frozenset[str]:
    """A cluster's warning is accepted only if each of its profiles accepts it."""
    return _common(stack.profile.acknowledged for stack in stacks) if stacks else frozenset()


def _common(codes: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset.intersection(*codes)


def stacks_of(cluster: str | None, references: Iterable[str]) -> list[Stack]:
    try:
        return load_stacks(references)
    except InputError as failure:
        if cluster is None:
            raise
        # A base profile serves many clusters, so its file and line do not say which of them fails.
        problems = (replace(each, message=f"{each.message} (in cluster {cluster})") for each in failure.problems)
        raise InputError(problems) from None


def _cluster_of(stacks: Sequence[Stack], settings: Settings, shared: SharedCharts) -> Cluster:
    kinds = list(CHART_NEEDS)
    by_name = sorted(stacks, key=lambda stack: stack.profile.name)
    releases = sorted((each for stack in by_name for each in stack.releases), key=lambda each: kinds.index(each.kind))
    charts = {release.name: shared.of(release) for release in releases if settings.shared_charts}
    files = {name: content for release in releases for name, content in _own_files(release, settings).items()}
    common = [release for release in releases if release.kind in ("crds", "control-plane")]

    def with_needs(release: Release) -> Release:
        needs = [other.name for other in common if other.kind in CHART_NEEDS[release.kind]]
        # Parsed CRDs are most of a profile's memory, and nothing after this reads them.
        return replace(release, needs=tuple(dict.fromkeys([*needs, *release.needs])), crds=())

    names = tuple(each.profile.name for each in stacks)
    return Cluster(None, names, tuple(map(with_needs, releases)), files, charts, acknowledged_by_all(stacks))


def _own_files(release: Release, settings: Settings) -> dict[str, bytes]:
    if settings.shared_charts:
        return {_values_path(release): values_file(release).encode()}
    if settings.registry:
        return {}
    return {f"{_chart_path(release)}/{name}": content for name, content in chart_files(release).items()}


def _require_unique_name(stack: Stack, files_by_profile: dict[str, Path | None], registry: Destination) -> None:
    name, file = stack.profile.name, stack.loaded.path and stack.loaded.path.resolve()
    if (first := files_by_profile.setdefault(name, file)) != file:
        message = (
            f'{stack.loaded.label} and {first.name if first else "a bundled profile"} are both named "{name}",'
            f" so their charts would share oci://{registry.folder(name)}"
        )
        raise VolchartError(message, "give each profile a name of its own")


def _require_unique_repositories(stack: Stack, profiles_by_repository: dict[str, str], registry: Destination) -> None:
    for release in stack.releases:
        repository = registry.repository(release.profile, release.name)
        if (first := profiles_by_repository.setdefault(repository, release.profile)) != release.profile:
            message = f'Docker Hub has no folders, so "{first}" and "{release.profile}" would share oci://{repository}'
            raise VolchartError(message, "pass --shared-charts, here and to `volchart publish`")


def _unpublished(stack: Stack, registry: Destination) -> list[Finding]:
    lock = current_lock(stack) or {}
    published = {repository for chart in lock.values() for repository in chart.published}
    missing = [
        f"{release.name} {release.version}"
        for release in stack.releases
        if registry.repository(release.profile, release.name) not in published
    ]
    if not missing or Rule.UNPUBLISHED.code in stack.profile.acknowledged:
        return []
    hint = "run `volchart publish` before you push"
    message = f"no lock records {', '.join(missing)} as published to oci://{registry.base}"
    return [replace(Rule.UNPUBLISHED.finding(message, hint), location=Location(stack.loaded.label))]
