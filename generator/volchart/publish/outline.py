"""The outline of a chart that the lock file stores, and the version level that a change between two outlines needs."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from semver import Version

from volchart.charts.chart import chart_files, files_digest
from volchart.charts.values import values_data
from volchart.releases.lock import Outline
from volchart.releases.model import Release

Level = Literal["patch", "minor", "major"]
LEVELS: tuple[Level, ...] = ("patch", "minor", "major")

_MOST_NAMED = 4


def content_digest(release: Release) -> str:
    """Hashes the chart without its version. Otherwise a bump would itself count as a change."""
    return "sha256:" + files_digest(chart_files(replace(release, version="0.0.0")))


def selectors_of(release: Release) -> dict[str, str]:
    """Each Deployment's selector, as kubectl writes it."""
    return {
        pod.deployment: ",".join(f"{key}={value}" for key, value in sorted(pod.selector.items()))
        for pod in release.claims.pods
    }


def outline_of(release: Release) -> Outline:
    """Lock files store these keys and names, so rewording one would look like a change to every chart."""
    immutable = {"namespace": release.namespace, "kind": release.kind}
    immutable |= {f"selector of {name}": selector for name, selector in selectors_of(release).items()}
    provides = {f"{ref.kind} {ref.name}" for ref in release.claims.objects}
    provides |= {f"schedulerName {name}" for name in release.claims.scheduler_names}
    provides |= {
        f"{crd['metadata']['name']}/{version['name']}"
        for crd in release.crds
        for version in crd["spec"]["versions"]
        if version.get("served")
    }
    values = {path: _fingerprint(value) for path, value in _settings(values_data(release))}
    return Outline.model_validate(
        {"appVersion": release.app_version, "immutable": immutable, "provides": sorted(provides), "values": values}
    )


def level_of_change(old: Outline, new: Outline) -> tuple[Level, tuple[str, ...]]:
    """The level that a changed chart needs, and the reasons, with the highest level first."""
    findings = sorted(_findings(old, new), key=lambda finding: -LEVELS.index(finding[0]))
    if not findings:
        return "patch", ("its templates or CRDs changed",)
    return findings[0][0], tuple(reason for _, reason in findings)


def _findings(old: Outline, new: Outline) -> Iterator[tuple[Level, str]]:
    for what, before in old.immutable.items():
        if (after := new.immutable.get(what, before)) != before:
            yield "major", f"the {what} changes from {before} to {after}, which no upgrade can do in place"
    if removed := set(old.provides) - set(new.provides):
        yield "major", f"removes {_first_names(removed)}"
    if old.app_version != new.app_version:
        yield _app_level(old.app_version, new.app_version), f"goes from {old.app_version} to {new.app_version}"
    if added := set(new.provides) - set(old.provides):
        yield "minor", f"adds {_first_names(added)}"
    if changed := {path for path, _ in old.values.items() ^ new.values.items()}:
        yield "patch", f"changes the values {_first_names(changed)}"


def _app_level(before: str, after: str) -> Level:
    try:
        old, new = (Version.parse(text.removeprefix("v")) for text in (before, after))
    except ValueError:  # the tag of a user's own image
        return "minor"
    if new.major != old.major or new.minor < old.minor:
        return "major"
    return "minor" if new.minor > old.minor else "patch"


def _settings(values: dict[str, object]) -> Iterator[tuple[str, object]]:
    """Top-level keys, and those of each component's section."""
    for key, value in values.items():
        if isinstance(value, dict) and "image" in value:
            yield from ((f"{key}.{inner}", setting) for inner, setting in value.items())
        else:
            yield key, value


def _fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def _first_names(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = len(ordered) - _MOST_NAMED
    return ", ".join(ordered[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
