"""Causes that lie in a queue's limits, worked out as Volcano's `capacity` plugin does."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from volchart.cluster.live_schedulers import reserves
from volchart.cluster.wording import counted, listed, quoted
from volchart.diagnose.case import Case
from volchart.diagnose.findings import Finding
from volchart.diagnose.surroundings import footprint
from volchart.files.manifests import Manifest
from volchart.profile.queues import ROOT_QUEUE
from volchart.workloads.fields import count_at, map_at
from volchart.workloads.layout import QueueFacts
from volchart.workloads.resources import ZERO, Amounts, amounts, figure, measure, total
from volchart.workloads.rules import Rule


class _Limit(NamedTuple):
    queue: str
    resource: str
    need: Decimal
    amount: Decimal
    source: str
    way_out: str
    is_capability: bool = False


def over_capability(case: Case) -> Finding | None:
    return _never_fits(case, is_capability=True)


def over_pool(case: Case) -> Finding | None:
    return _never_fits(case, is_capability=False)


def _never_fits(case: Case, *, is_capability: bool) -> Finding | None:
    for limit in _limits(case):
        if limit.need > limit.amount and limit.is_capability == is_capability:
            most = figure(limit.resource, limit.amount)
            message = (
                f'{_demand(case, limit)}, but queue "{limit.queue}" can never have more than {most}: {limit.source}'
            )
            return case.cause(Rule.GANG_TOO_LARGE, message, f"ask for less, or {limit.way_out}")
    return None


def queue_full(case: Case) -> Finding | None:
    queues = case.install.queues or {}
    for limit in _limits(case):
        name = limit.resource
        used = amounts(map_at(queues[limit.queue], "status", "allocated")).get(name, ZERO)
        # Gangs that were let in hold their place at the door, but not against pods that are inside.
        promised = ZERO if case.is_admitted else case.surroundings.admitted.get(limit.queue, {}).get(name, ZERO)
        if used + promised + limit.need > limit.amount:
            taken = f"uses {figure(name, used)}" + (f" and has promised {figure(name, promised)}" if promised else "")
            message = (
                f'{_demand(case, limit)}, but queue "{limit.queue}" {taken} of its limit of '
                f"{figure(name, limit.amount)}: {limit.source}"
            )
            return case.cause(Rule.QUEUE_FULL, message, f"wait for other work to end, or {limit.way_out}")
    return None


def reported_shortage(case: Case) -> Finding | None:
    """For want of the figures, or under a plugin with other sums, the scheduler's own verdict."""
    verdict = next((line for line in case.reports if re.search("resource quota insufficient|overused", line)), "")
    if not verdict or case.is_admitted:
        return None
    short = listed(re.findall(r"insufficient ([\w./-]*\w)", verdict)) or "quota"
    queue = f'queue "{case.queue_name}"' if case.queue_name else "its queue"
    hint = "wait for other work to end, ask for less, or ask an administrator where the queue's limit comes from"
    return case.cause(Rule.QUEUE_FULL, f"the scheduler reports that {queue} has too little {short} left", hint)


def shared_by_weight(case: Case) -> Finding | None:
    """`proportion` holds a queue to its share even while nodes are free."""
    scheduler, queues = case.scheduler, case.install.queues or {}
    if not (scheduler and case.queue and case.pool and case.is_admitted and "proportion" in scheduler.plugins):
        return None
    busy = {name: each for name, each in queues.items() if scheduler.sees_queue(each) and _is_busy(case, name, each)}
    weights = {
        name: count_at(each, "spec", "weight") or 1 for name, each in (busy | {case.queue_name: case.queue}).items()
    }
    size, used = total(node.allocatable for node in case.pool), amounts(map_at(case.queue, "status", "allocated"))
    for name, need in sorted(_needs(case).items()):
        share = size.get(name, ZERO) * weights[case.queue_name] / sum(weights.values())
        taken = used.get(name, ZERO)
        if len(weights) > 1 and taken + need > share:
            message = (
                f'it needs {measure(name, need)}, but queue "{case.queue_name}" uses {figure(name, taken)} '
                f"and `proportion` assures it only {figure(name, share)} of {figure(name, size.get(name, ZERO))}, "
                f"by weight against {quoted(sorted(weights.keys() - {case.queue_name}))}"
            )
            return case.cause(Rule.QUEUE_FULL, message, "raise its weight, or use the plugin `capacity` instead")
    return None


def _is_busy(case: Case, name: str, queue: Manifest) -> bool:
    return name not in case.install.layout.parents and any(amounts(map_at(queue, "status", "allocated")).values())


def _needs(case: Case) -> Amounts:
    """A PodGroup is let in by what it declares. After that, pods are placed by what they request."""
    declared = amounts(map_at(case.group, "spec", "minResources"))
    needs = total(map(footprint, case.next_pods)) if case.is_admitted or not declared else declared
    # Volcano lists each request again under the names that a ResourceQuota uses.
    return {name: need for name, need in needs.items() if need and not re.match(r"(requests|limits)\.|count/", name)}


def _demand(case: Case, limit: _Limit) -> str:
    pods = len(case.next_pods) if case.is_admitted else case.minimum
    return f"{f'its gang of {pods} pods' if pods > 1 else 'its next pod'} needs {measure(limit.resource, limit.need)}"


def _limits(case: Case) -> Iterator[_Limit]:
    limiting = case.install.layout.limiting(case.queue_name, case.scheduler_name)
    for queue in limiting:
        for name, need in sorted(_needs(case).items()):
            if name in queue.capability:
                way_out = f'raise `capability.{name}` of queue "{queue.name}"'
                yield _Limit(queue.name, name, need, queue.capability[name], "that is its capability", way_out, True)
    if limiting:
        yield from _pool_limits(case, limiting[0])


def _pool_limits(case: Case, queue: QueueFacts) -> Iterator[_Limit]:
    """With or without a capability, a queue gets no more than its scheduler's nodes have, less others' guarantees."""
    scheduler, layout = case.scheduler, case.install.layout
    if not scheduler or case.pool is None:
        return
    nodes = [node for node in case.pool if node.ready]
    size = total(node.allocatable for node in nodes)
    related = {each.name for each in layout.lineage(queue.name)}
    hierarchical = layout.schedulers[case.scheduler_name].hierarchical
    guarantees = {
        name: amounts(map_at(other, "spec", "guarantee", "resource"))
        for name, other in (case.install.queues or {}).items()
        if name not in related and reserves(other) and scheduler.sees_queue(other)
        if not hierarchical or layout.queues[name].parent in related | {ROOT_QUEUE}
    }
    for name, need in sorted(_needs(case).items()):
        holders = [holder for holder, reserved in guarantees.items() if reserved.get(name)]
        reserved = sum((guarantees[holder][name] for holder in holders), ZERO)
        source = "" if name in queue.capability else f"it has no capability for {name}, and "
        source += f'scheduler "{scheduler.name}" has {measure(name, size.get(name, ZERO))}'
        source += f" on {counted(len(nodes), 'ready node')}"
        way_out = f"add nodes with {name} to the scheduler's pool"
        if holders:
            source += f", of which {figure(name, reserved)} is guaranteed to {quoted(holders)}"
            way_out += ", or lower that guarantee"
        yield _Limit(queue.name, name, need, max(ZERO, size.get(name, ZERO) - reserved), source, way_out)
