"""The unfinished work in queues."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from volchart.kube.client import Kube
from volchart.model import kinds
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.labels import GROUP_ANNOTATION, QUEUE_ANNOTATION
from volchart.model.objects import annotations_of, is_finished, title_of, uid_of
from volchart.model.queues import queue_of

UNFINISHED_PODS = "status.phase!=Succeeded,status.phase!=Failed"
QUEUED_PODS = f"{UNFINISHED_PODS},spec.schedulerName!={DEFAULT_SCHEDULER}"  # those that may be in a queue


def unfinished_work(kube: Kube, queues: Collection[str]) -> dict[str, list[str]]:
    """For each of these queues that has any, the names of its work."""
    found = defaultdict(list)
    for queue, title in _work(kube) if queues else ():
        if queue in queues:
            found[queue].append(title)
    return dict(found)


def _work(kube: Kube) -> Iterator[tuple[str, str]]:
    counted = set()
    for job in kube.list(kinds.VOLCANO_JOB):
        queue = queue_of(job)
        counted.add((uid_of(job), queue))
        if not is_finished(job):
            yield queue, title_of(job)
    for group in kube.list(kinds.POD_GROUP):
        queue = queue_of(group)
        owner = next(iter(group["metadata"].get("ownerReferences") or ()), None)
        if not is_finished(group) and not (owner and (owner["uid"], queue) in counted):
            yield queue, title_of(group) + (f" (of {owner['kind']} {owner['name']})" if owner else "")
    for pod in kube.list(kinds.POD, fields=QUEUED_PODS, metadata_only=True):
        annotations = annotations_of(pod)
        if QUEUE_ANNOTATION in annotations and GROUP_ANNOTATION not in annotations:  # its PodGroup is yet to be made
            yield annotations[QUEUE_ANNOTATION], title_of(pod)
