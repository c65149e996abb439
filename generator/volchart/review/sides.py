"""The two sides of a change: each cluster's profiles as they were, and as they are."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from volchart.errors import Finding, InputError, Location, VolchartError
from volchart.gitops.fleet import stacks_of
from volchart.gitops.settings import check_name
from volchart.profile.bundled import bundled_names
from volchart.releases.stack import Stack
from volchart.review.revision import Revision, checkout_of

Fleet = Mapping[str | None, Sequence[str]]  # each cluster's profiles; None names the only cluster
Finder = Callable[[str], str | None]  # gives what to load for a profile on one side, if that side has it


@dataclass(frozen=True)
class Sides:
    """A side is empty for a cluster that the change adds or removes."""

    cluster: str | None
    old: Sequence[Stack]
    new: Sequence[Stack]
    notes: tuple[str, ...] = ()


def of_files(old: Sequence[str], new: Sequence[str]) -> list[Sides]:
    return [Sides(None, _load(None, old), _load(None, new))]


def of_folders(old: Path, new: Path, fleet: Fleet) -> list[Sides]:
    """The fleet's profiles are relative to each of the two folders."""
    for folder in (old, new):
        if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            raise VolchartError(f"{folder} is not a folder", "with --cluster, give two folders or --against REV")
    return _of_fleet(fleet, _finder(old), _finder(new), (f"in {old}", f"in {new}"))


def against(revision_name: str, fleet: Fleet) -> list[Sides]:
    """The new side is the working tree, including uncommitted changes."""
    revisions: dict[Path, Revision] = {}
    now = _finder(Path())

    def earlier(reference: str) -> str | None:
        if reference in bundled_names() and not os.path.isfile(reference):  # noqa: PTH113
            return reference
        file = Path(os.path.expanduser(reference))  # noqa: PTH111 (never raises)
        if (checkout := checkout_of(file)) not in revisions:
            revisions[checkout] = Revision(checkout, revision_name, Path(tempfile.mkdtemp(dir=scratch)))
        copy = revisions[checkout].profile(file)
        return str(copy) if copy else None

    def relabel(text: str) -> str:
        for revision in revisions.values():
            text = revision.relabel(text)
        return text

    def relabelled(problem: Finding) -> Finding:
        location = replace(problem.location, file=relabel(problem.location.file))
        return replace(problem, location=location, message=relabel(problem.message), hint=relabel(problem.hint))

    with tempfile.TemporaryDirectory(prefix="volchart-") as scratch:
        try:
            found = _of_fleet(fleet, cache(earlier), now, (f"at {revision_name}", "in the working tree"))
        except InputError as failure:
            raise InputError(map(relabelled, failure.problems)) from None
    outside = sorted({path for revision in revisions.values() for path in revision.unversioned})
    notes = tuple(f"{path} is outside the Git checkout, so both sides read it as it is now" for path in outside)
    return [replace(each, notes=each.notes + notes) for each in found]


def _finder(folder: Path) -> Finder:
    def find(reference: str) -> str | None:
        path = folder / os.path.expanduser(reference)  # noqa: PTH111
        if reference in bundled_names() and not os.path.isfile(path):  # noqa: PTH113
            return reference
        return str(path) if os.path.lexists(path) else None

    return find


def _of_fleet(fleet: Fleet, find_old: Finder, find_new: Finder, places: tuple[str, str]) -> list[Sides]:
    loaded: dict[tuple[str, ...], Sides] = {}
    for cluster, references in fleet.items():
        if cluster is not None:
            check_name("the cluster name", cluster)
        if tuple(references) in loaded:
            continue
        found = {reference: (find_old(reference), find_new(reference)) for reference in references}
        notes = []
        for reference, (was, now) in found.items():
            if not was and not now:
                message = f"is neither {places[0]} nor {places[1]}, and is not a bundled profile"
                raise InputError([Finding(Location(reference), message, "check the path")])
            if not was or not now:
                fate = "is removed" if was else "is new"
                notes.append(f"{reference} is not {places[bool(was)]}, so all that it holds {fate}")
        new = _load(cluster, [now for _, now in found.values() if now])
        old = _load(cluster, [was for was, _ in found.values() if was])
        loaded[tuple(references)] = Sides(cluster, old, new, tuple(notes))
    return [replace(loaded[tuple(fleet[name])], cluster=name) for name in sorted(fleet, key=lambda name: name or "")]


def _load(cluster: str | None, references: Sequence[str]) -> list[Stack]:
    return stacks_of(cluster, dict.fromkeys(references)) if references else []
