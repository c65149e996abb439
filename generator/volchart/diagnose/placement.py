"""Whether a live pod's scheduler, its PodGroup's queue and the queue that it asked for agree."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from volchart.cluster.wording import listed
from volchart.diagnose.findings import Finding, Remedy, kubectl_patch
from volchart.diagnose.install import Install
from volchart.errors import suggest
from volchart.files.manifests import Manifest
from volchart.kube.kinds import POD_GROUP
from volchart.kube.objects import annotations_of, condition, namespace_of
from volchart.profile.queues import DEFAULT_QUEUE
from volchart.workloads.admission import breaches
from volchart.workloads.fields import text_at
from volchart.workloads.kinds import kind_of
from volchart.workloads.model import DEFAULT_SCHEDULER, GROUP_ANNOTATION, QUEUE_ANNOTATION, Workload
from volchart.workloads.roles import controller_of
from volchart.workloads.rules import Rule

_OPERATOR_SWITCH = "turn on the operator's Volcano support (docs/recipes.md has each switch), then submit it again"


class Placement(NamedTuple):
    """What pods that are alike have in common."""

    subject: str  # the workload at the top of their owners
    namespace: str
    scheduler: str
    group: str
    queue: str  # the PodGroup's; empty if there is none
    asked: str  # empty if nothing was asked
    by_operator: bool = False  # whether an operator was to pass that wish on


def operator_queue(workload: Workload) -> str:
    """The queue that an operator is asked to give the PodGroup, which it does only with its Volcano support on."""
    kind = kind_of(workload.manifest)
    if not kind or kind.policed or not workload.roles:
        return ""
    role = workload.roles[0]
    return role.queue.value if role.operator or role.implied_scheduler != DEFAULT_SCHEDULER else ""


def placement_of(pod: Manifest, subject: str, by_operator: str, groups: Mapping[tuple[str, str], str]) -> Placement:
    """`by_operator` is the workload's `operator_queue`. `groups` has each PodGroup's queue."""
    annotations, namespace = annotations_of(pod), namespace_of(pod)
    group = annotations.get(GROUP_ANNOTATION, "")
    asked = by_operator or annotations.get(QUEUE_ANNOTATION, "")
    scheduler = text_at(pod, "spec", "schedulerName")
    # A Job's pods under an operator are helpers, such as Ray's submitter, and no part of its gang.
    if by_operator and text_at(controller_of(pod), "kind") == "Job" and not group:
        asked = ""
    return Placement(subject, namespace, scheduler, group, groups.get((namespace, group), ""), asked, bool(by_operator))


def is_unnoticed(pod: Manifest, install: Install, patience: timedelta) -> bool:
    """Whether it names a scheduler that is not known, and that has shown no sign of life."""
    name = text_at(pod, "spec", "schedulerName")
    if install.programs is None or name == DEFAULT_SCHEDULER or name in install.by_name:
        return False
    waited = install.now - datetime.fromisoformat(pod["metadata"]["creationTimestamp"]) >= patience
    return waited and not text_at(pod, "spec", "nodeName") and not condition(pod, "PodScheduled")


def mismatch(pods: Placement) -> Finding | None:
    if not pods.asked or pods.asked == pods.queue:
        return None
    if pods.queue:
        message = f'it asks for queue "{pods.asked}", but its PodGroup {pods.group} is in "{pods.queue}"'
        remedy = Remedy("the PodGroup decides, so move it, or ask for its queue", (_move(pods, pods.asked),))
        return Finding(
            Rule.QUEUE_MISMATCH, pods.subject, message, Remedy(_OPERATOR_SWITCH) if pods.by_operator else remedy
        )
    if pods.by_operator and pods.scheduler == DEFAULT_SCHEDULER:
        message = f'it asks for queue "{pods.asked}", but its operator left the pods to {DEFAULT_SCHEDULER}'
        return Finding(Rule.QUEUE_MISMATCH, pods.subject, message, Remedy(_OPERATOR_SWITCH))
    return None


def unreachable_queue(pods: Placement, install: Install) -> Finding | None:
    """A queue in which this scheduler will never start the pods."""
    scheduler, layout = install.by_name.get(pods.scheduler), install.layout
    if not pods.queue or install.queues is None or (scheduler and not scheduler.volcano):
        return None
    if pods.queue not in install.queues:
        hint = suggest(pods.queue, layout.queues.keys() - layout.parents)[:200]
        remedy = Remedy("; ".join(filter(None, ["declare it under a scheduler's `queues` in the profile", hint])))
        return Finding(Rule.UNKNOWN_QUEUE, pods.subject, f'its queue "{pods.queue}" does not exist', remedy)
    if scheduler and not scheduler.sees_queue(install.queues[pods.queue]):
        message = f'its queue "{pods.queue}" is outside the private view of scheduler "{pods.scheduler}"'
        return Finding(
            Rule.HIDDEN_QUEUE, pods.subject, f"{message}, which never starts the pods", _rehome(pods, install)
        )
    if scheduler and pods.queue in layout.parents and layout.schedulers[pods.scheduler].hierarchical:
        message = f'its queue "{pods.queue}" has children; a PodGroup there stops all work of a hierarchical scheduler'
        return Finding(Rule.NON_LEAF_QUEUE, pods.subject, message, _rehome(pods, install))
    return None


def foreign_queue(pods: Placement, install: Install) -> Finding | None:
    if pods.scheduler not in install.by_name or install.queues is None:
        return None
    breach = next(breaches(install.layout, pods.scheduler, pods.queue, pods.namespace), None)
    if not breach:
        return None
    message = f"{breach.message}, yet its PodGroup {pods.group} is there"
    return Finding(breach.rule, pods.subject, message, _rehome(pods, install))


def _rehome(pods: Placement, install: Install) -> Remedy:
    own = install.layout.open_to(pods.scheduler, pods.namespace)
    own += [DEFAULT_QUEUE] if pods.scheduler == install.layout.primary else []
    server = install.layout.owner_of(pods.queue) or install.layout.primary
    hint = f'use a queue of "{pods.scheduler}"' + (f" ({listed(own)})" if own else "")
    if server and server != pods.scheduler:
        hint += f', or send the pods to "{server}"'
    return Remedy(hint, (_move(pods, own[0]),) if own and pods.group else ())


def _move(pods: Placement, queue: str) -> str:
    return kubectl_patch(POD_GROUP.resource, pods.group, {"spec": {"queue": queue}}, pods.namespace)


def unknown_scheduler(subject: str, name: str, install: Install) -> Finding:
    message = f'its pods wait for scheduler "{name}", and none of that name runs or has looked at them'
    hint = "; ".join(
        filter(None, ["correct `schedulerName`, or install that scheduler", suggest(name, install.by_name)])
    )
    return Finding(Rule.UNKNOWN_SCHEDULER, subject, message, Remedy(hint))
