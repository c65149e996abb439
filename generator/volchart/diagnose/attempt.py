"""Simulates Volcano's attempt to start a gang: enqueue it, check the queue's limits, and find nodes for its pods."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple

from volchart.diagnose.limits import Limit, Limits
from volchart.diagnose.packing import Misfit, misfit, objection
from volchart.model.fields import text_at
from volchart.model.holders import Holder, Ledger
from volchart.model.node_groups import NodeGroups, node_groups_of
from volchart.model.nodes import Node
from volchart.model.pods import Pod
from volchart.model.resources import ZERO, Amounts, figure, quantity, total
from volchart.model.schedulers import QUOTA_PLUGINS, Scheduler
from volchart.model.state import LiveState
from volchart.model.tiers import enqueue_gates, is_on
from volchart.wording import quoted

_OVERCOMMIT_FACTOR = Decimal("1.2")
_MOST_KEPT = 16
MOST_PODS = 100_000  # the most pods that are simulated for a gang whose pods do not exist yet


@dataclass(frozen=True)
class Attempt:
    holder: Holder
    pods: list[Pod]  # the fewest that must start together
    unmade: Amounts = field(default_factory=dict)  # the requests of pods that are created after the enqueue
    domains: Sequence[frozenset[str]] | None = None  # the gang must fit within one of these sets of nodes

    @property
    def awaits_enqueue(self) -> bool:
        return bool(self.holder.group and not self.holder.group.admitted)

    def enqueued(self) -> "Attempt":
        assert self.holder.group
        return replace(self, holder=Holder(self.holder.group._replace(phase="Inqueue"), self.holder.pods))


class Shortage(NamedTuple):
    """A limit that a gang would exceed."""

    gate: Literal["quota", "share", "overcommit"]
    limit: Limit
    need: Decimal
    used: Decimal
    promised: Decimal = ZERO


Obstacle = Shortage | Misfit


@dataclass(frozen=True)
class Session:
    """One scheduler's view of the cluster.

    The methods take the resources in use as a `Ledger`, so that callers can simulate the end of other work.
    """

    state: LiveState
    scheduler: Scheduler | None  # None for default-scheduler
    pool: list[Node]
    _usable: dict[tuple[str, NodeGroups | None], list[Node]] = field(default_factory=dict)
    _shares: dict[tuple[Ledger, str, str, Decimal], dict[str, Decimal]] = field(default_factory=dict)

    @cached_property
    def limits(self) -> Limits | None:
        return (
            Limits(self.scheduler, self.state.queues, self.pool) if self.scheduler and self.scheduler.volcano else None
        )

    @cached_property
    def gates(self) -> list[str]:
        return enqueue_gates(self.limits.scheduler) if self.limits else []

    @cached_property
    def quota_plugins(self) -> list[str]:
        """The quota plugins that can stop a pod from getting a node."""
        plugins = self.scheduler.plugins if self.scheduler else {}
        return [name for name in QUOTA_PLUGINS if name in plugins and is_on(plugins[name], "enabledAllocatable")]

    @cached_property
    def _node_names(self) -> frozenset[str]:
        return frozenset(node.name for node in self.pool)

    @cached_property
    def _queue_names(self) -> frozenset[str]:
        return frozenset(self.limits.queues if self.limits else ())

    def usable(self, pod: Pod, queue: str) -> list[Node]:
        groups = self._node_groups(queue)
        if (key := (repr(pod.constraints), groups)) not in self._usable:
            self._usable[key] = [node for node in self.pool if not objection(pod, node, groups)]
        return self._usable[key]

    def _node_groups(self, queue: str) -> NodeGroups | None:
        queues = self.state.queues
        return node_groups_of(queues[queue], queues, self.scheduler) if self.scheduler and queue in queues else None

    def shape_of(self, attempt: Attempt) -> Hashable:
        """A key that is equal for gangs that fit on the same nodes."""
        shapes = frozenset(Counter(pod.shape for pod in attempt.pods).items())
        return shapes, self._node_groups(attempt.holder.queue)

    def able(self, attempts: Iterable[Attempt], ledger: Ledger) -> Iterator[Attempt]:
        """The attempts that could each start alone. The slow search for nodes runs once for each shape of gang."""
        fits: dict[Hashable, bool] = {}
        for each in attempts:
            if (sort := self.shape_of(each)) not in fits:
                fits[sort] = not self.node_misfit(each, ledger)
            if fits[sort] and not (self.enqueue_shortage(each, ledger) or self._queue_shortage(each, ledger)):
                yield each

    def obstacle(self, attempt: Attempt, ledger: Ledger, *, worst_case: bool = False) -> Obstacle | None:
        return (
            self.enqueue_shortage(attempt, ledger)
            or self._queue_shortage(attempt, ledger)
            or self.node_misfit(attempt, ledger, worst_case=worst_case)
        )

    def enqueue_shortage(self, attempt: Attempt, ledger: Ledger) -> Shortage | None:
        """The limit that stops the enqueue. This step counts the PodGroup's `minResources`."""
        group, limits = attempt.holder.group, self.limits
        if not (group and limits and attempt.awaits_enqueue):
            return None
        for resource, need in counted_needs(group.needs):
            for name in limits.line(group.queue) if set(self.gates) & set(QUOTA_PLUGINS) else ():
                used, elastic, promised = (
                    ledger.sum(account, limits.families[name], resource) for account in ("used", "elastic", "promised")
                )
                if used - elastic + promised + need > (limit := limits.of(name, resource)).amount:
                    return Shortage("quota", limit, need, used, promised)
        return self._overcommitted(limits, group.needs, ledger) if "overcommit" in self.gates else None

    def _overcommitted(self, limits: Limits, needs: Amounts, ledger: Ledger) -> Shortage | None:
        given = quantity(text_at(limits.scheduler.plugins, "overcommit", "arguments", "overcommit-factor"))
        factor = given if given and given >= 1 else _OVERCOMMIT_FACTOR
        for resource, need in counted_needs(needs):
            used = ledger.sum("node", self._node_names, resource)
            backlog = ledger.sum("backlog", self._queue_names, resource)
            if used + backlog + need > (most := factor * limits.size.get(resource, ZERO)):
                way_out = "raise its argument `overcommit-factor`, or remove the plugin"
                limit = Limit("", resource, most, f"{factor} times the pool", way_out)
                return Shortage("overcommit", limit, need, used, backlog)
        return None

    def _queue_shortage(self, attempt: Attempt, ledger: Ledger) -> Shortage | None:
        """The queue limit that stops the allocation.

        This step counts the pods' requests, and ignores quota that is reserved for other enqueued PodGroups.
        """
        queue, limits = attempt.holder.queue, self.limits
        if not (limits and self.quota_plugins and queue in limits.queues):
            return None
        for resource, need in counted_needs(total(pod.needs for pod in attempt.pods)):
            for name in limits.line(queue):
                used = ledger.sum("used", limits.families[name], resource)
                if used + need > (limit := limits.of(name, resource)).amount:
                    return Shortage("quota", limit, need, used)
            if "proportion" in self.quota_plugins:
                used, shares = ledger.sum("used", frozenset([queue]), resource), self.shares(attempt, ledger, resource)
                if used + need > shares[queue]:
                    others = quoted(sorted(name for name, share in shares.items() if share and name != queue))
                    source = f"of {figure(resource, limits.size.get(resource, ZERO))}, by weight against {others}"
                    way_out = "raise its weight, or use the plugin `capacity` instead"
                    return Shortage("share", Limit(queue, resource, shares[queue], source, way_out), need, used)
        return None

    def shares(self, attempt: Attempt, ledger: Ledger, resource: str) -> dict[str, Decimal]:
        queue, unmade = attempt.holder.queue, attempt.unmade.get(resource, ZERO)
        is_booked = not unmade and self.serves(queue) and any(ledger["waiting"].get(queue, {}).values())
        if (key := (ledger, resource, "" if is_booked else queue, unmade)) not in self._shares:
            if len(self._shares) == _MOST_KEPT:
                self._shares.clear()
            self._shares[key] = self._shares_by_weight({queue: unmade}, ledger, resource)
        return self._shares[key]

    def _shares_by_weight(self, demands: dict[str, Decimal], ledger: Ledger, resource: str) -> dict[str, Decimal]:
        assert self.limits
        for account in ("used", "waiting"):
            for queue, amounts in ledger[account].items():
                if any(amounts.values()) and (account == "used" or self.serves(queue)):
                    demands[queue] = demands.get(queue, ZERO) + amounts.get(resource, ZERO)
        return self.limits.shares(resource, demands)

    def serves(self, queue: str) -> bool:
        server = self.state.server_of(queue)
        return not self.scheduler or server not in self.state.by_name or server == self.scheduler.scheduler_name

    def schedules(self, holder: Holder) -> bool:
        """Whether this scheduler schedules the holder's pods. The holder must have at least one."""
        return self.state.scheduler_of(holder.pods[0].scheduler, holder.queue) is self.scheduler

    def node_misfit(self, attempt: Attempt, ledger: Ledger, *, worst_case: bool = False) -> Misfit | None:
        """With `worst_case`, a mixed gang must also fit if its small pods are spread over the nodes first."""
        also_spread = worst_case and len({pod.shape for pod in attempt.pods}) > 1

        def within(domain: frozenset[str] | None) -> Misfit | None:
            def usable(pod: Pod) -> list[Node]:
                nodes = self.usable(pod, attempt.holder.queue)
                return nodes if domain is None else [node for node in nodes if node.name in domain]

            found = misfit(attempt.pods, usable, ledger["node"])
            return found or (misfit(attempt.pods, usable, ledger["node"], spread=True) if also_spread else None)

        if attempt.domains is None:
            return within(None)
        found = list(map(within, attempt.domains or [frozenset()]))
        return None if None in found else max(filter(None, found), key=lambda each: (each.placed, each.most_left))


