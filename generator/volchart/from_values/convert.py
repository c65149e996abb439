"""Converts values files into the text of a valid profile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from semver import Version

from volchart.catalog.versions import LATEST, is_newer
from volchart.errors import NOWHERE, Finding, InputError, VolchartError, raise_errors
from volchart.files.manifests import dump_compact_yaml
from volchart.files.text import render_text
from volchart.from_values.draft import draft, origin, plain
from volchart.from_values.pods import Section, Source
from volchart.from_values.values import Values, read_values
from volchart.model.components import version_in
from volchart.profile.fields import FullName, Namespace, VersionText
from volchart.profile.load import parse_profile
from volchart.profile.starter import checked_option, with_schema_line
from volchart.releases.stack import Stack, build_stack


@dataclass(frozen=True)
class Conversion:
    text: str
    stack: Stack
    warnings: tuple[Finding, ...]  # about the values; warnings about the profile are in `stack`
    notes: tuple[str, ...]


def convert(
    files: Sequence[Path], path: Path, *, name: str, version: str | None, release: str, namespace: str
) -> Conversion:
    """`version`, `release` and `namespace` are the other arguments of `helm install`. This writes no file."""
    checked_option("--release", FullName, release)
    checked_option("--namespace", Namespace, namespace)
    version = version and checked_option("--chart-version", VersionText, version)
    values = read_values(files)
    source = Source(values, _version(values, version), release, namespace)
    if is_newer(source.version):  # a profile for that version is not valid until its CRDs are pulled
        hint = f"convert the values as those of {LATEST}, then set `volcano.version` and `volcano.like` in the profile"
        raise VolchartError(f"Volcano {source.version} is newer than this volchart", hint)
    data = draft(source, name)
    values.warn_of_newer_keys(source.version)
    values.warn_of_unused_keys()
    warnings = raise_errors(values.findings)
    sections = {key: dump_compact_yaml({key: value}) for key, value in plain(data).items()}
    sources, remarks = _one_line(", ".join(map(str, files))), [_one_line(str(each)) for each in warnings]
    text = with_schema_line(render_text("from-values.yaml.j2", files=sources, remarks=remarks, sections=sections))
    try:
        stack = build_stack(parse_profile(text, path))
    except InputError as failure:
        errors = (_traced(each, data, values) for each in failure.problems if each.severity == "error")
        raise InputError([*warnings, *errors]) from None
    return Conversion(text, stack, warnings, tuple(values.notes))


def _version(values: Values, chart: str | None) -> Version:
    """Take the version from `image_tag_version`, or else from the chart."""
    if tagged := version_in(values["image_tag_version"] or ""):
        return tagged
    if not chart:
        values.note(f"the values name no version of Volcano, so the profile has {LATEST}; --chart-version changes that")
    return Version.parse(chart or LATEST)


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def _traced(finding: Finding, data: Section, values: Values) -> Finding:
    """Move a finding to the line of the value that caused it, because the profile is not written."""
    found = origin(data, finding.path) if finding.path else None
    location = values.where(found[0], *found[1]) if found and values.is_written(found[0]) else NOWHERE
    return replace(finding, location=location, message=f"as the profile's `{finding.location.key}`: {finding.message}")
