"""A problem with a profile, addressed by key path. Loading gives it its file and line."""

from typing import NamedTuple

from volchart.errors import Severity

KeyPath = tuple[str | int, ...]


class Finding(NamedTuple):
    path: KeyPath
    message: str
    hint: str = ""
    severity: Severity = "error"


def warning(path: KeyPath, message: str, hint: str = "") -> Finding:
    return Finding(path, message, hint, "warning")
