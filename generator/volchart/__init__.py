"""Split Helm charts for Volcano and secondary schedulers, from one typed profile.

The names in `__all__` are the whole Python API. Every module below this one is private.
"""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from volchart.errors import VolchartError

if TYPE_CHECKING:
    from volchart.releases.stack import Stack

__all__ = ["Profile", "Release", "VolchartError", "__version__", "load_profile", "render"]
__version__ = "0.2.0"


@dataclass(frozen=True)
class Release:
    """One Helm release. Its chart has the same name."""

    name: str
    namespace: str
    version: str
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Profile:
    """A valid profile, as `load_profile` returns it."""

    name: str
    type: str
    releases: tuple[Release, ...]  # in install order
    warnings: tuple[str, ...]
    _stack: "Stack" = field(repr=False, compare=False)


def load_profile(profile: str | PathLike[str]) -> Profile:
    """Reads a file or a bundled profile. Raises `VolchartError`, whose text lists every problem."""
    from volchart.releases.stack import load_stack

    stack = load_stack(profile if isinstance(profile, str) else Path(profile))
    releases = tuple(Release(each.name, each.namespace, each.version, each.needs) for each in stack.releases)
    return Profile(stack.profile.name, stack.profile.type, releases, tuple(map(str, stack.warnings)), stack)


def render(profile: Profile, out: str | PathLike[str]) -> None:
    """Writes `charts/<release>/` and `releases.yaml` in the folder `out`, as `volchart render` does."""
    from volchart.charts import output

    output.render(profile._stack, Path(out))
