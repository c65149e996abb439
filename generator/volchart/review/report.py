"""The result of `diff`, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from volchart.errors import Finding
from volchart.gitops.settings import EngineName
from volchart.model.objects import ObjectRef
from volchart.review.dangers import find_dangers
from volchart.review.declarations import Declaration, changed_declarations
from volchart.review.release_changes import ReleaseChange, release_changes, restarts
from volchart.review.rendering import Rendered, render_fleet
from volchart.review.sides import Sides


@dataclass(frozen=True)
class ClusterDiff:
    """The changes to one cluster. It is empty if both sides render the same objects in the same releases."""

    cluster: str | None
    profiles: tuple[str, ...]
    releases: tuple[ReleaseChange, ...] = ()
    declarations: tuple[Declaration, ...] = ()
    restarts: tuple[ObjectRef, ...] = ()
    dangers: tuple[Finding, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The cluster's name, or the names of its profiles if it has none."""
        return (self.cluster,) if self.cluster else self.profiles

    @property
    def changed(self) -> bool:
        return bool(self.releases)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.cluster,
            "profiles": list(self.profiles),
            "changed": self.changed,
            "dangers": [{"code": each.rule, "message": each.message, "hint": each.hint} for each in self.dangers],
            "changes": [each.to_json() for each in self.declarations],
            "restarts": [each._asdict() for each in self.restarts],
            "releases": [each.to_json() for each in self.releases],
        }


def diff_fleet(fleet: Sequence[Sides], engine: EngineName | None = None) -> list[ClusterDiff]:
    return [_diff(sides, rendered, engine) for sides, rendered in zip(fleet, render_fleet(fleet), strict=True)]


def alike(diffs: Sequence[ClusterDiff]) -> list[list[ClusterDiff]]:
    """Groups the clusters that change in the same way. Groups with a danger come first."""
    groups: dict[str, list[ClusterDiff]] = {}
    for diff in (each for each in diffs if each.changed):
        groups.setdefault(_likeness(diff), []).append(diff)
    return sorted(groups.values(), key=lambda group: not group[0].dangers)


def fleet_json(diffs: Sequence[ClusterDiff]) -> dict[str, Any]:
    return {
        "changed": any(each.changed for each in diffs),
        "groups": [[each.cluster for each in group] for group in alike(diffs)],
        "clusters": [each.to_json() for each in diffs],
    }


def _diff(sides: Sides, rendered: Rendered, engine: EngineName | None) -> ClusterDiff:
    old, new = ([stack.profile for stack in stacks] for stacks in (sides.old, sides.new))
    names, releases = tuple(each.name for each in new or old), tuple(release_changes(rendered))
    if not releases:
        return ClusterDiff(sides.cluster, names)
    declarations, dangers = changed_declarations(old, new), find_dangers(sides, rendered, releases, engine)
    restarted = restarts(each for release in releases for each in release.objects)
    return ClusterDiff(sides.cluster, names, releases, tuple(declarations), tuple(restarted), tuple(dangers))


def _likeness(diff: ClusterDiff) -> str:
    """The key for grouping. It ignores chart versions and the profile's name, which differ between clusters."""
    is_sole = len(diff.profiles) == 1
    declared = [replace(each, name="") if each.topic == "profile" and is_sole else each for each in diff.declarations]
    releases = [
        (each.key, each.action, len(set(each.versions)), [(one.ref, one.action) for one in each.objects])
        for each in diff.releases
    ]
    return repr((declared, releases, diff.restarts, [(each.message, each.hint) for each in diff.dangers]))
