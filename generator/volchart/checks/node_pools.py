"""The nodes that schedulers hand out, and those that components themselves run on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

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
    pools = [(each, {node.name for node in state.pool_of(each)}, {label for label, _ in each.pool}) for each in active]
    reported = set()
    for (first, nodes, labels), (second, other_nodes, other_labels) in combinations(pools, 2):
        shared = nodes & other_nodes
        certain = not first.pool or not second.pool or not first.pool.isdisjoint(second.pool)
        # Without the nodes, only different values of one label rule it out.
        possible = not state.nodes and (len(labels) > 1 or labels != other_labels)
        if first.scheduler_name == second.scheduler_name or not (shared or certain or possible):
            continue
        if first.sharding == second.sharding == "hard":  # a node is in use in one shard at a time
            continue
        culprit, other = (first, second) if second.primary and not first.primary else (second, first)
        if state.nodes and culprit.pool and not other.pool:
            culprit, other = other, culprit
        if culprit.scheduler_name not in reported:
            reported.add(culprit.scheduler_name)
            extent = f"share {counted(len(shared), 'node')} ({listed(sorted(shared), 3)})" if shared else "may overlap"
            message = (
                f'the node pools of "{culprit.scheduler_name}" and "{other.scheduler_name}" {extent}, '
                "so both may fill one node, or evict each other's pods"
            )
            yield Rule.POOLS_OVERLAP.about(f"scheduler {culprit.scheduler_name}", message, _own_pool(culprit))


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
