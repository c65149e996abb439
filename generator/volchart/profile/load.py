"""Loading a profile: find it, merge what it extends, and report every problem at once."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from volchart.errors import Finding, KeyPath, Location, raise_errors
from volchart.files.document import LocatedMap, locate, parse_document
from volchart.profile.layers import Layer, flatten, open_layer
from volchart.profile.model import BUILTIN_CRDS, Profile
from volchart.profile.rules import check_profile
from volchart.profile.validation import validate


@dataclass(frozen=True)
class LoadedProfile:
    """A valid profile, and where each part of it was written."""

    profile: Profile
    path: Path | None  # None for a bundled profile
    label: str
    data: LocatedMap
    warnings: tuple[Finding, ...]
    dropped: tuple[KeyPath, ...] = ()  # faulty keys, which only `inspect_profile` goes on without

    def where(self, *key_path: str | int) -> Location:
        return locate(self.data, self.label, key_path)

    @property
    def crd_source(self) -> Path | Literal["builtin"] | None:
        source = self.profile.crds.source
        if source is None:
            return None
        return "builtin" if source == BUILTIN_CRDS else Path(self.where("crds", "source").file).parent / source


def load_profile(reference: str | Path) -> LoadedProfile:
    """From a file, or the name of a bundled profile."""
    return _strict(*inspect_profile(reference))


def parse_profile(text: str, path: Path) -> LoadedProfile:
    """From text that is meant for `path` but need not be there yet."""
    return _strict(*_inspect(Layer(parse_document(text.encode(), str(path)), str(path), path)))


def inspect_profile(reference: str | Path) -> tuple[LoadedProfile | None, list[Finding]]:
    """As much of the profile as is sound, so that later checks can add their problems to the same report."""
    return _inspect(open_layer(str(reference), Path()))


def _inspect(top: Layer) -> tuple[LoadedProfile | None, list[Finding]]:
    data, problems = flatten(top)
    profile, findings, dropped = validate(data)
    usable = False
    if profile:
        across_fields, usable = check_profile(profile)
        findings += [finding for finding in across_fields if not may_be_about(dropped, finding)]
    problems += [replace(each, location=locate(data, top.label, each.path)) for each in findings]
    if profile is None or not usable:
        return None, problems
    warnings = tuple(sorted(problem for problem in problems if problem.severity == "warning"))
    return LoadedProfile(profile, top.path, top.label, data, warnings, tuple(dropped)), problems


def may_be_about(dropped: list[KeyPath], finding: Finding) -> bool:
    """Whether the finding may only come from the absence of faulty keys, which have been reported."""
    on_its_path = (all(a == b for a, b in zip(path, finding.path, strict=False)) for path in dropped)
    return bool(dropped) and (finding.severity == "warning" or any(on_its_path))


def _strict(loaded: LoadedProfile | None, problems: list[Finding]) -> LoadedProfile:
    raise_errors(problems)
    assert loaded is not None  # a profile is unusable only because of an error
    return loaded
