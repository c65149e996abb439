"""Checks the annotation with which a Namespace names the default queue of its work."""

from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.errors import Finding, suggest
from volchart.files.manifests import Manifest
from volchart.model.fields import dotted, text_at
from volchart.model.labels import QUEUE_ANNOTATION
from volchart.model.state import ClusterState
from volchart.workloads.queue_keys import named_queues

_PATH = ("metadata", "annotations", QUEUE_ANNOTATION)


def namespace_queue_faults(namespace: Manifest, state: ClusterState) -> Iterator[Finding]:
    queue = text_at(namespace, *_PATH)
    if queue and queue not in state.queues and state.knows_all_queues:
        hint = suggest(queue, state.queues.keys() - state.parents, "declare it under a scheduler's `queues`")
        yield Rule.UNKNOWN_QUEUE.at(_PATH, f'no queue is named "{queue}"', hint)
    if not queue and (stray := next(named_queues(namespace, ("metadata",)), None)):
        message = f'Volcano does not read {dotted(stray.path)}, so work does not default to queue "{stray.value}"'
        # No --fix: the repair would move all of the namespace's new work to another queue.
        yield Rule.MISSPELT_QUEUE.at(stray.path, message, f"move it to {dotted(_PATH)}")
