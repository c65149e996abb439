"""How Volcano schedulers that see each other's queues disturb each other."""

from collections.abc import Iterator

from volchart.catalog.versions import SINCE_1_13, SINCE_1_14_2
from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl, kubectl_on, kubectl_patch
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model import kinds
from volchart.model.queues import ROOT_QUEUE, Queue
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, PlannedState
from volchart.wording import counted, listed, quoted


@check(ClusterState)
def quota_leaks(state: ClusterState) -> Iterator[Finding]:
    """Settings through which one Volcano scheduler's work or reservations shrink another's quota."""
    volcanoes = [each for each in state.volcano_schedulers if each.replicas]
    exposed = [each for each in volcanoes if not each.private and each.config is not None]
    for each in exposed:
        others = (other.scheduler_name for other in volcanoes if other.scheduler_name != each.scheduler_name)
        if other := next(others, None):
            yield from _config_leaks(each, other)
    limited = [each for each in exposed if each.has_quotas]
    for queue in (each for each in state.queues.values() if limited and each.guarantee):
        server = state.server_of(queue.name)
        victims = [each for each in limited if server not in each.scheduler_names]
        if victims and server in state.by_name:
            yield _guarantee_leak(queue, victims)


def _config_leaks(scheduler: Scheduler, other: str) -> Iterator[Finding]:
    name, version = scheduler.scheduler_name, scheduler.version

    def leak(cause: str, message: str, change: str) -> Finding:
        source = scheduler.config_source
        edit = source and kubectl("edit", f"configmap/{source[0]}", namespace=scheduler.namespace)
        hint = f"{change} in the config of {scheduler}, or adopt it and set `ownership.view: private`"
        remedy = Remedy(hint, (edit or kubectl_on(scheduler, "edit"),))
        if scheduler.profile:
            remedy = in_profile(scheduler, f'{change}, or set `ownership.view: private` on "{name}"', "plugins")
        # A profile cannot fix the config of a scheduler that it does not manage, so that is not an obstacle.
        fields = {"blocking": bool(scheduler.profile), "factors": frozenset({cause})}
        return Rule.QUOTA_LEAK.about(f"scheduler {name}", message, remedy, **fields)

    if "proportion" in scheduler.plugins:
        message = f'`proportion` would share out the nodes of "{name}" among the queues of "{other}" too'
        yield leak("proportion", message, "replace that plugin with `capacity`")
    if "overcommit" in scheduler.plugins:
        message = f'`overcommit` would count the backlog of "{other}" against the nodes of "{name}"'
        yield leak("overcommit", message, "remove that plugin")
    if scheduler.hierarchical and version and not SINCE_1_14_2.has(version):
        message = f'in Volcano {version} a queue hierarchy counts the pods of "{other}" against "{name}"'
        yield leak("hierarchy", message, "use Volcano 1.14.2 or later, or do without the hierarchy")


def _guarantee_leak(queue: Queue, victims: list[Scheduler]) -> Finding:
    names = [each.scheduler_name for each in victims]
    message = f'the guarantee of "{queue.name}" would also be taken out of the nodes of {quoted(names, 3)}'
    if all(each.profile for each in victims):
        hint = f"use `deserved` alone, or set `ownership.view: private` on {quoted(names, 3)}"
    else:
        hint = f"use `deserved` alone, or adopt {quoted(names, 3)} and set `ownership.view: private` there"
    remedy = Remedy(hint, (kubectl_patch(kinds.QUEUE.resource, queue.name, {"spec": {"guarantee": None}}),))
    if queue.profile:
        remedy = Remedy(hint, profile=queue.profile, path=(*queue.section, "guarantee"))
    return Rule.QUOTA_LEAK.about(f"Queue {queue.name}", message, remedy, factors=frozenset(names))


@check(ClusterState)
def shared_views(state: ClusterState) -> Iterator[Finding]:
    volcanoes = {each.scheduler_name: each for each in state.volcano_schedulers if each.replicas}
    exposed = {name: each for name, each in volcanoes.items() if not each.private and len(volcanoes) > 1}
    for name, each in exposed.items():
        if each.autoscaled or "enqueue" not in each.actions:
            message = f'"{name}" would also enqueue other schedulers\' jobs, and so make their pods early'
            key = "nodePool" if "enqueue" in each.actions else "actions"
            remedy = in_profile(each, f'set `ownership.view: private` on "{name}"', key)
            yield Rule.EARLY_ENQUEUE.about(f"scheduler {name}", message, remedy)
    old = [each for each in exposed.values() if each.version and not SINCE_1_13.has(each.version)]
    if len(old) > 1:
        message = "in Volcano 1.12, schedulers that share a view keep overwriting each other's totals on the root queue"
        remedy = Remedy("use 1.13 or later, or `ownership.view: private`", (), old[1].profile, ("volcano", "version"))
        yield Rule.SHARED_ROOT_QUEUE.about(f"Queue {ROOT_QUEUE}", message, remedy)


@check(PlannedState)
def visibility(state: PlannedState) -> Iterator[Finding]:
    for scheduler in (each for each in state.own_schedulers if each.volcano):
        others = [each for each in state.volcano_schedulers if each.scheduler_name != scheduler.scheduler_name]
        watchers = [each.scheduler_name for each in others if not each.private]
        pool = state.pool_of(scheduler)
        sharers = [
            f'"{each.scheduler_name}" ({counted(count, "node") if count else "it has no pool"})'
            for each in others
            if (count := sum(map(each.in_pool, pool))) or not each.pool
        ]
        queues = f"its queues are seen by {quoted(watchers)}" if watchers else "no other scheduler sees its queues"
        nodes = f"its nodes are seen by {listed(sharers)}" if sharers else "no other Volcano scheduler sees its nodes"
        if others:
            yield Rule.VISIBILITY.finding(f'scheduler "{scheduler.scheduler_name}": {queues}, and {nodes}')
