"""Finding a profile, and merging it with the profiles that it extends."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from volchart.errors import Finding, InputError, Location, closest
from volchart.files.document import LocatedList, LocatedMap, load_document, parse_document
from volchart.files.reading import MIB
from volchart.profile.bundled import bundled_names, bundled_text
from volchart.profile.fields import shown
from volchart.profile.team_files import with_team_files

MAX_PROFILE_BYTES = 2 * MIB
MAX_EXTENDS = 20

_MERGED_BY_NAME = {("schedulers",), ("schedulers", "queues"), ("teams",), ("teams", "queues")}


@dataclass(frozen=True)
class Layer:
    data: LocatedMap
    label: str
    path: Path | None  # None for a bundled profile


def open_layer(reference: str, folder: Path | None, asked_at: Location | None = None) -> Layer:
    """Open a file relative to `folder`, or else the bundled profile of that name.

    `folder` is None when a bundled profile refers to another.
    """
    path = None if folder is None else folder / os.path.expanduser(reference)  # noqa: PTH111 (never raises)
    if reference in bundled_names() and not (path and path.is_file()):
        label = f"{reference} (bundled)"
        return Layer(parse_document(bundled_text(reference).encode(), label), label, None)
    if path is None or not os.path.lexists(path):
        raise InputError([_not_found(reference, path, asked_at)])
    return Layer(load_document(path, MAX_PROFILE_BYTES), str(path), path)


def _not_found(reference: str, path: Path | None, asked_at: Location | None) -> Finding:
    beside = [str(Path(reference).parent / file.name) for file in path.parent.glob("*.y*ml")] if path else []
    match = closest(reference, [*beside, *bundled_names()])
    hint = f'did you mean "{match}"?' if match else f"the bundled ones are {', '.join(bundled_names())}"
    subject = f"{shown(reference)} is" if asked_at else "is"
    return Finding(asked_at or Location(reference), f"{subject} neither a file nor a bundled profile", hint)


def flatten(top: Layer) -> tuple[LocatedMap, list[Path], list[Finding]]:
    """Merge the profile with its team files and the profiles that it extends. Also return the team files' paths.

    Each value keeps the file and line that it came from.
    """
    layers = [top]
    while isinstance(base := layers[-1].data.get("extends"), str):
        child = layers[-1]
        place = child.data.places["extends"]
        at = Location(place.file, place.line, "extends")
        layer = open_layer(base, child.path.parent if child.path else None, at)
        if any(_identity(layer) == _identity(seen) for seen in layers):
            cycle = " -> ".join(each.label for each in [*layers, layer])
            raise InputError([Finding(at, f"profiles extend each other in a cycle: {cycle}", "remove one `extends`")])
        if len(layers) > MAX_EXTENDS:
            raise InputError([Finding(at, f"the chain of profiles is longer than the limit of {MAX_EXTENDS}")])
        layers.append(layer)
    if base is not None:
        place = layers[-1].data.places["extends"]
        message, hint = f"expected one profile, not {shown(base)}", "to combine several, let each extend the next"
        raise InputError([Finding(Location(place.file, place.line, "extends"), message, hint)])
    problems: list[Finding] = []
    merged, team_files = LocatedMap(), []
    # The team files of all layers add up. `teamsFrom: null` discards those of the profiles that a layer extends.
    reading = next((depth for depth, layer in enumerate(layers) if _drops_team_files(layer.data)), len(layers))
    for depth, layer in reversed(list(enumerate(layers))):
        data = layer.data
        if layer.path and depth < reading:
            data, paths = with_team_files(data, layer.path.parent, problems)
            team_files += paths
        merged.pop("name", None)
        merged.places.pop("name", None)
        merged = _merge_maps(merged, data, (), problems)
    return merged, list(dict.fromkeys(team_files)), problems


def _drops_team_files(data: LocatedMap) -> bool:
    return data.get("teamsFrom", ()) is None and "teamsFrom" not in data.blank


def _identity(layer: Layer) -> object:
    return layer.path.resolve() if layer.path else layer.label


def _merge_maps(base: LocatedMap, over: LocatedMap, keys: tuple[str, ...], problems: list[Finding]) -> LocatedMap:
    result = LocatedMap()
    result.update(base)
    result.places.update(base.places)
    for key, value in over.items():
        if value is None and key in base:
            if key not in over.blank:
                del result[key], result.places[key]
            continue
        result[key] = _merge(base.get(key), value, (*keys, key), problems)
        result.places[key] = over.places[key]
    return result


def _merge(base: Any, over: Any, keys: tuple[str, ...], problems: list[Finding]) -> Any:
    if isinstance(over, LocatedMap):
        return _merge_maps(base if isinstance(base, LocatedMap) else LocatedMap(), over, keys, problems)
    if isinstance(over, LocatedList) and keys in _MERGED_BY_NAME:
        return _merge_by_name(base if isinstance(base, LocatedList) else LocatedList(), over, keys, problems)
    return over


def _name(item: Any) -> str | None:
    return item["name"] if isinstance(item, LocatedMap) and isinstance(item.get("name"), str) else None


def _merge_by_name(base: LocatedList, over: LocatedList, keys: tuple[str, ...], problems: list[Finding]) -> LocatedList:
    entries: list[tuple[Any, Location] | None] = list(zip(base, base.places, strict=True))
    inherited = {name: index for index, item in enumerate(base) if (name := _name(item))}
    for item, place in zip(over, over.places, strict=True):
        name = _name(item)
        # An inherited entry matches only once. A name that one file lists twice stays twice, and is reported later.
        index = inherited.pop(name, None) if name else None
        remove = str(item.get("remove")).lower() if name else ""
        if remove in ("true", "yes"):
            if index is None:
                match = closest(name or "", inherited)
                message = f"cannot remove {shown(name)}: no profile that this one extends has it"
                where = Location(place.file, place.line, ".".join(keys))
                problems.append(Finding(where, message, f'did you mean "{match}"?' if match else "delete this entry"))
            else:
                entries[index] = None
            continue
        merged = _merge(None if index is None else base[index], item, keys, problems)
        if remove in ("false", "no"):
            del merged["remove"], merged.places["remove"]
        if index is None:
            entries.append((merged, place))
        else:
            entries[index] = (merged, place)
    result = LocatedList()
    for item, place in filter(None, entries):
        result.append(item)
        result.places.append(place)
    return result
