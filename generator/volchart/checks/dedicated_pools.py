"""Whether other schedulers' pods can get onto a scheduler's node pool, or already run there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain

from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.labels import DEDICATED
from volchart.model.nodes import Node
from volchart.model.pods import Pod
from volchart.model.resources import figure, measure, total
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState
from volchart.wording import counted, listed, quoted

# Every node runs a few other pods. In a pool that is not dedicated, they may use this share without a finding.
_TOLERABLE_SHARE = Decimal("0.1")
_MOST_PER_COMMAND = 50


@check(ClusterState)
def undermined_pools(state: ClusterState) -> Iterator[Finding]:
    """Pods get tolerations by their `schedulerName`, so the pods of any scheduler with the same name get them too."""
    running = [each for each in state.schedulers if each.replicas]
    without_pool, by_label = [each for each in running if not each.pool], defaultdict(list)
    for scheduler in running:
        for label in scheduler.pool:
            by_label[label].append(scheduler)
    for scheduler in (each for each in running if each.dedicated):
        labels = scheduler.pool.union(*(node.labels.items() for node in state.pool_of(scheduler)))
        names = set(scheduler.scheduler_names)
        sharing = chain(without_pool, *(by_label.get(label, ()) for label in sorted(labels)))
        if rivals := [each for each in sharing if each is not scheduler and not names.isdisjoint(each.scheduler_names)]:
            yield _undermined(scheduler, rivals)


def _undermined(scheduler: Scheduler, rivals: Sequence[Scheduler]) -> Finding:
    own, first = scheduler.scheduler_name, rivals[0]
    name = next(name for name in scheduler.scheduler_names if name in first.scheduler_names)
    cause = "has a pool that overlaps it" if first.pool else "has no pool"
    message = f'the pool of "{own}" is not dedicated, as "{first.scheduler_name}" also answers to "{name}" and {cause}'
    others = list(dict.fromkeys(each.scheduler_name for each in rivals))
    remedy = in_profile(scheduler, f"give {quoted(others, 3)} a `nodePool` with other nodes", "nodePool", "dedicated")
    return Rule.POOL_NOT_DEDICATED.about(f"scheduler {own}", message, remedy, factors=frozenset(others))


@check(ClusterState)
def untainted_nodes(state: ClusterState) -> Iterator[Finding]:
    for scheduler in (each for each in state.schedulers if each.dedicated):
        if names := [node.name for node in state.pool_of(scheduler) if not _is_dedicated(node)]:
            message = (
                f'the pool of "{scheduler.scheduler_name}" is open to every pod on {counted(len(names), "node")} '
                f"without the taint {DEDICATED}: {listed(names)}"
            )
            hint = "once the scheduler's pods get their toleration, taint the nodes and their node group"
            remedy = Remedy(hint, (_taint_command(scheduler),))
            yield Rule.UNTAINTED_NODES.about(f"scheduler {scheduler.scheduler_name}", message, remedy)


@check(ClusterState)
def stray_taints(state: ClusterState) -> Iterator[Finding]:
    dedicated = [each for each in state.schedulers if each.dedicated]
    tainted = (node for node in state.nodes or () if _is_dedicated(node))
    if names := [node.name for node in tainted if not any(each.in_pool(node) for each in dedicated)]:
        message = f"the taint {DEDICATED} keeps every scheduler's pods off {listed(names)}, outside any dedicated pool"
        hint = "set `nodePool.dedicated: true` on their scheduler, or remove the taint"
        yield Rule.STRAY_TAINT.about(
            "nodes", message, Remedy(hint, (kubectl("taint", "nodes", *names, f"{DEDICATED}-"),))
        )


@check(ClusterState)
def crowded_pools(state: ClusterState) -> Iterator[Finding]:
    for scheduler in state.schedulers if state.pods else ():
        found = crowded_pool(scheduler, foreign_pods(scheduler, state), state)
        if found and not _is_last_open_pool(scheduler, state):
            yield found


def _is_last_open_pool(scheduler: Scheduler, state: ClusterState) -> bool:
    """Whether every other node is dedicated or tainted, so that ordinary pods have to run on this pool."""
    dedicated = [each for each in state.schedulers if each.dedicated]
    others = (node for node in state.nodes or () if not scheduler.in_pool(node) and not node.barring_taint(()))
    return not scheduler.dedicated and all(any(each.in_pool(node) for each in dedicated) for node in others)


def foreign_pods(scheduler: Scheduler, state: ClusterState) -> list[Pod]:
    """The pods that other schedulers placed on this pool, without system pods and Volcano's own."""
    nodes = {node.name for node in state.pool_of(scheduler)} if scheduler.pool else set()
    system_namespaces = {"kube-system", *(each.namespace for each in state.components)}
    return [
        pod
        for pod in state.pods or ()
        if pod.node in nodes and pod.scheduler not in scheduler.scheduler_names
        if not pod.belongs_to_its_node and pod.namespace not in system_namespaces
    ]


def crowded_pool(scheduler: Scheduler, intruders: Sequence[Pod], state: ClusterState) -> Finding | None:
    size, taken = total(node.allocatable for node in state.pool_of(scheduler)), total(pod.needs for pod in intruders)
    shares = {name: need / size[name] for name, need in taken.items() if size.get(name)}
    worst = max(shares, key=shares.__getitem__, default=None)
    if not worst or (shares[worst] < _TOLERABLE_SHARE and not scheduler.dedicated):
        return None
    name, others = scheduler.scheduler_name, sorted({pod.scheduler for pod in intruders})
    taking = f"{counted(len(intruders), 'pod')} of {listed(others)} {'take' if intruders[1:] else 'takes'}"
    share = f"{figure(worst, taken[worst])} of the {measure(worst, size[worst])}"
    message = f'{taking} {share} in the pool of "{name}": {listed(intruders, 3)}'
    return Rule.FOREIGN_PODS.about(f"scheduler {name}", message, _clearing(scheduler, intruders, state))


def _clearing(scheduler: Scheduler, intruders: Sequence[Pod], state: ClusterState) -> Remedy:
    """A taint does not move running pods, so they must be deleted. Bare pods are left out, as they would be lost."""
    if _is_last_open_pool(scheduler, state):
        return Remedy("they have no other nodes to go to, so add nodes")
    by_namespace = defaultdict(list)
    for pod in [each for each in intruders if each.controller][:_MOST_PER_COMMAND]:
        by_namespace[pod.namespace].append(pod.name)
    deletions = (kubectl("delete", "pod", *names, namespace=namespace) for namespace, names in by_namespace.items())
    clear = "taint the nodes, and then delete those pods so that they start elsewhere"
    if scheduler.dedicated:
        return Remedy(clear, (_taint_command(scheduler), *deletions))
    # The pool is not dedicated, so a taint would keep the scheduler's own pods off it too.
    if scheduler.profile:
        return in_profile(scheduler, f"set `nodePool.dedicated: true`; once that has rolled out, {clear}", "nodePool")
    return Remedy("adopt the scheduler with `volchart adopt`, and set `nodePool.dedicated: true`")


def _is_dedicated(node: Node) -> bool:
    return any(taint["key"] == DEDICATED and taint["effect"] != "PreferNoSchedule" for taint in node.taints)


def _taint_command(scheduler: Scheduler) -> str:
    label, values = min(scheduler.pool)[0], sorted(value for _, value in scheduler.pool)
    selector = f"{label}={values[0]}" if len(values) == 1 else f"{label} in ({','.join(values)})"
    return kubectl("taint", "nodes", "-l", selector, f"{DEDICATED}:NoSchedule", "--overwrite")
