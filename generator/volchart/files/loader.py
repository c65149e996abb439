"""The base of all YAML loaders. libyaml parses, this composes the nodes, and a subclass turns the nodes into data."""

import codecs
import copy
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import yaml

from volchart.errors import Finding, InputError, Location
from volchart.files.reading import MIB, refusal, too_many

MAX_DEPTH = 100
MAX_ALIAS_EXPANSION = 250_000
MAX_ALIAS_CHARACTERS = 16 * MIB
MAX_MERGED_KEYS = 2_000_000
_DUPLICATES_SHOWN = 100

TAG = "tag:yaml.org,2002:"
MERGE, NULL = TAG + "merge", TAG + "null"
_UNTAGGED = (None, "!")

_ENCODING_BY_BOM = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_MASK = "\ufdd0"  # a noncharacter, which Unicode reserves for a program's internal use
_SURROGATE_ESCAPES = re.compile(r"\\\\|\\(u[dD][89abAB][0-9a-fA-F]{2})\\(u[dD][c-fC-F][0-9a-fA-F]{2})")
_MASKED_ESCAPES = re.compile(f"(?:{_MASK}u[0-9a-fA-F]{{4}}){{2}}")


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding that it stands for."""
    return next((pair for pair in _ENCODING_BY_BOM.items() if data.startswith(pair[0])), (b"", "utf-8"))


def decode(data: bytes, file: str) -> str:
    bom, encoding = encoding_of(data)
    try:
        return data.removeprefix(bom).decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal(file, line, f"is not {encoding.upper()} text", "save it as UTF-8") from None


def masked(text: str) -> str:
    """Mask two things that libyaml refuses. The text keeps its length, so that offsets stay valid.

    JSON writes an emoji as two escapes, and `cat` leaves byte order marks between files.
    """
    text = _SURROGATE_ESCAPES.sub(lambda found: _MASK + found[1] + _MASK + found[2] if found[1] else found[0], text)
    return text.replace("\n\ufeff---", "\n--- ").replace("\n\ufeff", "\n\n")


def _unmasked(node: yaml.ScalarNode) -> str:
    def restore(found: re.Match[str]) -> str:
        escapes = found[0].replace(_MASK, "\\")
        return json.loads(f'"{escapes}"') if node.style == '"' else escapes

    return _MASKED_ESCAPES.sub(restore, node.value)


def line_of(item: yaml.Node | yaml.Event) -> int:
    return item.start_mark.line + 1 if item.start_mark else 0


def too_deep(file: str, line: int) -> InputError:
    return refusal(file, line, f"is nested deeper than the limit of {MAX_DEPTH} levels")


class Loader(yaml.CSafeLoader):
    """Refuses deep nesting, alias bombs and duplicate keys.

    libyaml's own composer cannot enforce those limits, refuses a redefined anchor, and loses the position of an alias.
    PyYAML's composer takes twice as long as this one.
    Each list or map becomes data as soon as it ends, because a whole tree of nodes takes several times the memory.
    """

    allows_duplicate_keys = False
    resolve: Callable[..., str]  # PyYAML's method, which gives the tag of an untagged node

    def __init__(self, content: bytes | str, file: str) -> None:
        self.file = file
        self.text = decode(content, file) if isinstance(content, bytes) else content
        super().__init__(masked(self.text))
        self._anchors: dict[str | None, yaml.Node] = {}
        self._duplicates: list[Finding] = []
        self._aliased_values = self._aliased_characters = self._merged_keys = 0

    def scalar(self, node: yaml.Node) -> Any:
        raise NotImplementedError

    def mapping(self, node: yaml.MappingNode) -> dict[Any, Any]:
        raise NotImplementedError

    def sequence(self, node: yaml.SequenceNode) -> list[Any]:
        return [self.data(child) for child in node.value]

    def data(self, node: yaml.Node) -> Any:
        return self.scalar(node) if isinstance(node, yaml.ScalarNode) else node.value

    def documents(self) -> list[Any]:
        return [self.data(root) for root in self.roots()]

    def roots(self) -> Iterator[Any]:
        """The node of each document."""
        try:
            while event := self.get_event():
                if isinstance(event, yaml.DocumentStartEvent):
                    self._anchors = {}
                    yield self._compose(self.get_event(), 0)
        except yaml.YAMLError as error:
            raise self._syntax_refusal(error) from None
        if self._duplicates:
            raise InputError(self._duplicates)

    def check_key(self, key: yaml.Node) -> None:
        if not isinstance(key, yaml.ScalarNode):
            message = "has a list or map where a key belongs"
            raise refusal(self.file, line_of(key), message, "quote text that starts with { or [")

    def merged_maps(self, key: yaml.Node, value: yaml.Node, *, strict: bool = True) -> list[Any]:
        """The maps that a merge key (`<<`) refers to."""
        given = value.value if isinstance(value, yaml.SequenceNode) else [value.value]
        maps = [each for each in given if isinstance(each, dict)]
        if strict and len(maps) < len(given):
            raise refusal(self.file, line_of(key), "the merge key << takes a map, or a list of maps")
        self._merged_keys += sum(map(len, maps))
        if self._merged_keys > MAX_MERGED_KEYS:  # merges within merges copy the same keys at each level
            raise too_many(self.file, MAX_MERGED_KEYS, "keys and values")
        return maps

    def _compose(self, event: Any, depth: int) -> Any:
        """The node that starts at this event. `depth` is the number of lists and maps around it."""
        node: Any
        event_type: type = type(event)
        if event_type is yaml.ScalarEvent:
            tag = self.resolve(yaml.ScalarNode, event.value, event.implicit) if event.tag in _UNTAGGED else event.tag
            node = yaml.ScalarNode(tag, event.value, event.start_mark, event.end_mark, event.style)
            if _MASK in node.value:
                node.value = _unmasked(node)
            if event.anchor:
                self._anchors[event.anchor] = node
            return node
        if event_type is yaml.AliasEvent:
            return self._compose_alias(event, depth)
        if depth == MAX_DEPTH:
            raise too_deep(self.file, line_of(event))
        is_map = event_type is yaml.MappingStartEvent
        node_type = yaml.MappingNode if is_map else yaml.SequenceNode
        tag = self.resolve(node_type, None, event.implicit) if event.tag in _UNTAGGED else event.tag
        node = node_type(tag, [], event.start_mark, None, event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = node
        first_keys: dict[str, yaml.Node] = {}
        while not isinstance(event := self.get_event(), yaml.CollectionEndEvent):
            item = self._compose(event, depth + 1)
            if is_map:
                is_own_key = type(event) is yaml.ScalarEvent and item.tag != MERGE
                if is_own_key and (first := first_keys.setdefault(item.value, item)) is not item:
                    self._note_duplicate(item, first)
                item = item, self._compose(self.get_event(), depth + 1)
            node.value.append(item)
        node.end_mark = event.end_mark
        node.value = self.mapping(node) if is_map else self.sequence(node)
        return node

    def _compose_alias(self, event: yaml.AliasEvent, depth: int) -> yaml.Node:
        """The anchor's node, at the alias's own place in the text."""
        if event.anchor not in self._anchors:
            message = f"the alias *{event.anchor} has no anchor before it"
            raise refusal(self.file, line_of(event), message, "quote text that starts with *")
        node = copy.copy(self._anchors[event.anchor])
        if node.end_mark is None:
            raise refusal(self.file, line_of(event), f"the alias *{event.anchor} is inside its own anchor")
        self._count_aliased(node.value, depth, line_of(event))
        node.start_mark, node.end_mark = event.start_mark, event.end_mark
        return node

    def _count_aliased(self, data: Any, depth: int, line: int) -> None:
        self._aliased_values += 1
        self._aliased_characters += len(data) if isinstance(data, str) else 0
        if self._aliased_values > MAX_ALIAS_EXPANSION or self._aliased_characters > MAX_ALIAS_CHARACTERS:
            limit = f"{MAX_ALIAS_EXPANSION:,} values or {MAX_ALIAS_CHARACTERS // MIB} MiB"
            raise refusal(self.file, line, f"its aliases expand past the limit of {limit}")
        if isinstance(data, dict | list):
            if depth == MAX_DEPTH:
                raise too_deep(self.file, line)
            for child in chain(data, data.values()) if isinstance(data, dict) else data:
                self._count_aliased(child, depth + 1, line)

    def _note_duplicate(self, key: yaml.Node, first: yaml.Node) -> None:
        if not self.allows_duplicate_keys:
            message = f'duplicate key "{key.value}", first given on line {line_of(first)}'
            self._duplicates.append(Finding(Location(self.file, line_of(key)), message, "keep one of them"))
            if len(self._duplicates) == _DUPLICATES_SHOWN:
                raise InputError(self._duplicates)

    def _syntax_refusal(self, error: yaml.YAMLError) -> InputError:
        if "nesting depth" in str(error):  # the parser looks ahead, so it can reach its own limit first
            return too_deep(self.file, 0)
        if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
            message = f"is not readable text: {getattr(error, 'reason', error)}"
            return refusal(self.file, 0, message, "save it as UTF-8, without control characters")
        line = error.problem_mark.line + 1
        if b"\t" in b"".join(self.text.encode().splitlines()[line - 1 : line]):
            return refusal(self.file, line, "has a tab where YAML allows none", "replace it with spaces")
        problem = " ".join(filter(None, [error.problem, error.context]))
        hint = "check the indentation and quotes here and on the line above"
        if error.context in ("while scanning an anchor", "while scanning an alias"):
            hint = "name an anchor with only a-z, A-Z, 0-9, - and _, and quote text that starts with & or *"
        return refusal(self.file, line, f"is not valid YAML: {problem}", hint)
