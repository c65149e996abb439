"""How much a workload file may hold. Nothing is built from a file until it has been counted."""

import contextlib

import yaml

from volchart.errors import InputError
from volchart.files.reading import MAX_DEPTH, MIB, line_of, refusal, too_deep

MAX_FILE_BYTES = 32 * MIB
MAX_LINES = 1_000_000
MAX_VALUES = 2_000_000
MAX_COLLECTIONS = 400_000


def check_limits(data: bytes, file: str) -> None:
    """`data` is UTF-8. Syntax errors, duplicate keys and what aliases expand to are left to `checked_events`."""
    if data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n") > MAX_LINES:
        raise too_many(file, MAX_LINES, "lines")
    with contextlib.suppress(yaml.YAMLError):
        _check_counts(data, file)


def _check_counts(data: bytes, file: str) -> None:
    values = collections = depth = 0
    for event in yaml.parse(data, Loader=yaml.CSafeLoader):
        opens = isinstance(event, yaml.CollectionStartEvent)
        values += isinstance(event, yaml.NodeEvent)
        collections += opens
        depth += opens - isinstance(event, yaml.CollectionEndEvent)
        if values > MAX_VALUES:
            raise too_many(file, MAX_VALUES, "keys and values")
        if collections > MAX_COLLECTIONS:
            raise too_many(file, MAX_COLLECTIONS, "maps and lists")
        if depth > MAX_DEPTH:  # the parser slows down with each level
            raise too_deep(file, line_of(event))


def too_many(file: str, limit: int, what: str) -> InputError:
    return refusal(file, 0, f"has more than the limit of {limit:,} {what}", "split it")
