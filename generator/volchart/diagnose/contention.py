"""Causes that come from other work. Only these advise waiting, and only for work whose end would make room."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from volchart.catalog.plugins import PLUGINS
from volchart.checks.dedicated_pools import crowded_pool, foreign_pods
from volchart.checks.moved_pods import outgrown_pool
from volchart.checks.remedies import kubectl
from volchart.checks.rules import Rule
from volchart.diagnose.attempt import Obstacle, Shortage, counted_needs
from volchart.diagnose.fit import misfit_text, takes_host_port
from volchart.diagnose.no_eviction import borrowed_share, idle_preempt
from volchart.diagnose.outlook import InTheWay
from volchart.diagnose.quota import shortage_text
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.model.fields import list_at, map_at
from volchart.model.holders import Holder
from volchart.model.resources import total
from volchart.model.storage import claim_names
from volchart.wording import listed

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PLUGINS_WITH_OTHER_RULES = ("extender", "numa-aware", "tdm", "usage", "resourcequota")
_KEEP_ROOM_FOR_DEVICES = ("proportional", "predicate.ProportionalEnable")
_SHARED_DEVICES = ("volcano.sh/vgpu-", "volcano.sh/gpu-", "huawei.com/Ascend")
_MOST_COMMANDS = 3


def other_work(gang: WaitingGang) -> Finding | None:
    outlook = gang.outlook
    if not outlook or not (obstacle := outlook.now):
        return None
    in_the_way = outlook.in_the_way if gang.looks_ahead else None
    plain = _plain_cause(gang, obstacle, in_the_way)
    if in_the_way and (in_the_way.stalled or in_the_way.broken):
        return plain
    running = [*in_the_way.ending, *in_the_way.lasting] if in_the_way else []
    special = (
        _left_on_other_nodes(gang, obstacle, plain)
        or _taken_by_other_schedulers(gang, obstacle, plain)
        or borrowed_share(gang, obstacle, plain)
        or idle_preempt(gang, running, plain)
    )
    return replace(special, factors=plain.factors) if special else plain


def _plain_cause(gang: WaitingGang, obstacle: Obstacle, in_the_way: InTheWay | None) -> Finding:
    if isinstance(obstacle, Shortage):
        rule = Rule.OVERCOMMITTED if obstacle.gate == "overcommit" else Rule.QUEUE_FULL
        message, way_out = shortage_text(gang, obstacle, _promised_to(gang, obstacle)), obstacle.limit.way_out
    else:
        rule, message, way_out = Rule.NODES_FULL, misfit_text(gang, obstacle), "add nodes"
    if not in_the_way:
        unknown = "it is not known whether the end of other work would make room"
        return gang.cause(
            rule, message, f"{way_out}; {unknown if gang.looks_ahead else '`volchart why` names the work in its way'}"
        )
    if stalled := in_the_way.stalled:
        rule = Rule.HELD_QUOTA if rule is not Rule.OVERCOMMITTED else rule
        message += f"; {listed(map(_stalled_text, stalled), 3)}"
    if broken := in_the_way.broken:
        message += f"; {listed(broken, 3)} {'has' if len(broken) == 1 else 'have'} a container that cannot start"
    commands = [_command(each) for each in [*stalled, *broken][:_MOST_COMMANDS]]
    found = gang.cause(rule, message, f"{_steps(gang, in_the_way)}, or {way_out}", *commands)
    return replace(found, factors=frozenset(each.title for part in in_the_way for each in part))


def _promised_to(gang: WaitingGang, shortage: Shortage) -> str:
    assert gang.outlook
    limits = gang.outlook.session.limits
    if not (limits and shortage.promised):
        return ""
    queues = limits.families.get(shortage.limit.queue, limits.queues)
    groups = (each for each in gang.state.groups if each.phase == "Inqueue" and each.queue in queues)
    names = (
        (each.owner or f"PodGroup {each.namespace}/{each.name}")
        + f' in "{each.queue}"' * (each.queue != gang.queue_name)
        for each in groups
        if shortage.limit.resource in each.needs
    )
    return f" (to {told})" if (told := listed(names, 3)) else ""


def _stalled_text(holder: Holder) -> str:
    if not (holder.group and holder.group.admitted):
        return f"{holder} competes for the same quota, but cannot start"
    return f"{holder} holds quota and {'does not start' if holder.pods else 'has no pods'}"


def _command(stalled: Holder) -> str:
    if not stalled.group:
        return shlex.join(["volchart", "why", f"pod/{stalled.pods[0].name}", "-n", stalled.pods[0].namespace])
    if stalled.pods or stalled.group.owner:
        return shlex.join(["volchart", "why", f"podgroup/{stalled.group.name}", "-n", stalled.group.namespace])
    return kubectl("delete", "podgroup", stalled.group.name, namespace=stalled.group.namespace)


def _steps(gang: WaitingGang, in_the_way: InTheWay) -> str:
    ending, lasting, stalled, broken = in_the_way
    own = gang.attempt.holder.title
    names = listed("its own running pods" if each.title == own else each for each in ending)
    bare = [each for each in lasting if not any(pod.controller for pod in each.pods)]
    scalable = [each for each in lasting if any(pod.controller for pod in each.pods)]
    steps = [f"fix or delete {listed(stalled + broken)}"] * bool(stalled or broken)
    steps += [f"scale down {listed(scalable)}"] * bool(scalable)
    steps += [f"delete {listed(bare)} (`restartPolicy: Always` never ends)"] * bool(bare)
    if steps:
        return " and ".join(steps) + (f" (the end of {names} is needed too)" if ending else "")
    if unknown := listed([*_not_simulated(gang), *_lost_to_rounding(gang, ending)]):
        doubt = f"it is not known whether {unknown} would then let it start"
        return f"the end of {names} would make that room, but {doubt}; ask for less"
    assert gang.outlook
    if competitors := listed(gang.outlook.endless_competitors(ending), 3):
        return f"the end of {names} would make that room, but {competitors} may take it first and keep it; ask for less"
    return f"wait for {names} to end"


def _not_simulated(gang: WaitingGang) -> Iterator[str]:
    """The constraints that are not simulated, and for which the scheduler could still refuse a node that has room."""
    specs = [each["spec"] for each in gang.templates]
    spreads = (each for spec in specs for each in list_at(spec, "topologySpreadConstraints"))
    scheduler = gang.scheduler
    for name, applies in {
        "the pods that it has not created yet": not specs,
        "its pod affinity": any(
            list_at(spec, "affinity", kind, _REQUIRED) for spec in specs for kind in ("podAffinity", "podAntiAffinity")
        ),
        "its topology spread": any(each.get("whenUnsatisfiable") == "DoNotSchedule" for each in spreads),
        "its host ports": any(map(takes_host_port, gang.templates)),
        "its volumes": any(_is_tied_to_nodes(gang, name) for each in gang.templates for name in claim_names(each)),
        "its devices": any(spec.get("resourceClaims") for spec in specs)
        or any(name.startswith(_SHARED_DEVICES) for pod in gang.attempt.pods for name in pod.needs),
        "its subgroups": list_at(gang.group, "spec", "subGroupPolicy"),
        "its network topology": gang.has_hard_topology and gang.surroundings.hypernodes is None,
        "the scheduler's shard": scheduler and scheduler.flag("scheduler-sharding-mode") == "hard",
        "the scheduler's config": scheduler and scheduler.volcano and not scheduler.config,
    }.items():
        if applies:
            yield name
    for name, options in scheduler.plugins.items() if scheduler else ():
        keeps_room = any(map_at(options, "arguments").get(key) for key in _KEEP_ROOM_FOR_DEVICES)
        if name in _PLUGINS_WITH_OTHER_RULES or name not in PLUGINS or keeps_room:
            yield f"`{name}`"


def _lost_to_rounding(gang: WaitingGang, ending: list[Holder]) -> Iterator[str]:
    """While another queue wants more, `proportion` may give a queue only almost all of a resource."""
    assert gang.outlook
    session = gang.outlook.session
    if not (session.limits and "proportion" in session.quota_plugins):
        return
    ledger = gang.state.ledger.minus(ending)
    if any(any(needs.values()) for name, needs in ledger["waiting"].items() if name != gang.queue_name):
        wanted = total([ledger["used"].get(gang.queue_name, {}), *(pod.needs for pod in gang.attempt.pods)])
        if any(need and need == session.limits.size.get(name) for name, need in counted_needs(wanted)):
            yield "the rounding of `proportion`"


def _is_tied_to_nodes(gang: WaitingGang, claim: str) -> bool:
    """Whether the claim may restrict the choice of nodes. A volume that many nodes can mount is network storage."""
    modes = list_at(map_at(gang.state.storage.claims, claim), "spec", "accessModes")
    return not any(mode.endswith("Many") for mode in modes)


def _left_on_other_nodes(gang: WaitingGang, obstacle: Obstacle, plain: Finding) -> Finding | None:
    """After a queue moves to another scheduler, its pods on the old pool count against the size of the new pool."""
    if not (gang.scheduler and isinstance(obstacle, Shortage)):
        return None
    found = outgrown_pool(gang.queue_name, gang.scheduler, gang.state, {obstacle.limit.resource: obstacle.need})
    return found and replace(found, hint=plain.hint)


def _taken_by_other_schedulers(gang: WaitingGang, obstacle: Obstacle, plain: Finding) -> Finding | None:
    """Waiting does not help against another scheduler's pods, as more of them may come."""
    if not gang.scheduler or (isinstance(obstacle, Shortage) and obstacle.gate != "overcommit"):
        return None
    resource = obstacle.limit.resource if isinstance(obstacle, Shortage) else obstacle.resource
    intruders = foreign_pods(gang.scheduler, gang.state)
    found = any(resource in pod.needs for pod in intruders) and crowded_pool(gang.scheduler, intruders, gang.state)
    return replace(found, message=f"{plain.message}; {found.message}") if found else None
