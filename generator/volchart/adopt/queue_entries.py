"""Turns a live Queue into the entry that declares it in a profile."""

from collections.abc import Iterator, Mapping
from typing import Any

from volchart.errors import Finding, InputError, Location
from volchart.files.document import parse_document
from volchart.files.manifests import dump_yaml
from volchart.model.objects import annotations_of, labels_of
from volchart.model.owners import users_own
from volchart.model.queues import CLOSED_BY_PARENT, SPEC_DEFAULTS, Queue
from volchart.profile.component_rules import reserved_labels
from volchart.profile.queues import SPEC_KEYS

Entry = dict[str, Any]


def entry_of(queue: Queue, common_labels: Mapping[str, str]) -> Entry:
    """Labels and annotations that the entry omits stay on the Queue, unless the chart sets the same keys."""
    spec = {key: queue.spec[key] for key in SPEC_KEYS if queue.spec.get(key) not in (None, SPEC_DEFAULTS.get(key))}
    if spec.get("parent") == "":
        del spec["parent"]
    labels = {key: value for key, value in labels_of(queue.manifest).items() if common_labels.get(key) != value}
    reserved = {finding.path[-1] for finding in reserved_labels(labels, ())}
    rest = {
        "namespaces": queue.namespaces,
        "state": _state_of(queue),
        "labels": {key: value for key, value in users_own(labels).items() if key not in reserved},
        "annotations": {
            key: value
            for key, value in users_own(annotations_of(queue.manifest)).items()
            if not key.startswith(("volchart.io/", CLOSED_BY_PARENT))
        },
    }
    return {"name": queue.name, **spec, **{key: value for key, value in rest.items() if value}}


def _state_of(queue: Queue) -> str:
    """A queue that is closed only because its parent is closed needs no `state` in the profile."""
    if queue.state == "Closed" and not queue.closed_by_parent:
        return "closed"
    return queue.declared_state if queue.declared_state in ("open", "closed") else ""


def entry_faults(queue: Queue, entry: Entry) -> Iterator[Finding]:
    """Report what a profile cannot hold or `apply` could not write. Validating the profile checks the rest."""
    if "deletionTimestamp" in queue.manifest["metadata"]:
        yield fault(queue.name, "is being deleted", "wait until it is gone")
    if queue.state == "Closing":
        yield fault(
            queue.name, "is Closing, and Volcano refuses any change to it", "wait until it is Closed, or open it"
        )
    for key in queue.spec.keys() - set(SPEC_KEYS):
        hint = f"Volcano ignores it, so remove it with `kubectl edit queue {queue.name}`"
        yield fault(queue.name, f"`spec.{key}` is not a field of a Queue", hint)
    try:
        parse_document(dump_yaml(entry).encode(), queue.name)
    except InputError as failure:
        yield from (fault(queue.name, each.message, each.hint) for each in failure.problems)


def fault(queue: str, message: str, hint: str, key: str = "") -> Finding:
    return Finding(Location(f"Queue {queue}", 0, key), message, hint, subject=queue)
