"""The nodes that schedulers hand out, and those that components themselves run on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl, kubectl_on
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.component_kinds import AGENT, KUBE_SCHEDULER
from volchart.model.fields import list_at, map_at
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState
from volchart.wording import counted, listed


@check(ClusterState)
def overlapping_pools(state: ClusterState) -> Iterator[Finding]:
    # A kube-scheduler without a pool stands in for the default scheduler, which is on every node anyway.
    active = [each for each in state.schedulers if each.replicas and (each.kind is not KUBE_SCHEDULER or each.pool)]
    # Of two that overlap, the later one here is told to change.
    ranked = sorted(active, key=lambda each: (bool(state.nodes) and not each.pool, not each.primary))
    pools = [_Pool(each, {node.name for node in state.pool_of(each)}) for each in ranked]
    reported = set()
    for pool, suspects in _with_suspects(pools):
        name = pool.scheduler.scheduler_name
        other = next((each for each in suspects if pool.overlaps(each, nodes_known=bool(state.nodes))), None)
        if other and name not in reported:
            reported.add(name)
            shared = pool.nodes & other.nodes
            extent = f"share {counted(len(shared), 'node')} ({listed(sorted(shared), 3)})" if shared else "may overlap"
            message = (
                f'the node pools of "{name}" and "{other.scheduler.scheduler_name}" {extent}, '
                "so both may fill one node, or evict each other's pods"
            )
            yield Rule.POOLS_OVERLAP.about(f"scheduler {name}", message, _own_pool(pool.scheduler))


class _Pool(NamedTuple):
    scheduler: Scheduler
    nodes: set[str]

    @property
    def labels(self) -> set[str]:
        return {label for label, _ in self.scheduler.pool}

    def overlaps(self, other: "_Pool", *, nodes_known: bool) -> bool:
        own, theirs = self.scheduler, other.scheduler
        if own.sharding == theirs.sharding == "hard":  # a node is in use in one shard at a time
            return False
        certain = not own.pool or not theirs.pool or not own.pool.isdisjoint(theirs.pool)
        # Without the nodes, only different values of one label rule it out.
        possible = not nodes_known and (len(self.labels) > 1 or self.labels != other.labels)
        shared = not self.nodes.isdisjoint(other.nodes)
        return own.scheduler_name != theirs.scheduler_name and (shared or certain or possible)


def _with_suspects(pools: list[_Pool]) -> Iterator[tuple[_Pool, list[_Pool]]]:
    """Each pool, with the first one that has each trait by which two can overlap. That spares a look at every pair."""
    first: dict[tuple[object, bool], int] = {}
    for index, pool in enumerate(pools):
        claims = [*pool.scheduler.pool, *pool.nodes]
        asked = product((*claims, ("any",), ("no selector",), ("other labels",)), (False, True))
        yield pool, [pools[each] for each in sorted({first[trait] for trait in asked if trait in first})]
        general = {"any": True, "no selector": not pool.scheduler.pool, "other labels": pool.labels != pools[0].labels}
        for trait in (*claims, *((name,) for name, holds in general.items() if holds)):
            first.setdefault((trait, pool.scheduler.sharding == "hard"), index)


def _own_pool(scheduler: Scheduler) -> Remedy:
    if scheduler.profile:
        return in_profile(scheduler, "give each a `nodePool`, with different values of one label", "nodePool")
    hint = "give it nodes of its own with --node-selector=LABEL:VALUE; Volcano drops an entry that has no colon"
    return Remedy(hint, (kubectl_on(scheduler, "edit"),))


@check(ClusterState)
def empty_pools(state: ClusterState) -> Iterator[Finding]:
    for scheduler in state.schedulers if state.nodes else ():
        if not state.pool_of(scheduler) and not scheduler.autoscaled:
            yield empty_pool(scheduler)


def empty_pool(scheduler: Scheduler) -> Finding:
    hint = "label its nodes, or set `nodePool.autoscaled: true` if an autoscaler adds them"
    remedy = Remedy(hint, (kubectl("label", "node", "NODE", "=".join(min(scheduler.pool))),))
    if scheduler.autoscaled:
        remedy = Remedy("the pool is autoscaled, so see why the autoscaler adds no node for the pending pods")
    message = f'scheduler "{scheduler.scheduler_name}" has no nodes: none is labelled {scheduler.pool_text}'
    return Rule.EMPTY_POOL.about(f"scheduler {scheduler.scheduler_name}", message, remedy)


@check(ClusterState)
def unplaceable_components(state: ClusterState) -> Iterator[Finding]:
    stranded = defaultdict(list)
    for component in (each for each in state.components if state.nodes is not None and not each.ready_replicas):
        selector = map_at(component.pod, "nodeSelector")
        matching = [node for node in state.nodes or () if selector.items() <= node.labels.items()]
        if component.kind is AGENT:
            tolerations = list_at(component.pod, "tolerations")
            if state.nodes and all(node.barring_taint(tolerations) for node in matching):
                hint = "label its nodes, or change `agent.nodeSelector` or `agent.tolerations`"
                yield Rule.PLACEMENT.about(component.ref, f"{component} would run on no node", Remedy(hint))
        elif selector and not matching:
            stranded[f"no node has {listed(f'{key}={value}' for key, value in selector.items())}"].append(component)
        elif matching and all(node.barring_taint(list_at(component.pod, "tolerations")) for node in matching):
            stranded["every node that fits has a taint that is not tolerated"].append(component)
    for cause, components in stranded.items():
        hint = "change `placement`, `nodeSelector` or `tolerations`; managed clusters have no control-plane nodes"
        components.sort(key=lambda each: each.ref)
        message = f"{listed(components)} would stay Pending: {cause}"
        yield Rule.PLACEMENT.about(components[0].ref, message, Remedy(hint))
