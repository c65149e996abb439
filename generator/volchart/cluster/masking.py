"""Keeps credentials out of a plan."""

import re
from typing import Any

from volchart.cluster.diff import FieldChange
from volchart.releases.model import ObjectRef

MASK = "(hidden)"

_NAME = r"(?:password|passwd|token|secret|credentials?|(?:api|access|secret|private)[_-]?key)"
_SECRET_NAME = re.compile(rf"(?i){_NAME}\]?$")
_ASSIGNMENT = re.compile(rf"(?i)({_NAME}[\"']?(?:=|: +))\S.*")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s]+(?=@)")


def masked(ref: ObjectRef, change: FieldChange) -> FieldChange:
    """All of a Secret's data, and elsewhere whatever is named like a credential: in env, flags and config files."""
    if ref.kind == "CustomResourceDefinition":
        return change
    in_secret = ref.kind == "Secret" and change.path[0] in ("data", "stringData")
    hide = in_secret or bool(_SECRET_NAME.search(change.path[-2 if change.path[-1] == "value" else -1]))
    return change._replace(before=_mask(change.before, hide), after=_mask(change.after, hide))


def _mask(value: Any, hide: bool) -> Any:
    if isinstance(value, dict):
        named = bool(_SECRET_NAME.search(str(value.get("name", ""))))
        return {
            key: _mask(inner, bool(_SECRET_NAME.search(str(key))) or (named and key == "value"))
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [_mask(inner, hide) for inner in value]
    if not isinstance(value, str):
        return value
    return MASK if hide else _URL_PASSWORD.sub(rf"\1{MASK}", _ASSIGNMENT.sub(rf"\1{MASK}", value))
