"""Whether a profile's lock still describes its charts."""

import shlex

from volchart.errors import VolchartError
from volchart.publish.outline import content_digest, outline_of
from volchart.releases.lock import LockedChart, LockedCharts, lock_path, read_lock
from volchart.releases.model import Release
from volchart.releases.stack import Stack


def lock_entry(release: Release) -> LockedChart:
    return LockedChart(version=release.version, digest=content_digest(release), outline=outline_of(release))


def bump_command(stack: Stack) -> str:
    return f"volchart bump {shlex.quote(stack.loaded.label)}"


def current_lock(stack: Stack) -> LockedCharts | None:
    """Returns the profile's lock file, or None if there is none yet. Raises if it is out of date."""
    path = stack.loaded.path
    lock = read_lock(path)
    if path is None or lock is None:
        return None
    active = {name: chart for name, chart in lock.items() if not chart.retired}
    differences = []
    for release in stack.releases:
        locked = active.pop(release.name, None)
        if locked is None:
            differences.append(f"{release.name} is new")
        elif locked.digest != content_digest(release):
            differences.append(f"{release.name} has changed since {locked.version}")
    differences += [f"{name} has left the profile" for name in active]
    if differences:
        raise VolchartError(f"{lock_path(path)} is stale: {', '.join(differences)}", f"run `{bump_command(stack)}`")
    return lock
