"""Saving exact CRDs beside a profile, and pointing the profile at them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semver import Version

from volchart.errors import Edit, InputError, VolchartError
from volchart.files.document import parse_document
from volchart.files.editing import apply_repairs
from volchart.files.manifests import Manifest, dump_manifests
from volchart.files.reading import read_bytes, refusal
from volchart.files.source import encode_like, parse_source
from volchart.files.writing import write_file
from volchart.model.objects import is_builtin, name_of, with_metadata
from volchart.profile.layers import MAX_PROFILE_BYTES
from volchart.profile.load import LoadedProfile
from volchart.releases.crd_source import MAX_SOURCE_BYTES, VERSION_ANNOTATION, select_crds

_HEADER = "# Saved by volchart, which may replace this file."


@dataclass(frozen=True)
class Saved:
    file: Path
    file_changed: bool
    profile_changed: bool


def source_name(version: Version) -> str:
    return f"crds/v{version}.yaml"


def profile_file(loaded: LoadedProfile) -> Path:
    """Refuses a profile that has no place for CRDs."""
    if not loaded.profile.has("crds"):
        message = f"{loaded.label} is a {loaded.profile.type} profile, which installs no CRDs"
        raise VolchartError(message, "pull them for a full-stack or crds-only profile")
    if loaded.path is None:
        hint = f"make your own with `volchart init {loaded.profile.type}`, and pull for volchart.yaml"
        raise VolchartError(f"{loaded.label} cannot be edited", hint)
    return loaded.path


def exact_crds(manifests: Sequence[Manifest], version: Version, label: str, skip: Sequence[str] = ()) -> list[Manifest]:
    """Select Volcano's CRDs, and annotate each with the version.

    A CRD in `skip` may be missing. If it is present it is kept, because other profiles may use the same file.
    """
    present = set(map(name_of, manifests))
    try:
        crds = select_crds(manifests, version, label, [name for name in skip if name not in present])
    except InputError as error:  # its hint says to pull, which the user is already doing
        hint = f"name a source that has Volcano {version}, or change `volcano.version`"
        raise VolchartError(f"{label} {error.problems[0].message}", hint) from None
    if any(map(is_builtin, crds)):
        raise VolchartError(f"{label} has volchart's builtin CRDs, which are not exact", "choose another source")
    return [with_metadata(crd, annotations={VERSION_ANNOTATION: str(version)}) for crd in crds]


def crd_file(crds: Sequence[Manifest], version: Version) -> bytes:
    """The same bytes for the same CRDs, wherever they came from."""
    credit = f"# The CRDs of Volcano {version}, by the Volcano Authors, under the Apache License 2.0."
    return f"{_HEADER}\n{credit}\n{dump_manifests(map(_in_key_order, crds))}".encode()


def holds(file: Path, content: bytes) -> bool:
    """Whether the file has this content, ignoring line endings, which a Git checkout may change."""
    return file.is_file() and read_bytes(file, MAX_SOURCE_BYTES).splitlines() == content.splitlines()


def save_crds(profile: Path, source: str, content: bytes) -> Saved:
    """Write the CRDs before the profile, so that the profile never names a missing file."""
    file = profile.parent / source
    before = read_bytes(profile, MAX_PROFILE_BYTES)
    after = point_at(before, str(profile), source)
    changed = not holds(file, content)
    if changed and file.exists() and _HEADER.encode() not in read_bytes(file, MAX_SOURCE_BYTES)[:200]:
        hint = f"move it away, or keep it and set `crds.source: {source}` yourself"
        raise VolchartError(f"{file} would be replaced, but volchart did not write it", hint)
    if changed:
        write_file(file, content)
    if after != before:
        write_file(profile, after)
    return Saved(file, changed, after != before)


def _in_key_order(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _in_key_order(data[key]) for key in sorted(data, key=str)}
    return [_in_key_order(item) for item in data] if isinstance(data, list) else data


def point_at(data: bytes, file: str, source: str) -> bytes:
    """Sets `crds.source` in a profile, by an edit that leaves every other byte as it was."""
    is_new_section = "crds" not in parse_document(data, file)
    profile = parse_source(data, file)
    index = next(index for index, document in enumerate(profile.documents) if document is not None)
    edit = Edit((index, "crds", "source"), source)
    if profile.at(edit.path) == source:
        return data
    # Add a new section at the end. That changes a final block scalar with no line break, so then try the top.
    for at_end in (is_new_section, False):
        edited = apply_repairs(profile, [[edit]], at_end=at_end)
        if edited.at(edit.path) == source:
            return encode_like(edited.text, data)
    message = "shares `crds` with another key, through an anchor or a merge, so it cannot be edited safely"
    raise refusal(file, 0, message, f"set `crds.source: {source}` yourself, and run this again")
