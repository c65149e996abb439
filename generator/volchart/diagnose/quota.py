"""Causes that come from a queue's limits, and reports of a full queue for users who may not list all pods."""

import re
from collections.abc import Iterator
from decimal import Decimal

from volchart.checks.remedies import kubectl
from volchart.checks.rules import Rule
from volchart.diagnose.attempt import Shortage, counted_needs
from volchart.diagnose.limits import Limit, Limits, capability_limit
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.model.resources import ZERO, Amounts, figure, largest, measure, total
from volchart.wording import listed

_UNKNOWN_END = "it is not known whether the end of other work would make room"


def over_capability(gang: WaitingGang) -> Finding | None:
    return next((_too_large(gang, limit, need) for limit, need in _capabilities(gang) if need > limit.amount), None)


def over_pool(gang: WaitingGang) -> Finding | None:
    """A queue never gets more than its scheduler's nodes have, minus the guarantees of other queues."""
    if not gang.scheduler or gang.pool is None:
        return None
    limits = Limits(gang.scheduler, gang.state.queues, gang.pool)
    for resource, need in counted_needs(_needs(gang)):
        for limit in (limits.of(name, resource) for name in limits.line(gang.queue_name)):
            if need > limit.amount:
                return _too_large(gang, limit, need)
    return None


def never_within_limits(gang: WaitingGang) -> Finding | None:
    """Finds a limit that is too low once the gang's running pods, DaemonSet pods and static pods are counted."""
    found = gang.outlook and gang.outlook.permanent
    if not isinstance(found, Shortage):
        return None
    message = f"even with no other work, {shortage_text(gang, found)}"
    return gang.cause(Rule.GANG_TOO_LARGE, message, f"ask for less, or {found.limit.way_out}")


def _too_large(gang: WaitingGang, limit: Limit, need: Decimal) -> Finding:
    most = f'queue "{limit.queue}" can never have more than {figure(limit.resource, limit.amount)}'
    message = f"{_demand(gang, limit, need)}, but {most}: {limit.source}"
    return gang.cause(Rule.GANG_TOO_LARGE, message, f"ask for less, or {limit.way_out}")


def shortage_text(gang: WaitingGang, found: Shortage, promised_to: str = "") -> str:
    limit, name = found.limit, found.limit.resource
    used, most = figure(name, found.used), figure(name, limit.amount)
    promised = f" and has promised {figure(name, found.promised)}{promised_to}" if found.promised else ""
    quota = f"capability of {most}" if limit.is_capability else f"limit of {most}: {limit.source}"
    facts = {
        "quota": f'queue "{limit.queue}" uses {used}{promised} of its {quota}',
        "share": f'queue "{limit.queue}" uses {used} and `proportion` assures it only {most} {limit.source}',
        "overcommit": f"`overcommit` enqueues no more work: the pool uses {used}{promised} of {most}, {limit.source}",
    }
    return f"{_demand(gang, limit, found.need)}, but {facts[found.gate]}"


def full_by_its_status(gang: WaitingGang) -> Finding | None:
    """Uses the Queue's status, for a team member who may read the Queue but not the pods that fill it."""
    for limit, need in _capabilities(gang):
        used = gang.state.queues[limit.queue].allocated.get(limit.resource, ZERO)
        if used + need > limit.amount:
            hint = f"`volchart usage` shows whose work that is; ask for less, or {limit.way_out}"
            return gang.cause(Rule.QUEUE_FULL, shortage_text(gang, Shortage("quota", limit, need, used)), hint)
    return None


def reported_shortage(gang: WaitingGang) -> Finding | None:
    """Uses the scheduler's own message, for when the usage cannot be read or a plugin counts it differently."""
    verdict = next((line for line in gang.reports if re.search("resource quota insufficient|overused", line)), "")
    if not verdict or gang.is_admitted:
        return None
    if verdict.startswith("resource quota insufficient"):
        message = f"a ResourceQuota of the namespace {gang.namespace} has too little left for its gang"
        describe = kubectl("describe", "resourcequota", namespace=gang.namespace)
        return gang.cause(Rule.NAMESPACE_QUOTA, message, "ask for less, or have that quota raised", describe)
    short = listed(re.findall(r"(?:insufficient|overused) ([\w./-]*\w)", verdict)) or "quota"
    if "overused" in verdict:
        message = f"the scheduler reports that `overcommit` enqueues no more work, because {short} is overcommitted"
        hint = f"ask an administrator to run this command, which then names the work of all queues; {_UNKNOWN_END}"
        return gang.cause(Rule.OVERCOMMITTED, message, hint)
    queue = f'queue "{gang.queue_name}"' if gang.queue_name else "its queue"
    hint = f"ask for less, or ask an administrator where the queue's limit comes from; {_UNKNOWN_END}"
    return gang.cause(Rule.QUEUE_FULL, f"the scheduler reports that {queue} has too little {short} left", hint)


def _needs(gang: WaitingGang) -> Amounts:
    """The enqueue step counts the PodGroup's `minResources`. Later steps count the pods' requests."""
    attempt = gang.attempt
    declared = attempt.holder.group.needs if attempt.holder.group and attempt.awaits_enqueue else {}
    return largest(declared, total(pod.needs for pod in attempt.pods))


def _demand(gang: WaitingGang, limit: Limit, need: Decimal) -> str:
    pods = len(gang.attempt.pods) if gang.is_admitted else gang.minimum
    return f"{f'its gang of {pods} pods' if pods > 1 else 'its next pod'} needs {measure(limit.resource, need)}"


def _capabilities(gang: WaitingGang) -> Iterator[tuple[Limit, Decimal]]:
    for queue in gang.state.limiting(gang.queue_name, gang.scheduler_name):
        needs = counted_needs(_needs(gang))
        yield from ((capability_limit(queue, name), need) for name, need in needs if name in queue.capability)
