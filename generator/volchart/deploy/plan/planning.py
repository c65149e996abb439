"""Makes a command's plan: reads the cluster, compares it with the charts, and checks the result."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from volchart.checks.queue_changes import disturbed_queues
from volchart.checks.queue_order import tree_rules
from volchart.checks.rules import Rule
from volchart.checks.run import judge_change
from volchart.deploy.plan.compare import compare
from volchart.deploy.plan.dry_run import dry_run
from volchart.deploy.plan.offenders import offenders
from volchart.deploy.plan.plan import Plan
from volchart.deploy.plan.rights import READING, Right, missing_rights, rights_for
from volchart.deploy.plan.targets import profile_targets, revision_target
from volchart.deploy.revisions import rollback_record
from volchart.deploy.session import Session
from volchart.errors import Finding
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError
from volchart.live.draining import remaining_work
from volchart.live.helm_releases import loaded, read_inventory
from volchart.live.leftovers import with_leftovers
from volchart.live.objects import with_objects
from volchart.live.reader import Reader
from volchart.live.state import Part, read_state, with_crds, with_namespaces, with_nodes, with_pods
from volchart.live.work import unfinished_work
from volchart.model import kinds
from volchart.model.changes import Change, Intent, PlanOptions
from volchart.model.helm_releases import Inventory, revisions_of
from volchart.model.objects import ObjectRef
from volchart.model.owners import ReleaseKey
from volchart.model.queue_ends import queue_steps, to_close
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState, PlannedState
from volchart.releases.stack import Stack


class Method(NamedTuple):
    """The steps of planning that differ between `apply` and a GitOps tool."""

    read: Callable[[Reader, LiveState, Intent, Inventory], LiveState] = with_objects
    compare: Callable[[Intent, LiveState, Collection[ObjectRef]], Change] = compare
    dry_run: Callable[[Kube, PlannedState], tuple[frozenset[ObjectRef], list[Finding]]] = dry_run
    rights: Callable[[Kube, Plan], Iterable[Right]] = rights_for
    parts: tuple[Part, ...] = (with_leftovers,)  # what else to read; leftovers need Helm's records


def make_plan(session: Session, stack: Stack, options: PlanOptions) -> Plan:
    def intend(inventory: Inventory) -> Intent:
        return Intent("apply", stack.profile.name, tuple(profile_targets(session, stack.releases, inventory)), options)

    names = {release.name for release in stack.releases}
    plan = _plan(session.kube, stack.profile.name, names, intend, options.forgetting)
    return with_profile_findings(plan, stack, "apply")


def with_profile_findings(plan: Plan, stack: Stack, command: str) -> Plan:
    """Add the warning about an unset CRD source, and remove the warnings that the profile acknowledges."""
    if stack.lacks_crd_source:
        message = f"`crds.source` is unset, so this plan uses builtin CRDs, and `{command}` would refuse it"
        plan = replace(plan, findings=(*plan.findings, Rule.NO_CRD_SOURCE.finding(message, "run `volchart crds pull`")))
    return plan.without(stack.profile.acknowledged)


def plan_rollback(session: Session, profile: str, release: str, revision: int | None, options: PlanOptions) -> Plan:
    """A rollback is an upgrade to an earlier revision's chart and values, with the same checks as any upgrade."""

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
    forgetting: ReleaseKey | None = None,
) -> Plan:
    try:
        found = read_inventory(kube)
        inventory = {key: each for key, each in found.items() if key != forgetting or each.profile}
        inventory |= loaded(
            kube, (each for each in inventory.values() if each.profile == profile or each.key.name in names)
        )
        return replace(decide(kube, intend(inventory), inventory, Method()), basis=revisions_of(found))
    except ForbiddenError as denied:
        lacking = [*missing_rights(kube, READING)] or [Rule.MISSING_RIGHTS.finding(denied.message, denied.hint)]
        return Plan(profile, kube.context, kube.server, findings=tuple(lacking))


def decide(kube: Kube, intent: Intent, inventory: Inventory, method: Method) -> Plan:
    reader = Reader(kube, required={right.kind for right in READING} - {kinds.LEASE})
    live = read_state(reader, with_namespaces, with_crds, with_nodes, *method.parts)
    live = method.read(reader, live, intent, inventory)
    state = live.after(method.compare(intent, live, ()))
    settled, refusals = method.dry_run(kube, state)
    if settled:
        state = live.after(method.compare(intent, live, settled))
    disturbed = disturbed_queues(state)
    if disturbed or state.changed_teams or any(each.pool for each in state.own_schedulers):
        live = with_pods(reader, live)
        state = replace(live.after(state.change), work=unfinished_work(kube, live, disturbed))
    findings = [*map(partial(_for_profile, intent.profile), judge_change(state)), *refusals, *offenders(kube, state)]
    plan = Plan(
        intent.profile,
        kube.context,
        kube.server,
        state.change.releases,
        namespaces=tuple(name for name in intent.namespaces if name not in live.namespaces),
        released_queues=state.change.released_queues,
        disturbed_queues=disturbed,
        tree_rules=tree_rules(state),
        competitors=_competitors(state),
        has_controller=any(each.runs_jobs for each in state.components),
    )
    plan = _with_queue_steps(kube, plan, state)
    return replace(plan, findings=(*findings, *missing_rights(kube, method.rights(kube, plan))))


def _competitors(state: PlannedState) -> dict[str, tuple[Scheduler, list[Scheduler]]]:
    """Each scheduler whose names or view change, with the other Volcano schedulers in the cluster."""
    present = {each.ref: (each.scheduler_names, each.private) for each in state.before.schedulers}
    return {
        new.release: (new, [each for each in state.before.volcano_schedulers if each.ref != new.ref])
        for new in state.own_schedulers
        if present.get(new.ref) != (new.scheduler_names, new.private)
    }


def _for_profile(profile: str, finding: Finding) -> Finding:
    elsewhere = finding.profile not in ("", profile)
    return replace(finding, hint=f'in the profile "{finding.profile}", {finding.hint}') if elsewhere else finding


def _with_queue_steps(kube: Kube, plan: Plan, state: PlannedState) -> Plan:
    released = (state.queues[name] for name in plan.released_queues)
    plan = replace(plan, restrictions={each.name: each.namespaces for each in released if each.namespaces})
    if not plan.has_controller:  # only Volcano's controller opens and closes queues
        return plan
    work = remaining_work(kube, {member for family in to_close(state).values() for member in family})
    steps = queue_steps(state, work)
    if state.intent.command == "gitops":  # no GitOps tool asks the controller to do so
        steps = tuple(each for each in steps if each.action == "drain")
    return replace(plan, queue_steps=steps)
