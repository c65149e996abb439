"""One scheduler as its profile declares it and as it runs, and where work for it may be submitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from volchart.model.delivery import Deliverer
from volchart.model.fields import text_at
from volchart.model.queues import DEFAULT_QUEUE, lineage
from volchart.model.resources import ZERO, amounts, times
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, LiveState
from volchart.verify.manifests import GANG_SIZE, REQUESTS, ManifestMaker

_EVICTING = frozenset({"preempt", "reclaim", "gangpreempt", "gangreclaim"})


class Seat(NamedTuple):
    """A queue, and a namespace from which work may be submitted to it."""

    queue: str  # empty for a kube-scheduler
    namespace: str


@dataclass(frozen=True)
class Subject:
    declared: Scheduler
    live: Scheduler
    profile: ClusterState
    state: LiveState
    maker: ManifestMaker
    preferred: tuple[str, ...]  # the namespaces to try first
    deliverer: Deliverer

    @property
    def name(self) -> str:
        return self.declared.scheduler_name

    @property
    def pod_count(self) -> int:
        """How many test pods it gets: one gang, and one pod for each scheduler name."""
        return GANG_SIZE * self.declared.volcano + len(self.declared.scheduler_names)

    @cached_property
    def own_queues(self) -> list[str]:
        """Its declared queues that accept work. The one most likely to start a job comes first."""
        return sorted(self.profile.open_to(self.name, ""), key=self._drawbacks)

    def is_meant_to_be_open(self, queue: str) -> bool:
        return self.profile.accepts(queue, "")

    @cached_property
    def seats(self) -> list[Seat]:
        """Where to submit its test work, with the best choice first."""
        if not self.declared.volcano:
            return [Seat("", namespace) for namespace in self.plain_namespaces]
        return [Seat(queue, namespace) for queue in self.queues for namespace in self.namespaces_for(queue)]

    @cached_property
    def queues(self) -> list[str]:
        uses_default = self.declared.primary or not (self.declared.private or self.name in self.profile.owned)
        fallback = [DEFAULT_QUEUE] if uses_default and self.is_meant_to_be_open(DEFAULT_QUEUE) else []
        return sorted([*self.own_queues, *fallback], key=self._drawbacks)

    def _drawbacks(self, name: str) -> tuple[bool, ...]:
        queue, needs = self.state.queues.get(name), times(amounts(REQUESTS), self.pod_count)
        full = any(
            each.allocated.get(key, ZERO) + need > each.capability.get(key, each.allocated.get(key, ZERO) + need)
            for each in lineage(name, self.state.queues)
            for key, need in needs.items()
        )
        return not queue or queue.state != "Open", full, name == DEFAULT_QUEUE, bool(queue and queue.namespaces)

    def namespaces_for(self, queue: str) -> list[str]:
        """Up to two namespaces that may use the queue. The preferred namespaces come first."""
        given = [*self.profile.queues[queue].namespaces]
        given += [
            name for team in self.profile.teams.values() if queue in team.usable_queues for name in team.namespaces
        ]
        # Volcano's webhooks skip its own namespace, so that one is the last choice.
        choices = (self._usable(*self.preferred, *given), self._usable(self.declared.namespace))
        accepted = ([name for name in names if self._accepts(queue, name)] for names in choices)
        return next((names[:2] for names in accepted if names), [])

    def _accepts(self, queue: str, namespace: str) -> bool:
        team = self.state.team_by_namespace.get(namespace)
        return self.profile.accepts(queue, namespace) and (not team or queue in team.usable_queues)

    @cached_property
    def plain_namespaces(self) -> list[str]:
        """The usable namespaces that belong to no team and are not routed to a scheduler."""
        names = self._usable(*self.preferred, self.declared.namespace)
        return [name for name in names if name not in self.state.team_by_namespace and name not in self.state.routes]

    def _usable(self, *names: str) -> Iterator[str]:
        existing = filter(self.exists, dict.fromkeys(names))
        return (name for name in existing if self.state.routes.get(name, self.name) == self.name)

    def exists(self, namespace: str) -> bool:
        """kube-system does not count, because the admission policies skip it."""
        found = self.state.namespaces.get(namespace)
        return found is not None and not text_at(found, "metadata", "deletionTimestamp") and namespace != "kube-system"

    @property
    def would_evict(self) -> bool:
        """Whether the pool is full, and the scheduler might make room at the cost of real work."""
        if self.declared.volcano and _EVICTING.isdisjoint(self.live.actions):
            return False
        tolerations = [
            *self.declared.pool_taints,
            *({"key": key, "operator": "Exists"} for key in self.maker.tolerated),
        ]
        pool = self.state.pool_of(self.live)
        nodes = [node for node in pool if node.ready and not node.cordoned and not node.barring_taint(tolerations)]
        needs, used = amounts(REQUESTS | {"pods": "1"}), self.state.used_by_node
        places = (
            min(
                (node.allocatable.get(key, ZERO) - used.get(node.name, {}).get(key, ZERO)) // need
                for key, need in needs.items()
            )
            for node in nodes
        )
        return bool(nodes) and sum(max(ZERO, each) for each in places) < self.pod_count
