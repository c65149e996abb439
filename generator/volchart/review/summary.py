"""A change in sentences, which the terminal and Markdown both show."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from volchart.errors import Finding
from volchart.model.changes import FieldChange, ObjectChange
from volchart.model.objects import is_queue
from volchart.review.declarations import TOPICS, Declaration
from volchart.review.release_changes import ReleaseChange
from volchart.review.report import ClusterDiff
from volchart.wording import counted, printable

DANGERS = "Dangerous"
RESTARTS = "Pods that restart"
NO_RESTARTS = "No pods restart."
TITLES = {"queue": "Queues", "team": "Teams", "scheduler": "Schedulers", "profile": "Settings"}

_VERBS = {"create": "adds", "update": "changes", "delete": "deletes", "keep": "lets go of"}
_MOST_FIELDS = 12
_MOST_NAMED = 3
_MOST_WRITTEN_NAMED = 2  # more added or changed objects than this are only counted
_WIDEST_VALUE = 160
_SHORT_LIST = 5
# In a finding: a command in backticks, or else any word that is more than letters and plain punctuation.
_NOT_PROSE = re.compile(r"(?<!\S)`([^`]+)`(?=[,.;:]?(?:\s|$))|(\S+?)(?=[,.;:]?(?:\s|$))")
_PLAIN_WORD = re.compile(r"[(\"]*[A-Za-z0-9]+([-'][A-Za-z0-9]+)*[)\"]*|[,.;:]")


class Verbatim(str):
    """Text that a user may have written, which no format may read as markup."""


class Quoted(Verbatim):
    """A command or key, which keeps its backticks in a terminal."""


Line = list[str]


class Section(NamedTuple):
    title: str
    lines: list[Line]


def sections(group: Sequence[ClusterDiff]) -> list[Section]:
    """The report for a group of clusters that change in the same way."""
    first = group[0]
    found = [Section(DANGERS, list(map(_danger, first.dangers)))]
    for topic in TOPICS:
        named = topic != "profile" or len(first.profiles) > 1
        matching = (each for each in first.declarations if each.topic == topic)
        found.append(Section(TITLES[topic], [line for each in matching for line in _declaration(each, named)]))
    found.append(Section(RESTARTS, [[Verbatim(ref)] for ref in first.restarts]))
    found.append(Section("Releases", list(map(_release, zip(*(each.releases for each in group), strict=True)))))
    return [each for each in found if each.lines]


def sentences(declarations: Iterable[Declaration], *, named: bool = True) -> list[str]:
    return [plain(line) for each in declarations for line in _declaration(each, named)]


def plain(line: Line) -> str:
    return "".join(f"`{part}`" if isinstance(part, Quoted) else part for part in line)


def unreported_objects(diff: ClusterDiff) -> Iterator[ObjectChange]:
    """Every changed object, except the Queues that the section "Queues" describes completely."""
    queues = {each.name for each in diff.declarations if each.topic == "queue"}
    for change in (each for release in diff.releases for each in release.objects):
        if not (is_queue(change.ref) and change.ref.name in queues and all(f.path[0] == "spec" for f in change.fields)):
            yield change


def _danger(finding: Finding) -> Line:
    text = printable(f"{finding.message}; {finding.hint}" if finding.hint else finding.message)
    line, at = [], 0
    for match in _NOT_PROSE.finditer(text):
        if not _PLAIN_WORD.fullmatch(match[0]):
            line += [text[at : match.start()], Quoted(match[1]) if match[1] else Verbatim(match[0])]
            at = match.end()
    return [*line, text[at:], f" [{finding.rule}]" if finding.rule else ""]


def _declaration(declaration: Declaration, named: bool) -> Iterator[Line]:
    name, fields = Verbatim(declaration.name), declaration.fields
    if declaration.action == "remove":
        yield [name, " is no longer declared" if declaration.topic == "queue" else " is removed"]
    elif declaration.action == "add":
        settings = _joined(
            ([Verbatim(printable(each.field)), " ", _value(each.after)] for each in fields), _MOST_FIELDS
        )
        yield [name, " is added", *([", with ", *settings] if settings else [])]
    else:
        for field in fields:
            if field.path == ("scheduler",) and field.before and field.after:
                yield [name, " moves from the scheduler ", _value(field.before), " to ", _value(field.after)]
            elif field.path == ("scheduler",) and field.after:
                yield [name, " now belongs to the scheduler ", _value(field.after)]
            else:
                yield [*([name, ": "] if named else []), Verbatim(printable(field.field)), *_field(field)]


def _field(field: FieldChange) -> Line:
    before, after = field.before, field.after
    if before is None:
        return [" is set to ", _value(after)]
    if after is None:
        return [" is no longer set; it was ", _value(before)]
    if before == after:  # both are masked
        return [" changes, and is hidden here"]
    if isinstance(before, list) and isinstance(after, list) and max(len(before), len(after)) > _SHORT_LIST:
        steps = {" gains ": [x for x in after if x not in before], " loses ": [x for x in before if x not in after]}
        parts = ([verb, *_joined(([_value(x)] for x in items), _MOST_FIELDS)] for verb, items in steps.items() if items)
        if line := _joined(parts, separator=", and"):
            return line
    return [" goes from ", _value(before), " to ", _value(after)]


def _release(alike: Sequence[ReleaseChange]) -> Line:
    """Describes one release. `alike` has its change in each cluster of the group."""
    release, versions = alike[0], {each.versions for each in alike}
    steps, objects = [], release.objects
    if release.action != "upgrade":
        whole = "create" if release.action == "install" else "delete"
        verb = "is installed in " if release.action == "install" else "is removed from "
        count = sum(each.action == whole for each in objects)
        steps.append([verb, Verbatim(release.key.namespace), f", with {counted(count, 'object')}" if count else ""])
        objects = tuple(each for each in objects if each.action != whole)
    elif (before := release.versions[0]) != (after := release.versions[1]):
        exact = ["goes from chart version ", _value(before), " to ", _value(after)]
        steps.append(exact if len(versions) == 1 else ["gets a new chart version"])
    steps += object_steps(objects)
    return [Verbatim(release.key.name), " ", *_joined(steps or [["changes"]], len(_VERBS) + 1, "; it ")]


def object_steps(objects: Sequence[ObjectChange]) -> Iterator[Line]:
    for action, verb in _VERBS.items():
        refs: list[Line] = [[Verbatim(f"{each.ref.kind} {each.ref.name}")] for each in objects if each.action == action]
        if len(refs) > _MOST_WRITTEN_NAMED and action in ("create", "update"):
            yield [f"{verb} {len(refs)} objects"]
        elif refs:
            yield [f"{verb} ", *_joined(refs)]


def _joined(items: Iterable[Line], most: int = _MOST_NAMED, separator: str = ", ") -> Line:
    lines = list(items)
    line = list(chain.from_iterable([separator, *each] for each in lines[:most]))[1:]
    return [*line, f" and {len(lines) - most} more"] if len(lines) > most else line


def _value(value: Any) -> Verbatim:
    is_plain = isinstance(value, str) and value.isprintable() and value.strip() == value != ""
    text = printable(value if is_plain else json.dumps(value, ensure_ascii=False))
    return Verbatim(text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}...")
