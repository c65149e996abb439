"""Schedulers and controllers that conflict, or that are not configured for each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from volchart.catalog.webhooks import POD_VALIDATION
from volchart.checks.registry import check
from volchart.checks.remedies import add_flags, in_component, in_profile, kubectl_on, restore_control_plane
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.component_kinds import ADMISSION, CONTROL_PLANE_RELEASE, CONTROLLER
from volchart.model.components import Component
from volchart.model.fields import text_at
from volchart.model.objects import Lease
from volchart.model.owners import profile_of
from volchart.model.roles import is_for_users
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, LiveState, PlannedState
from volchart.wording import listed, quoted

Part = TypeVar("Part", bound=Component)

_SCHEDULER_NAMES = ("controller", "schedulerNames")


@check(ClusterState)
def shared_names(state: ClusterState) -> Iterator[Finding]:
    earlier: dict[str, list[Scheduler]] = {}
    name_counts = Counter(each.scheduler_name for each in state.schedulers)
    in_shared_view = {name for each in state.schedulers if not each.private for name in each.scheduler_names}
    for scheduler in settled_first(state, state.schedulers):
        # Private schedulers clash only if their own names are equal. Skipping the others avoids comparing every pair
        # under dispatch by queue, where all of them answer to `volcano`.
        has_duplicate = name_counts[scheduler.scheduler_name] > 1
        for name in (name for name in scheduler.scheduler_names if has_duplicate or name in in_shared_view):
            rivals = (each for each in earlier.setdefault(name, []) if each.clashing_names(scheduler))
            # Copies that share a lease take turns. A release that is installed twice has its own finding.
            if first := next((each for each in rivals if not _are_same_scheduler(each, scheduler)), None):
                message, remedy = f'{first} already schedules as "{name}"', _name_remedy(state, name, scheduler, first)
                yield Rule.SCHEDULER_NAME.about(scheduler.ref, message, remedy, factors=frozenset({name}))
            earlier[name].append(scheduler)


def _name_remedy(state: ClusterState, name: str, scheduler: Scheduler, rival: Scheduler) -> Remedy:
    keys = ("name",) if name == scheduler.scheduler_name else ("aliases", name)
    hint = "choose another name" + ("" if rival.profile else ", or take that install over with `volchart adopt`")
    if scheduler.scheduler_name != rival.scheduler_name and not (scheduler.volcano and rival.volcano):
        engine = (rival if scheduler.volcano else scheduler).engine
        hint = f"{'an' if engine.startswith('a') else 'a'} {engine} can share no name, so choose another"
    elif scheduler.scheduler_name != rival.scheduler_name and rival.profile and scheduler.profile:
        exposed = quoted(each.scheduler_name for each in (rival, scheduler) if not each.private)
        hint = f"only private schedulers may share a name, so set `ownership.view: private` on {exposed}, or {hint}"
    return in_profile(scheduler, _prune_hint(state, rival) or hint, *keys)


@check(ClusterState)
def second_primaries(state: ClusterState) -> Iterator[Finding]:
    primaries = settled_first(state, [each for each in state.schedulers if each.primary])
    for second in primaries[1:]:
        first = primaries[0]
        if not first.clashing_names(second):
            message = (
                f'the role of primary is claimed by "{second.scheduler_name}", and already by '
                f'"{first.scheduler_name}" in {first}'
            )
            remedy = in_profile(second, _prune_hint(state, first) or "set `primary: false` on one of them")
            yield Rule.SECOND_PRIMARY.about(second.ref, message, remedy)


@check(ClusterState)
def second_controllers(state: ClusterState) -> Iterator[Finding]:
    controllers = settled_first(state, [each for each in state.components if each.runs_jobs])
    for second in controllers[1:]:
        first = controllers[0]
        # Two volchart control planes are reported as a release conflict. Upstream's copies share one lease.
        if bool(first.profile) != bool(second.profile):
            message = f"{first} is a Volcano controller, and a cluster takes only one"
            remedy = Remedy("use `volchart adopt`, or a scheduler-only profile")
            yield Rule.SECOND_CONTROLLER.about(second.ref, message, remedy)


@check(ClusterState)
def shared_leases(state: ClusterState) -> Iterator[Finding]:
    """The subject of each finding is the component that does not get the lease."""
    for lease, contenders in lease_contenders(state).items():
        holder = text_at(state.leases.get(lease), "spec", "holderIdentity") if isinstance(state, LiveState) else ""
        keeper, *others = sorted(contenders, key=lambda each: not each.runs_pod(holder.partition("_")[0]))
        for other in others:
            if not are_copies(keeper, other):
                message = f"only one of them works at a time, as {other.ref} shares the lease {lease} with {keeper}"
                remedy = (
                    in_profile(other, "give it another `name`, `namespace` or `fullnameOverride`")
                    if other.profile
                    else add_flags(other, f"--leader-elect-resource-name={other.namespace}-{other.name}")
                )
                yield Rule.SHARED_LEASE.about(other.ref, message, remedy, factors=frozenset({str(lease)}))


def lease_contenders(state: ClusterState) -> dict[Lease, list[Component]]:
    contenders: dict[Lease, list[Component]] = {}
    for component in settled_first(state, state.components):
        if lease := component.lease:
            contenders.setdefault(lease, []).append(component)
    return contenders


def are_copies(one: Component, other: Component) -> bool:
    """Whether the two are copies of one component, which are meant to share a lease."""
    return one.kind is other.kind and set(one.scheduler_names) == set(other.scheduler_names)


def settled_first(state: ClusterState, components: Sequence[Part]) -> list[Part]:
    """The components that have replicas, oldest first, so that a conflict is reported on the newer one."""
    new = state.own if isinstance(state, PlannedState) else ()
    running = (each for each in components if each.replicas)
    return sorted(running, key=lambda each: (each in new, text_at(each.workload, "metadata", "creationTimestamp")))


def _are_same_scheduler(one: Scheduler, other: Scheduler) -> bool:
    if one.profile and other.profile:
        return one.release == other.release
    return not (one.profile or other.profile) and one.lease is not None and one.lease == other.lease


def _prune_hint(state: ClusterState, rival: Component) -> str:
    """The hint to give if the conflicting component is a release that was removed from the profile."""
    if isinstance(state, PlannedState) and state.intent.command == "apply" and rival not in state.own:
        return "pass --prune to uninstall it" if rival.profile == state.intent.profile else ""
    return ""


@check(ClusterState)
def no_controller(state: ClusterState) -> Iterator[Finding]:
    if state.knows_all_components and state.volcano_schedulers and not any(c.runs_jobs for c in state.components):
        message = "no Volcano controller runs in this cluster, so no queue will open and no job will start"
        # The ClusterRoles of a control plane remain when its namespace is deleted, and name its profile.
        former = next(filter(None, map(profile_of, filter(is_for_users, state.cluster_roles))), "")
        remedy = restore_control_plane(former) if former else Remedy("install a control-plane profile")
        yield Rule.NO_CONTROLLER.about("the control plane", message, remedy)


@check(ClusterState)
def unserved_names(state: ClusterState) -> Iterator[Finding]:
    served = {name for each in state.components if each.makes_pod_groups for name in each.scheduler_names}
    shared = next((each for each in state.components if each.runs_jobs), None)
    pod_webhooks = [each for each in state.components if each.serves(POD_VALIDATION)]
    for name in (name for name, scheduler in state.by_name.items() if scheduler.volcano):
        if name not in served and (shared or state.knows_all_components):
            message = f'no controller makes PodGroups for "{name}", so its plain pods stay Pending'
            remedy = _serving_remedy(shared, name) if shared else Remedy("install Volcano's control plane")
            yield Rule.SCHEDULER_NOT_SERVED.about(f"scheduler {name}", message, remedy)
        for admission in (each for each in pod_webhooks if name not in each.scheduler_names):
            message = f'the pod webhook of admission is on, but skips the pods of "{name}"'
            yield Rule.SCHEDULER_NOT_SERVED.about(admission.ref, message, _serving_remedy(admission, name))


def _serving_remedy(component: Component, name: str) -> Remedy:
    if component.kind is CONTROLLER and not component.makes_pod_groups:
        hint = "turn pg-controller back on in the controller's flag --controllers"
        return in_component(component, hint, "extraArgs")
    if component.profile:
        return Remedy(f"add {name} to `controller.schedulerNames`", (), component.profile, _SCHEDULER_NAMES)
    # Setting the flag replaces its default, so the default name has to be repeated.
    names = [name] if "scheduler-name" in component.flags else [*component.scheduler_names, name]
    return add_flags(component, *(f"--scheduler-name={each}" for each in names))


@check(ClusterState)
def job_default(state: ClusterState) -> Iterator[Finding]:
    """Admission gives its first scheduler name to every Volcano Job that names none."""
    running = sorted(name for name, scheduler in state.by_name.items() if scheduler.volcano)
    for admission in state.of_kind(ADMISSION):
        first = admission.scheduler_names[0]
        sent = f'admission sends Volcano Jobs that name no scheduler to "{first}"'
        if admission.profile and state.primary and first not in state.by_name[state.primary].scheduler_names:
            remedy = Remedy(f"put {state.primary} first in this list", (), admission.profile, _SCHEDULER_NAMES)
            yield Rule.JOB_DEFAULT.about(admission.ref, f'{sent}, and the primary is "{state.primary}"', remedy)
        elif not admission.profile and running and first not in running:
            remedy = Remedy(
                f"make its first --scheduler-name one of {listed(running)}", (kubectl_on(admission, "edit"),)
            )
            yield Rule.UNKNOWN_SCHEDULER.about(admission.ref, f"{sent}, which the cluster does not run", remedy)


def must_change_first(before: LiveState, after: Sequence[Scheduler]) -> dict[str, set[str]]:
    """For each scheduler's release, the releases whose current pods would compete with its new pods."""
    releases = {each.ref: each.release for each in after}
    changing = [each for each in before.schedulers if each.replicas and each.ref in releases]
    return {
        new.release: {releases[old.ref] for old in changing if old.ref != new.ref and old.clashing_names(new)}
        for new in after
    }


