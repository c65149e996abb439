"""Checks of the schedulers' node pools, and of the nodes on which the components themselves run."""

from collections import defaultdict
from collections.abc import Iterator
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
    # A kube-scheduler without a pool replaces the default scheduler, which uses every node anyway.
    active = [each for each in state.schedulers if each.replicas and (each.kind is not KUBE_SCHEDULER or each.pool)]
    # Of two schedulers that overlap, the finding asks the later one in this order to change.
    ranked = sorted(active, key=lambda each: (bool(state.nodes) and not each.pool, not each.primary))
    earlier, earlier_without_hard_shard, reported = _PoolIndex(), _PoolIndex(), set()
    for pool in (_Pool(each, {node.name for node in state.pool_of(each)}) for each in ranked):
        # Two hard shards never use one node at the same time.
        name, has_hard_shard = pool.scheduler.scheduler_name, pool.scheduler.sharding == "hard"
        index = earlier_without_hard_shard if has_hard_shard else earlier
        overlapping = index.overlapping(pool, nodes_known=bool(state.nodes))
        other = next((each for each in overlapping if each.scheduler.scheduler_name != name), None)
        if other and name not in reported:
            reported.add(name)
            yield _overlap(pool, other)
        earlier.add(pool)
        if not has_hard_shard:
            earlier_without_hard_shard.add(pool)


class _Pool(NamedTuple):
    scheduler: Scheduler
    nodes: set[str]

    @property
    def label_keys(self) -> frozenset[str]:
        return frozenset(key for key, _ in self.scheduler.pool)

    @property
    def claims(self) -> list[object]:
        """Its nodes and its labels. Two pools that have one of these in common overlap."""
        return [*sorted(self.nodes), *sorted(self.scheduler.pool)]


class _PoolIndex:
    """Finds the pools that overlap a pool without comparing every pair, as a profile may have 1,000 schedulers."""

    def __init__(self) -> None:
        self._by_claim: dict[object, list[_Pool]] = defaultdict(list)
        self._by_label_keys: dict[frozenset[str], list[_Pool]] = defaultdict(list)

    def add(self, pool: _Pool) -> None:
        self._by_label_keys[pool.label_keys].append(pool)
        for claim in pool.claims:
            self._by_claim[claim].append(pool)

    def overlapping(self, pool: _Pool, *, nodes_known: bool) -> Iterator[_Pool]:
        for claim in pool.claims:
            yield from self._by_claim.get(claim, ())
        own_keys = pool.label_keys
        for keys, pools in self._by_label_keys.items():
            either_has_every_node = not own_keys or not keys
            # If the nodes are unknown, only different values of one label prove that two pools are separate.
            if either_has_every_node or not (nodes_known or (keys == own_keys and len(keys) == 1)):
                yield from pools


def _overlap(pool: _Pool, other: _Pool) -> Finding:
    name, shared = pool.scheduler.scheduler_name, pool.nodes & other.nodes
    extent = f"share {counted(len(shared), 'node')} ({listed(sorted(shared), 3)})" if shared else "may overlap"
    message = (
        f'the node pools of "{name}" and "{other.scheduler.scheduler_name}" {extent}, '
        "so both may fill one node, or evict each other's pods"
    )
    return Rule.POOLS_OVERLAP.about(f"scheduler {name}", message, _own_pool(pool.scheduler))


def _own_pool(scheduler: Scheduler) -> Remedy:
    if scheduler.profile:
        return in_profile(scheduler, "give each a `nodePool`, with different values of one label", "nodePool")
    hint = "give it nodes of its own with --node-selector=LABEL:VALUE; Volcano ignores an entry that has no colon"
    return Remedy(hint, (kubectl_on(scheduler, "edit"),))


@check(ClusterState)
def empty_pools(state: ClusterState) -> Iterator[Finding]:
    for scheduler in state.schedulers if state.nodes else ():
        if not state.pool_of(scheduler) and not scheduler.autoscaled:
            yield empty_pool(scheduler, state)


def empty_pool(scheduler: Scheduler, state: ClusterState) -> Finding:
    hint = "label its nodes, or set `nodePool.autoscaled: true` if an autoscaler adds them"
    keys = {key for key, _ in scheduler.pool}
    if in_use := {f"{key}={node.labels[key]}" for node in state.nodes or () for key in keys & node.labels.keys()}:
        hint = f"the nodes have {listed(sorted(in_use))}, so check the pool's spelling; otherwise {hint}"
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
