"""Observe, then decide. Nothing here changes the cluster."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime

from volchart.cluster.compare import dropped_queues, plan_releases
from volchart.cluster.crd_checks import crd_concerns
from volchart.cluster.inventory import Inventory, loaded, read_inventory, revisions_of
from volchart.cluster.marks import ReleaseKey
from volchart.cluster.neighbour_checks import neighbour_concerns
from volchart.cluster.observe import observe
from volchart.cluster.offenders import offender_concerns
from volchart.cluster.outcome import Outcome
from volchart.cluster.ownership_checks import ownership_concerns
from volchart.cluster.plan import Caution, Concern, Intent, Obstacle, Plan, PlanOptions
from volchart.cluster.platform_checks import immutable_changes, platform_concerns
from volchart.cluster.queue_checks import disturbed_queues, queue_concerns
from volchart.cluster.rehearsal import rehearse
from volchart.cluster.revisions import rollback_record
from volchart.cluster.rights import READING, missing_rights, rights_for
from volchart.cluster.session import Session
from volchart.cluster.targets import profile_targets, revision_target
from volchart.cluster.work import live_work
from volchart.errors import suggest
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError
from volchart.profile.model import Profile
from volchart.releases.stack import Stack


def make_plan(session: Session, stack: Stack, options: PlanOptions) -> Plan:
    def intend(inventory: Inventory) -> Intent:
        return Intent("apply", stack.profile.name, tuple(profile_targets(session, stack.releases, inventory)), options)

    names = {release.name for release in stack.releases}
    plan = _plan(session.kube, stack.profile.name, names, intend, stack.profile, options.forgetting)
    if stack.lacks_crd_source:
        message = "`crds.source` is unset, so this plan uses builtin CRDs, and `apply` would refuse it"
        return replace(plan, concerns=(*plan.concerns, Caution("no-crd-source", message, "run `volchart crds pull`")))
    return plan


def plan_rollback(session: Session, profile: str, release: str, revision: int | None, options: PlanOptions) -> Plan:
    """An upgrade to the chart and values of an earlier revision, under the same checks as any other."""

    def intend(inventory: Inventory) -> Intent:
        record = rollback_record(session.kube, inventory, profile, release, revision)
        return Intent("rollback", profile, (revision_target(session, record),), options)

    return _plan(session.kube, profile, {release}, intend)


def plan_uninstall(kube: Kube, profile: str) -> Plan:
    return _plan(kube, profile, (), lambda _: Intent("uninstall", profile))


def is_current(kube: Kube, plan: Plan) -> bool:
    return plan.basis == revisions_of(read_inventory(kube))


def _plan(
    kube: Kube,
    profile: str,
    names: Collection[str],
    intend: Callable[[Inventory], Intent],
    declared: Profile | None = None,
    forgetting: ReleaseKey | None = None,
) -> Plan:
    try:
        found = read_inventory(kube)
        inventory = {key: each for key, each in found.items() if key != forgetting or each.profile}
        inventory |= loaded(
            kube, (each for each in inventory.values() if each.profile == profile or each.key.name in names)
        )
        return replace(_decide(kube, intend(inventory), inventory, declared), basis=revisions_of(found))
    except ForbiddenError as denied:
        lacking = [*missing_rights(kube, READING)] or [Obstacle("missing-rights", denied.message, denied.hint)]
        return Plan(profile, kube.context, kube.server, concerns=tuple(lacking))


def _decide(kube: Kube, intent: Intent, inventory: Inventory, declared: Profile | None) -> Plan:
    seen = observe(kube, intent, inventory)
    outcome = Outcome(intent, seen, plan_releases(intent, seen), tuple(dropped_queues(intent, seen)))
    rehearsal = rehearse(kube, outcome, skip=immutable_changes(outcome))
    if rehearsal.settled:
        outcome = replace(outcome, releases=plan_releases(intent, seen, rehearsal.settled))
    concerns = [
        *ownership_concerns(outcome, datetime.now(UTC)),
        *crd_concerns(outcome),
        *queue_concerns(outcome, live_work(kube, disturbed_queues(outcome))),
        *neighbour_concerns(outcome),
        *platform_concerns(outcome),
        *rehearsal.refusals,
        *(offender_concerns(kube, outcome, declared) if declared else ()),
        *_idle_options(outcome),
    ]
    plan = Plan(
        intent.profile,
        kube.context,
        kube.server,
        outcome.releases,
        namespaces=tuple(name for name in outcome.namespaces if name not in seen.namespaces),
        released_queues=outcome.dropped_queues,
        has_controller=any(program.runs_jobs for program in outcome.programs),
    )
    return replace(plan, concerns=tuple(dict.fromkeys([*concerns, *missing_rights(kube, rights_for(kube, plan))])))


def _idle_options(outcome: Outcome) -> list[Concern]:
    """A mistyped name would otherwise pass in silence."""
    options, queues = outcome.intent.options, set(outcome.queues)
    names = {release.name for release in outcome.releases} | queues
    return [
        Caution("unknown-name", f"{flag} {name} names no {what}", suggest(name, known))
        for flag, given, known, what in (
            ("--take-over", options.take_over, names, "release or queue"),
            ("--force-queue", options.force_queues, queues, "queue"),
        )
        for name in sorted(given - known)
    ]
