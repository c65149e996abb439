"""Causes that lie in a queue's limits, worked out as Volcano's `capacity` plugin does."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from volchart.checks.moved_pods import outgrown_pool
from volchart.checks.rules import Rule
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.model.fields import count_at, map_at
from volchart.model.queues import ROOT_QUEUE, Queue, lineage
from volchart.model.resources import ZERO, Amounts, amounts, figure, footprint, measure, real, total
from volchart.wording import counted, listed, quoted


class _Limit(NamedTuple):
    queue: str
    resource: str
    need: Decimal
    amount: Decimal
    source: str
    way_out: str
    is_capability: bool = False


def over_capability(gang: WaitingGang) -> Finding | None:
    return _never_fits(gang, is_capability=True)


def over_pool(gang: WaitingGang) -> Finding | None:
    return _never_fits(gang, is_capability=False)


def _never_fits(gang: WaitingGang, *, is_capability: bool) -> Finding | None:
    for limit in _limits(gang):
        if limit.need > limit.amount and limit.is_capability == is_capability:
            most = figure(limit.resource, limit.amount)
            message = (
                f'{_demand(gang, limit)}, but queue "{limit.queue}" can never have more than {most}: {limit.source}'
            )
            return gang.cause(Rule.GANG_TOO_LARGE, message, f"ask for less, or {limit.way_out}")
    return None


def left_on_other_nodes(gang: WaitingGang) -> Finding | None:
    """After a move, the pods on the old pool count against the size of the new one."""
    if not (gang.scheduler and gang.queue and gang.pool and gang.scheduler.has_quotas):
        return None
    return outgrown_pool(gang.queue_name, gang.scheduler, gang.state, _needs(gang))


def queue_full(gang: WaitingGang) -> Finding | None:
    queues = gang.state.queues
    for limit in _limits(gang):
        name = limit.resource
        used = queues[limit.queue].allocated.get(name, ZERO)
        # Gangs that were let in hold their place at the door, but not against pods that are inside.
        promised = ZERO if gang.is_admitted else gang.state.promised_by_queue.get(limit.queue, {}).get(name, ZERO)
        if used + promised + limit.need > limit.amount:
            taken = f"uses {figure(name, used)}" + (f" and has promised {figure(name, promised)}" if promised else "")
            message = (
                f'{_demand(gang, limit)}, but queue "{limit.queue}" {taken} of its limit of '
                f"{figure(name, limit.amount)}: {limit.source}"
            )
            return gang.cause(Rule.QUEUE_FULL, message, f"wait for other work to end, or {limit.way_out}")
    return None


def reported_shortage(gang: WaitingGang) -> Finding | None:
    """For want of the figures, or under a plugin with other sums, the scheduler's own verdict."""
    verdict = next((line for line in gang.reports if re.search("resource quota insufficient|overused", line)), "")
    if not verdict or gang.is_admitted:
        return None
    short = listed(re.findall(r"insufficient ([\w./-]*\w)", verdict)) or "quota"
    queue = f'queue "{gang.queue_name}"' if gang.queue_name else "its queue"
    hint = "wait for other work to end, ask for less, or ask an administrator where the queue's limit comes from"
    return gang.cause(Rule.QUEUE_FULL, f"the scheduler reports that {queue} has too little {short} left", hint)


def shared_by_weight(gang: WaitingGang) -> Finding | None:
    """`proportion` holds a queue to its share even while nodes are free."""
    scheduler, queues = gang.scheduler, gang.state.queues
    if not (scheduler and gang.queue and gang.pool and gang.is_admitted and "proportion" in scheduler.plugins):
        return None
    busy = {name: each for name, each in queues.items() if scheduler.sees(each) and _is_busy(gang, each)}
    weights = {
        name: count_at(each.spec, "weight") or 1 for name, each in (busy | {gang.queue_name: gang.queue}).items()
    }
    size, used = total(node.allocatable for node in gang.pool), gang.queue.allocated
    for name, need in sorted(_needs(gang).items()):
        share = size.get(name, ZERO) * weights[gang.queue_name] / sum(weights.values())
        taken = used.get(name, ZERO)
        if len(weights) > 1 and taken + need > share:
            message = (
                f'it needs {measure(name, need)}, but queue "{gang.queue_name}" uses {figure(name, taken)} '
                f"and `proportion` assures it only {figure(name, share)} of {figure(name, size.get(name, ZERO))}, "
                f"by weight against {quoted(sorted(weights.keys() - {gang.queue_name}))}"
            )
            return gang.cause(Rule.QUEUE_FULL, message, "raise its weight, or use the plugin `capacity` instead")
    return None


def _is_busy(gang: WaitingGang, queue: Queue) -> bool:
    return queue.name not in gang.state.parents and any(queue.allocated.values())


def _needs(gang: WaitingGang) -> Amounts:
    """A PodGroup is let in by what it declares. After that, pods are placed by what they request."""
    declared = amounts(map_at(gang.group, "spec", "minResources"))
    return real(total(map(footprint, gang.next_pods)) if gang.is_admitted or not declared else declared)


def _demand(gang: WaitingGang, limit: _Limit) -> str:
    pods = len(gang.next_pods) if gang.is_admitted else gang.minimum
    return f"{f'its gang of {pods} pods' if pods > 1 else 'its next pod'} needs {measure(limit.resource, limit.need)}"


def _limits(gang: WaitingGang) -> Iterator[_Limit]:
    limiting = gang.state.limiting(gang.queue_name, gang.scheduler_name)
    for queue in limiting:
        for name, need in sorted(_needs(gang).items()):
            if name in queue.capability:
                way_out = f'raise `capability.{name}` of queue "{queue.name}"'
                yield _Limit(queue.name, name, need, queue.capability[name], "that is its capability", way_out, True)
    if limiting:
        yield from _pool_limits(gang, limiting[0])


def _pool_limits(gang: WaitingGang, queue: Queue) -> Iterator[_Limit]:
    """With or without a capability, a queue gets no more than its scheduler's nodes have, less others' guarantees."""
    scheduler, state = gang.scheduler, gang.state
    if not scheduler or gang.pool is None:
        return
    nodes = [node for node in gang.pool if node.ready]
    size = total(node.allocatable for node in nodes)
    related = {each.name for each in lineage(queue.name, state.queues)}
    guarantees = {
        name: other.guarantee
        for name, other in gang.state.queues.items()
        if name not in related and scheduler.sees(other)
        if not scheduler.hierarchical or other.parent in related | {ROOT_QUEUE}
    }
    for name, need in sorted(_needs(gang).items()):
        holders = [holder for holder, reserved in guarantees.items() if reserved.get(name)]
        reserved = sum((guarantees[holder][name] for holder in holders), ZERO)
        source = "" if name in queue.capability else f"it has no capability for {name}, and "
        source += f'scheduler "{scheduler.scheduler_name}" has {measure(name, size.get(name, ZERO))}'
        source += f" on {counted(len(nodes), 'ready node')}"
        way_out = f"add nodes with {name} to the scheduler's pool"
        if holders:
            source += f", of which {figure(name, reserved)} is guaranteed to {quoted(holders)}"
            way_out += ", or lower that guarantee"
        yield _Limit(queue.name, name, need, max(ZERO, size.get(name, ZERO) - reserved), source, way_out)
