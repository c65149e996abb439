"""The causes of waiting, in the order in which a pod meets them on its way to a node."""

from collections.abc import Callable
from datetime import timedelta

from volchart.cluster.wording import counted, listed
from volchart.diagnose import fit, placement, quota, volumes
from volchart.diagnose.advice import Advisor
from volchart.diagnose.case import Case
from volchart.diagnose.components import controller_down, fault_of, unserved_names
from volchart.diagnose.findings import Finding
from volchart.diagnose.lifecycle import nothing_made, refused_pods
from volchart.workloads.fields import list_at, text_at
from volchart.workloads.model import DEFAULT_SCHEDULER, GROUP_ANNOTATION
from volchart.workloads.rules import Rule


def first_cause(case: Case) -> Finding:
    return next(filter(None, (cause(case) for cause in _CAUSES))).told_of(case.subject)


def _gated(case: Case) -> Finding | None:
    # Volcano lifts its own gate once the queue has room, so that one is a symptom.
    gates = {gate["name"] for pod in case.pending for gate in list_at(pod, "spec", "schedulingGates")}
    if foreign := sorted(gate for gate in gates if "volcano.sh/" not in gate):
        message = f"its pods are held by the scheduling gate {listed(foreign)}"
        return case.cause(Rule.SUSPENDED, message, "see why whatever set the gate has not removed it")
    return None


def _no_scheduler(case: Case) -> Finding | None:
    install, scheduler = case.install, case.scheduler
    if scheduler:
        return fault_of(scheduler.program, install)
    if case.pending:
        absent = all(placement.is_unnoticed(pod, install, timedelta(0)) for pod in case.pending)
    else:
        absent = install.programs is not None and case.scheduler_name not in ("", DEFAULT_SCHEDULER)
    return placement.unknown_scheduler(case.subject, case.scheduler_name, install) if absent else None


def _wrong_queue(case: Case) -> Finding | None:
    pods = placement.Placement(case.subject, case.namespace, case.scheduler_name, case.group_name, case.queue_name, "")
    if unreachable := placement.unreachable_queue(pods, case.install):
        return unreachable
    state = text_at(case.queue, "status", "state")
    if case.queue and not state and (down := controller_down(case.install)):
        return down
    if case.queue and state != "Open":
        message = f'its queue "{case.queue_name}" is {state or "not open yet"}, so nothing in it starts'
        hint = f"use another queue, or have it opened with `vcctl queue operate --action open --name {case.queue_name}`"
        return case.cause(Rule.QUEUE_CLOSED, message, hint)
    return None


def _no_group(case: Case) -> Finding | None:
    if not case.uses_volcano or case.group or (case.group_name and case.family.groups is None):
        return None
    if case.group_name:
        message = f'its pods name the PodGroup "{case.group_name}", which does not exist in {case.namespace}'
        return case.cause(Rule.MISSING_PODGROUP, message, f"create it, or remove the annotation {GROUP_ANNOTATION}")
    unserved = unserved_names(case.install, Advisor())
    known = next((each for each in unserved if each.subject == f"scheduler {case.scheduler_name}"), None)
    message = f'no PodGroup has been made for its pods, and scheduler "{case.scheduler_name}" starts none without'
    hint = (
        f'check that the queue "{case.queue_name}" exists, is open and takes work from {case.namespace}, and that a '
        f'controller serves "{case.scheduler_name}"; `volchart doctor` checks the rest'
    )
    return (
        known or controller_down(case.install, case.scheduler_name) or case.cause(Rule.MISSING_PODGROUP, message, hint)
    )


def _short_of_pods(case: Case) -> Finding | None:
    if not case.group or len(case.members) >= case.minimum:
        return None
    if refused := refused_pods(case.family):
        return refused
    if not case.pending:  # its controller makes pods only once the PodGroup is let in
        return None
    message = f"its PodGroup {case.group_name} waits for {case.minimum} pods, but has only {len(case.members)}"
    return case.cause(Rule.GANG_INCOMPLETE, message, "lower the minimum, or raise the replicas")


def _unexplained(case: Case) -> Finding:
    if not case.pending and case.is_admitted:
        return nothing_made(case.family, case.install)
    subject = counted(len(case.pending), "pod") if case.pending else f"its PodGroup {case.group_name}"
    said = f"the scheduler says: {case.reports[0][:600]}" if case.reports else "the scheduler has said nothing"
    message = f'scheduler "{case.scheduler_name}" has not placed {subject}, and {said}'
    if case.uses_volcano and case.reports and case.pool is None:
        hint = f'it names no node, so the limit of queue "{case.queue_name}" is the likely cause; ask an administrator'
        return case.cause(Rule.UNEXPLAINED, message, hint)
    return case.cause(Rule.UNEXPLAINED, message, "run `volchart doctor`, and read the scheduler's log")


_CAUSES: tuple[Callable[[Case], Finding | None], ...] = (
    _gated,
    _no_scheduler,
    _wrong_queue,
    _no_group,
    _short_of_pods,
    # What can never work comes before what may pass.
    fit.no_nodes,
    volumes.missing_claim,
    quota.over_capability,
    fit.no_matching_node,
    quota.over_pool,
    fit.pod_too_large,
    volumes.driverless_claim,
    volumes.unbindable_claim,
    quota.queue_full,
    fit.nodes_full,
    # From here on, the figures were missing or showed nothing.
    quota.reported_shortage,
    fit.reported_misfit,
    volumes.suspected_claim,
    quota.shared_by_weight,
    _unexplained,
)
