"""Whether `preempt` and `reclaim` can ever act under a scheduler's config, and which plugin prevents it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from semver import Version

from volchart.catalog.plugins import PLUGINS
from volchart.catalog.versions import SINCE_1_14_2
from volchart.checks.configs import running_configs
from volchart.checks.registry import check
from volchart.checks.remedies import in_config
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.containers import go_bool
from volchart.model.queues import ROOT_QUEUE, Queue
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState
from volchart.model.tiers import OBJECTORS, deciding_tiers, enqueue_gates, is_on
from volchart.wording import listed


class _Eviction(NamedTuple):
    rule: Rule
    actions: tuple[str, str]  # the one that evicts pod by pod, and the one that evicts whole gangs
    switch: str
    chooser: str  # the plugin that ought to choose the victims


_PREEMPT = _Eviction(Rule.IDLE_PREEMPT, ("preempt", "gangpreempt"), "enablePreemptable", "`priority`")
_RECLAIM = _Eviction(Rule.IDLE_RECLAIM, ("reclaim", "gangreclaim"), "enableReclaimable", "`capacity` or `proportion`")

# The effect, a hint, and the profile key to change.
_Obstacle = tuple[str, str, str]


@check(ClusterState)
def evictions(state: ClusterState) -> Iterator[Finding]:
    for scheduler, version in running_configs(state):
        for kind in (_PREEMPT, _RECLAIM):
            if not (action := next((each for each in kind.actions if each in scheduler.actions), "")):
                continue
            # An action evicts nothing unless some plugin reports jobs as starving.
            if _has_known_plugins(scheduler) and deciding_tiers(scheduler, "enableJobStarving"):
                yield from _blind_tiers(scheduler, kind, action)
            for effect, hint, key in obstacles_to(action, scheduler, version, state):
                message = f'`{action}` of "{scheduler.scheduler_name}" {effect}'
                yield kind.rule.about(scheduler.ref, message, in_config(scheduler, hint, key))


def obstacles_to(action: str, scheduler: Scheduler, version: Version, state: ClusterState) -> list[_Obstacle]:
    """What prevents the action from evicting pods. The scheduler need not have the action yet."""
    kind = _PREEMPT if action in _PREEMPT.actions else _RECLAIM
    found = _against_preempt(scheduler) if kind is _PREEMPT else _against_reclaim(scheduler, version, state)
    return [*found, *(_no_victims(scheduler, kind, action) if _has_known_plugins(scheduler) else ())]


def _has_known_plugins(scheduler: Scheduler) -> bool:
    """The effect of a custom plugin is unknown, so configs that have one are not analysed."""
    return scheduler.plugins.keys() <= PLUGINS.keys()


def _never_enqueued(gates: list[str], when: str) -> _Obstacle:
    names = listed(f"`{name}`" for name in gates)
    effect = f"cannot act {when}: it skips jobs that are not enqueued, and {names} will not enqueue them"
    hint = "remove overcommit" if gates == ["overcommit"] else f"set `enableJobEnqueued: false` on {names}"
    return effect, hint, "plugins"


def _against_preempt(scheduler: Scheduler) -> Iterator[_Obstacle]:
    if gates := enqueue_gates(scheduler):
        yield _never_enqueued(gates, "on a full pool" if gates == ["overcommit"] else "in a queue that is full")
    if go_bool(scheduler.flag("priority-class")) is False:
        yield "sees no job's priority under --priority-class=false", "remove that flag", "extraArgs"


def _against_reclaim(scheduler: Scheduler, version: Version, state: ClusterState) -> Iterator[_Obstacle]:
    gates, queues = enqueue_gates(scheduler), state.served_by(scheduler)
    if "overcommit" in gates:
        yield _never_enqueued(["overcommit"], "on a full pool")
    if not state.knows_all_queues:
        return
    if "capacity" in gates and scheduler.hierarchical:
        if not SINCE_1_14_2.has(version):  # the root is as large as the pool
            yield _never_enqueued(["capacity"], "on a full pool")
        elif parent := _capped_parent(queues):
            yield _never_enqueued(["capacity"], f'between the children of "{parent}" once that is full')
    capacity = scheduler.plugins.get("capacity")
    has_shares = any(each.deserved or each.guarantee for each in queues)  # Volcano raises `deserved` to the guarantee
    if capacity and is_on(capacity, "enablePreemptive") and not has_shares:
        effect = "never acts: under `capacity` it serves only a queue that is below its `deserved`"
        yield effect, "give the queues `deserved`", "actions"
    if queues and all(each.spec.get("reclaimable") is False for each in queues):
        yield (
            "never acts: every queue has `reclaimable: false`",
            "remove that from the queues that may borrow",
            "queues",
        )


def _capped_parent(queues: list[Queue]) -> str:
    children = Counter(each.parent for each in queues if each.deserved and each.parent != ROOT_QUEUE)
    return next((each.name for each in queues if each.capability and children[each.name] > 1), "")


def _no_victims(scheduler: Scheduler, kind: _Eviction, action: str) -> Iterator[_Obstacle]:
    if not deciding_tiers(scheduler, "enableJobStarving"):
        hint = "add `gang` or `priority`, and leave its `enableJobStarving` on"
        yield "never acts: no plugin tells it which jobs lack pods", hint, "plugins"
    if action != kind.actions[0]:
        return  # the actions for whole gangs disregard the switches below
    tiers = deciding_tiers(scheduler, kind.switch)
    if not tiers:
        yield (
            "never acts: no plugin offers it pods to evict",
            f"add {kind.chooser}, and leave its `{kind.switch}` on",
            "plugins",
        )
    elif all("gang" in tier for tier in tiers):
        effect = "never evicts a job that needs all its pods: `gang` lets only pods above a job's minimum be evicted"
        others = {name for tier in tiers for name in tier} - {"gang", *OBJECTORS}
        hint = f"set `{kind.switch}: false` on `gang`" + ("" if others else f", and add {kind.chooser} to its tier")
        yield effect, hint, "plugins"


def _blind_tiers(scheduler: Scheduler, kind: _Eviction, action: str) -> Iterator[Finding]:
    """The first tier that finds pods to evict decides alone, even if its plugins ignore priorities and shares."""
    tiers = deciding_tiers(scheduler, kind.switch) if action == kind.actions[0] else []
    if tier := next((tier for tier in tiers if set(tier) <= set(OBJECTORS)), None):
        names = listed(f"`{name}`" for name in tier)
        victims = "of the same or a higher priority" if kind is _PREEMPT else "from a queue that is within its share"
        message = f'`{action}` of "{scheduler.scheduler_name}" can evict pods {victims}: one tier asks only {names}'
        hint = f"put {names} in the tier of {kind.chooser}, or set `{kind.switch}: false` there"
        yield Rule.BLIND_EVICTION.about(scheduler.ref, message, in_config(scheduler, hint, "plugins", tier[0]))
