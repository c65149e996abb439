"""Whether a live pod's scheduler, its PodGroup's queue and the queue that it asked for agree."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from volchart.checks.remedies import kubectl_patch
from volchart.checks.rules import RULES, Remedy, Rule
from volchart.errors import Finding, suggest
from volchart.files.manifests import Manifest
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.fields import text_at
from volchart.model.kinds import POD_GROUP
from volchart.model.labels import QUEUE_ANNOTATION
from volchart.model.objects import annotations_of, condition, controller_of, namespace_of
from volchart.model.queues import DEFAULT_QUEUE, pod_group_of
from volchart.model.state import LiveState
from volchart.wording import listed
from volchart.workloads.admission import breaches
from volchart.workloads.kinds import kind_of
from volchart.workloads.model import Workload

_OPERATOR_SWITCH = "turn on the operator's Volcano support (docs/recipes.md has each switch), then submit it again"


class Placement(NamedTuple):
    """The scheduler, PodGroup and queue that a set of pods has in common."""

    subject: str  # the workload at the top of their owners
    namespace: str
    scheduler: str
    group: str
    queue: str  # the PodGroup's; empty if there is none
    asked: str  # the queue that the workload names, if any
    by_operator: bool = False  # whether an operator should have put that queue in the PodGroup


def operator_queue(workload: Workload) -> str:
    """The queue that an operator is asked to give the PodGroup, which it does only with its Volcano support on."""
    kind = kind_of(workload.manifest)
    if not kind or kind.policed or not workload.roles:
        return ""
    role = workload.roles[0]
    return role.queue.value if role.operator or role.implied_scheduler != DEFAULT_SCHEDULER else ""


def placement_of(pod: Manifest, subject: str, by_operator: str, groups: Mapping[tuple[str, str], str]) -> Placement:
    """`by_operator` is the workload's `operator_queue`. `groups` has each PodGroup's queue."""
    namespace, group = namespace_of(pod), pod_group_of(pod)
    asked = by_operator or annotations_of(pod).get(QUEUE_ANNOTATION, "")
    scheduler = text_at(pod, "spec", "schedulerName")
    # A Job's pods under an operator are helpers, such as Ray's submitter, and no part of its gang.
    if by_operator and text_at(controller_of(pod), "kind") == "Job" and not group:
        asked = ""
    return Placement(subject, namespace, scheduler, group, groups.get((namespace, group), ""), asked, bool(by_operator))


def is_unnoticed(pod: Manifest, state: LiveState, patience: timedelta) -> bool:
    """Whether the pod names an unknown scheduler, and no scheduler has bound it or set a condition on it."""
    name = text_at(pod, "spec", "schedulerName")
    if not state.knows_all_components or name == DEFAULT_SCHEDULER or name in state.by_name:
        return False
    waited = state.now - datetime.fromisoformat(pod["metadata"]["creationTimestamp"]) >= patience
    return waited and not text_at(pod, "spec", "nodeName") and not condition(pod, "PodScheduled")


def mismatch(pods: Placement) -> Finding | None:
    if not pods.asked or pods.asked == pods.queue:
        return None
    if pods.queue:
        message = f'it asks for queue "{pods.asked}", but its PodGroup {pods.group} is in "{pods.queue}"'
        remedy = Remedy(
            "the PodGroup decides, so move it, or make the pods name its queue",
            (_move(pods, pods.asked),),
        )
        return Rule.QUEUE_MISMATCH.about(
            pods.subject, message, Remedy(_OPERATOR_SWITCH) if pods.by_operator else remedy
        )
    if pods.by_operator and pods.scheduler == DEFAULT_SCHEDULER:
        message = f'it asks for queue "{pods.asked}", but its operator left the pods to {DEFAULT_SCHEDULER}'
        return Rule.QUEUE_MISMATCH.about(pods.subject, message, Remedy(_OPERATOR_SWITCH))
    return None


def unreachable_queue(pods: Placement, state: LiveState) -> Finding | None:
    """Reports a queue in which this scheduler will never start the pods."""
    scheduler = state.scheduler_of(pods.scheduler, pods.queue)
    if not pods.queue or not state.knows_all_queues or (scheduler and not scheduler.volcano):
        return None
    if pods.queue not in state.queues:
        hint = suggest(pods.queue, state.queues.keys() - state.parents)[:200]
        remedy = Remedy("; ".join(filter(None, ["declare it under a scheduler's `queues` in the profile", hint])))
        return Rule.UNKNOWN_QUEUE.about(pods.subject, f'its queue "{pods.queue}" does not exist', remedy)
    if scheduler and not scheduler.sees(state.queues[pods.queue]):
        message = f'its queue "{pods.queue}" is outside the private view of scheduler "{pods.scheduler}"'
        return Rule.HIDDEN_QUEUE.about(pods.subject, f"{message}, which never starts the pods", _rehome(pods, state))
    if scheduler and pods.queue in state.parents and scheduler.hierarchical:
        message = f'its queue "{pods.queue}" has children; a PodGroup there stops all work of a hierarchical scheduler'
        return Rule.NON_LEAF_QUEUE.about(pods.subject, message, _rehome(pods, state))
    return None


def foreign_queue(pods: Placement, state: LiveState) -> Finding | None:
    if pods.scheduler not in state.by_name or not state.knows_all_queues:
        return None
    breach = next(breaches(state, pods.scheduler, pods.queue, pods.namespace), None)
    if not breach:
        return None
    message = f"{breach.message}, yet its PodGroup {pods.group} is there"
    return RULES[breach.rule].about(pods.subject, message, _rehome(pods, state))


def _rehome(pods: Placement, state: LiveState) -> Remedy:
    answering = [each.scheduler_name for each in state.answering.get(pods.scheduler, ())]
    own = [queue for name in answering for queue in state.open_to(name, pods.namespace)]
    own += [DEFAULT_QUEUE] if state.primary in answering and state.accepts(DEFAULT_QUEUE, pods.namespace) else []
    server = state.owner_of(pods.queue) or state.primary
    hint = f'use a queue of "{pods.scheduler}"' + (f" ({listed(own)})" if own else "")
    if server and server not in answering:
        hint += f', or send the pods to "{server}"'
    return Remedy(hint, (_move(pods, own[0]),) if own and pods.group else ())


def _move(pods: Placement, queue: str) -> str:
    return kubectl_patch(POD_GROUP.resource, pods.group, {"spec": {"queue": queue}}, pods.namespace)


def unknown_scheduler(subject: str, name: str, state: LiveState) -> Finding:
    message = f'its pods wait for scheduler "{name}", but no scheduler of that name runs or has looked at them'
    hint = "; ".join(filter(None, ["correct `schedulerName`, or install that scheduler", suggest(name, state.by_name)]))
    return Rule.UNKNOWN_SCHEDULER.about(subject, message, Remedy(hint))
