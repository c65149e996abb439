"""Live workloads that a policy about to be set to `deny` would refuse."""

from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.kube.client import Kube
from volchart.live.work import UNFINISHED_PODS
from volchart.model import kinds
from volchart.model.state import PlannedState
from volchart.workloads.admission import POLICED_KINDS, live_offences


def offenders(kube: Kube, state: PlannedState) -> Iterator[Finding]:
    """Workloads are read only when a denying policy is new or changes."""
    changed = {
        release.name
        for release in state.change.releases
        for each in release.objects
        if each.action in ("create", "update") and each.ref.kind.startswith(kinds.VALIDATING_POLICY.name)
    }
    denying = {
        each.scheduler_name for each in state.own_schedulers if each.enforce == "deny" and each.release in changed
    }
    workloads = (
        each
        for kind in (each.api for each in POLICED_KINDS if denying)
        for each in kube.list(kind, fields=UNFINISHED_PODS if kind == kinds.POD else "")
    )
    for offence in live_offences(workloads, state, denying):
        message = f"{offence.subject} would be denied new pods: {offence.message}"
        yield Rule.OFFENDER.finding(message, "mend it first, or start with `ownership.enforce: warn`")
