"""Queues that get no resources under their scheduler's plugins, and queue settings that no plugin reads."""

from collections import defaultdict
from collections.abc import Iterator

from semver import Version

from volchart.catalog.versions import SINCE_1_13, SINCE_1_14
from volchart.checks.configs import running_configs
from volchart.checks.registry import check
from volchart.checks.remedies import in_config, in_queue
from volchart.checks.rules import Rule
from volchart.errors import Finding, closest
from volchart.model.node_groups import NODE_GROUP_LABEL, NodeGroups, node_groups_of
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE, Queue
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, LiveState
from volchart.model.tiers import deciding_tiers
from volchart.wording import listed, quoted


def _in_use(state: ClusterState, scheduler: Scheduler) -> list[Queue]:
    """Every cluster has the queue `default`, so it counts only if it is declared or has pods."""
    queues = (each for each in state.served_by(scheduler) if not each.refuses_new_work)
    return [each for each in queues if each.name != DEFAULT_QUEUE or each.profile or each.name in state.pods_by_queue]


@check(ClusterState)
def starving_queues(state: ClusterState) -> Iterator[Finding]:
    """If no plugin ranks the queues, the oldest is served first and takes all that it asks for."""
    for scheduler, version in running_configs(state):
        ranking = {name for tier in deciding_tiers(scheduler, "enableQueueOrder") for name in tier}
        if "proportion" in scheduler.plugins or "drf" in ranking or not state.knows_all_queues:
            continue
        rivals = defaultdict(list)
        for queue in _in_use(state, scheduler):
            if scheduler.hierarchical or queue.name not in state.parents:
                rank = queue.spec.get("priority") or 0 if ranking else 0
                groups = node_groups_of(queue, state.queues, scheduler)
                rivals[queue.parent if scheduler.hierarchical else "", rank, groups and groups.allowed].append(queue)
        for queues in rivals.values():
            yield from _starvation(scheduler, version, sorted(queues, key=lambda each: each.name), bool(ranking))


def _starvation(scheduler: Scheduler, version: Version, rivals: list[Queue], ranked: bool) -> Iterator[Finding]:
    unranked = [each for each in rivals if not (ranked and each.deserved)]
    greedy = [each for each in unranked if not (each.capability and scheduler.has_quotas)]
    if len({each.team for each in rivals} - {""}) > 1:
        greedy = [each for each in greedy if not each.team]  # the rule `unbounded-team` reports those
    # Up to 1.13, a queue with no `deserved` also goes before every queue that has one.
    losers = unranked if SINCE_1_14.has(version) else rivals
    if not greedy or len(losers) < 2:
        return
    lacking = "`deserved` and no `capability`" if ranked else "limit"
    names = quoted(each.name for each in losers)
    message = (
        f'"{scheduler.scheduler_name}" does not share its pool between the queues {names}: '
        f"one with no {lacking} can take all of it and starve the others"
    )
    remedy = in_queue(greedy[0], "give each a `deserved`, in the ratio in which they should share")
    if not ranked:
        remedy = in_config(scheduler, "add `capacity` or `proportion`, and leave its `enableQueueOrder` on", "plugins")
    yield Rule.STARVING_QUEUE.about(scheduler.ref, message, remedy)


@check(ClusterState)
def queues_without_node_group(state: ClusterState) -> Iterator[Finding]:
    for scheduler, version in running_configs(state):
        if "nodegroup" in scheduler.plugins and state.knows_all_queues:
            queues = _in_use(state, scheduler) or state.served_by(scheduler)
            yield from filter(None, (without_node_group(each, scheduler, version, state) for each in queues))


def without_node_group(queue: Queue, scheduler: Scheduler, version: Version, state: ClusterState) -> Finding | None:
    groups = None if queue.name in state.parents else node_groups_of(queue, state.queues, scheduler)
    if not groups or not (fault := _group_fault(groups, scheduler, version, state)):
        return None
    message = f'under `nodegroup`, the queue "{queue.name}" runs nothing: {fault[0]}'
    return Rule.NO_NODE_GROUP.about(f"Queue {queue.name}", message, in_queue(queue, fault[1]))


def _group_fault(
    groups: NodeGroups, scheduler: Scheduler, version: Version, state: ClusterState
) -> tuple[str, str] | None:
    allowed, barred, lenient = groups
    present = (
        {node.labels.get(NODE_GROUP_LABEL) for node in state.pool_of(scheduler)} if not scheduler.autoscaled else set()
    )
    name_groups = "name its groups under `affinity.nodeGroupAffinity`"
    if allowed:
        absent = present and present.isdisjoint(allowed)
        guess = closest(min(allowed), {each for each in present if each}) if absent else None
        hint = f'did you mean "{guess}"?' if guess else "label its nodes"
        return (f"no node has {NODE_GROUP_LABEL} set to {listed(sorted(allowed))}", hint) if absent else None
    if barred:
        return "its affinity only excludes groups, and allows none", name_groups
    if not SINCE_1_13.has(version):
        return "it has no affinity", name_groups
    if not lenient:
        return (
            "it has no affinity",
            f"{name_groups}, or give the plugin `strict: false` to use nodes that are in no group",
        )
    return (
        ("it has no affinity, and every node is in a group", name_groups) if present and None not in present else None
    )


@check(LiveState)
def unread_queue_settings(state: LiveState) -> Iterator[Finding]:
    """Covers undeclared queues. Declared ones get the same check when their profile is loaded."""
    for scheduler, _ in running_configs(state):
        for queue in (each for each in state.served_by(scheduler) if not each.profile):
            for key, is_set, plugins in (
                ("weight", queue.spec.get("weight", 1) != 1, ("proportion",)),
                ("deserved", queue.deserved and not queue.guarantee, ("capacity",)),
                ("capability", queue.capability, ("capacity", "proportion")),
                ("guarantee", queue.guarantee, ("capacity", "proportion")),
                ("priority", queue.spec.get("priority"), ("capacity", "proportion")),
                ("affinity", queue.spec.get("affinity"), ("nodegroup",)),
            ):
                if is_set and scheduler.plugins.keys().isdisjoint(plugins):
                    message = f'its `{key}` does nothing, as "{scheduler.scheduler_name}" lacks `{plugins[0]}`'
                    instead = {"weight": "use `deserved`", "deserved": "use `weight`"}.get(key, "remove it")
                    remedy = in_queue(queue, f"{instead}, or give the scheduler that plugin")
                    yield Rule.IDLE_QUEUE_SETTING.about(f"Queue {queue.name}", message, remedy)
            if (
                queue.parent != ROOT_QUEUE
                and not scheduler.hierarchical
                and _has_limits(state.queues.get(queue.parent))
            ):
                message = (
                    f'the limits of its parent "{queue.parent}" do not apply to it under "{scheduler.scheduler_name}"'
                )
                remedy = in_config(scheduler, "use the `capacity` plugin with `enableHierarchy: true`", "plugins")
                yield Rule.IDLE_QUEUE_SETTING.about(f"Queue {queue.name}", message, remedy)


def _has_limits(queue: Queue | None) -> bool:
    return bool(queue and queue.capability)
