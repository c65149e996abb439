"""The lock file beside a profile. It records each chart's version, and a digest of the chart at that version."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from volchart.errors import Finding, InputError
from volchart.files.document import locate, parse_document
from volchart.files.manifests import dump_yaml, load_yaml
from volchart.files.reading import MIB, read_bytes, refusal
from volchart.files.writing import write_file
from volchart.profile.fields import Model, VersionText

LOCK_VERSION = 1
MAX_LOCK_BYTES = 8 * MIB

_HEADER = "# Written by `volchart bump` and `volchart publish`. Commit it beside the profile.\n"
_WAY_OUT = "restore the lock from version control, then run `volchart bump`"

Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]


class Outline(Model):
    """A summary of a chart, from which `bump` can later tell what kind of change was made."""

    app_version: str = ""
    immutable: dict[str, str] = Field(default_factory=dict)
    provides: list[str] = Field(default_factory=list)
    values: dict[str, str] = Field(default_factory=dict)


class LockedChart(Model):
    version: VersionText
    digest: Digest
    published: dict[str, Digest] = Field(default_factory=dict)  # repository -> manifest digest
    retired: bool = False  # no longer in the profile; kept so that its versions are never reused
    outline: Outline = Field(default_factory=Outline)


class Lock(Model):
    lock_version: int
    charts: dict[str, LockedChart]


LockedCharts = dict[str, LockedChart]


def lock_path(profile_path: Path) -> Path:
    return profile_path.with_name(f"{profile_path.stem}.lock.yaml")


def locked_versions(profile_path: Path | None) -> dict[str, str]:
    return {name: chart.version for name, chart in (read_lock(profile_path) or {}).items()}


def read_lock(profile_path: Path | None) -> LockedCharts | None:
    """None if the profile has no lock. A bundled profile, which has no path, never has one."""
    if profile_path is None or not (path := lock_path(profile_path)).exists():
        return None
    data, file = read_bytes(path, MAX_LOCK_BYTES), str(path)
    try:
        return Lock.model_validate(_content(data, file)).charts
    except ValidationError as failure:
        document = parse_document(data, file)  # slower than the first parse, but it records line numbers
        raise InputError(
            Finding(locate(document, file, error["loc"]), error["msg"], _WAY_OUT) for error in failure.errors()
        ) from None


def write_lock(profile_path: Path, charts: LockedCharts) -> None:
    lock = Lock.model_validate({"lockVersion": LOCK_VERSION, "charts": dict(sorted(charts.items()))})
    write_file(lock_path(profile_path), _HEADER + dump_yaml(lock.model_dump(by_alias=True, exclude_defaults=True)))


def _content(data: bytes, file: str) -> dict[str, Any]:
    for number, line in enumerate(data.splitlines(), 1):
        if line.startswith(b"<<<<<<< "):
            hint = "keep the side with the higher versions, then run `volchart bump`"
            raise refusal(file, number, "has an unresolved merge conflict", hint)
    documents = [document for document in load_yaml(data, file) if document is not None]
    if len(documents) != 1 or not isinstance(documents[0], dict) or "lockVersion" not in documents[0]:
        raise refusal(file, 0, "is not a volchart lock file: it must be one map, with lockVersion", _WAY_OUT)
    if (found := documents[0]["lockVersion"]) not in (LOCK_VERSION, str(LOCK_VERSION)):
        message = f"has lockVersion {found}, and this volchart reads only {LOCK_VERSION}"
        raise refusal(file, 0, message, "upgrade volchart")
    return documents[0]