@check(PlannedState)
def name_swaps(state: PlannedState) -> Iterator[Finding]:
    try:
        TopologicalSorter(must_change_first(state.before, state.own_schedulers)).prepare()
    except CycleError as cycle:
        if not any(each.blocking for each in shared_names(state)):
            message = f"each of {listed(sorted(set(cycle.args[1])))} would compete with the other's old pod for a name"
            hint = "first give them the private view, or remove the names that they give up; then add the new names"
            yield Rule.NAME_SWAP.finding(message, hint)


@check(PlannedState)
def control_plane_in_use(state: PlannedState) -> Iterator[Finding]:
    actions = {release.action for release in state.change.releases if release.name == CONTROL_PLANE_RELEASE}
    if actions == {"uninstall"} and state.volcano_schedulers:
        names = listed(each.title for each in state.volcano_schedulers)
        hint = "uninstall that first; to remove only this profile's schedulers, apply `schedulers: []` with --prune"
        if state.intent.command == "gitops":
            hint = "remove that first, or keep the control plane in the profile"
        yield Rule.CONTROL_PLANE_IN_USE.finding(f"the control plane still serves the scheduler {names}", hint)


@check(PlannedState)
def leases_held_by_unknown_programs(state: PlannedState) -> Iterator[Finding]:
    """A program that volchart does not recognise can be detected only as the holder of a lease."""
    known = {each.lease for each in state.before.components}
    for own in (each for each in state.own_schedulers if each.lease not in known):
        if (holder := state.before.lease_holder(own.lease)) and not holder.startswith(f"{own.name}-"):
            message = f'the lease {own.lease} of "{own.scheduler_name}" is held by {holder}'
            yield Rule.SHARED_LEASE.finding(message, "stop that program, or give the scheduler another namespace")
