"""Each queue's owner and usage, for `volchart status`. The usage is summed from the pods."""

from dataclasses import dataclass

from volchart.kube.client import Kube
from volchart.live.draining import remaining_work
from volchart.live.reader import Reader
from volchart.live.state import with_pods
from volchart.live.work import QUEUED_PODS
from volchart.model import kinds
from volchart.model.fields import map_at
from volchart.model.queue_ends import families
from volchart.model.queues import ROOT_QUEUE, Queue
from volchart.model.resources import figure
from volchart.model.state import LiveState
from volchart.model.tallies import Tally, tally_by_queue


@dataclass(frozen=True)
class QueueStatus:
    name: str
    owner: str  # a scheduler's name
    profile: str  # empty for an undeclared queue
    state: str
    running_pods: int
    pending_pods: int
    waiting_groups: int  # PodGroups that are not enqueued yet, and may have no pods
    used: dict[str, str]
    capability: dict[str, str]
    declared_state: str  # open, closed, parent-closed or empty
    draining: list[str]  # the work that keeps a closed queue Open in Volcano


def queue_statuses(kube: Kube, state: LiveState) -> list[QueueStatus]:
    """Every queue of the cluster. A parent's use includes its children's."""
    state = with_pods(Reader(kube, required=(kinds.POD, kinds.POD_GROUP)), state, fields=QUEUED_PODS)
    tallies = tally_by_queue(state)
    ending = families(
        (name for name, each in state.queues.items() if each.refuses_new_work and not each.is_shut), state.queues
    )
    left = remaining_work(kube, {member for family in ending.values() for member in family})
    draining = {name: [title for member in family for title in left.get(member, ())] for name, family in ending.items()}
    return [
        _status(state, queue, tallies[name], draining.get(name, []))
        for name, queue in state.queues.items()
        if name != ROOT_QUEUE
    ]


def _status(state: LiveState, queue: Queue, tally: Tally, draining: list[str]) -> QueueStatus:
    return QueueStatus(
        queue.name,
        state.server_of(queue.name),
        queue.profile,
        queue.state,
        tally.running_pods,
        tally.waiting_pods,
        sum(gang.at_the_door for gang in tally.gangs),
        {resource: figure(resource, number) for resource, number in sorted(tally.used.items()) if resource != "pods"},
        {resource: str(limit) for resource, limit in map_at(queue.spec, "capability").items()},
        queue.declared_state,
        draining,
    )
