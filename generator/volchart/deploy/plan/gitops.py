"""`plan --gitops`: the usual checks, for releases that Argo CD, Flux or helmfile delivers. It only reads."""

from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.deploy.plan.compare_delivered import compare_delivered
from volchart.deploy.plan.dry_run import dry_run
from volchart.deploy.plan.plan import Plan
from volchart.deploy.plan.planning import Method, decide, with_profile_findings
from volchart.deploy.plan.rights import READING, Right, missing_rights
from volchart.deploy.plan.targets import profile_targets
from volchart.deploy.session import Session
from volchart.errors import Finding
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError
from volchart.live.delivery import served_chart_kinds, with_delivered_objects
from volchart.model import kinds
from volchart.model.changes import Intent, PlanOptions
from volchart.model.objects import ObjectRef, is_queue
from volchart.model.state import PlannedState
from volchart.releases.stack import Stack
from volchart.workloads.admission import POLICED_KINDS


def plan_gitops(session: Session, stack: Stack, options: PlanOptions) -> Plan:
    kube, profile = session.kube, stack.profile.name
    # Check rights first, so that the first run names every missing one and no check is silently skipped.
    if lacking := missing_rights(kube, _reading(kube)):
        return Plan(profile, kube.context, kube.server, findings=tuple(lacking))
    intent = Intent("gitops", profile, tuple(profile_targets(session, stack.releases, {})), options)
    method = Method(
        with_delivered_objects, compare_delivered, _dry_run_if_allowed, rights=lambda kube, plan: (), parts=()
    )
    try:
        plan = decide(kube, intent, {}, method)
    except ForbiddenError as denied:
        refusal = Rule.MISSING_RIGHTS.finding(denied.message, denied.hint)
        return Plan(profile, kube.context, kube.server, findings=(refusal,))
    return with_profile_findings(plan, stack, "gitops")


def _reading(kube: Kube) -> Iterator[Right]:
    yield from (right for right in READING if right.kind != kinds.SECRET)
    yield from (Right("list", each.api) for each in POLICED_KINDS)
    yield from (Right(verb, kind) for kind in served_chart_kinds(kube) for verb in ("get", "list"))


def _dry_run_if_allowed(kube: Kube, state: PlannedState) -> tuple[frozenset[ObjectRef], list[Finding]]:
    """RBAC has no verb for a dry run, so a dry run needs the right to write."""
    writes = [each for each in state.change.objects("create", "update") if not is_queue(each.ref)]
    needed = (Right(each.action, kind, each.ref.namespace) for each in writes if (kind := kube.kind_of(each.manifest)))
    if not missing_rights(kube, needed):
        return dry_run(kube, state)
    message = "you may not write these objects, so the API server was not asked whether it would accept them"
    return frozenset(), [Rule.NO_DRY_RUN.finding(message, "every other check has run")]
