"""Parsing a YAML file for editing, into plain data that keeps the offset of each key and value in the text."""

import re
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any, NamedTuple, cast

import yaml

from volchart.errors import KeyPath
from volchart.files.loader import MERGE, NULL, Loader, encoding_of


class Span(NamedTuple):
    """Offsets in the text. A value starts at its anchor or tag, if it has one."""

    key: int
    key_end: int
    value: int
    value_end: int


class SourceMap(dict[str, Any]):
    """A map whose own keys come first, followed by those from a merge key."""

    __slots__ = ("end", "flow", "merged", "offsets", "start")

    def __init__(self, start: int, end: int, flow: bool) -> None:
        super().__init__()
        self.start, self.end, self.flow = start, end, flow
        self.offsets = array("I")  # flat, as a tuple for each key would triple the memory
        self.merged: tuple[SourceMap, ...] = ()

    def spans(self) -> dict[str, Span]:
        """The offsets of the map's own keys. Keys from a merge key have none."""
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

    def at(self, path: KeyPath) -> Any:
        """The value at a path from `documents`, or None if there is none."""
        try:
            return reduce(getitem, path, cast(Any, self.documents))
        except (LookupError, TypeError):
            return None

    def objects(self) -> Iterator[tuple[KeyPath, SourceMap]]:
        """Each object with its path from `documents`. A List is replaced by its items."""
        return _objects((), self.documents)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]

    def line_of(self, manifest: SourceMap, path: KeyPath) -> int:
        """The line of the deepest part of `path` that is in the file."""
        offset, here = manifest.start, manifest
        for part in path:
            if isinstance(here, SourceMap) and isinstance(part, str) and part in here:
                offset, here = here.offset_of(part), here[part]
            elif isinstance(here, list) and isinstance(part, int) and isinstance(here[part], SourceMap):
                offset, here = here[part].start, here[part]
            else:
                break
        return bisect_right(self._line_starts, offset)


def _objects(path: KeyPath, items: list[Any]) -> Iterator[tuple[KeyPath, SourceMap]]:
    for index, item in enumerate(items):
        if isinstance(item, list):
            yield from _objects((*path, index), item)
        elif not isinstance(item, SourceMap):
            continue
        elif str(item.get("kind")).endswith("List") and isinstance(item.get("items"), list):
            yield from _objects((*path, index, "items"), item["items"])
        else:
            yield (*path, index), item


class _SourceLoader(Loader):
    """Ignores unusual keys and tags, because a repository also holds YAML for other programs."""

    def scalar(self, node: yaml.Node) -> str | None:
        return None if node.tag == NULL else node.value

    def mapping(self, node: yaml.MappingNode) -> SourceMap:
        result = SourceMap(node.start_mark.index, node.end_mark.index, bool(node.flow_style))
        for key, value in node.value:
            if key.tag == MERGE:
                result.merged += tuple(self.merged_maps(key, value, strict=False))
            elif isinstance(name := self.data(key), str) and name not in result:
                result[sys.intern(name)] = self.data(value)
                result.offsets.extend((key.start_mark.index, key.end_mark.index))
                result.offsets.extend((value.start_mark.index, value.end_mark.index))
        for other in result.merged:
            for name, item in other.items():
                result.setdefault(name, item)
        return result


def parse_source(content: bytes | str, file: str) -> Source:
    loader = _SourceLoader(content, file)
    return Source(file, loader.text, loader.documents())


def encode_like(text: str, original: bytes) -> bytes:
    bom, encoding = encoding_of(original)
    return bom + text.encode(encoding)
