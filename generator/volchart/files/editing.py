"""Applying edits to a file's text. The new text is accepted only if it parses to exactly the intended data."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from volchart.errors import Edit, InputError, KeyPath
from volchart.files.additions import ListText
from volchart.files.document import typed
from volchart.files.source import Source, SourceMap, parse_source
from volchart.files.splices import Additions, Scalar, Splice, Text

Repair = Sequence[Edit]  # applied together or not at all; paths start at `Source.documents`


def apply_repairs(source: Source, repairs: Sequence[Repair], *, at_end: bool = False) -> Source:
    """Leaves out the repairs that cannot be made without changing something else.

    A new key goes first in its map, or with `at_end` last in a block map.
    """
    wanted: dict[KeyPath, set[str]] = {}
    for edit in (edit for repair in repairs for edit in repair):
        wanted.setdefault(edit.path, set()).add(edit.value)
    sound = [each for each in repairs if all(len(wanted[e.path]) == 1 and _is_writable(source, e.path) for e in each)]
    # Text under an anchor may change only if every alias of it needs the same change.
    unshared = [each for each in sound if not any(_is_shared(source, edit.path) for edit in each)]
    for attempt in (sound, unshared):
        edits = list(dict.fromkeys(edit for repair in attempt for edit in repair))
        if edits and (changed := _set(source, edits, at_end)):
            moved = {edit.source for edit in edits if edit.move and not _is_rename(source, edit)}
            # A comment moves with its value, unless the value goes into a flow map, which has no room for one.
            new = (edit for edit in edits if edit.move and not _is_written(source, edit.path))
            with_comment = {edit.source for edit in new if not changed.at(edit.path[:-1]).flow}
            paths = [path for path in moved if not _is_shared(changed, path)]
            return _remove(changed, paths, with_comment) or changed
    return source


def append_items(source: Source, path: KeyPath, items: Sequence[dict[str, Any]]) -> Source | None:
    """Append to a list of maps, which is created if missing. Return None if that would also change other data."""
    holder, expected = source.at(path[:-1]), typed(source.documents)
    _holder(expected, path)[path[-1]] = [*(source.at(path) or ()), *map(_as_read, items)]
    if path[-1] in holder and path[-1] not in holder.spans():
        return None  # the list comes from a merge key, and a new key of that name would hide it
    text = ListText(source.text)
    return _read_back(text.spliced(text.additions(holder, str(path[-1]), list(items))), source.file, expected)


def _as_read(value: Any) -> Any:
    """Convert every scalar to a string, as it would be in a Source."""
    if isinstance(value, dict):
        return {key: _as_read(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_read, value))
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _steps(source: Source, path: KeyPath) -> Iterator[tuple[Any, str | int]]:
    """Each container along the path, with the key or index to look up in it."""
    for depth, part in enumerate(path):
        if (holder := source.at(path[:depth])) is None:
            return
        yield holder, part


def _is_writable(source: Source, path: KeyPath) -> bool:
    steps = list(_steps(source, path))
    for depth, (holder, part) in enumerate(steps, 1):
        if not isinstance(holder, list if isinstance(part, int) else SourceMap):
            return False
        if isinstance(holder, SourceMap) and depth < len(path) and part in holder and part not in holder.spans():
            return False  # the map comes from a merge key, and a new key of that name would hide all of it
    return isinstance(steps[-1][0], SourceMap) and not isinstance(source.at(path), dict | list)


def _is_shared(source: Source, path: KeyPath) -> bool:
    for holder, part in _steps(source, path):
        if isinstance(holder, SourceMap):
            span = holder.spans().get(str(part))
            starts = [holder.start, *([span.value] if span else [])]
            if any(source.text.startswith(("&", "*"), start) for start in starts):
                return True
    return False


def _is_rename(source: Source, edit: Edit) -> bool:
    holder = source.at(edit.path[:-1])
    same_map = edit.move and edit.source[:-1] == edit.path[:-1]
    return same_map and edit.path[-1] not in holder and edit.source[-1] in holder.spans()


def _set(source: Source, edits: Sequence[Edit], at_end: bool) -> Source | None:
    text, expected = Text(source.text, at_end), typed(source.documents)
    splices: set[Splice] = set()
    tree: dict[Any, Any] = {}
    for edit in edits:
        origin = source.at(edit.source[:-1]) if edit.source else None
        span = origin.spans().get(edit.source[-1]) if origin else None
        if span and _is_rename(source, edit):
            splices.add(text.rename(span, str(edit.path[-1])))
            holder = _holder(expected, edit.path)
            holder[edit.path[-1]] = holder.pop(edit.source[-1])
            continue
        scalar = text.scalar_at(span, edit.value) if span else Scalar(edit.value)
        _holder(tree, edit.path)[edit.path[-1]] = scalar if edit.move else scalar._replace(comment="")
        _holder(expected, edit.path)[edit.path[-1]] = edit.value
    splices.update(_splices(text, source.documents, tree, text.step, as_json=False))
    return _read_back(text.spliced(splices), source.file, expected)


def _splices(text: Text, holder: Any, tree: dict[Any, Any], step: int, as_json: bool) -> Iterator[Splice]:
    if isinstance(holder, list):
        for index, branch in tree.items():
            yield from _splices(text, holder[index], branch, step, as_json)
        return
    spans = holder.spans()
    as_json = text.is_json(holder) if spans else as_json
    additions: Additions = {}
    for key, branch in tree.items():
        if key not in spans:
            additions[key] = branch
        elif isinstance(branch, Scalar) or holder[key] is None:
            yield text.replace(holder, spans[key], branch, step)
        else:
            inner_step = text.step_between(holder, holder[key]) if isinstance(holder[key], SourceMap) else 0
            yield from _splices(text, holder[key], branch, inner_step or step, as_json)
    if additions:
        yield text.insert(holder, additions, step, as_json)


def _is_written(source: Source, path: KeyPath) -> bool:
    return path[-1] in (source.at(path[:-1]) or {})


def _remove(source: Source, paths: Sequence[KeyPath], commented: set[KeyPath]) -> Source | None:
    """Remove the keys that were moved, and any `annotations`, `labels` or `metadata` that this leaves empty."""
    text, expected = Text(source.text), typed(source.documents)
    splices = set()
    for path in paths:
        holder = source.at(path[:-1])
        if path[-1] not in holder.spans() or holder.merged:
            continue
        with_comment = path in commented
        while True:
            splices.add(text.remove(holder, str(path[-1]), with_comment=with_comment))
            remaining = _holder(expected, path)
            del remaining[path[-1]]
            if remaining or path[-2] not in ("annotations", "labels", "metadata"):
                break
            path, with_comment = path[:-1], False
            holder = source.at(path[:-1])
    return _read_back(text.spliced(splices), source.file, expected) if splices else None


def _holder(documents: Any, path: KeyPath) -> Any:
    """The map that holds the last part of `path`. Missing maps are created."""
    here = documents
    for part in path[:-1]:
        if isinstance(here, dict) and not here.get(part):
            here[part] = {}
        here = here[part]
    return here


def _read_back(text: str, file: str, expected: list[Any]) -> Source | None:
    try:
        source = parse_source(text, file)
    except InputError:
        return None
    return source if source.documents == expected else None