def counted_needs(needs: Amounts) -> list[tuple[str, Decimal]]:
    """The needs that count against a queue's limits. The number of pods does not count."""
    return sorted((name, need) for name, need in needs.items() if name != "pods")


def attempt_of(holder: Holder, *, as_gang: bool) -> Attempt:
    """The attempt of other work. Pods that do not exist yet are assumed to be identical, and to fit any node."""
    group = holder.group
    missing = max(1, group.minimum - len(holder.bound)) if group and as_gang and not group.started else 1
    if holder.pending or not group:
        return Attempt(holder, fewest_pods(holder.pending, missing))
    each = {name: need / max(1, group.minimum) for name, need in group.needs.items()}
    pod = Pod(group.namespace, "", "", group.name, group.queue, "", each, "", {})
    return Attempt(holder, [pod] * min(missing, MOST_PODS), group.needs)


def fewest_pods(pods: Iterable[Pod], count: int) -> list[Pod]:
    return sorted(pods, key=lambda pod: sorted(pod.needs.items()))[:count]


def fewest_by_task(tasks: Mapping[str, list[Pod]], floors: Mapping[str, int], count: int) -> list[Pod]:
    """Picks `count` pods: first the minimum of each task, and then the smallest of the remaining pods."""
    ordered = [(fewest_pods(pods, len(pods)), floors.get(task, 0)) for task, pods in tasks.items()]
    needed = [pod for pods, floor in ordered for pod in pods[:floor]]
    return needed + fewest_pods((pod for pods, floor in ordered for pod in pods[floor:]), max(0, count - len(needed)))
