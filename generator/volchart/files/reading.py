"""Reading a user's file, and the limits that keep a huge or recursive one from taking the machine."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from volchart.errors import InputError, Location, Problem

MIB = 1024 * 1024
MAX_DEPTH = 100
MAX_ALIAS_EXPANSION = 250_000
MAX_ALIAS_CHARACTERS = 16 * MIB


def refusal(file: str, line: int, message: str, hint: str = "") -> InputError:
    return InputError([Problem(Location(file, line), message, hint)])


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


@dataclass
class _Collection:
    anchor: str | None
    is_mapping: bool
    values: int = 1
    characters: int = 0
    children: int = 0
    key_lines: dict[str, int] = field(default_factory=dict)


def check_structure(data: bytes, file: str) -> None:
    """Refuses deep nesting, alias bombs and duplicate keys, from parser events, before anything is built.

    Syntax errors are left to the loader that follows.
    """
    open_collections = [_Collection(None, is_mapping=False)]
    anchors: dict[str | None, tuple[int, int]] = {}
    aliased_values = aliased_characters = 0
    duplicates = []
    try:
        for event in yaml.parse(data, Loader=yaml.CSafeLoader):
            parent = open_collections[-1]
            if isinstance(event, yaml.ScalarEvent):
                anchor, size = event.anchor, (1, len(event.value))
                if parent.is_mapping and parent.children % 2 == 0 and event.value != "<<":
                    duplicates += _note_key(parent, event.value, file, _line(event))
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(open_collections) > MAX_DEPTH:
                    raise _too_deep(file, _line(event))
                open_collections.append(_Collection(event.anchor, isinstance(event, yaml.MappingStartEvent)))
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                closed = open_collections.pop()
                parent, anchor, size = open_collections[-1], closed.anchor, (closed.values, closed.characters)
            elif isinstance(event, yaml.AliasEvent):
                if any(collection.anchor == event.anchor for collection in open_collections):
                    raise refusal(file, _line(event), f"the alias *{event.anchor} is inside its own anchor")
                anchor, size = None, anchors.get(event.anchor, (1, 0))
                aliased_values += size[0]
                aliased_characters += size[1]
                if aliased_values > MAX_ALIAS_EXPANSION or aliased_characters > MAX_ALIAS_CHARACTERS:
                    limit = f"{MAX_ALIAS_EXPANSION:,} values or {MAX_ALIAS_CHARACTERS // MIB} MiB"
                    raise refusal(file, _line(event), f"its aliases expand past the limit of {limit}")
            else:
                continue
            anchors[anchor] = size
            parent.values += size[0]
            parent.characters += size[1]
            parent.children += 1
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # the parser looks ahead, and can meet its own limit before we meet ours
            raise _too_deep(file, 0) from None
        return
    if duplicates:
        raise InputError(duplicates)


def _too_deep(file: str, line: int) -> InputError:
    return refusal(file, line, f"is nested deeper than the limit of {MAX_DEPTH} levels")


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0


def _note_key(mapping: _Collection, key: str, file: str, line: int) -> list[Problem]:
    if key not in mapping.key_lines:
        mapping.key_lines[key] = line
        return []
    message = f'duplicate key "{key}", first given on line {mapping.key_lines[key]}'
    return [Problem(Location(file, line), message, "keep one of them")]
