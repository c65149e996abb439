"""Carrying out edits on a file's text. New text is accepted only if it reads back as exactly the data intended."""

from collections.abc import Iterator, Sequence
from typing import Any

from volchart.errors import InputError
from volchart.workloads.fields import FieldPath, map_at, value_at
from volchart.workloads.model import Edit
from volchart.workloads.source import Source, SourceMap, parse_source
from volchart.workloads.splices import Additions, Scalar, Splice, Text

Repair = Sequence[Edit]  # all or none; paths start at `Source.documents`

_DEFAULT_STEP = 2


def apply_repairs(source: Source, repairs: Sequence[Repair]) -> Source:
    """Leaves out the repairs that cannot be made without changing something else."""
    wanted: dict[FieldPath, set[str]] = {}
    for edit in (edit for repair in repairs for edit in repair):
        wanted.setdefault(edit.path, set()).add(edit.value)
    sound = [each for each in repairs if all(len(wanted[e.path]) == 1 and _is_writable(source, e.path) for e in each)]
    # Text under an anchor may change only if all who share it want the same change.
    unshared = [each for each in sound if not any(_is_shared(source, edit.path) for edit in each)]
    for attempt in (sound, unshared):
        edits = list(dict.fromkeys(edit for repair in attempt for edit in repair))
        if edits and (changed := _set(source, edits)):
            moved = {edit.source for edit in edits if edit.move and not _is_rename(source, edit)}
            # A comment goes with its value, unless that lands where no comment can stand.
            new = (edit for edit in edits if edit.move and not _is_written(source, edit.path))
            with_comment = {edit.source for edit in new if not value_at(changed.documents, *edit.path[:-1]).flow}
            paths = [path for path in moved if not _is_shared(changed, path)]
            return _remove(changed, paths, with_comment) or changed
    return source


def _steps(source: Source, path: FieldPath) -> Iterator[tuple[Any, str | int]]:
    """Each container on the way, with the part of the path to look up in it."""
    here: Any = source.documents
    for part in path:
        yield here, part
        here = value_at(here, part)
        if here is None:
            return


def _is_writable(source: Source, path: FieldPath) -> bool:
    steps = list(_steps(source, path))
    for depth, (holder, part) in enumerate(steps, 1):
        if not isinstance(holder, list if isinstance(part, int) else SourceMap):
            return False
        if isinstance(holder, SourceMap) and depth < len(path) and part in holder and part not in holder.spans():
            return False  # a merge key brings this map, and a key of the same name would hide all of it
    return isinstance(steps[-1][0], SourceMap) and not isinstance(value_at(source.documents, *path), dict | list)


def _is_shared(source: Source, path: FieldPath) -> bool:
    for holder, part in _steps(source, path):
        if isinstance(holder, SourceMap):
            span = holder.spans().get(str(part))
            starts = [holder.start, *([span.value] if span else [])]
            if any(source.text.startswith(("&", "*"), start) for start in starts):
                return True
    return False


def _is_rename(source: Source, edit: Edit) -> bool:
    holder = value_at(source.documents, *edit.path[:-1])
    same_map = edit.move and edit.source[:-1] == edit.path[:-1]
    return same_map and edit.path[-1] not in holder and edit.source[-1] in holder.spans()


def _set(source: Source, edits: Sequence[Edit]) -> Source | None:
    text, expected = Text(source.text), _Expected(source)
    splices: set[Splice] = set()
    tree: dict[Any, Any] = {}
    for edit in edits:
        origin = value_at(source.documents, *edit.source[:-1]) if edit.source else None
        span = origin.spans().get(edit.source[-1]) if origin else None
        if span and _is_rename(source, edit):
            splices.add(text.rename(span, str(edit.path[-1])))
            expected.put(edit.path, expected.holder(edit.source).pop(edit.source[-1]))
            continue
        scalar = text.scalar_at(span, edit.value) if span else Scalar(edit.value)
        branch = tree
        for part in edit.path[:-1]:
            branch = branch.setdefault(part, {})
        branch[edit.path[-1]] = scalar if edit.move else scalar._replace(comment="")
        expected.put(edit.path, edit.value)
    splices.update(_splices(text, source.documents, tree, _DEFAULT_STEP, as_json=False))
    return expected.read_back(text.spliced(splices))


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


def _is_written(source: Source, path: FieldPath) -> bool:
    return path[-1] in map_at(source.documents, *path[:-1])


def _remove(source: Source, paths: Sequence[FieldPath], commented: set[FieldPath]) -> Source | None:
    """Removes what was moved, with the `annotations` or `metadata` that this leaves empty."""
    text, expected = Text(source.text), _Expected(source)
    splices = set()
    for path in paths:
        holder = value_at(source.documents, *path[:-1])
        if path[-1] not in holder.spans() or holder.merged:
            continue
        with_comment = path in commented
        while True:
            splices.add(text.remove(holder, str(path[-1]), with_comment=with_comment))
            remaining = expected.holder(path)
            del remaining[path[-1]]
            if remaining or path[-2] not in ("annotations", "labels", "metadata"):
                break
            path, with_comment = path[:-1], False
            holder = value_at(source.documents, *path[:-1])
    return expected.read_back(text.spliced(splices)) if splices else None


class _Expected:
    """The data as it should be after the edits. It copies only the maps that change."""

    def __init__(self, source: Source) -> None:
        self._file, self._documents = source.file, list(source.documents)
        self._copied: set[FieldPath] = set()

    def holder(self, path: FieldPath) -> Any:
        here: Any = self._documents
        for depth, part in enumerate(path[:-1], 1):
            if path[:depth] not in self._copied:
                self._copied.add(path[:depth])
                inner = value_at(here, part)
                here[part] = list(inner) if isinstance(inner, list) else dict(inner or {})
            here = here[part]
        return here

    def put(self, path: FieldPath, value: Any) -> None:
        self.holder(path)[path[-1]] = value

    def read_back(self, text: str) -> Source | None:
        try:
            source = parse_source(text, self._file, check=False)
        except InputError:
            return None
        return source if source.documents == self._documents else None
