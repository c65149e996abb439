"""Finds live workloads that a new or changed policy would refuse, or that are already in a new team's namespaces."""

from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.live.work import UNFINISHED_PODS
from volchart.model import kinds
from volchart.model.state import PlannedState
from volchart.workloads.admission import POLICED_KINDS, live_offences
from volchart.workloads.teams import earlier_work


def offenders(kube: Kube, state: PlannedState) -> Iterator[Finding]:
    """Workloads are read only when a denying policy or a team is new or changes."""
    changed = {
        release.name
        for release in state.change.releases
        for each in release.objects
        if each.action in ("create", "update") and each.ref.kind.startswith(kinds.VALIDATING_POLICY.name)
    }
    denying = {
        each.scheduler_name for each in state.own_schedulers if each.enforce == "deny" and each.release in changed
    }
    teams = {team.name for team in state.changed_teams}
    for kind in (each.api for each in POLICED_KINDS if denying or teams):
        for manifest in kube.list(kind, fields=UNFINISHED_PODS if kind == kinds.POD else ""):
            if found := earlier_work(manifest, state, teams) or _offence(manifest, state, denying):
                yield found


def _offence(manifest: Manifest, state: PlannedState, denying: set[str]) -> Finding | None:
    for offence in live_offences([manifest], state, denying):
        message = f"{offence.subject} would be denied new pods: {offence.message}"
        team = next((each for each in state.changed_teams if offence.factors.intersection(each.queues)), None)
        if team and offence.rule == Rule.NAMESPACE_NOT_ALLOWED.code:
            [queue] = offence.factors
            hint = (
                f'move it to another queue, add its namespace to the team "{team.name}", or pass --force-queue {queue}'
            )
            return Rule.EARLIER_WORK.finding(message, hint, blocking=not state.forces(queue))
        return Rule.OFFENDER.finding(message, "fix it first, or start with `ownership.enforce: warn`")
    return None
