"""New versions for the charts that changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from semver import Version

from volchart.errors import VolchartError, suggest
from volchart.publish.locking import lock_entry
from volchart.publish.outline import LEVELS, level_of_change
from volchart.releases.lock import LockedChart, LockedCharts, read_lock, write_lock
from volchart.releases.stack import Stack

MAX_TAG_LENGTH = 128  # a version becomes an OCI tag

Change = Literal["unchanged", "new", "patch", "minor", "major", "exact", "removed"]


@dataclass(frozen=True)
class Bump:
    chart: str
    previous: str | None
    version: str
    change: Change
    reasons: tuple[str, ...] = ()


def bump_stack(stack: Stack, overrides: Mapping[str, str], *, dry_run: bool = False) -> list[Bump]:
    """Brings the lock up to date. `overrides` gives a chart a level or a version, whether or not it changed."""
    path = stack.loaded.path
    if path is None:
        message = f"{stack.loaded.label} has no folder to keep a lock in"
        raise VolchartError(message, "write a profile of your own with `volchart init`")
    old = read_lock(path)
    bumps, new = plan_bumps({each.name: lock_entry(each) for each in stack.releases}, old or {}, overrides)
    if new != old and not dry_run:
        write_lock(path, new)
    return bumps


def plan_bumps(
    rendered: LockedCharts, lock: LockedCharts, overrides: Mapping[str, str]
) -> tuple[list[Bump], LockedCharts]:
    """What happens to each chart, and the lock afterwards."""
    if unknown := overrides.keys() - rendered.keys():
        name = min(unknown)
        raise VolchartError(f'--set names "{name}", which is not a chart of this profile', suggest(name, rendered))
    bumps, new = [], {}
    for name, now in rendered.items():
        before = lock.get(name)
        bumps.append(bump := _bump(name, before, now, overrides.get(name)))
        kept = before if before and before.version == bump.version else now
        new[name] = kept.model_copy(update={"version": bump.version, "retired": False})
    for name, gone in lock.items():
        if name not in rendered:
            new[name] = gone.model_copy(update={"retired": True})
            if not gone.retired:
                bumps.append(Bump(name, gone.version, gone.version, "removed", ("it has left the profile",)))
    return bumps, new


def next_version(version: str, level: str) -> str:
    # Build metadata has no order, so removing it alone would not give a higher version.
    return str(Version.parse(version).replace(build=None).next_version(level))


def _bump(name: str, before: LockedChart | None, now: LockedChart, override: str | None) -> Bump:
    proposed = _proposal(name, before, now)
    if override is None:
        return proposed
    note = f"set by you, in place of {proposed.change}" if proposed.change in LEVELS else "set by you"
    reasons = (note, *proposed.reasons)
    for level in LEVELS:
        if override == level:
            return Bump(name, proposed.previous, next_version(proposed.previous or now.version, level), level, reasons)
    return Bump(name, proposed.previous, _exact(name, override, proposed.previous), "exact", reasons)


def _proposal(name: str, before: LockedChart | None, now: LockedChart) -> Bump:
    if before is None:
        return Bump(name, None, now.version, "new")
    if before.digest != now.digest:
        level, reasons = level_of_change(before.outline, now.outline)
        return Bump(name, before.version, next_version(before.version, level), level, reasons)
    if before.retired:
        return Bump(name, before.version, before.version, "new", ("it has returned to the profile unchanged",))
    return Bump(name, before.version, before.version, "unchanged")


def _exact(name: str, text: str, previous: str | None) -> str:
    version = text.removeprefix("v")
    if not Version.is_valid(version) or len(version) > MAX_TAG_LENGTH:
        message = f'--set {name}: "{text}" is neither a level nor a version'
        raise VolchartError(message, "write patch, minor, major or three numbers, as in 2.0.0")
    if previous and Version.parse(version) <= Version.parse(previous):
        message = f"--set {name}: {version} is not above its present version, {previous}"
        raise VolchartError(message, f"choose {next_version(previous, 'patch')} or higher")
    return version
