"""Lint's rules on live workloads, with a command in place of an edit."""

from itertools import chain
from typing import Any

from volchart.diagnose.access import api_kind
from volchart.diagnose.findings import Finding, Remedy, kubectl_patch
from volchart.diagnose.install import Install
from volchart.errors import Edit
from volchart.workloads.checks import check_workload
from volchart.workloads.kinds import kind_of
from volchart.workloads.layout import Layout
from volchart.workloads.model import VOLCANO, Fault, Workload, name_of, title_of
from volchart.workloads.rules import Rule

# Kinds whose queue and scheduler cannot change once they exist.
_FIXED = ("Pod", "Job")


def workload_findings(workload: Workload, install: Install, layout: Layout) -> list[Finding]:
    faults = [each for each in check_workload(workload, layout) if _is_certain(each, workload, install, layout)]
    # One patch for all, as an ownership policy refuses a queue without its scheduler.
    command = _patch_command(workload, [edit for fault in faults for edit in fault.edits])
    findings = []
    for fault in faults:
        again = (
            "; it cannot change in place, so run `volchart lint --fix` on its manifest and create it again"
            if workload.kind in _FIXED
            else ""
        )
        remedy = Remedy(fault.hint + (again if fault.edits else ""), (command,) if command and fault.edits else ())
        findings.append(Finding(fault.rule, title_of(workload.manifest), fault.message, remedy))
    return findings


def _is_certain(fault: Fault, workload: Workload, install: Install, layout: Layout) -> bool:
    """The cluster may run schedulers that volchart does not recognise, and routes that it cannot see."""
    if fault.rule is Rule.UNKNOWN_QUEUE:
        return install.queues is not None
    if fault.rule is Rule.UNKNOWN_SCHEDULER and not any(role.queue.value for role in workload.roles):
        return False
    if fault.rule in (Rule.FOREIGN_QUEUE, Rule.UNKNOWN_SCHEDULER) and workload.kind != "Pod":
        for role in workload.roles:
            owner = install.by_name.get(layout.owner_of(role.queue.value))
            if owner and layout.scheduler_for(role, workload.namespace) == VOLCANO and not install.policy_of(owner):
                return False  # the pods themselves will show it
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
    return kubectl_patch(api_kind(kind).resource, name_of(workload.manifest), patch, workload.namespace)
