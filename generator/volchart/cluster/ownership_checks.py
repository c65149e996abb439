"""Releases, objects, names and leases that belong to someone else."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from volchart.cluster.compare import stale_releases
from volchart.cluster.gitops_marks import gitops_engine
from volchart.cluster.health import lease_holder
from volchart.cluster.inventory import LiveRelease
from volchart.cluster.live_schedulers import LiveScheduler
from volchart.cluster.marks import RELEASED_BY, ReleaseKey, is_kept, is_queue, profile_of, release_of
from volchart.cluster.outcome import Outcome
from volchart.cluster.plan import Caution, Concern, Obstacle, ReleasePlan
from volchart.cluster.wording import listed
from volchart.files.manifests import Manifest
from volchart.kube.objects import annotations_of
from volchart.profile.queues import DEFAULT_QUEUE
from volchart.releases.model import CONTROL_PLANE_RELEASE, ObjectRef

# Helm's own default time limit, after which a run that is still alive marks its release as failed.
HELM_TIMEOUT = timedelta(minutes=5)


def ownership_concerns(outcome: Outcome, now: datetime) -> Iterator[Concern]:
    yield from _stale(outcome)
    for release in outcome.releases:
        if release.live:
            yield from _unfinished(outcome, release.live, now)
        if release.target:
            rivals = list(_rival_releases(outcome, release))
            yield from rivals
            reported = {key for key in outcome.seen.releases if rivals and key.name == release.name}
            yield from _foreign_objects(outcome, release, reported)
    for scheduler in outcome.own_schedulers:
        yield from _rival_schedulers(outcome, scheduler, now)
    yield from _control_plane(outcome)


def _stale(outcome: Outcome) -> Iterator[Concern]:
    removed = {release.key for release in outcome.releases if release.action == "uninstall"}
    homes = {target.key.name: target.key.namespace for target in outcome.intent.targets}
    for release in stale_releases(outcome.intent, outcome.seen):
        name, namespace = release.key.name, release.key.namespace
        if release.key in removed or not release.installed:
            continue
        if name in homes:
            message = f"the release {name} is in the namespace {namespace}, and the profile puts it in {homes[name]}"
            yield Obstacle("namespace-change", message, "pass --prune to remove it there and install it anew")
        else:
            message = f"the release {release.key} is no longer in the profile, and keeps running"
            yield Caution("stale-release", message, "pass --prune to uninstall it")


def _unfinished(outcome: Outcome, live: LiveRelease, now: datetime) -> Iterator[Concern]:
    """A run of volchart's is known to be dead by its lock. One of plain Helm's is, only by its age."""
    if not live.latest.pending or live.begun_by_volchart or live.key.name in outcome.intent.options.take_over:
        return
    age = now - datetime.fromisoformat(live.latest.secret["metadata"]["creationTimestamp"])
    if age < HELM_TIMEOUT:
        message = f"the release {live.key} is {live.latest.status} from a run of Helm that may still be going"
        sure = f", or pass --take-over {live.key.name} if it is dead" if outcome.intent.command == "apply" else ""
        yield Obstacle("release-busy", message, f"wait until that is five minutes old{sure}")


def _rival_releases(outcome: Outcome, release: ReleasePlan) -> Iterator[Concern]:
    if release.name in outcome.intent.options.take_over:
        return
    for key, live in outcome.seen.releases.items():
        if key.name != release.name or not live.installed or live.profile == outcome.intent.profile:
            continue
        hint = f"pass --take-over {key.name} to make it this profile's"
        if live.profile:
            yield Obstacle("foreign-release", f'the release {key} belongs to the profile "{live.profile}"', hint)
        elif key == release.key:
            manager = next(filter(None, (gitops_engine(outcome.seen.objects.get(ref)) for ref in live.objects)), "")
            message = f"the release {key} was installed by {manager or 'Helm'}, not by `volchart apply`"
            yield Obstacle("foreign-release", message, f"stop {manager} managing it, then {hint}" if manager else hint)


def _foreign_objects(outcome: Outcome, release: ReleasePlan, reported: set[ReleaseKey]) -> Iterator[Concern]:
    assert release.target
    grouped: dict[tuple[str, str, str], list[ObjectRef]] = defaultdict(list)
    for ref in release.target.objects:
        live = outcome.seen.objects.get(ref)
        if live is None or ref in outcome.intent.options.adopting or release_of(live) in reported:
            continue
        if "deletionTimestamp" in live["metadata"]:
            yield Obstacle("being-deleted", f"{ref} is being deleted", "wait until it is gone")
        elif verdict := _verdict(outcome, release, ref, live):
            grouped["foreign-queue" if is_queue(ref) else "foreign-object", *verdict].append(ref)
        elif is_queue(ref) and profile_of(live) not in ("", outcome.intent.profile) and release_of(live) != release.key:
            message = f'the queue "{ref.name}" leaves the profile "{profile_of(live)}", whose policy may still guard it'
            yield Caution("queue-taken", message, "remove it from that profile and apply that too")
    for (code, owner, hint), refs in grouped.items():
        names = listed(refs, most=12 if refs[0].kind == "CustomResourceDefinition" else 5)
        names = names.replace("CustomResourceDefinition", "CRD")
        yield Obstacle(code, f"{names} {'belongs' if len(refs) == 1 else 'belong'} to {owner}", hint)


def _verdict(outcome: Outcome, release: ReleasePlan, ref: ObjectRef, live: Manifest) -> tuple[str, str] | None:
    """Who owns the object and the way out, or None if this release may have it."""
    intent, owner, profile = outcome.intent, release_of(live), profile_of(live)
    holder = outcome.seen.releases.get(owner) if owner else None
    listed_here = release.live is not None and ref in release.live.objects
    # Flux can keep a release's records in another namespace, so that its objects look like leftovers.
    left_behind = owner is not None and not holder and not gitops_engine(live)
    if owner == release.key and (holder or (left_behind and profile == intent.profile)):
        return None
    if listed_here and not owner and profile in ("", intent.profile):
        return None
    if holder and not holder.profile and holder.lists(ref) and not is_kept(holder.objects.get(ref)):
        # Its uninstall or next upgrade would delete or take back the object, so no flag overrides this.
        adopt = f"volchart adopt PROFILE --namespace {holder.key.namespace} --release {holder.key.name}"
        other = "list the CRD under `crds.skip`" if ref.kind == "CustomResourceDefinition" else "remove it there"
        return f"the Helm release {owner}", f"if that is Volcano, run `{adopt}`; else {other}"
    if profile == intent.profile and (holder or left_behind):
        return _within_profile(outcome, ref, holder)
    if _is_free(ref, live, left_behind):
        return None
    if {release.name, ref.name if is_queue(ref) else ""} & intent.options.take_over:
        return None
    hint = f"pass --take-over {ref.name if is_queue(ref) else release.name} to make it this profile's"
    if intent.command == "rollback":
        hint = "choose a revision without it"
    if manager := gitops_engine(live):
        return manager, f"stop {manager} managing it, then {hint}"
    if profile and profile != intent.profile:
        return f'the profile "{profile}"', hint
    if not is_queue(ref) and not profile:
        hint = f"if Volcano runs here already, use `volchart adopt`; else {hint}"
    return f"the Helm release {owner}" if owner else "no Helm release", hint


def _within_profile(outcome: Outcome, ref: ObjectRef, holder: LiveRelease | None) -> tuple[str, str] | None:
    """An object may move between a profile's releases, if the one that it leaves changes too."""
    if holder is None or not holder.lists(ref) or any(each.key == holder.key for each in outcome.releases):
        return None
    if outcome.intent.command == "rollback":
        return f"the release {holder.key.name} now", "to move it back, change the profile and apply it"
    if any(target.key.name == holder.key.name for target in outcome.intent.targets):
        return None  # reported as a change of namespace
    return f"the release {holder.key}, which is no longer in the profile", "pass --prune to uninstall that"


