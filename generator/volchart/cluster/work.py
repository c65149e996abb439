"""The unfinished work in queues."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.kube.objects import annotations_of, dig
from volchart.profile.queues import DEFAULT_QUEUE
from volchart.workloads.admission import is_finished
from volchart.workloads.model import DEFAULT_SCHEDULER, GROUP_ANNOTATION, QUEUE_ANNOTATION, title_of

UNFINISHED_PODS = "status.phase!=Succeeded,status.phase!=Failed"
QUEUED_PODS = f"{UNFINISHED_PODS},spec.schedulerName!={DEFAULT_SCHEDULER}"  # those that may be in a queue


def live_work(kube: Kube, queues: Collection[str]) -> dict[str, list[str]]:
    """For each of these queues that has any, the names of its work."""
    found = defaultdict(list)
    for queue, title in _work(kube) if queues else ():
        if queue in queues:
            found[queue].append(title)
    return dict(found)


def _work(kube: Kube) -> Iterator[tuple[str, str]]:
    counted = set()
    for job in kube.list(kinds.VOLCANO_JOB):
        queue = dig(job, "spec", "queue") or DEFAULT_QUEUE
        counted.add((job["metadata"]["uid"], queue))
        if not is_finished(job):
            yield queue, title_of(job)
    for group in kube.list(kinds.POD_GROUP):
        queue = dig(group, "spec", "queue") or DEFAULT_QUEUE
        owner = next(iter(group["metadata"].get("ownerReferences") or ()), None)
        if not is_finished(group) and not (owner and (owner["uid"], queue) in counted):
            yield queue, title_of(group) + (f" (of {owner['kind']} {owner['name']})" if owner else "")
    for pod in kube.list(kinds.POD, fields=QUEUED_PODS, metadata_only=True):
        annotations = annotations_of(pod)
        if QUEUE_ANNOTATION in annotations and GROUP_ANNOTATION not in annotations:  # its PodGroup is yet to be made
            yield annotations[QUEUE_ANNOTATION], title_of(pod)
