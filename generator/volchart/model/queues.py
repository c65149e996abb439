"""A Queue, whether a profile declares it or a cluster has it, and the tree that Queues form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model.fields import map_at, text_at
from volchart.model.labels import (
    GROUP_ANNOTATION,
    NAMESPACES_ANNOTATION,
    RESTRICTED_LABEL,
    SCHEDULER_LABEL,
    SECONDARY_LABEL,
    STATE_ANNOTATION,
    TEAM_LABEL,
)
from volchart.model.objects import annotations_of, labels_of, list_annotation, name_of
from volchart.model.owners import profile_of
from volchart.model.resources import Amounts, amounts

ROOT_QUEUE = "root"
DEFAULT_QUEUE = "default"
CLOSED_BY_PARENT = "volcano.sh/closed-by-parent"  # the controller's annotation
QUOTA_PATHS = {"capability": ("capability",), "deserved": ("deserved",), "guarantee": ("guarantee", "resource")}
# What Volcano's CRD, webhook or controller fills in.
SPEC_DEFAULTS = {"parent": ROOT_QUEUE, "weight": 1, "reclaimable": True, "dequeueStrategy": "traverse"}


@dataclass(frozen=True)
class Queue:
    manifest: Manifest

    @cached_property
    def name(self) -> str:
        return name_of(self.manifest)

    @property
    def spec(self) -> dict[str, Any]:
        return map_at(self.manifest, "spec")

    @cached_property
    def parent(self) -> str:
        return text_at(self.spec, "parent") or ROOT_QUEUE

    @property
    def settings(self) -> dict[str, Any]:
        """Its spec in a normal form, which is equal for any two specs that mean the same."""
        return SPEC_DEFAULTS | dict(_normalised(self.spec))

    @property
    def profile(self) -> str:
        """Empty for an undeclared queue."""
        return profile_of(self.manifest)

    @cached_property
    def scheduler(self) -> str:
        """The scheduler that its label names, which may not be running."""
        return text_at(self.manifest, "metadata", "labels", SCHEDULER_LABEL)

    @property
    def team(self) -> str:
        return labels_of(self.manifest).get(TEAM_LABEL, "")

    @property
    def secondary(self) -> bool:
        return SECONDARY_LABEL in labels_of(self.manifest)

    @property
    def view(self) -> str:
        """The secondary whose private view shows this queue. Empty if the primary's view shows it."""
        return self.scheduler if self.secondary else ""

    @property
    def section(self) -> KeyPath:
        """Its path in its profile."""
        return "schedulers", self.scheduler, "queues", self.name

    @cached_property
    def namespaces(self) -> list[str]:
        """The namespaces that may submit to it. Empty if all may."""
        return list_annotation(self.manifest, NAMESPACES_ANNOTATION)

    @cached_property
    def quota(self) -> dict[str, Amounts]:
        """Its capability, deserved share and guarantee as they are written, zeros included."""
        return {field: amounts(map_at(self.spec, *path)) for field, path in QUOTA_PATHS.items()}

    @cached_property
    def capability(self) -> Amounts:
        """Volcano reads a cpu or memory capability of zero as no limit. For other resources, zero means zero."""
        given = self.quota["capability"]
        return {name: limit for name, limit in given.items() if limit or name not in ("cpu", "memory")}

    @property
    def deserved(self) -> Amounts:
        return self.quota["deserved"]

    @cached_property
    def guarantee(self) -> Amounts:
        """The guarantee of `root` is ignored, as it is only a total that older schedulers write there."""
        given = self.quota["guarantee"] if self.name != ROOT_QUEUE else {}
        return {name: reserved for name, reserved in given.items() if reserved}

    @property
    def state(self) -> str:
        return text_at(self.manifest, "status", "state")

    @property
    def is_shut(self) -> bool:
        """Whether Volcano starts nothing in it until it is opened."""
        return self.state not in ("", "Open")

    @property
    def closed_by_parent(self) -> bool:
        return text_at(self.manifest, "metadata", "annotations", CLOSED_BY_PARENT) == "true"

    @property
    def declared_state(self) -> str:
        return text_at(self.manifest, "metadata", "annotations", STATE_ANNOTATION)

    @property
    def refuses_new_work(self) -> bool:
        """Whether volchart's policy refuses new work, whatever the Queue's `status.state` is."""
        return self.declared_state.endswith("closed")

    @property
    def restricted(self) -> bool:
        """Whether it goes on refusing some work if it leaves its profile."""
        return RESTRICTED_LABEL in labels_of(self.manifest)

    @property
    def allocated(self) -> Amounts:
        return amounts(map_at(self.manifest, "status", "allocated"))


def _normalised(value: Any, key: str = "") -> Any:
    if isinstance(value, list):
        return list(map(_normalised, value))
    if not isinstance(value, dict):
        return value
    if key in ("capability", "deserved", "resource", "capacity"):
        return amounts(value)
    inner = {name: _normalised(each, name) for name, each in value.items()}
    return {name: each for name, each in inner.items() if each not in (None, "", [], {})}


def queues_by_name(manifests: Iterable[Manifest]) -> dict[str, Queue]:
    return {queue.name: queue for queue in map(Queue, manifests)}


def lineage(name: str, queues: Mapping[str, Queue]) -> list[Queue]:
    """The queue and its ancestors below `root`. It stops at a missing parent, and where a cycle closes."""
    found: dict[str, Queue] = {}
    while name in queues and name not in found and name != ROOT_QUEUE:
        found[name] = queues[name]
        name = found[name].parent
    return list(found.values())


def queue_of(job_or_group: Manifest) -> str:
    return text_at(job_or_group, "spec", "queue") or DEFAULT_QUEUE


def pod_group_of(pod: Manifest) -> str:
    return annotations_of(pod).get(GROUP_ANNOTATION, "")
