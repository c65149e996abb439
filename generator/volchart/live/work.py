"""The unfinished work in queues."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from volchart.kube.client import Kube
from volchart.model import kinds
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.fields import value_at
from volchart.model.objects import is_finished, name_of, namespace_of, title_of, uid_of
from volchart.model.pods import Work
from volchart.model.queues import queue_of
from volchart.model.state import LiveState
from volchart.workloads.admission import scheduler_for
from volchart.workloads.kinds import read_workload

UNFINISHED_PODS = "status.phase!=Succeeded,status.phase!=Failed"
QUEUED_PODS = f"{UNFINISHED_PODS},spec.schedulerName!={DEFAULT_SCHEDULER}"  # those that may be in a queue


def unfinished_work(kube: Kube, state: LiveState, queues: Collection[str]) -> dict[str, list[Work]]:
    """The work in each of `queues`, leaving out the empty ones. `state` must already have the pods."""
    found = defaultdict(list)
    for queue, work in _work(kube, state) if queues else ():
        if queue in queues:
            found[queue].append(work)
    return dict(found)


def _work(kube: Kube, state: LiveState) -> Iterator[tuple[str, Work]]:
    names_in_group = defaultdict(set)
    for pod in state.pods or ():
        names_in_group[pod.namespace, pod.group].add(pod.scheduler)
    counted = set()
    for job in kube.list(kinds.VOLCANO_JOB):
        counted.add((uid_of(job), queue_of(job)))
        if not is_finished(job) and (workload := read_workload(job)):
            names = (scheduler_for(role, workload.namespace, state) for role in workload.roles)
            yield queue_of(job), Work(title_of(job), frozenset(names))
    for group in kube.list(kinds.POD_GROUP):
        owner = value_at(group, "metadata", "ownerReferences", 0)
        if not is_finished(group) and not (owner and (owner["uid"], queue_of(group)) in counted):
            title = title_of(group) + (f" (of {owner['kind']} {owner['name']})" if owner else "")
            # A PodGroup without pods most likely comes from an operator, and operators always name `volcano`.
            names_given = names_in_group[namespace_of(group), name_of(group)] or {VOLCANO}
            yield queue_of(group), Work(title, frozenset(names_given))
    for pod in state.pods or ():
        if pod.queue and not pod.group:  # its PodGroup has not been created yet
            yield pod.queue, Work(f"Pod {pod}", frozenset({pod.scheduler}))
