"""Finds annotations that Volcano ignores, because the key is misspelt or the scheduler lacks a plugin."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from volchart.catalog.versions import SINCE_1_14
from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding, KeyPath
from volchart.model.fields import dotted, map_at, text_at
from volchart.model.labels import GROUP_ANNOTATION, MIN_MEMBER_ANNOTATION, QUEUE_GATE
from volchart.model.schedulers import Scheduler
from volchart.workloads.model import Workload
from volchart.workloads.queue_keys import means_queue

FALSE_GROUP_ANNOTATION = "scheduling.volcano.sh/group-name"
_TOPOLOGY_MODE = "volcano.sh/network-topology-mode"
_TOPOLOGY_TIER = "volcano.sh/network-topology-highest-tier"
POD_GANG_ANNOTATIONS = (GROUP_ANNOTATION, _TOPOLOGY_MODE, _TOPOLOGY_TIER)  # Volcano reads these only from pods

# The annotations that users write, except the queue's. Each maps to the plugin that it needs, if it needs one.
_READERS = {
    GROUP_ANNOTATION: "",
    MIN_MEMBER_ANNOTATION: "",
    _TOPOLOGY_MODE: "",
    _TOPOLOGY_TIER: "",
    QUEUE_GATE: "",
    "volcano.sh/preemptable": "",
    "volcano.sh/task-priority": "",
    "volcano.sh/task-spec": "",
    "volcano.sh/qos-level": "",
    "volcano.sh/enable-quota-burst": "",
    "volcano.sh/quota-burst-time": "",
    "volcano.sh/network-bandwidth-rate": "",
    "volcano.sh/scheduling-priority": "",
    "volcano.sh/resource-group": "",
    "volcano.sh/jdb-min-available": "",
    "volcano.sh/jdb-max-unavailable": "",
    "volcano.sh/cooldown-time": "cdp",
    "volcano.sh/sla-waiting-time": "sla",
    "sla-waiting-time": "sla",
    "volcano.sh/revocable-zone": "tdm",
    "volcano.sh/numa-topology-policy": "numa-aware",
    "volcano.sh/task-topology-affinity": "task-topology",
    "volcano.sh/task-topology-anti-affinity": "task-topology",
    "volcano.sh/task-topology-task-order": "task-topology",
    "volcano.sh/resource-strategy-scoring-type": "resource-strategy-fit",
    "volcano.sh/resource-strategy-weight": "resource-strategy-fit",
    "volcano.sh/vgpu-mode": "deviceshare",
    "volcano.sh/vgpu-podgroup-policy": "deviceshare",
}
# These keys resemble the ones above, but mean something else or are checked by another rule.
_OTHERS = {
    FALSE_GROUP_ANNOTATION,
    "volcano.sh/vgpu-node",
    "volcano.sh/network-topology-source",
    "volcano.sh/scheduling-priority-reason",
    "volcano.sh/scheduling-priority-timestamp",
}
_ALSO_LABELS = ("volcano.sh/preemptable", "volcano.sh/cooldown-time", "volcano.sh/task-spec")
_BY_NAME = {key.rpartition("/")[2]: key for key in _READERS if "/" in key}
_BY_NAME |= dict.fromkeys(("min-member", "group-min-available"), MIN_MEMBER_ANNOTATION)
_BY_NAME |= {"pod-group-name": GROUP_ANNOTATION, "pod-group": GROUP_ANNOTATION}


@lru_cache(maxsize=4096)
def meant_key(key: str) -> str:
    """The Volcano annotation that this key misspells. Empty if the key is correct or belongs to another program."""
    if key in _READERS or key in _OTHERS or means_queue(key):
        return ""
    prefix, _, name = key[:100].lower().replace("_", "-").rpartition("/")
    if not prefix:
        prefix, _, name = name.rpartition(".")
    ours = prefix == "scheduling.k8s.io" or any(_likeness(part, "volcano") >= 0.8 for part in prefix.split("."))
    best = max(_BY_NAME, key=lambda right: _likeness(name, right))
    if ours or (_likeness(prefix, "scheduling.k8s.io") >= 0.9 and "x-k8s" not in prefix):
        return _BY_NAME[best] if _likeness(name, best) >= 0.87 else ""
    return _BY_NAME[name] if not prefix and name in ("group-min-member", "sla-waiting-time") else ""


def _likeness(word: str, right: str) -> float:
    return SequenceMatcher(None, word.replace("-", ""), right.replace("-", "")).ratio()


def _keys(workload: Workload, section: str = "annotations") -> Iterator[tuple[KeyPath, str]]:
    places = [*workload.outer_metadata, *workload.pod_owners, *(role.metadata for role in workload.roles)]
    for place in dict.fromkeys(places):
        yield from (((*place, section, key), key) for key in map_at(workload.manifest, *place, section))


def misspelt_annotations(workload: Workload) -> Iterator[Finding]:
    for path, key in _keys(workload):
        if right := meant_key(key):
            edit = Edit((*path[:-1], right), text_at(workload.manifest, *path), path, move=True)
            taken = right in map_at(workload.manifest, *path[:-1])
            hint = f"remove it, as {right} is there too" if taken else f"write {right}"
            message = f"Volcano does not read the annotation {key}"
            yield Rule.MISSPELT_ANNOTATION.at(path, message, hint, () if taken else (edit,))


def ignored_labels(workload: Workload) -> Iterator[Finding]:
    """Finds labels that misspell one of Volcano's keys, or use a key that Volcano reads only as an annotation."""
    for path, key in _keys(workload, "labels"):
        right, metadata = meant_key(key) or key, map_at(workload.manifest, *path[:-2])
        sections = ("annotations", "labels") if right in _ALSO_LABELS else ("annotations",)
        if right in _READERS and not any(right in map_at(metadata, each) for each in sections):
            # A selector may match on the label, so it is copied and not moved.
            edit = Edit((*path[:-2], "annotations", right), text_at(workload.manifest, *path), path)
            message = f"Volcano does not read the label {key}"
            yield Rule.MISSPELT_ANNOTATION.at(path, message, f"write the annotation {right}", (edit,))


def missing_plugins(workload: Workload, scheduler: Scheduler | None) -> Iterator[Finding]:
    if not scheduler or not scheduler.volcano or not scheduler.version or not scheduler.config:
        return
    wanted = [(path, _READERS[key]) for path, key in _keys(workload) if _READERS.get(key)]
    # Up to 1.13, the action `allocate` enforces a hard limit without the plugin.
    wanted += [
        (path, "network-topology-aware")
        for path, mode in _topology_limits(workload)
        if mode == "soft" or SINCE_1_14.has(scheduler.version)
    ]
    for path, plugin in wanted:
        if plugin not in scheduler.plugins:
            message = f'{dotted(path)} does nothing, because scheduler "{scheduler.scheduler_name}" lacks `{plugin}`'
            yield Rule.MISSING_PLUGIN.at(path, message, "add that plugin to the scheduler, or remove this setting")


def _topology_limits(workload: Workload) -> Iterator[tuple[KeyPath, str]]:
    manifest = workload.manifest
    for path in (("spec", "networkTopology"), ("spec", "jobTemplate", "spec", "networkTopology")):
        if map_at(manifest, *path):
            yield path, text_at(manifest, *path, "mode")
    for role in workload.roles:
        annotations = map_at(manifest, *role.metadata, "annotations")
        if key := next((key for key in (_TOPOLOGY_MODE, _TOPOLOGY_TIER) if key in annotations), None):
            yield (*role.metadata, "annotations", key), text_at(annotations, _TOPOLOGY_MODE).lower()
