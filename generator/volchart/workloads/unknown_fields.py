"""Finds fields that Volcano's CRDs do not have. The API server either refuses such a field or silently removes it."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from semver import Version

from volchart.catalog.versions import SINCE_1_14, is_newer
from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding, KeyPath
from volchart.files.manifests import Manifest
from volchart.model.fields import dotted, list_at, map_at, text_at
from volchart.workloads.model import group_of

_AMOUNTS = "amounts"


def _fields(names: str, **inner: Any) -> dict[str, Any]:
    """A schema maps each field to its content: None if unchecked, `_AMOUNTS`, a schema, or a list of one schema."""
    return dict.fromkeys(names.split()) | inner


_GROUPS = dict.fromkeys(f"{kind}DuringSchedulingIgnoredDuringExecution" for kind in ("required", "preferred"))
_TOPOLOGY = _fields("mode highestTierAllowed highestTierName")
_QUEUE = _fields(
    "parent weight priority reclaimable dequeueStrategy extendClusters type",
    capability=_AMOUNTS,
    deserved=_AMOUNTS,
    guarantee={"resource": _AMOUNTS},
    affinity={"nodeGroupAffinity": _GROUPS, "nodeGroupAntiAffinity": _GROUPS},
)
_POD_GROUP = _fields(
    "minMember minTaskMember queue priorityClassName subGroupPolicy", minResources=_AMOUNTS, networkTopology=_TOPOLOGY
)
_JOB = _fields(
    "schedulerName minAvailable minSuccess queue priorityClassName volumes policies plugins runningEstimate maxRetry "
    "ttlSecondsAfterFinished",
    networkTopology=_TOPOLOGY,
    tasks=[_fields("name replicas minAvailable template policies topologyPolicy maxRetry dependsOn partitionPolicy")],
)
_SCHEMAS: dict[tuple[str, str], tuple[KeyPath, dict[str, Any]]] = {
    ("scheduling.volcano.sh", "Queue"): (("spec",), _QUEUE),
    ("scheduling.volcano.sh", "PodGroup"): (("spec",), _POD_GROUP),
    ("batch.volcano.sh", "Job"): (("spec",), _JOB),
    ("batch.volcano.sh", "CronJob"): (("spec", "jobTemplate", "spec"), _JOB),
    ("flow.volcano.sh", "JobTemplate"): (("spec",), _JOB),
}
_SYNONYMS = {
    "capacity": "capability",
    "limits": "capability",
    "parentQueue": "parent",
    "minMember": "minAvailable",
    "minAvailable": "minMember",
}


def unknown_fields(manifest: Manifest, version: Version | None) -> Iterator[Finding]:
    if version and is_newer(version):  # its CRDs may have fields that are not listed here
        return
    kind = text_at(manifest, "kind")
    if schema := _SCHEMAS.get((group_of(manifest), kind)):
        yield from _unknown(manifest, *schema)
    path = ("spec", "dequeueStrategy")
    if schema and kind == "Queue" and version and not SINCE_1_14.has(version) and text_at(manifest, *path):
        message = f"a Queue of Volcano {version} has no `dequeueStrategy`"
        yield Rule.MISSPELT_FIELD.at(path, message, "it needs Volcano 1.14")


def _unknown(manifest: Manifest, place: KeyPath, fields: dict[str, Any]) -> Iterator[Finding]:
    for key in map_at(manifest, *place):
        path, inner = (*place, key), fields.get(key)
        if key not in fields:
            message = f"a {manifest['kind']} has no field {dotted(path)}"
            yield Rule.MISSPELT_FIELD.at(path, message, *_way_out(manifest, path, fields))
        elif inner == _AMOUNTS:
            yield from _nested_amounts(manifest, path)
        elif isinstance(inner, list):
            for index in range(len(list_at(manifest, *path))):
                yield from _unknown(manifest, (*path, index), inner[0])
        elif inner:
            yield from _unknown(manifest, path, inner)


def _nested_amounts(manifest: Manifest, path: KeyPath) -> Iterator[Finding]:
    for key in (key for key, value in map_at(manifest, *path).items() if isinstance(value, dict)):
        message = f"{dotted((*path, key))} is a map, but each key of {dotted(path)} must be a resource with an amount"
        yield Rule.MISSPELT_FIELD.at((*path, key), message, f"write the amounts directly under {dotted(path)}")


def _way_out(manifest: Manifest, path: KeyPath, fields: dict[str, Any]) -> tuple[str, tuple[Edit, ...]]:
    place, key, value = path[:-1], str(path[-1]), text_at(manifest, *path)
    if manifest["kind"] == "Queue" and path == ("spec", "state"):
        return "remove it; a queue starts open, and `vcctl queue operate` closes or opens it", ()
    if "resource" in fields and value:
        target = (*place, "resource", key)
    elif right := _meant_field(key, fields):
        target = (*place, right)
    else:
        return f"use one of: {', '.join(sorted(fields))}", ()
    taken = target[-1] in map_at(manifest, *target[:-1])
    return f"write {dotted(target)}", () if taken else (Edit(target, value, path, move=True),)


def _meant_field(key: str, fields: dict[str, Any]) -> str:
    """The match must be close, because --fix renames the field: `minResources` must not become `minSuccess`."""
    if _SYNONYMS.get(key) in fields:
        return _SYNONYMS[key]
    by_lower_case = {name.lower(): name for name in fields}
    matches = get_close_matches(key[:100].lower(), by_lower_case, n=1, cutoff=0.8)
    return by_lower_case[matches[0]] if matches else ""
