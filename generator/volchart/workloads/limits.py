"""How much a workload file may hold. Nothing is built from a file until it has been counted."""

import contextlib

import yaml

from volchart.errors import InputError
from volchart.files.reading import MAX_DEPTH, MIB, line_of, refusal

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
    """Also the depth, to which an alias adds all the levels that it stands for."""
    open_anchors: list[str | None] = []
    deepest = [0]  # for the file and each open collection, the lowest level reached in it
    heights: dict[str | None, int] = {}
    values = collections = 0
    for event in yaml.parse(data, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.NodeEvent):
            values += 1
            if values > MAX_VALUES:
                raise too_many(file, MAX_VALUES, "keys and values")
        if isinstance(event, yaml.ScalarEvent):
            heights.pop(event.anchor, None)
        elif isinstance(event, yaml.AliasEvent):
            deepest[-1] = max(deepest[-1], len(open_anchors) + heights.get(event.anchor, 0))
        elif isinstance(event, yaml.CollectionStartEvent):
            collections += 1
            if collections > MAX_COLLECTIONS:
                raise too_many(file, MAX_COLLECTIONS, "maps and lists")
            open_anchors.append(event.anchor)
            deepest.append(len(open_anchors))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, level = open_anchors.pop(), deepest.pop()
            heights[anchor] = level - len(open_anchors)
            deepest[-1] = max(deepest[-1], level)
        if deepest[-1] > MAX_DEPTH:
            raise refusal(file, line_of(event), f"is nested deeper than the limit of {MAX_DEPTH} levels")


def too_many(file: str, limit: int, what: str) -> InputError:
    return refusal(file, 0, f"has more than the limit of {limit:,} {what}", "split it")
