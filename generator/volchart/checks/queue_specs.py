"""Queues and queue trees that Volcano refuses. Up to 1.13 it accepts most of them, and then stops scheduling."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import count
from typing import Any

from semver import Version

from volchart.catalog.versions import EARLY_1_14, SINCE_1_13, SINCE_1_14, SINCE_1_14_2, supported
from volchart.checks.registry import check
from volchart.checks.rules import Remedy, Rule
from volchart.errors import MOST_GUESSES, Finding, KeyPath, suggest
from volchart.model.component_kinds import ADMISSION
from volchart.model.fields import dotted, map_at
from volchart.model.queues import QUOTA_PATHS, ROOT_QUEUE, Queue, lineage
from volchart.model.resources import amount
from volchart.model.state import ClusterState

DEFAULT_MAX_DEPTH = 5


@check(ClusterState)
def refused_queues(state: ClusterState) -> Iterator[Finding]:
    versions = filter(None, (each.version for each in state.volcano_schedulers))
    version = state.control_plane_version or min(versions, default=None)
    if not version or not supported(version) or not state.knows_all_queues:
        return
    children, deepest, guesses = defaultdict(list), max_depth(state), count()
    for queue in (each for each in state.queues.values() if each.name != ROOT_QUEUE):
        yield from spec_faults(queue, version)
        line = lineage(queue.name, state.queues)
        if queue.parent != ROOT_QUEUE and queue.parent not in state.queues:
            known = state.queues.keys() - {queue.name} if next(guesses) < MOST_GUESSES else ()
            hint = suggest(queue.parent, known, "declare it on the same scheduler")
            yield _refusal(queue, ("parent",), f'the parent "{queue.parent}" does not exist', hint)
        elif line[-1].parent == queue.name:
            cycle = " -> ".join(each.name for each in [*line, queue])
            yield _refusal(
                queue, ("parent",), f"queues are each other's parents: {cycle}", "put one of them under root"
            )
        elif len(line) > 1:
            children[queue.parent].append(queue)
            if deepest and len(line) > deepest and SINCE_1_14_2.has(version):
                message = f'"{queue.name}" is {len(line)} levels deep, and Volcano allows {deepest}'
                yield _refusal(queue, ("parent",), message, "flatten the tree, or give admission --max-queue-depth")
            yield from _capability_faults(queue, line[1:], version)
    for parent, siblings in children.items():
        yield from _sum_faults(state.queues[parent], siblings, version)


def max_depth(state: ClusterState) -> int | None:
    """The deepest tree that admission accepts, or None if the cluster has no admission."""
    given = [each.flag("max-queue-depth") for each in state.of_kind(ADMISSION)]
    if not given and state.knows_all_components:
        return None
    return int(given[0]) if given and given[0].isdecimal() else DEFAULT_MAX_DEPTH


def _refusal(queue: Queue, key: KeyPath, message: str, hint: str) -> Finding:
    remedy = Remedy(hint, profile=queue.profile, path=(*queue.section, *key))
    if not queue.profile:
        remedy = Remedy(f"with `kubectl edit queue {queue.name}`, {hint}")
    message = f'the queue "{queue.name}": {message}'
    return Rule.QUEUE_REFUSED.about(f"Queue {queue.name}", message, remedy, factors=frozenset({dotted(key)}))


def _amounts(spec: Mapping[str, Any], field: str) -> dict[str, Any]:
    return map_at(spec, *_key(field))


def _key(field: str, *resource: str) -> KeyPath:
    return (*QUOTA_PATHS[field], *resource)


def spec_faults(queue: Queue, version: Version) -> Iterator[Finding]:
    spec = queue.spec
    if (spec.get("priority") or 0) < 0 and SINCE_1_14.has(version):
        yield _refusal(
            queue, ("priority",), f"Volcano {version} refuses the priority {spec['priority']}", "use 0 or more"
        )
    for low, high in (("guarantee", "deserved"), ("guarantee", "capability"), ("deserved", "capability")):
        limits = _amounts(spec, high)
        for resource, quantity in _amounts(spec, low).items():
            if resource in limits:
                if amount(quantity) > amount(limits[resource]) and SINCE_1_13.has(version):
                    message = f"{low} {resource} {quantity} is above the queue's {high} of {limits[resource]}"
                    yield _refusal(queue, _key(low, resource), message, f"lower it, or raise `{high}`")
            elif amount(quantity) > 0 and _must_be_set(high, bool(limits), version):
                message = f"Volcano {version} refuses a {low} of {resource} {quantity} without `{high}` for it"
                yield _refusal(
                    queue, _key(low, resource), message, f"add `{resource}: {quantity}` or more under `{high}`"
                )


def _must_be_set(field: str, has_others: bool, version: Version) -> bool:
    if field == "deserved":
        return SINCE_1_14.has(version) or (has_others and SINCE_1_13.has(version))
    return has_others and SINCE_1_13.has(version) and not SINCE_1_14_2.has(version)


def _capability_faults(queue: Queue, ancestors: list[Queue], version: Version) -> Iterator[Finding]:
    for resource, quantity in _amounts(queue.spec, "capability").items():
        limiter = next((each for each in ancestors if resource in _amounts(each.spec, "capability")), None)
        if EARLY_1_14.has(version) and limiter is not ancestors[0]:
            message = (
                f'Volcano {version} refuses a capability of {resource} that the parent "{ancestors[0].name}" lacks'
            )
            yield _refusal(queue, ("capability", resource), message, "set it on the parent too")
        elif limiter and amount(quantity) > amount(limit := limiter.spec["capability"][resource]):
            message = f'capability {resource} {quantity} is above the {limit} of its ancestor "{limiter.name}"'
            yield _refusal(queue, ("capability", resource), message, "lower it, or raise the ancestor's")


def _sum_faults(parent: Queue, children: list[Queue], version: Version) -> Iterator[Finding]:
    for field in ("deserved", "guarantee"):
        totals: dict[str, Decimal] = defaultdict(Decimal)
        for child in children:
            for resource, quantity in _amounts(child.spec, field).items():
                totals[resource] += amount(quantity)
        limits = _amounts(parent.spec, field)
        if not limits and EARLY_1_14.has(version):
            limits = _amounts(parent.spec, "capability")
        for resource, total in totals.items():
            if total > amount(limit := limits.get(resource, 0)):
                shares = [each for child in children if (each := _amounts(child.spec, field).get(resource))]
                message = f"its children's {field} {resource} ({' + '.join(map(str, shares))}) is above its own {limit}"
                yield _refusal(parent, _key(field, resource), message, f"raise the parent's `{field}`, or lower theirs")
