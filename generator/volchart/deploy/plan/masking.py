"""Keeps credentials out of a plan."""

import re
from typing import Any

from volchart.model.changes import FieldChange
from volchart.model.objects import ObjectRef

MASK = "(hidden)"

_WORD = (
    r"password|passwd|token|secret|credential|authorization|(?:api|access|private)[_-]?key"
    r"|(?<![a-z])(?:pass|pwd)(?![a-z])"
)
# A name such as `secretName` or `tokenFile` only says where a credential is kept.
_NAME = rf"(?:{_WORD})(?![\w.-]*(?:name|ref|file|path|dir)\b)[\w.-]*"
_SECRET_NAME = re.compile(rf"(?i){_NAME}")
_SECRET_FLAG = re.compile(rf"(?i)--?[\w.-]*?{_NAME}")
_ASSIGNMENT = re.compile(rf"(?i)({_NAME}[\"']?(?:=|: +))\S.*")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s]+(?=@)")
_REFERENCES = frozenset({"secret", "imagePullSecrets", "serviceAccountToken", "automountServiceAccountToken"})


def masked(ref: ObjectRef, change: FieldChange) -> FieldChange:
    """Hide a Secret's data, and any variable, flag or config key whose name suggests a credential."""
    if ref.kind == "CustomResourceDefinition":
        return change
    in_secret = ref.kind == "Secret" and change.path[0] in ("data", "stringData")
    hide = in_secret or any(map(_is_secret, change.path))
    return change._replace(before=mask(change.before, hide), after=mask(change.after, hide))


def _is_secret(name: object) -> bool:
    return name not in _REFERENCES and bool(_SECRET_NAME.search(str(name)))


def mask(value: Any, hide: bool = False) -> Any:
    if isinstance(value, dict):
        named = _is_secret(str(value.get("name", "")))
        return {key: mask(inner, hide or _is_secret(key) or (named and key == "value")) for key, inner in value.items()}
    if isinstance(value, list):
        after_flag = [False, *(bool(_SECRET_FLAG.fullmatch(str(item))) for item in value)]
        return [mask(item, hide or follows) for item, follows in zip(value, after_flag, strict=False)]
    if hide and value is not None:
        return MASK
    return _URL_PASSWORD.sub(rf"\1{MASK}", _ASSIGNMENT.sub(rf"\1{MASK}", value)) if isinstance(value, str) else value
