"""Checks whether a cluster runs the chart versions in the profile's lock file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from semver import Version

from volchart.checks.rules import Remedy, Rule
from volchart.deploy.plan.compare_delivered import object_changes
from volchart.deploy.plan.targets import profile_targets
from volchart.deploy.session import Session
from volchart.errors import Finding, InputError
from volchart.files.manifests import Manifest
from volchart.helm.adapter import Helm
from volchart.helm.program import HelmError
from volchart.kube.client import Kube
from volchart.live.delivery import TELLING_KINDS, readable
from volchart.model.delivery import comparable_version, from_shared_chart
from volchart.model.gitops_owners import gitops_engine
from volchart.model.objects import ObjectRef
from volchart.profile.load import LoadedProfile
from volchart.releases.lock import locked_versions
from volchart.releases.model import Release
from volchart.releases.stack import Stack, build_stack
from volchart.wording import listed


@dataclass(frozen=True)
class Lag:
    behind: dict[str, str] = field(default_factory=dict)  # how each outdated release differs
    notes: list[str] = field(default_factory=list)


def find_lag(kube: Kube, stack: Stack) -> Lag:
    """Finds outdated releases. A release that is not installed counts as missing, and is not reported here."""
    locked, lag = locked_versions(stack.loaded.path), Lag()
    by_kind = readable(kube, stack.profile.name, TELLING_KINDS, metadata_only=True)
    live = {ref: each for found in by_kind.values() for ref, each in found.items()}
    for release in stack.releases:
        objects = [live[ref] for ref in release.claims.objects if ref in live]
        if any(map(from_shared_chart, objects)):
            _compare_objects(kube, release, lag)
        elif release.name in locked:
            _compare_versions(kube, release, objects, lag)
    return lag


def lag_findings(kube: Kube, loaded: LoadedProfile) -> tuple[list[Finding], list[str]]:
    """The findings and the notes for `doctor`, which also accepts a profile that cannot be rendered."""
    try:
        lag = find_lag(kube, build_stack(loaded))
    except InputError as failure:
        return [], [f"the profile has no charts to compare the cluster with: {failure.problems[0]}"]
    remedy = Remedy("bring the cluster up to date, unless it is held back on purpose", profile=loaded.profile.name)
    return [Rule.BEHIND_LOCK.about(f"release {name}", why, remedy) for name, why in lag.behind.items()], lag.notes


def _compare_versions(kube: Kube, release: Release, objects: Sequence[Manifest], lag: Lag) -> None:
    locked, running = Version.parse(release.version), min(filter(None, map(comparable_version, objects)), default=None)
    if running and running > locked:
        message = f"{release.name} runs chart version {running}, which is ahead of {locked} in the lock"
        lag.notes.append(f"{message}; your checkout may be out of date")
    # `apply` skips a release if only its version changed, so an old version label does not prove that it is outdated.
    elif running and running < locked and (any(map(gitops_engine, objects)) or _differing(kube, release) != []):
        lag.behind[release.name] = f"it runs chart version {running}, and the lock has {locked}"


def _compare_objects(kube: Kube, release: Release, lag: Lag) -> None:
    """Compares the objects themselves, because a shared chart keeps its version when a release's values change."""
    if (refs := _differing(kube, release)) is None:
        lag.notes.append(f"{release.name} has a shared chart, so Helm is needed to check whether it is behind")
    elif refs:
        lag.behind[release.name] = f"it differs from the profile in {listed(refs, 3)}"


def _differing(kube: Kube, release: Release) -> list[ObjectRef] | None:
    """The objects that differ from the profile, among the kinds that the user may list. None if Helm fails."""
    try:
        (target,) = profile_targets(Session(kube, Helm()), (release,), {})
    except HelmError:
        return None
    by_kind = readable(kube, release.profile, set(filter(None, map(kube.kind_of, target.manifests))))
    live = {ref: each for found in by_kind.values() for ref, each in found.items()}
    return [each.ref for each in object_changes(target, live) if any(map(each.ref.is_a, by_kind))]
