"""Each queue's owner, and its use as summed from pods."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from volchart.cluster.live_schedulers import LiveScheduler
from volchart.cluster.marks import profile_of
from volchart.cluster.work import QUEUED_PODS
from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.kube.objects import annotations_of, dig, labels_of, name_of, namespace_of
from volchart.profile.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.releases.model import SCHEDULER_LABEL
from volchart.workloads.model import GROUP_ANNOTATION, QUEUE_ANNOTATION
from volchart.workloads.resources import Amounts, figure, pod_requests, total


@dataclass(frozen=True)
class QueueStatus:
    name: str
    owner: str  # a scheduler's name
    profile: str  # empty for an undeclared queue
    state: str
    running_pods: int
    pending_pods: int
    waiting_groups: int  # PodGroups not yet let into the queue, which may have no pods
    used: dict[str, str]
    capability: dict[str, str]


def read_queues(kube: Kube, schedulers: list[LiveScheduler]) -> list[QueueStatus]:
    """Every queue of the cluster. A parent's use includes its children's."""
    queues = {name_of(queue): queue for queue in kube.list(kinds.QUEUE) if name_of(queue) != ROOT_QUEUE}
    groups, waiting = {}, Counter[str]()
    for each in kube.list(kinds.POD_GROUP):
        groups[namespace_of(each), name_of(each)] = queue = dig(each, "spec", "queue") or DEFAULT_QUEUE
        if dig(each, "status", "phase") in (None, "Pending"):
            waiting.update(_lineage(queue, queues))
    used: dict[str, Amounts] = defaultdict(dict)
    pods: dict[tuple[str, bool], int] = defaultdict(int)
    for pod in kube.list(kinds.POD, fields=QUEUED_PODS):
        annotations, bound = annotations_of(pod), bool(pod["spec"].get("nodeName"))
        group = (namespace_of(pod), annotations.get(GROUP_ANNOTATION, ""))
        queue = groups.get(group) or annotations.get(QUEUE_ANNOTATION)
        for name in _lineage(queue, queues):
            pods[name, bound] += 1
            if bound:
                used[name] = total([used[name], pod_requests(pod["spec"])])
    primary = next((each.name for each in schedulers if each.primary), "")
    return [
        QueueStatus(
            name,
            labels_of(queue).get(SCHEDULER_LABEL, primary),
            profile_of(queue),
            dig(queue, "status", "state") or "",
            pods[name, True],
            pods[name, False],
            waiting[name],
            {resource: figure(resource, number) for resource, number in sorted(used[name].items())},
            {resource: str(limit) for resource, limit in (dig(queue, "spec", "capability") or {}).items()},
        )
        for name, queue in queues.items()
    ]


def _lineage(name: str | None, queues: dict[str, Manifest]) -> list[str]:
    line: list[str] = []
    while name in queues and name not in line:
        line.append(name)
        name = dig(queues[name], "spec", "parent")
    return line
