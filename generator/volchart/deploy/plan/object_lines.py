"""One object's change as lines of text, for `plan` and `diff`."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from volchart.model.changes import FieldChange, ObjectChange

_MOST_CRD_FIELDS = 5
_WIDEST = 200
_SIGNS = {"create": ("+", "green"), "update": ("~", "yellow"), "delete": ("-", "red"), "keep": ("=", None)}
_LINE_COLORS = {"+": "green", "-": "red"}


def object_lines(change: ObjectChange) -> Iterator[tuple[str, str | None]]:
    """Each with its colour."""
    sign, color = _SIGNS[change.action]
    remark = " stays" if change.action == "keep" else " (drift: it was deleted)" * (change.drift and not change.fields)
    yield f"  {sign} {change.ref}{remark}", color
    fields = change.fields[:_MOST_CRD_FIELDS] if change.ref.kind == "CustomResourceDefinition" else change.fields
    for field in fields:
        yield f"      {field.field}{' (drift)' if field.drift else ''}", None
        for line in _lines(field):
            yield f"        {line if len(line) <= _WIDEST else line[:_WIDEST] + '...'}", _LINE_COLORS.get(line[0])
    if len(fields) < len(change.fields):
        yield f"      and {len(change.fields) - len(fields)} more fields, which -o json lists", None


def _lines(field: FieldChange) -> Iterator[str]:
    before, after = _as_lines(field.before), _as_lines(field.after)
    if before == after:
        yield "~ (hidden)"
    for line in list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]:
        if not line.startswith("@@"):
            yield f"{line[0]} {line[1:]}"


def _as_lines(value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str) and "\n" in value:
        return value.splitlines()
    return [_inline(item) for item in value] if isinstance(value, list) else [_inline(value)]


def _inline(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() and value else json.dumps(value, ensure_ascii=False)
