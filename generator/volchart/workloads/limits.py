"""Size limits for workload files. They are checked before a file is loaded into memory as objects."""

import contextlib

import yaml

from volchart.files.loader import MAX_DEPTH, line_of, masked, too_deep
from volchart.files.reading import MIB, too_many
from volchart.files.source import Source, parse_source

MAX_FILE_BYTES = 32 * MIB
MAX_LINES = 1_000_000
MAX_VALUES = 2_000_000
MAX_COLLECTIONS = 400_000


def parse_within_limits(text: str, file: str) -> Source:
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise too_many(file, MAX_LINES, "lines")
    with contextlib.suppress(yaml.YAMLError):  # parse_source reports it with a better message
        _check_counts(text, file)
    return parse_source(text, file)


def _check_counts(text: str, file: str) -> None:
    values = collections = depth = 0
    for event in yaml.parse(masked(text), Loader=yaml.CSafeLoader):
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
