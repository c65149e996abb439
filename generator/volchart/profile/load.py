"""Loading a profile: find it, merge what it extends, and report every problem at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from volchart.checks.acknowledging import unacknowledged
from volchart.errors import Finding, KeyPath, Location, raise_errors
from volchart.files.document import LocatedMap, locate, parse_document
from volchart.profile.layers import Layer, flatten, open_layer
from volchart.profile.model import BUILTIN_CRDS, Profile
from volchart.profile.rules import check_profile
from volchart.profile.validation import validate

_TEAM_ONLY_KEYS = {"namespaces", "sharedQueues", "capture", "groups"}


@dataclass(frozen=True)
class LoadedProfile:
    """A valid profile, and where each part of it was written."""

    profile: Profile
    path: Path | None  # None for a bundled profile
    label: str
    data: LocatedMap
    warnings: tuple[Finding, ...]
    dropped: tuple[KeyPath, ...] = ()  # invalid keys that were left out; only `inspect_profile` returns any
    team_files: tuple[Path, ...] = ()  # the files that `teamsFrom` matched, in every layer

    def where(self, *key_path: str | int) -> Location:
        return _locate(self.data, self.label, self.profile.as_written(key_path), self._team_file_names)

    @cached_property
    def _team_file_names(self) -> set[str]:
        return set(map(str, self.team_files))

    @property
    def crd_source(self) -> Path | Literal["builtin"] | None:
        source = self.profile.crds.source
        if source is None:
            return None
        return "builtin" if source == BUILTIN_CRDS else Path(self.where("crds", "source").file).parent / source


def load_profile(reference: str | Path) -> LoadedProfile:
    """Load a file, or a bundled profile by its name."""
    return _strict(*inspect_profile(reference))


def parse_profile(text: str | bytes, path: Path) -> LoadedProfile:
    """Load text as if it were the file at `path`, which need not exist yet."""
    content = text.encode() if isinstance(text, str) else text
    return _strict(*_inspect(Layer(parse_document(content, str(path)), str(path), path)))


def inspect_profile(reference: str | Path) -> tuple[LoadedProfile | None, list[Finding]]:
    """Load the valid part of a profile, so that later checks can add their problems to the same report."""
    return _inspect(open_layer(str(reference), Path()))


def _inspect(top: Layer) -> tuple[LoadedProfile | None, list[Finding]]:
    if _TEAM_ONLY_KEYS & top.data.keys() and not {"apiVersion", "extends", "type"} & top.data.keys():
        hint = "give the profile whose `teamsFrom` matches this file"
        return None, [Finding(Location(top.label), "holds a team, and not a profile", hint)]
    data, team_files, problems = flatten(top)
    names = set(map(str, team_files))
    unread_teams = any(each.location.file in names or each.location.key.startswith("teamsFrom") for each in problems)
    profile, findings, dropped = validate(data)
    usable = False
    if profile:
        across_fields, usable = check_profile(profile)
        left = unacknowledged(across_fields, profile.acknowledged)
        written = dict.fromkeys(replace(each, path=profile.as_written(each.path)) for each in left)
        lost_teams = unread_teams or any(path[0] == "teams" for path in dropped)
        findings += [
            each for each in written if not may_be_about(dropped, each) and not (lost_teams and _wants_queue(each))
        ]
    problems += [replace(each, location=_locate(data, top.label, each.path, names)) for each in findings]
    if profile is None or not usable:
        return None, problems
    warnings = tuple(sorted(problem for problem in problems if problem.severity == "warning"))
    return LoadedProfile(profile, top.path, top.label, data, warnings, tuple(dropped), tuple(team_files)), problems


def _locate(data: LocatedMap, label: str, path: KeyPath, team_files: set[str]) -> Location:
    """In a team file, the key path starts at the team and not at the top of the profile."""
    place = locate(data, label, path)
    return replace(place, key=place.key.partition(".")[2]) if place.file in team_files else place


def _wants_queue(finding: Finding) -> bool:
    """Whether the finding is about a scheduler's queues, which an unreadable team could have supplied."""
    return finding.path[:1] == ("schedulers",) and finding.path[2:] == ("queues",)


def may_be_about(dropped: list[KeyPath], finding: Finding) -> bool:
    """Whether the finding may be a side effect of leaving out invalid keys, which are already reported."""
    on_its_path = (all(a == b for a, b in zip(path, finding.path, strict=False)) for path in dropped)
    return bool(dropped) and (finding.severity == "warning" or any(on_its_path))


def _strict(loaded: LoadedProfile | None, problems: list[Finding]) -> LoadedProfile:
    raise_errors(problems)
    assert loaded is not None  # a profile is unusable only because of an error
    return loaded
