"""Works out, without an API server, whether the ownership policies would admit a workload."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.fields import text_at
from volchart.model.labels import QUEUE_ANNOTATION
from volchart.model.objects import controller_of, is_finished, title_of
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.state import ClusterState
from volchart.workloads.kinds import KINDS, kind_of
from volchart.workloads.model import PodRole

POLICED_KINDS = tuple(kind for kind in KINDS if kind.policed)


def scheduler_for(role: PodRole, namespace: str, state: ClusterState) -> str:
    """The scheduler that gets these pods once defaults and routes have applied. Empty if it cannot be known."""
    implied = _name_for_jobs(state) if role.implied_scheduler is None else role.implied_scheduler
    named = role.scheduler.value or implied
    routable = named == VOLCANO or (role.group and named == DEFAULT_SCHEDULER)
    return state.routes.get(namespace, named) if routable else named


def _name_for_jobs(state: ClusterState) -> str:
    return state.by_name[state.primary].name_for_work if state.primary else VOLCANO


def queue_for(role: PodRole, namespace: str, state: ClusterState) -> str:
    """The queue that the manifest selects. Empty if the queue depends on a PodGroup that the pods name."""
    queue = role.queue.value or ("" if role.group else DEFAULT_QUEUE)
    if queue == DEFAULT_QUEUE and state.reads_namespaces and role.takes_namespace_queue:
        return text_at(state.namespaces.get(namespace), "metadata", "annotations", QUEUE_ANNOTATION) or queue
    return queue


def breaches(state: ClusterState, scheduler: str, queue: str, namespace: str) -> Iterator[Finding]:
    """The ownership rules that this combination breaks, whether or not they are enforced.

    An empty argument means that the value is unknown. Each finding's subject is the scheduler whose policy is broken.
    """
    if not queue or scheduler == DEFAULT_SCHEDULER:
        return
    owner, scheduler = state.owner_of(queue), state.resolve(scheduler, queue)
    if scheduler and owner and owner != scheduler:
        message = f'queue "{queue}" belongs to scheduler "{owner}", not "{scheduler}"'
        yield Rule.FOREIGN_QUEUE.finding(message, subject=owner)
    named = state.by_name.get(scheduler)
    if named and not named.primary and scheduler in state.owned and owner != scheduler:
        message = f'scheduler "{scheduler}" takes work only in its own queues, and "{queue}" is not one of them'
        yield Rule.FOREIGN_QUEUE.finding(message, subject=scheduler)
    target = state.queues.get(queue)
    closed = target and namespace and target.namespaces and namespace not in target.namespaces
    if target and closed and (owner or scheduler in ("", target.scheduler) or target.restricted):
        message = f'namespace "{namespace}" may not submit to queue "{queue}"'
        yield Rule.NAMESPACE_NOT_ALLOWED.finding(message, subject=target.scheduler, factors=frozenset({queue}))


def offences(manifest: Manifest, state: ClusterState, policies: Collection[str]) -> list[Finding]:
    """The reasons for which these schedulers' policies would deny this object if it were created now."""
    kind = kind_of(manifest)
    if not kind or not kind.policed:
        return []
    workload = kind.read(manifest)
    namespace = workload.namespace
    return [
        replace(breach, subject=title_of(manifest))
        for role in workload.roles
        for breach in breaches(
            state, scheduler_for(role, namespace, state), queue_for(role, namespace, state), namespace
        )
        if breach.subject in policies
    ]


def live_offences(manifests: Iterable[Manifest], state: ClusterState, policies: Collection[str]) -> Iterator[Finding]:
    """The first violation of each live object, except objects that have finished or whose owner is checked."""
    for manifest in manifests:
        if not is_finished(manifest) and not _has_policed_owner(manifest):
            yield from offences(manifest, state, policies)[:1]


def _has_policed_owner(manifest: Manifest) -> bool:
    owner = kind_of(controller_of(manifest))
    return bool(owner and owner.policed)
