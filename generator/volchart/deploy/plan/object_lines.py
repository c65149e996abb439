"""Formats changes to objects as lines of text, for `plan` and `diff`."""

import difflib
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from volchart.model.changes import FieldChange, ObjectChange
from volchart.model.labels import RELEASE_NAME
from volchart.model.objects import ObjectRef, is_queue
from volchart.wording import counted, listed

_MOST_CRD_FIELDS = 5
_MOST_FIELDS = 12
_MOST_NAMED = 3  # for objects that have no changed fields to show
_MOST_QUEUES = 10
_WIDEST = 200
_CONTEXT = 40  # characters before the first difference in a long value
_MARKS = (("metadata", "labels"), ("metadata", "annotations"))
_CEL_FIELDS = {("spec", key) for key in ("variables", "matchConditions", "validations", "mutations")}
_SIGNS = {"create": ("+", "green"), "update": ("~", "yellow"), "delete": ("-", "red"), "keep": ("=", None)}
_COUNTED = {"create": " are created", "update": " are taken over as they are", "keep": " stay"}
_LINE_COLORS = {"+": "green", "-": "red"}

ColoredLine = tuple[str, str | None]


class Detail(Enum):
    BRIEF = auto()  # the default for a plan
    REVIEW = auto()  # for `diff`, which shortens only CRDs' schemas and very long values
    FULL = auto()


def release_lines(changes: Sequence[ObjectChange], detail: Detail) -> Iterator[ColoredLine]:
    """A brief plan shows a count instead of a long list of names. Deleted objects are always named."""
    lists = defaultdict(list)
    for change in changes if detail is Detail.BRIEF else ():
        if not change.fields and not change.drift and change.action != "delete":
            lists[change.action, is_queue(change.ref)].append(change.ref)
    counted_only = set()
    for (action, are_queues), refs in lists.items():
        if len(refs) > (_MOST_QUEUES if are_queues else _MOST_NAMED):
            counted_only.update(refs)
            sign, color = _SIGNS[action]
            yield f"  {sign} {_count(refs)}{_COUNTED[action]}", color
    for change in changes:
        if change.ref not in counted_only:
            yield from object_lines(change, detail)


def _count(refs: Sequence[ObjectRef]) -> str:
    if len({each.kind for each in refs}) == 1:
        return f"{len(refs)} {refs[0].kind} objects"
    workloads = [each for each in refs if each.kind in ("Deployment", "DaemonSet")]
    return f"{len(refs)} objects" + (f", among them {listed(workloads)}," if workloads else "")


def object_lines(change: ObjectChange, detail: Detail = Detail.REVIEW) -> Iterator[ColoredLine]:
    sign, color = _SIGNS[change.action]
    remark = " stays" if change.action == "keep" else " (drift: it was deleted)" * (change.drift and not change.fields)
    if detail is Detail.BRIEF and (marks := _first_release_marks(change)):
        remark = " is taken over, and gets its release's labels and annotations"
        change = replace(change, fields=tuple(each for each in change.fields if each not in marks))
    if detail is Detail.BRIEF and (expressions := _policy_expressions(change)):
        remark += ", and gets new CEL expressions" if remark else " gets new CEL expressions"
        change = replace(change, fields=tuple(each for each in change.fields if each not in expressions))
    yield f"  {sign} {change.ref}{remark}", color
    fields = _shown_fields(change, detail)
    for field in fields:
        yield f"      {field.field}{' (drift)' if field.drift else ''}", None
        for line in _lines(field if detail is Detail.FULL else _from_first_difference(field)):
            is_cut = detail is not Detail.FULL and len(line) > _WIDEST
            yield f"        {line[:_WIDEST] + '...' if is_cut else line}", _LINE_COLORS.get(line[0])
    if rest := len(change.fields) - len(fields):
        yield (
            f"      and {counted(rest, 'more field')}, which {'--full' if detail is Detail.BRIEF else '-o json'} lists",
            None,
        )


def _first_release_marks(change: ObjectChange) -> list[FieldChange]:
    """The labels and annotations that are added to an object that has had no release."""
    added = [each for each in change.fields if each.before is None and each.path[:-1] in _MARKS and not each.drift]
    return added if any(each.path[-1] == RELEASE_NAME for each in added) else []


def _policy_expressions(change: ObjectChange) -> list[FieldChange]:
    """The plan's overview already says what these do to queues and teams. Drift is always shown."""
    is_policy = change.ref.kind.endswith("AdmissionPolicy")
    return [each for each in change.fields if is_policy and each.path[:2] in _CEL_FIELDS and not each.drift]


def _from_first_difference(field: FieldChange) -> FieldChange:
    """Two long values would look the same if both were cut off before they differ."""
    before, after = field.before, field.after
    if not (isinstance(before, str) and isinstance(after, str)) or "\n" in before + after:
        return field
    shared = len(os.path.commonprefix([before, after]))  # noqa: RUF071 (these are not paths)
    if shared < _WIDEST - _CONTEXT:
        return field
    return field._replace(before=f"...{before[shared - _CONTEXT :]}", after=f"...{after[shared - _CONTEXT :]}")


def _shown_fields(change: ObjectChange, detail: Detail) -> Sequence[FieldChange]:
    if detail is not Detail.FULL and change.ref.kind == "CustomResourceDefinition":
        return change.fields[:_MOST_CRD_FIELDS]
    if detail is Detail.BRIEF:
        return [each for number, each in enumerate(change.fields) if number < _MOST_FIELDS or each.drift]
    return change.fields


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
