"""Finds the field in which an object of an unknown kind names a queue or a scheduler."""

import re
from collections import deque
from typing import Any

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model.fields import text_at
from volchart.model.labels import GROUP_ANNOTATION
from volchart.workloads.queue_keys import means_queue

_NO_WORK = ("", "Namespace", "CustomResourceDefinition")
_SCHEDULING_KEYS = ("schedulerName", "batchScheduler", GROUP_ANNOTATION)
_NEAR_A_QUEUE = ("spec", "schedulingPolicy", "schedulingSpec", "batchSchedulerOptions", "volcano")
# A string can hold a manifest or a patch, as in an Argo Workflow's `manifest` and `podSpecPatch`.
_EMBEDDED = re.compile(
    r"""(schedulerName|volcano\.sh/queue-name)["']?:|\b(batch|scheduling)\.volcano\.sh/v\w+["']?[,\n]"""
)


def scheduling_field(manifest: Manifest) -> KeyPath:
    """The outermost field that names a queue, a scheduler or a PodGroup. Empty if there is none."""
    waiting: deque[tuple[KeyPath, Any]] = deque([((), manifest)] if text_at(manifest, "kind") not in _NO_WORK else [])
    seen = set()  # YAML aliases can repeat one map any number of times
    while waiting:
        place, holder = waiting.popleft()
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if not isinstance(value, dict | list):
                if isinstance(key, str) and value and _is_scheduling_field(place, key, str(value)):
                    return (*place, key)
            elif id(value) not in seen:
                seen.add(id(value))
                waiting.append(((*place, key), value))
    return ()


def _is_scheduling_field(place: KeyPath, key: str, value: str) -> bool:
    if key in ("queue", "queueName"):
        return bool(place) and place[-1] in _NEAR_A_QUEUE
    if _EMBEDDED.search(value) and not key.endswith("/last-applied-configuration"):
        return True
    names_volcano = "scheduler" in key.lower() and value.lower() == "volcano"
    return key in _SCHEDULING_KEYS or names_volcano or ("queue" in key.lower() and means_queue(key))
