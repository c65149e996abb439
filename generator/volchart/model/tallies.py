"""Totals of running and waiting work, summed from pods as Volcano sums them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from volchart.model.components import VOLCANO
from volchart.model.pods import Group, Pod
from volchart.model.queues import DEFAULT_QUEUE, lineage
from volchart.model.resources import Amounts, total
from volchart.model.state import LiveState


class Place(NamedTuple):
    """Where a piece of work belongs."""

    namespace: str
    queue: str  # empty if it is in none, or if its PodGroup is missing
    scheduler: str  # the main name of the scheduler that gets it
    uses_volcano: bool


class Gang(NamedTuple):
    """Work that waits together: a PodGroup, or a pod that has none."""

    place: Place
    group: str
    since: str
    members: list[Pod]  # including those that have a node already
    needs: Amounts
    at_the_door: bool  # its PodGroup has not been enqueued

    @property
    def pending(self) -> list[Pod]:
        return [pod for pod in self.members if not pod.node]

    def __str__(self) -> str:
        return f"PodGroup {self.place.namespace}/{self.group}" if self.group else f"Pod {self.members[0]}"


@dataclass
class Tally:
    used: Amounts = field(default_factory=dict)  # with the number of pods
    gangs: list[Gang] = field(default_factory=list)  # the longest waiting first

    @property
    def running_pods(self) -> int:
        return int(self.used.get("pods", 0))

    @property
    def waiting_pods(self) -> int:
        return sum(len(gang.pending) for gang in self.gangs)


def tally_by(state: LiveState, rows_of: Callable[[Place], Iterable[str]]) -> defaultdict[str, Tally]:
    """Each piece of work counts in every row that `rows_of` names for its place."""
    running: dict[Place, list[Amounts]] = defaultdict(list)
    members: dict[tuple[str, str, str], list[Pod]] = defaultdict(list)
    for pod in (each for each in state.pods or () if not each.leaving):
        members[pod.namespace, pod.group, "" if pod.group else pod.name].append(pod)
        if pod.node:
            running[_place_of(pod, state)].append(pod.needs)
    rows = cache(lambda place: list(rows_of(place)))
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for place, parts in running.items():
        used = total(parts)
        for row in rows(place):
            tallies[row].used = total([tallies[row].used, used])
    groups = {(each.namespace, each.name, ""): each for each in state.groups if not each.started}
    gangs = (_gang(members.get(key, []), groups.get(key), state) for key in members.keys() | groups.keys())
    for gang in sorted(filter(None, gangs), key=lambda each: (each.since, str(each))):
        for row in rows(gang.place):
            tallies[row].gangs.append(gang)
    return tallies


def tally_by_queue(state: LiveState) -> defaultdict[str, Tally]:
    """A parent's tally includes its children's. Work in a queue that does not exist is counted under that name."""

    def queues(place: Place) -> Iterable[str]:
        return [each.name for each in lineage(place.queue, state.queues)] or filter(None, [place.queue])

    return tally_by(state, queues)


def _place_of(pod: Pod, state: LiveState) -> Place:
    named = state.by_name.get(pod.scheduler)
    uses_volcano = named.volcano if named else bool(pod.queue) or pod.scheduler == VOLCANO
    queue = pod.queue if pod.group else (pod.queue or DEFAULT_QUEUE) if uses_volcano else ""
    return Place(pod.namespace, queue, state.resolve(pod.scheduler, queue), uses_volcano or bool(queue))


def _gang(members: list[Pod], group: Group | None, state: LiveState) -> Gang | None:
    at_the_door = group is not None and not group.admitted
    if pending := [pod for pod in members if not pod.node]:
        # A PodGroup that is older than its pods may have run before, so its age counts only until it is enqueued.
        since = group.created if group and at_the_door else min(pod.created for pod in pending)
        needs = total(pod.needs for pod in pending)
        return Gang(_place_of(pending[0], state), pending[0].group, since, members, needs, at_the_door)
    if group and not members:
        place = Place(group.namespace, group.queue, state.server_of(group.queue), uses_volcano=True)
        return Gang(place, group.name, group.created, [], group.needs, at_the_door)
    return None
