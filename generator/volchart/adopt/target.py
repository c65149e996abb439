"""Chooses the profile for an adoption: the user's file if it exists, or a new one written from the install."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from semver import Version

from volchart.adopt.queue_import import QueueImport, plan_import, with_entries
from volchart.adopt.survey import Adopted, Survey
from volchart.adopt.translate import live_version, translate
from volchart.catalog.versions import MANIFEST_SHA256, NEWEST_SERIES, OLDEST_SERIES, like_of, supported, treated_like
from volchart.crds.pull import crd_file, exact_crds, holds, point_at, save_crds, source_name
from volchart.deploy.plan.masking import MASK, mask
from volchart.errors import Finding, VolchartError
from volchart.files.manifests import Manifest, dump_yaml, parse_manifests
from volchart.files.reading import read_bytes
from volchart.files.text import render_text
from volchart.files.writing import write_file
from volchart.kube.client import Kube
from volchart.profile.bundled import bundled_names
from volchart.profile.layers import MAX_PROFILE_BYTES
from volchart.profile.load import LoadedProfile, load_profile, parse_profile
from volchart.profile.model import Profile
from volchart.releases.crd_source import select_crds, series_of_crds
from volchart.releases.stack import Stack, build_stack
from volchart.wording import quoted


@dataclass(frozen=True)
class LiveCrds:
    source: str  # relative to the profile
    content: bytes

    def as_loaded(self, profile: Profile) -> tuple[Manifest, ...]:
        """Parse the CRDs exactly as later commands will read the file, so that those commands plan no change."""
        saved = parse_manifests(self.content, self.source)
        return select_crds(saved, profile.volcano_version, self.source, profile.crds.skip)


@dataclass(frozen=True)
class Target:
    """The profile and CRDs of an adoption. Nothing is written to disk until `save` is called."""

    path: Path
    text: str | None  # None if the user's file is the target
    shown: str | None  # the same text, with credentials masked
    crds: LiveCrds | None  # None if the profile already names exact CRDs, or the live ones cannot be used
    crd_fault: str
    losses: tuple[Finding, ...]
    notes: tuple[str, ...]
    queues: QueueImport | None = None  # an edit of the user's file

    def load(self) -> Stack:
        text = self.queues.after if self.queues else self.text
        return self.build(load_profile(self.path) if text is None else parse_profile(text, self.path))

    def build(self, loaded: LoadedProfile) -> Stack:
        if self.crd_fault:
            first = "" if self.text is None else "write the profile with --profile-only, then "
            hint = f"{first}run `volchart crds pull {self.path}` and adopt again, which replaces them"
            raise VolchartError(f"the live CRDs cannot be kept: {self.crd_fault}", hint)
        return build_stack(loaded, self.crds.as_loaded(loaded.profile) if self.crds else None)

    def save(self) -> list[Path]:
        """Returns the files that it wrote."""
        written = [self.path] if self.queues and self.queues.save() else []
        if self.crds and self.text is None:
            saved = save_crds(self.path, self.crds.source, self.crds.content)
            return [saved.file] * saved.file_changed + [self.path] * (saved.profile_changed or bool(written))
        if self.crds and not holds(file := self.path.parent / self.crds.source, self.crds.content):
            write_file(file, self.crds.content)
            written.append(file)
        if self.text is not None:
            write_file(self.path, self.text)
            written.append(self.path)
        return written


def profile_path(argument: str) -> Path:
    path = Path(os.path.expanduser(argument))  # noqa: PTH111 (never raises)
    if argument in bundled_names() and not path.is_file():
        hint = "give the path of a file to write, such as volchart.yaml"
        raise VolchartError(f"{argument} is a bundled profile, and adopt needs a profile for this install", hint)
    return path


def check_adopted(found: Adopted, path: Path) -> None:
    """Running a finished adoption again succeeds, but only with the same profile."""
    if not path.exists() or load_profile(path).profile.name != found.profile:
        message = f'this Volcano belongs to the profile "{found.profile}" already, and {path} is not that profile'
        raise VolchartError(message, "use that profile's file, or `volchart apply --take-over` to move it to another")


def choose_target(found: Survey, path: Path) -> Target:
    given = load_profile(path) if os.path.lexists(path) else None
    if given and given.profile.type != "full-stack":
        message = f"{path} is a {given.profile.type} profile, but adopt needs a full-stack profile"
        raise VolchartError(message, "name a file that does not exist yet, and adopt writes it")
    name = given.profile.name if given else found.journal.profile if found.journal else _name_for(path)
    if found.journal and found.journal.profile != name:
        message = f'an adoption into the profile "{found.journal.profile}" is unfinished, and {path} is "{name}"'
        raise VolchartError(message, "run it again with that profile")
    version = _version(found, given)
    crds, fault = None, ""
    if given is None or not isinstance(given.crd_source, Path):
        crds, fault = _live_crds(found, path, name, given.profile.volcano_version if given else version, given)
    translation = translate(found.install, name, version, crds.source if crds else None)
    if given:
        return Target(path, None, None, crds, fault, translation.losses, ())
    text, shown = _as_text(translation.profile, found), _as_text(mask(translation.profile), found)
    notes = translation.notes
    if shown != text:
        notes += (f"{path} gets what looks like a credential, shown as {MASK}; move it to a Secret before you commit",)
    return Target(path, text, shown, crds, fault, translation.losses, notes)


def with_live_queues(kube: Kube, target: Target) -> Target:
    stack = target.load()
    content = read_bytes(target.path, MAX_PROFILE_BYTES) if target.text is None else target.text.encode()
    planned = plan_import(kube, stack.loaded, content, build=target.build)
    imported = planned.choice.imported
    notes = (
        *target.notes,
        *(f'the queue "{name}" is left out: it {why}' for name, why in planned.choice.skipped.items()),
    )
    if target.shown is None:
        added = [f"{target.path} gets the queues {quoted(each.name for each in imported)}"] if imported else []
        return replace(target, queues=planned, notes=(*notes, *added))
    hidden = [each._replace(entry=mask(each.entry)) for each in imported]
    shown = with_entries(target.shown.encode(), target.path, hidden)
    return replace(target, text=planned.after.decode(), shown=shown.decode(), notes=notes)


def _as_text(profile: Manifest, found: Survey) -> str:
    sections = {key: dump_yaml({key: value}) for key, value in profile.items()}
    return render_text("adopt/profile.yaml.j2", origin=found.install.title, sections=sections)


def _name_for(path: Path) -> str:
    name = re.sub("[^a-z0-9]+", "-", path.stem.lower())[:63].strip("-")
    return "volcano" if name in ("", "volchart") else name


def _version(found: Survey, given: LoadedProfile | None) -> Version:
    version = live_version(found.install) or (given.profile.volcano_version if given else _preview_with(found.crds))
    if version is None:
        hint = "set the scheduler's image to the tag of its release, or write the profile yourself"
        raise VolchartError(f"no image tag of {found.install.title} shows its Volcano version", hint)
    version = treated_like(version, (given and like_of(given.profile.volcano_version)) or NEWEST_SERIES)
    if not supported(version):
        known = f"{OLDEST_SERIES} to {NEWEST_SERIES}"
        message = f"{found.install.title} is Volcano {version}, and volchart supports {known}"
        raise VolchartError(message, "upgrade it with upstream's chart first")
    return version


def _preview_with(crds: tuple[Manifest, ...]) -> Version | None:
    """The manifest of a pre-release tags its images `latest`, so only its CRDs show which version it is."""
    series = series_of_crds(crds)
    known = map(Version.parse, MANIFEST_SHA256)
    return max((each for each in known if each.prerelease and f"{each.major}.{each.minor}" in series), default=None)


def _live_crds(
    found: Survey, path: Path, name: str, version: Version, given: LoadedProfile | None
) -> tuple[LiveCrds | None, str]:
    try:
        crds = exact_crds(found.crds, version, "the cluster", given.profile.crds.skip if given else ())
    except VolchartError as error:
        return None, error.message
    content = crd_file(crds, version)
    # The usual name may hold another cluster's CRDs, for another profile in the same folder.
    names = (source_name(version), f"crds/{name}-v{version}.yaml")
    free = [each for each in names if holds(path.parent / each, content) or not (path.parent / each).exists()]
    if not free:
        raise VolchartError(f"{path.parent / names[-1]} holds CRDs that differ from the cluster's", "move it away")
    if given:  # fail now if `save` would be unable to edit the profile
        point_at(read_bytes(path, MAX_PROFILE_BYTES), str(path), free[0])
    return LiveCrds(free[0], content), ""
