"""Runs the rules of `lint` on live workloads, and gives a kubectl command in place of a file edit."""

from dataclasses import replace
from itertools import chain
from typing import Any

from volchart.checks.remedies import kubectl_patch
from volchart.checks.rules import RULES, Rule
from volchart.errors import Edit, Finding
from volchart.files.manifests import Manifest
from volchart.model.components import VOLCANO
from volchart.model.objects import name_of, title_of
from volchart.model.state import LiveState
from volchart.workloads.admission import scheduler_for
from volchart.workloads.checks import check_workload
from volchart.workloads.kinds import kind_of, read_workload
from volchart.workloads.model import Workload
from volchart.workloads.operators import as_operator_runs_it, with_volcano_support

# Kinds whose queue and scheduler cannot change once they exist.
_FIXED = ("Pod", "Job")
_MAKES_NEW_WORK = ("CronJob", "JobTemplate", "ScheduledSparkApplication")
_REFUSES_A_GROUP = (Rule.UNKNOWN_QUEUE, Rule.OUTSIDE_TEAM, Rule.NAMESPACE_NOT_ALLOWED, Rule.UNPLACED_WORK)


def workload_findings(workload: Workload, state: LiveState) -> list[Finding]:
    workload = as_operator_runs_it(workload, state.group_queues)
    faults = [each for each in check_workload(workload, state) if _is_certain(each, workload, state)]
    # One patch for all, as an ownership policy refuses a queue without its scheduler.
    command = _patch_command(workload, [edit for fault in faults for edit in fault.edits])
    again = "; it cannot change in place, so run `volchart lint --fix` on its manifest and create it again"
    findings = []
    for fault in faults:
        hint = fault.hint + again if fault.edits and workload.kind in _FIXED else fault.hint
        commands = (command,) if command and fault.edits else ()
        findings.append(replace(fault, subject=title_of(workload.manifest), hint=hint, commands=commands, path=()))
    return findings


def refused_group(top: Manifest, state: LiveState) -> Finding | None:
    """The reason why an operator's PodGroup is denied.

    The operator's own object is admitted, but then gets no PodGroup and no pods.
    """
    workload, kind = read_workload(top), kind_of(top)
    if not (workload and kind) or kind.policed:
        return None
    # KubeRay creates a PodGroup even if the work names no queue, and reports a denial only in its own log.
    workload = replace(workload, roles=tuple(with_volcano_support(top, workload.roles)))
    closed = (each for each in check_workload(workload, state) if each.rule == Rule.QUEUE_CLOSED.code)
    faults = workload_findings(workload, state) if any(role.operator for role in workload.roles) else []
    found = chain(closed, (each for each in faults if RULES[each.rule] in _REFUSES_A_GROUP))
    return next((replace(each, subject=title_of(top), path=()) for each in found), None)


def _is_certain(fault: Finding, workload: Workload, state: LiveState) -> bool:
    """Whether a finding holds in a live cluster, which may have schedulers and routes that volchart cannot see."""
    if fault.rule == Rule.QUEUE_CLOSED.code:  # existing work may finish in a closed queue
        return workload.kind in _MAKES_NEW_WORK
    if fault.rule == Rule.UNKNOWN_QUEUE.code:
        return state.knows_all_queues
    if fault.rule == Rule.UNKNOWN_SCHEDULER.code and not any(role.queue.value for role in workload.roles):
        return False
    if fault.rule in (Rule.FOREIGN_QUEUE.code, Rule.UNKNOWN_SCHEDULER.code) and workload.kind != "Pod":
        for role in workload.roles:
            owner = state.by_name.get(state.owner_of(role.queue.value))
            if owner and scheduler_for(role, workload.namespace, state) == VOLCANO and not owner.enforce:
                return False  # a route may apply, so the pods are checked instead
    return True


def _patch_command(workload: Workload, edits: list[Edit]) -> str:
    """A merge patch, which is safe to run twice but cannot reach into a list."""
    kind = kind_of(workload.manifest)
    changes = [(edit.path, edit.value) for edit in edits], [(edit.source, None) for edit in edits if edit.move]
    patch: dict[Any, Any] = {}
    for path, value in chain(*changes):
        if any(isinstance(part, int) for part in path):
            return ""
        branch = patch
        for part in path[:-1]:
            branch = branch.setdefault(part, {})
        branch[path[-1]] = value
    if not kind or not patch or workload.kind in _FIXED:
        return ""
    return kubectl_patch(kind.api.resource, name_of(workload.manifest), patch, workload.namespace)
