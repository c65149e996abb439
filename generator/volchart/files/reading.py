"""Reading a user's file, and the limits that keep a huge or recursive one from taking the machine."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from volchart.errors import Finding, InputError, Location

MIB = 1024 * 1024
MAX_DEPTH = 100
MAX_ALIAS_EXPANSION = 250_000
MAX_ALIAS_CHARACTERS = 16 * MIB
_DUPLICATES_SHOWN = 100


def refusal(file: str, line: int, message: str, hint: str = "") -> InputError:
    return InputError([Finding(Location(file, line), message, hint)])


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's bytes. YAML parsers take them as they are, and honour a byte order mark."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except IsADirectoryError:
        raise refusal(str(path), 0, "is a folder, not a file", "name a file in it") from None
    except OSError as error:
        raise refusal(str(path), 0, f"cannot be read: {error.strerror}", "check the path") from None
    if len(data) > limit:
        raise refusal(str(path), 0, f"is larger than the limit of {limit // MIB} MiB", "is it the right file?")
    return data


def syntax_refusal(error: Exception, data: bytes, file: str) -> InputError:
    """Words a PyYAML or ruamel.yaml error for the person who typed the file."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        reason = getattr(error, "reason", error)
        return refusal(file, 0, f"is not readable text: {reason}", "save it as UTF-8, without control characters")
    problem = " ".join(filter(None, [getattr(error, "problem", ""), getattr(error, "context", "")]))
    line = b"".join(data.splitlines()[mark.line : mark.line + 1])
    if b"\t" in line:
        return refusal(file, mark.line + 1, "has a tab where YAML allows none", "replace it with spaces")
    hint = "check the indentation and quotes here and on the line above"
    return refusal(file, mark.line + 1, f"is not valid YAML: {problem}", hint)


@dataclass(slots=True)
class _Collection:
    anchor: str | None
    is_mapping: bool
    values: int = 1
    characters: int = 0
    levels: int = 1
    children: int = 0
    key_lines: dict[str, int] = field(default_factory=dict)


def check_structure(data: bytes, file: str) -> None:
    """Refuses what `checked_events` does. Syntax errors are left to the loader that follows."""
    with contextlib.suppress(yaml.YAMLError):
        for _ in checked_events(data, file):
            pass


def checked_events(data: bytes, file: str) -> Iterator[yaml.Event]:
    """The parser's events, refusing deep nesting and alias bombs as they come, and duplicate keys at the end."""
    tally = _Tally(file)
    try:
        for event in yaml.parse(data, Loader=yaml.CSafeLoader):
            tally.add(event)
            yield event
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # the parser looks ahead, and can meet its own limit before we meet ours
            raise too_deep(file, 0) from None
        raise
    if tally.duplicates:
        raise InputError(tally.duplicates)


class _Tally:
    """How large and how deep each collection would be with its aliases written out."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.open = [_Collection(None, is_mapping=False)]
        self.sizes: dict[str | None, tuple[int, int, int]] = {}  # values, characters and levels, by anchor
        self.aliased_values = self.aliased_characters = 0
        self.duplicates: list[Finding] = []

    def add(self, event: yaml.Event) -> None:
        if isinstance(event, yaml.ScalarEvent):
            parent = self.open[-1]
            if parent.is_mapping and parent.children % 2 == 0 and event.value != "<<":
                self._key(parent, event.value, line_of(event))
            self._child(event.anchor, 1, len(event.value), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.open) > MAX_DEPTH:
                raise too_deep(self.file, line_of(event))
            self.open.append(_Collection(event.anchor, isinstance(event, yaml.MappingStartEvent)))
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self.open.pop()
            self._child(closed.anchor, closed.values, closed.characters, closed.levels)
        elif isinstance(event, yaml.AliasEvent):
            self._alias(event.anchor, line_of(event))

    def _child(self, anchor: str | None, values: int, characters: int, levels: int) -> None:
        self.sizes[anchor] = values, characters, levels
        parent = self.open[-1]
        parent.values += values
        parent.characters += characters
        parent.children += 1
        if levels >= parent.levels:
            parent.levels = levels + 1

    def _key(self, mapping: _Collection, key: str, line: int) -> None:
        if key in mapping.key_lines:
            message = f'duplicate key "{key}", first given on line {mapping.key_lines[key]}'
            self.duplicates.append(Finding(Location(self.file, line), message, "keep one of them"))
            if len(self.duplicates) == _DUPLICATES_SHOWN:
                raise InputError(self.duplicates)
        else:
            mapping.key_lines[key] = line

    def _alias(self, anchor: str | None, line: int) -> None:
        if any(collection.anchor == anchor for collection in self.open):
            raise refusal(self.file, line, f"the alias *{anchor} is inside its own anchor")
        values, characters, levels = self.sizes.get(anchor, (1, 0, 0))
        if len(self.open) - 1 + levels > MAX_DEPTH:
            raise too_deep(self.file, line)
        self.aliased_values += values
        self.aliased_characters += characters
        if self.aliased_values > MAX_ALIAS_EXPANSION or self.aliased_characters > MAX_ALIAS_CHARACTERS:
            limit = f"{MAX_ALIAS_EXPANSION:,} values or {MAX_ALIAS_CHARACTERS // MIB} MiB"
            raise refusal(self.file, line, f"its aliases expand past the limit of {limit}")
        self._child(None, values, characters, levels)


def line_of(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0


def too_deep(file: str, line: int) -> InputError:
    return refusal(file, line, f"is nested deeper than the limit of {MAX_DEPTH} levels")
