"""Each queue's owner, and its use as summed from pods."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from volchart.kube.client import Kube
from volchart.live.draining import remaining_work
from volchart.live.work import QUEUED_PODS
from volchart.model import kinds
from volchart.model.fields import map_at, text_at
from volchart.model.labels import QUEUE_ANNOTATION
from volchart.model.objects import annotations_of, name_of, namespace_of
from volchart.model.queue_ends import families
from volchart.model.queues import ROOT_QUEUE, lineage, pod_group_of, queue_of
from volchart.model.resources import Amounts, figure, pod_requests, total
from volchart.model.state import LiveState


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
    declared_state: str  # open, closed, parent-closed or empty
    draining: list[str]  # the work that keeps a closed queue Open in Volcano


def queue_statuses(kube: Kube, state: LiveState) -> list[QueueStatus]:
    """Every queue of the cluster. A parent's use includes its children's."""
    groups, waiting = {}, Counter[str]()
    for each in kube.list(kinds.POD_GROUP):
        groups[namespace_of(each), name_of(each)] = queue_of(each)
        if text_at(each, "status", "phase") in ("", "Pending"):
            waiting.update(queue.name for queue in lineage(queue_of(each), state.queues))
    used: dict[str, Amounts] = defaultdict(dict)
    pods = Counter[tuple[str, bool]]()
    for pod in kube.list(kinds.POD, fields=QUEUED_PODS):
        annotations, bound = annotations_of(pod), bool(pod["spec"].get("nodeName"))
        group = (namespace_of(pod), pod_group_of(pod))
        for queue in lineage(groups.get(group) or annotations.get(QUEUE_ANNOTATION, ""), state.queues):
            pods[queue.name, bound] += 1
            if bound:
                used[queue.name] = total([used[queue.name], pod_requests(pod["spec"])])
    ending = families(
        (name for name, each in state.queues.items() if each.refuses_new_work and not each.is_shut), state.queues
    )
    left = remaining_work(kube, {member for family in ending.values() for member in family})
    return [
        QueueStatus(
            name,
            state.server_of(name),
            queue.profile,
            queue.state,
            pods[name, True],
            pods[name, False],
            waiting[name],
            {resource: figure(resource, number) for resource, number in sorted(used[name].items())},
            {resource: str(limit) for resource, limit in map_at(queue.spec, "capability").items()},
            queue.declared_state,
            [title for member in ending.get(name, ()) for title in left.get(member, ())],
        )
        for name, queue in state.queues.items()
        if name != ROOT_QUEUE
    ]
