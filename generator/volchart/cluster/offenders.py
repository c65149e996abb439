"""Live workloads that a policy about to be set to `deny` would refuse."""

from collections.abc import Iterator

from volchart.cluster.outcome import Outcome
from volchart.cluster.plan import Caution, Concern
from volchart.cluster.work import UNFINISHED_PODS
from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.profile.model import Profile
from volchart.releases.model import scheduler_release
from volchart.workloads.admission import POLICED_KINDS, live_offences
from volchart.workloads.layout import layout_of


def offender_concerns(kube: Kube, outcome: Outcome, profile: Profile) -> Iterator[Concern]:
    """Workloads are read only when a denying policy is new or changes."""
    policies = (kinds.VALIDATING_POLICY.name, kinds.VALIDATING_POLICY_BINDING.name)
    changed = {release.name for release, each in outcome.changes("create", "update") if each.ref.kind in policies}
    denying = {
        scheduler.name
        for scheduler in profile.volcano_schedulers
        if profile.ownership_of(scheduler).enforce == "deny" and scheduler_release(scheduler.name) in changed
    }
    if not denying:
        return
    layout = layout_of([profile], outcome.seen.namespaces.values())
    workloads = (
        each
        for kind in (kinds.Kind(each.api_version, each.kind, each.plural) for each in POLICED_KINDS)
        for each in kube.list(kind, fields=UNFINISHED_PODS if kind == kinds.POD else "")
    )
    reported = set()
    for offence in live_offences(workloads, layout):
        if offence.scheduler in denying and offence.workload not in reported:
            reported.add(offence.workload)
            message = f"{offence.workload} would be denied new pods: {offence.message}"
            yield Caution("offender", message, "mend it first, or start with `ownership.enforce: warn`")
