"""The most that a queue can have, and its share of a pool, as the plugins `capacity` and `proportion` work them out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from volchart.catalog.versions import SINCE_1_14_2
from volchart.model.fields import count_at
from volchart.model.nodes import Node
from volchart.model.queues import ROOT_QUEUE, Queue, lineage
from volchart.model.resources import ZERO, Amounts, figure, measure, total
from volchart.model.schedulers import Scheduler
from volchart.wording import counted, quoted

_UNLIMITED = Decimal("Infinity")
_MOST_ROUNDS = 100


class Limit(NamedTuple):
    queue: str
    resource: str
    amount: Decimal
    source: str
    way_out: str
    is_capability: bool = False


def capability_limit(queue: Queue, resource: str) -> Limit:
    way_out = f'raise `capability.{resource}` of queue "{queue.name}"'
    return Limit(queue.name, resource, queue.capability[resource], "that is its capability", way_out, True)


@dataclass(frozen=True)
class Limits:
    """The limits of all queues, as one scheduler computes them."""

    scheduler: Scheduler
    all_queues: Mapping[str, Queue]
    pool: list[Node] | None
    _known: dict[tuple[str, str], Limit] = field(default_factory=dict)

    @cached_property
    def queues(self) -> dict[str, Queue]:
        return {name: each for name, each in self.all_queues.items() if self.scheduler.sees(each) or name == ROOT_QUEUE}

    @cached_property
    def size(self) -> Amounts:
        """The pool's total resources. Volcano includes nodes that are cordoned or not ready."""
        return total(node.allocatable for node in self.pool or ())

    def line(self, queue: str) -> list[str]:
        """The queues whose limits apply to the work of this queue, starting with the queue itself."""
        if not self.scheduler.has_quotas or queue not in self.queues:
            return []
        ancestors = [*(each.name for each in lineage(queue, self.queues)), ROOT_QUEUE]
        return ancestors if self.scheduler.hierarchical else [queue]

    @cached_property
    def families(self) -> dict[str, frozenset[str]]:
        """For each queue, the queues whose work counts against its limit."""
        found: dict[str, set[str]] = {}
        for name in self.queues:
            for limiting in self.line(name):
                found.setdefault(limiting, set()).add(name)
        return {name: frozenset(family) for name, family in found.items()}

    def of(self, name: str, resource: str) -> Limit:
        if (name, resource) not in self._known:
            self._known[name, resource] = self._limit(name, resource)
        return self._known[name, resource]

    def _limit(self, name: str, resource: str) -> Limit:
        queue = self.queues.get(name)
        inherited = self._of_pool(name, resource) if name == ROOT_QUEUE or not queue else self._left(queue, resource)
        if queue and resource in queue.capability and (name != ROOT_QUEUE or self._has_unlimited_root):
            return min(capability_limit(queue, resource), inherited, key=lambda each: each.amount)
        return inherited

    @property
    def _has_unlimited_root(self) -> bool:
        """Before 1.14.2, the scheduler wrote the size of its pool into the capability of the root queue."""
        version = self.scheduler.version
        return self.scheduler.hierarchical and (not version or SINCE_1_14_2.has(version))

    def _of_pool(self, name: str, resource: str) -> Limit:
        size = self.size.get(resource, ZERO)
        source = f'scheduler "{self.scheduler.scheduler_name}" has {measure(resource, size)}'
        amount = _UNLIMITED if self.pool is None or (size and self._has_unlimited_root) else size
        way_out = f"add nodes with {resource} to the scheduler's pool"
        nodes = counted(len(self.pool or ()), "ready node" if all(node.ready for node in self.pool or ()) else "node")
        return Limit(name, resource, amount, f"{source} on {nodes}", way_out)

    def _left(self, queue: Queue, resource: str) -> Limit:
        """The limit of the parent or the pool, minus the guarantees of the other queues that share it."""
        in_cycle = any(each.name == queue.name for each in lineage(queue.parent, self.queues))
        in_tree = self.scheduler.hierarchical and not in_cycle
        whole = self.of(queue.parent, resource) if in_tree else self._of_pool(ROOT_QUEUE, resource)
        source = "" if resource in queue.capability else f"it has no capability for {resource}, and "
        source += (
            f'its parent "{whole.queue}" can have {figure(resource, whole.amount)}'
            if whole.is_capability
            else whole.source
        )
        sharing = self._guaranteed.get(queue.parent if in_tree else "", [])
        reserved = {each.name: each.guarantee[resource] for each in sharing if resource in each.guarantee}
        amount = max(ZERO, whole.amount - sum(reserved.values())) + reserved.pop(queue.name, ZERO)
        if not reserved:
            return Limit(queue.name, resource, amount, source, whole.way_out)
        source += f", of which {figure(resource, sum(reserved.values(), ZERO))} is guaranteed to {quoted(reserved)}"
        return Limit(queue.name, resource, amount, source, f"{whole.way_out}, or lower that guarantee")

    @cached_property
    def _guaranteed(self) -> dict[str, list[Queue]]:
        """The queues that have a guarantee, by parent. The empty key lists all of them."""
        found: dict[str, list[Queue]] = {"": [each for each in self.queues.values() if each.guarantee]}
        for each in found[""]:
            found.setdefault(each.parent, []).append(each)
        return found

    @cached_property
    def _weights(self) -> dict[str, int]:
        return {name: count_at(each.spec, "weight") or 1 for name, each in self.queues.items()}

    def shares(self, resource: str, demands: Mapping[str, Decimal]) -> dict[str, Decimal]:
        """Divides the pool by weight as `proportion` does, and redistributes what a queue cannot use."""
        queues = {name: self.queues[name] for name in demands if name in self.queues}
        size = self.size.get(resource, ZERO)
        unreserved = max(ZERO, size - sum(each.guarantee.get(resource, ZERO) for each in self._guaranteed[""]))
        most = {
            name: min(
                demands[name], each.capability.get(resource, size), unreserved + each.guarantee.get(resource, ZERO)
            )
            for name, each in queues.items()
        }
        shares = dict.fromkeys(queues, ZERO)
        weights = {name: self._weights[name] for name in queues}
        for _ in range(_MOST_ROUNDS):
            left = max(ZERO, size - sum(shares.values()))
            all_weights = sum(weights.values())
            for name, weight in weights.items():
                offered = shares[name] + left * weight / all_weights
                shares[name] = max(min(offered, most[name]), queues[name].guarantee.get(resource, ZERO))
            wanting = {name: weight for name, weight in weights.items() if shares[name] < most[name]}
            if wanting == weights or not wanting:
                break
            weights = wanting
        return {name: round(share, 6) for name, share in shares.items()}
