"""Explains why no running work is evicted for a gang whose queue's share or priority entitles it to the room."""

from dataclasses import replace
from decimal import Decimal

from volchart.checks.evictions import obstacles_to
from volchart.checks.remedies import in_config
from volchart.checks.rules import Rule
from volchart.diagnose.attempt import Obstacle, Shortage
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.model.fields import text_at
from volchart.model.holders import Holder
from volchart.model.resources import ZERO, figure, measure
from volchart.wording import listed, quoted


def borrowed_share(gang: WaitingGang, obstacle: Obstacle, plain: Finding) -> Finding | None:
    if isinstance(obstacle, Shortage) and (obstacle.promised or obstacle.limit.queue == gang.queue_name):
        return None
    resource = obstacle.limit.resource if isinstance(obstacle, Shortage) else obstacle.resource
    shares, used = (
        _shares(gang, resource),
        {name: each.get(resource, ZERO) for name, each in gang.state.ledger["used"].items()},
    )
    own, need = gang.queue_name, sum(pod.needs.get(resource, ZERO) for pod in gang.attempt.pods)
    borrowers = sorted(name for name, share in shares.items() if name != own and used.get(name, ZERO) > share)
    if not borrowers or used.get(own, ZERO) + need > shares.get(own, ZERO):
        return None
    reasons, changes = _blockers_of("reclaim", gang)
    if all(gang.state.queues[name].spec.get("reclaimable") is False for name in borrowers):
        reasons.append(f"{quoted(borrowers)} has `reclaimable: false`")
        changes.append(f"remove `reclaimable: false` from {quoted(borrowers)}")
    taken = listed(
        (
            f'"{name}" uses {figure(resource, used[name])} against its {figure(resource, shares[name])}'
            for name in borrowers
        ),
        3,
    )
    reason = reasons[0] if reasons else "`reclaim` has found no pods whose eviction would let it start"
    message = (
        f'queue "{own}" uses {figure(resource, used.get(own, ZERO))} of its share of {measure(resource, shares[own])}, '
        f"while {taken}, and {reason}"
    )
    return _finding(Rule.BORROWED_SHARE, gang, message, changes, plain)


def _shares(gang: WaitingGang, resource: str) -> dict[str, Decimal]:
    assert gang.outlook
    session = gang.outlook.session
    if not session.limits or not session.quota_plugins:
        return {}
    if "proportion" in session.quota_plugins:
        return session.shares(gang.attempt, gang.state.ledger, resource)
    queues = (each for name, each in session.limits.queues.items() if session.serves(name))
    return {each.name: max(each.deserved.get(resource, ZERO), each.guarantee.get(resource, ZERO)) for each in queues}


def idle_preempt(gang: WaitingGang, running: list[Holder], plain: Finding) -> Finding | None:
    """Applies only if all work in the way is in the same queue and has a lower priority, as `preempt` requires."""
    own = gang.attempt.holder.group
    if not (own and own.priority_class and running and gang.uses_volcano and gang.surroundings.priority_classes):
        return None

    def priority(name: str) -> int:
        return int(text_at(gang.surroundings.priority_classes, name, "value") or 0)

    groups = [each.group for each in running]
    if not all(
        each and each.queue == own.queue and priority(each.priority_class) < priority(own.priority_class)
        for each in groups
    ):
        return None
    reasons, changes = _blockers_of("preempt", gang)
    if not reasons:
        return None
    message = f"{plain.message}; it has a higher priority than {listed(running, 3)}, but {reasons[0]}"
    return _finding(Rule.IDLE_PREEMPT, gang, message, changes, plain)


def _blockers_of(action: str, gang: WaitingGang) -> tuple[list[str], list[str]]:
    """The reasons why the action evicts nothing, and the config changes that would fix them."""
    scheduler = gang.scheduler
    assert scheduler
    present = next((each for each in scheduler.actions if each in (action, f"gang{action}")), "")
    found = obstacles_to(present or action, scheduler, scheduler.version, gang.state) if scheduler.version else []
    reasons, changes = [f"`{present}` {effect}" for effect, _, _ in found], [hint for _, hint, _ in found]
    if present:
        return reasons, changes
    return [f'"{scheduler.scheduler_name}" has no action `{action}`'], [f"add `{action}` to its actions", *changes]


def _finding(rule: Rule, gang: WaitingGang, message: str, changes: list[str], plain: Finding) -> Finding:
    assert gang.scheduler
    if not changes:
        return replace(plain, rule=rule.code, message=message)
    remedy = in_config(gang.scheduler, f"{listed(changes, len(changes))}; or else {plain.hint}")
    return rule.about(gang.subject, message, remedy)
