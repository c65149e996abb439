"""Pods that were created for one node pool, and whose queue or scheduler now uses another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from volchart.checks.registry import check
from volchart.checks.remedies import kubectl, kubectl_patch
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.fields import list_at
from volchart.model.nodes import Taint, taint_text, tolerated
from volchart.model.pods import Pod
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.resources import ZERO, Amounts, figure, measure, total
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, PlannedState
from volchart.wording import counted, listed

_MOST_COMMANDS = 20
_ANY_NEED = Decimal("1e-9")


@check(ClusterState)
def stranded_pods(state: ClusterState) -> Iterator[Finding]:
    """A pod keeps the selector and the tolerations that it was made with."""
    waiting = defaultdict(list)
    for pod in (each for each in state.pods or () if not each.node and not each.pinned_by_owner):
        if scheduler := state.scheduler_of(pod.scheduler, pod.queue or DEFAULT_QUEUE):
            waiting[pod.queue or DEFAULT_QUEUE, scheduler].append(pod)
    for (queue, scheduler), pods in waiting.items():
        for batch in _new_and_old(pods, state):
            yield from stranded_in(queue, scheduler, batch, state)


def _new_and_old(pods: list[Pod], state: ClusterState) -> list[list[Pod]]:
    """Separates the pods that were stranded before a change, because only the others can block the change."""
    old = {str(pod) for pod in pods if _was_stranded(pod, state)}
    return [[pod for pod in pods if str(pod) not in old], [pod for pod in pods if str(pod) in old]]


def _was_stranded(pod: Pod, state: ClusterState) -> bool:
    scheduler = isinstance(state, PlannedState) and state.before.scheduler_of(pod.scheduler, pod.queue or DEFAULT_QUEUE)
    return bool(scheduler and (is_pinned_elsewhere(pod, scheduler) or _barring(pod, scheduler)))


def is_pinned_elsewhere(pod: Pod, scheduler: Scheduler) -> bool:
    return bool(scheduler.pool) and not any(pod.may_have(*each) for each in scheduler.pool)


def stranded_in(queue: str, scheduler: Scheduler, pods: Sequence[Pod], state: ClusterState) -> Iterator[Finding]:
    """`pods` are the waiting pods of one queue and one scheduler."""
    pool = f'the pool of "{scheduler.scheduler_name}"'
    if pinned := [pod for pod in pods if is_pinned_elsewhere(pod, scheduler)]:
        message = f"must have other nodes than {pool} ({scheduler.pool_text})"
        hint = "delete them, so that their controllers recreate them, unless their own manifests ask for those nodes"
        commands = [kubectl("delete", "pod", pod.name, namespace=pod.namespace) for pod in pinned if pod.controller]
        yield _stranded(queue, pinned, message, Remedy(hint, tuple(commands[:_MOST_COMMANDS])), state)
    if intolerant := [pod for pod in pods if _barring(pod, scheduler) and not is_pinned_elsewhere(pod, scheduler)]:
        taints = listed(map(taint_text, _barring(intolerant[0], scheduler)))
        message = f"cannot tolerate {taints} on {pool}; they predate that taint, or were made while admission was down"
        commands = [_toleration_command(pod, scheduler) for pod in intolerant[:_MOST_COMMANDS]]
        yield _stranded(queue, intolerant, message, Remedy("add the toleration to them", tuple(commands)), state)


def _stranded(queue: str, pods: list[Pod], message: str, remedy: Remedy, state: ClusterState) -> Finding:
    fields: dict[str, object] = {"factors": frozenset(map(str, pods))}
    if isinstance(state, PlannedState) and not _was_stranded(pods[0], state):
        fields |= {"blocking": not state.forces(queue)}
        first = (
            "after the change,"
            if state.forces(queue)
            else f"let them start first, or pass --force-queue {queue} and then"
        )
        remedy = remedy._replace(hint=f"{first} {remedy.hint}")
    message = f"{counted(len(pods), 'waiting pod')} ({listed(pods, 3)}) {message}"
    return Rule.STRANDED_PODS.about(f"Queue {queue}", message, remedy, **fields)


def _barring(pod: Pod, scheduler: Scheduler) -> list[Taint]:
    tolerations = list_at(pod.constraints, "tolerations")
    hard = (taint for taint in scheduler.pool_taints if taint["effect"] != "PreferNoSchedule")
    return [taint for taint in hard if not tolerated(taint, tolerations)]


def _toleration_command(pod: Pod, scheduler: Scheduler) -> str:
    """Kubernetes allows tolerations to be added to an existing pod."""
    added = [
        {"key": taint["key"], "operator": "Exists", "effect": taint["effect"]} for taint in _barring(pod, scheduler)
    ]
    change = {"spec": {"tolerations": list_at(pod.constraints, "tolerations") + added}}
    return kubectl_patch("pod", pod.name, change, pod.namespace)


@check(ClusterState)
def outgrown_pools(state: ClusterState) -> Iterator[Finding]:
    for queue in filter(None, state.pods_by_queue):
        scheduler = state.by_name.get(state.server_of(queue))
        if scheduler and scheduler.has_quotas:
            in_use = total(pod.needs for pod in state.pods_by_queue[queue])
            if found := outgrown_pool(queue, scheduler, state, dict.fromkeys(in_use, _ANY_NEED)):
                yield found


def outgrown_pool(queue: str, scheduler: Scheduler, state: ClusterState, needs: Amounts) -> Finding | None:
    """Volcano caps a queue at the size of its pool, and counts its pods on other nodes against that."""
    pool = {node.name: node.allocatable for node in state.pool_of(scheduler)}
    bound = [pod for pod in state.pods_by_queue.get(queue, ()) if pod.node]
    size, used = total(pool.values()), total(pod.needs for pod in bound)
    elsewhere = total(pod.needs for pod in bound if pod.node not in pool and pod.scheduler in scheduler.scheduler_names)
    for name, need in sorted(needs.items()):
        room = size.get(name, ZERO) - used.get(name, ZERO)
        if size.get(name) and room < need <= room + elsewhere.get(name, ZERO):
            message = (
                f'the queue "{queue}" runs {measure(name, elsewhere[name])} outside the pool of '
                f'"{scheduler.scheduler_name}", which Volcano counts against that pool\'s {figure(name, size[name])}, '
                "so it starts no more there"
            )
            remedy = Remedy("add nodes to the pool; the queue's room there also grows as those pods end")
            return Rule.OUTGROWN_POOL.about(f"scheduler {scheduler.scheduler_name}", message, remedy)
    return None
