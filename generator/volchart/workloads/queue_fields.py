"""Fields of a Queue manifest that its CRD does not have. The API server refuses them, or drops them without a word."""

from collections.abc import Iterator
from typing import Any

from semver import Version

from volchart.catalog.versions import SINCE_1_14
from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding, KeyPath, closest
from volchart.files.manifests import Manifest
from volchart.model.fields import dotted, map_at, text_at

_GROUPS = dict.fromkeys(f"{kind}DuringSchedulingIgnoredDuringExecution" for kind in ("required", "preferred"))
# None stands for a field whose inside is not looked at.
_SPEC: dict[str, Any] = {
    **dict.fromkeys(("parent", "weight", "priority", "reclaimable", "capability", "deserved")),
    **dict.fromkeys(("dequeueStrategy", "extendClusters", "type")),
    "guarantee": {"resource": None},
    "affinity": {"nodeGroupAffinity": _GROUPS, "nodeGroupAntiAffinity": _GROUPS},
}
_OTHER_WORDS = {"capacity": "capability", "limits": "capability", "parentQueue": "parent"}


def unknown_queue_fields(queue: Manifest, version: Version | None) -> Iterator[Finding]:
    yield from _unknown(queue, ("spec",), _SPEC)
    if version and not SINCE_1_14.has(version) and text_at(queue, "spec", "dequeueStrategy"):
        message = f"a Queue of Volcano {version} has no `dequeueStrategy`"
        yield Rule.MISSPELT_FIELD.at(("spec", "dequeueStrategy"), message, "it needs Volcano 1.14")


def _unknown(queue: Manifest, place: KeyPath, fields: dict[str, Any]) -> Iterator[Finding]:
    for key in map_at(queue, *place):
        path = (*place, key)
        if key not in fields:
            yield Rule.MISSPELT_FIELD.at(path, f"a Queue has no field {dotted(path)}", *_way_out(queue, path, fields))
        elif fields[key]:
            yield from _unknown(queue, path, fields[key])


def _way_out(queue: Manifest, path: KeyPath, fields: dict[str, Any]) -> tuple[str, tuple[Edit, ...]]:
    place, key, value = path[:-1], str(path[-1]), text_at(queue, *path)
    if path == ("spec", "state"):
        return "remove it; a queue starts open, and `vcctl queue operate` closes or opens it", ()
    if "resource" in fields and value:
        target = (*place, "resource", key)
    elif right := _OTHER_WORDS.get(key) if place == ("spec",) and key in _OTHER_WORDS else closest(key, fields):
        target = (*place, right)
    else:
        return f"use one of: {', '.join(sorted(fields))}", ()
    taken = target[-1] in map_at(queue, *target[:-1])
    return f"write {dotted(target)}", () if taken else (Edit(target, value, path, move=True),)
