"""A workload file as plain data that remembers where each key and value stands in the text."""

import codecs
import re
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from volchart.files.reading import checked_events, line_of, refusal, syntax_refusal
from volchart.workloads.fields import FieldPath, text_at
from volchart.workloads.limits import MAX_VALUES, check_limits, too_many

_MARKED_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


class Span(NamedTuple):
    """Offsets in the text. A value starts at its anchor or tag, if it has one."""

    key: int
    key_end: int
    value: int
    value_end: int


class SourceMap(dict[str, Any]):
    """Keys that are written here come first, then those that a merge key brings."""

    __slots__ = ("flow", "merged", "offsets", "start")

    def __init__(self, start: int, flow: bool) -> None:
        super().__init__()
        self.start, self.flow = start, flow
        self.offsets = array("I")  # flat, as a tuple for each key would triple the memory
        self.merged: tuple[SourceMap, ...] = ()

    def spans(self) -> dict[str, Span]:
        """Of the keys that are written here."""
        return {
            key: Span(*self.offsets[start : start + 4])
            for key, start in zip(self, range(0, len(self.offsets), 4), strict=False)
        }

    def offset_of(self, key: str) -> int:
        span = self.spans().get(key)
        return span.key if span else next(each for each in self.merged if key in each).offset_of(key)


@dataclass(frozen=True)
class Source:
    """Every scalar in `documents` is text or None, so a queue named `1e3` or `no` keeps its spelling."""

    file: str
    text: str
    documents: list[Any]

    def objects(self) -> Iterator[tuple[FieldPath, SourceMap]]:
        """Each object with its path from `documents`. Lists are opened."""
        return _objects((), self.documents)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]

    def line_of(self, manifest: SourceMap, path: FieldPath) -> int:
        """The line of the deepest part of `path` that is written down."""
        offset, here = manifest.start, manifest
        for part in path:
            if isinstance(here, SourceMap) and isinstance(part, str) and part in here:
                offset, here = here.offset_of(part), here[part]
            elif isinstance(here, list) and isinstance(part, int) and isinstance(here[part], SourceMap):
                offset, here = here[part].start, here[part]
            else:
                break
        return bisect_right(self._line_starts, offset)


def _objects(path: FieldPath, items: list[Any]) -> Iterator[tuple[FieldPath, SourceMap]]:
    for index, item in enumerate(items):
        if isinstance(item, list):
            yield from _objects((*path, index), item)
        elif text_at(item, "kind").endswith("List") and isinstance(item.get("items"), list):
            yield from _objects((*path, index, "items"), item["items"])
        elif isinstance(item, SourceMap):
            yield (*path, index), item


def _encoding(data: bytes) -> tuple[bytes, str]:
    return next((pair for pair in _MARKED_ENCODINGS.items() if data.startswith(pair[0])), (b"", "utf-8"))


def decode(data: bytes, file: str) -> str:
    mark, encoding = _encoding(data)
    try:
        return data.removeprefix(mark).decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal(file, line, f"is not {encoding.upper()} text", "save it as UTF-8") from None


def encode_like(text: str, original: bytes) -> bytes:
    mark, encoding = _encoding(original)
    return mark + text.encode(encoding)


def parse_source(text: str, file: str, *, check: bool = True) -> Source:
    """`check=False` skips the limits and the search for duplicate keys, for text that has passed them."""
    # JSON writes an emoji as two escapes that libyaml refuses, and `cat` leaves byte order marks between files.
    # Both are masked by as many characters, so offsets hold.
    data, mark = _SURROGATE_ESCAPE.sub(r"\\ufffd", text).encode(), b"\n" + codecs.BOM_UTF8
    data = data.replace(mark + b"---", b"\n--- ").replace(mark, b"\n\n")
    if check:
        check_limits(data, file)
    events = checked_events(data, file) if check else yaml.parse(data, Loader=yaml.CSafeLoader)
    try:
        return Source(file, text, _build(events, file))
    except yaml.YAMLError as error:
        raise syntax_refusal(error, data, file) from None


@dataclass(slots=True)
class _Open:
    """A list or map whose end is still to come."""

    node: Any
    start: int
    key: tuple[Any, int, int] | None = None
    merges: list[SourceMap] = field(default_factory=list)

    def add(self, value: Any, start: int, end: int) -> None:
        if type(self.node) is list:
            self.node.append(value)
        elif self.key is None:
            self.key = (value, start, end)
        else:
            (key, key_start, key_end), self.key = self.key, None
            if key == "<<":
                self.merges += [each for each in (value if type(value) is list else [value]) if type(each) is SourceMap]
            elif type(key) is str and key not in self.node:
                self.node[sys.intern(key)] = value
                self.node.offsets.extend((key_start, key_end, start, end))

    def merge(self) -> None:
        self.node.merged = tuple(self.merges)
        for other in self.merges:
            for key, value in other.items():
                self.node.setdefault(key, value)


def _build(events: Iterable[yaml.Event], file: str) -> list[Any]:
    stack = [_Open([], 0)]
    anchors: dict[str | None, Any] = {}
    merged_keys = 0
    event: Any
    for event in events:
        kind, start, end = type(event), event.start_mark.index, event.end_mark.index
        if kind is yaml.ScalarEvent:
            value = anchors[event.anchor] = None if not event.style and event.value in _NULLS else event.value
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node = SourceMap(start, event.flow_style) if kind is yaml.MappingStartEvent else []
            anchors[event.anchor] = node
            stack.append(_Open(node, start))
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = stack.pop()
            if closed.merges:
                merged_keys += sum(map(len, closed.merges))
                if merged_keys > MAX_VALUES:  # merges within merges copy the same keys at each level
                    raise too_many(file, MAX_VALUES, "keys and values")
                closed.merge()
            value, start = closed.node, closed.start
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                hint = "define the anchor above it, or quote text that starts with *"
                raise refusal(file, line_of(event), f"the alias *{event.anchor} has no anchor", hint)
            value = anchors[event.anchor]
        else:
            continue
        stack[-1].add(value, start, end)
    return list(stack[0].node)