def _is_free(ref: ObjectRef, live: Manifest, left_behind: bool) -> bool:
    if is_queue(ref):
        unclaimed = not profile_of(live) and not release_of(live) and not gitops_engine(live)
        return unclaimed and (ref.name == DEFAULT_QUEUE or RELEASED_BY in annotations_of(live))
    return left_behind and bool(profile_of(live))  # what an uninstall kept


def _rival_schedulers(outcome: Outcome, own: LiveScheduler, now: datetime) -> Iterator[Concern]:
    # One with this release's name has been reported as a release.
    others = [each for each in outcome.other_schedulers if not (each.profile and each.release == own.release)]
    for other in others:
        stale = other.profile == outcome.intent.profile
        prune = "pass --prune to uninstall it" if stale and outcome.intent.command == "apply" else ""
        if own.name in other.names:
            hint = prune or "choose another name, or take that install over with `volchart adopt`"
            yield Obstacle("scheduler-name", f'{other.program} already schedules as "{own.name}"', hint)
        elif own.primary and other.primary:
            message = f'"{own.name}" would be a second primary beside "{other.name}" ({other.program})'
            yield Obstacle("second-primary", message, prune or "set `primary: false`")
        if own.lease and own.lease == other.lease:
            message = f'the lease {"/".join(own.lease)} of "{own.name}" is also that of {other.program}'
            yield Obstacle("foreign-lease", message, "give the scheduler another name or namespace")
    if own.lease and all(each.lease != own.lease for each in outcome.seen.schedulers):
        holder = lease_holder(outcome.seen.leases.get(own.lease), now)
        if holder and not holder.startswith(f"{own.program.name}-"):
            message = f'the lease {"/".join(own.lease)} of "{own.name}" is held by {holder}'
            yield Obstacle("foreign-lease", message, "stop that program, or give the scheduler another namespace")


def _control_plane(outcome: Outcome) -> Iterator[Concern]:
    actions = {release.action for release in outcome.releases if release.name == CONTROL_PLANE_RELEASE}
    if actions == {"uninstall"}:
        if users := [each for each in outcome.schedulers if each.volcano]:
            names = listed(each.title for each in users)
            hint = "uninstall that first; to remove only this profile's schedulers, apply `schedulers: []` with --prune"
            yield Obstacle("control-plane-in-use", f"the control plane still serves the scheduler {names}", hint)
    elif "install" in actions:
        for program in outcome.other_programs:
            if program.role == "controller" and program.runs_jobs and not profile_of(program.workload):
                message = f"{program} is a Volcano controller, and a cluster takes only one"
                yield Obstacle("second-controller", message, "use `volchart adopt`, or a scheduler-only profile")
