"""Releases and objects that belong to another profile, release or tool."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from volchart.checks.registry import check
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding, suggest
from volchart.files.manifests import Manifest
from volchart.model.changes import ReleasePlan
from volchart.model.gitops_owners import gitops_engine
from volchart.model.helm_releases import LiveRelease
from volchart.model.labels import RELEASED_BY
from volchart.model.objects import ObjectRef, annotations_of, is_queue
from volchart.model.owners import ReleaseKey, is_kept, profile_of, release_of
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.state import ClusterState, PlannedState
from volchart.wording import listed

# Helm's default timeout. A Helm process that is still alive marks its release as failed after this time.
HELM_TIMEOUT = timedelta(minutes=5)
_CHECK_ONLY = "; to check a change and leave it as it is, run `volchart plan --gitops`"


@check(PlannedState)
def other_owners(state: PlannedState) -> Iterator[Finding]:
    for release in state.change.releases:
        if release.live:
            yield from _unfinished(state, release.live)
        if release.target:
            rivals = list(_rival_releases(state, release))
            yield from rivals
            reported = {key for key in state.before.releases if rivals and key.name == release.name}
            yield from _foreign_objects(state, release, reported)


@check(PlannedState)
def unknown_names(state: PlannedState) -> Iterator[Finding]:
    """Reports the names in flags that match nothing, so that a typo is not silently ignored."""
    options, queues = state.intent.options, set(state.queues)
    for flag, given, known, what in (
        ("--take-over", options.take_over, {each.name for each in state.change.releases} | queues, "release or queue"),
        ("--force-queue", options.force_queues, queues, "queue"),
    ):
        for name in sorted(given - known):
            yield Rule.UNKNOWN_NAME.finding(f"{flag} {name} names no {what}", suggest(name, known))


@check(PlannedState)
def stale_releases(state: PlannedState) -> Iterator[Finding]:
    removed = {release.key for release in state.change.releases if release.action == "uninstall"}
    homes = {target.key.name: target.key.namespace for target in state.intent.targets}
    for release in state.intent.stale_releases(state.before.releases):
        name, namespace = release.key.name, release.key.namespace
        if release.key in removed or not release.installed:
            continue
        if name in homes:
            message = f"the release {name} is in the namespace {namespace}, and the profile puts it in {homes[name]}"
            yield Rule.NAMESPACE_CHANGE.finding(message, "pass --prune to remove it there and install it again")
        else:
            message = f"the release {release.key} is no longer in the profile, and keeps running"
            yield Rule.STALE_RELEASE.finding(message, "pass --prune to uninstall it")


@check(ClusterState)
def lost_releases(state: ClusterState) -> Iterator[Finding]:
    for key, found in sorted(state.leftovers.items()):
        # List policies first, because they keep denying work.
        if refs := sorted(map(ObjectRef.of, found), key=lambda ref: (not ref.kind.endswith("Policy"), ref)):
            message = f"Helm's record of the release {key} is gone, and it has left {listed(refs, 3)}"
            hint = (
                f'install the profile "{profile_of(found[0])}" again to restore the release; '
                "if the profile no longer has it, `--prune` removes these"
            )
            yield Rule.LOST_RELEASE.about(f"Helm release {key}", message, Remedy(hint, profile=profile_of(found[0])))


def _unfinished(state: PlannedState, live: LiveRelease) -> Iterator[Finding]:
    """volchart's lock shows whether its own run has died. For a run of plain Helm, only the release's age does."""
    if not live.latest.pending or live.begun_by_volchart or live.key.name in state.intent.options.take_over:
        return
    age = state.before.now - datetime.fromisoformat(live.latest.secret["metadata"]["creationTimestamp"])
    if age < HELM_TIMEOUT:
        message = f"the release {live.key} is {live.latest.status} from a run of Helm that may still be going"
        sure = f", or pass --take-over {live.key.name} if it is dead" if state.intent.command == "apply" else ""
        yield Rule.RELEASE_BUSY.finding(message, f"wait until that is five minutes old{sure}")


def _rival_releases(state: PlannedState, release: ReleasePlan) -> Iterator[Finding]:
    if release.name in state.intent.options.take_over:
        return
    for key, live in state.before.releases.items():
        if key.name != release.name or not live.installed or live.profile == state.intent.profile:
            continue
        hint = f"pass --take-over {key.name} to make it this profile's"
        if live.profile:
            yield Rule.FOREIGN_RELEASE.finding(f'the release {key} belongs to the profile "{live.profile}"', hint)
        elif key == release.key:
            manager = next(filter(None, (gitops_engine(state.before.objects.get(ref)) for ref in live.objects)), "")
            message = f"the release {key} was installed by {manager or 'Helm'}, not by `volchart apply`"
            hint = f"stop {manager} managing it, then {hint}" if manager else hint
            yield Rule.FOREIGN_RELEASE.finding(message, hint + _CHECK_ONLY)


def _foreign_objects(state: PlannedState, release: ReleasePlan, reported: set[ReleaseKey]) -> Iterator[Finding]:
    assert release.target
    grouped: dict[tuple[Rule, str, str], list[ObjectRef]] = defaultdict(list)
    for ref in release.target.objects:
        live = state.before.objects.get(ref)
        if live is None or ref in state.intent.options.adopting or release_of(live) in reported:
            continue
        if "deletionTimestamp" in live["metadata"]:
            yield Rule.BEING_DELETED.finding(f"{ref} is being deleted", "wait until it is gone")
        elif conflict := _other_owner(state, release, ref, live):
            grouped[Rule.OWNED_QUEUE if is_queue(ref) else Rule.FOREIGN_OBJECT, *conflict].append(ref)
        elif is_queue(ref) and profile_of(live) not in ("", state.intent.profile) and release_of(live) != release.key:
            message = f'the queue "{ref.name}" leaves the profile "{profile_of(live)}", whose policy may still guard it'
            yield Rule.QUEUE_TAKEN.finding(message, "remove it from that profile, and install that change too")
    for (rule, owner, hint), refs in grouped.items():
        names = listed(refs, most=12 if refs[0].kind == "CustomResourceDefinition" else 5)
        names = names.replace("CustomResourceDefinition", "CRD")
        yield rule.finding(f"{names} {'belongs' if len(refs) == 1 else 'belong'} to {owner}", hint)


def _other_owner(state: PlannedState, release: ReleasePlan, ref: ObjectRef, live: Manifest) -> tuple[str, str] | None:
    """The object's owner and a hint, or None if this release may take the object."""
    intent, owner, profile = state.intent, release_of(live), profile_of(live)
    holder = state.before.releases.get(owner) if owner else None
    # Flux can keep a release's records in another namespace, so that its objects look like leftovers.
    left_behind = owner is not None and not holder and not gitops_engine(live) and intent.command != "gitops"
    if intent.command == "gitops" and profile == intent.profile:  # Helm's records are not read, so use the label
        return None
    if intent.command == "gitops" and owner == release.key and is_queue(ref) and not profile:  # it was handed over
        return None
    if owner == release.key and (holder or (left_behind and profile == intent.profile)):
        return None
    if ref in release.installed and not owner and profile in ("", intent.profile):
        return None
    if holder and not holder.profile and holder.lists(ref) and not is_kept(holder.objects.get(ref)):
        # Uninstalling or upgrading that release would delete or take back the object, so no flag overrides this.
        adopt = f"volchart adopt PROFILE --namespace {holder.key.namespace} --release {holder.key.name}"
        other = "list the CRD under `crds.skip`" if ref.kind == "CustomResourceDefinition" else "remove it there"
        return f"the Helm release {owner}", f"if that is Volcano, run `{adopt}`; else {other}"
    if profile == intent.profile and (holder or left_behind):
        return _within_profile(state, ref, holder)
    if _is_free(state, ref, live, left_behind):
        return None
    if {release.name, ref.name if is_queue(ref) else ""} & intent.options.take_over:
        return None
    hint = f"pass --take-over {ref.name if is_queue(ref) else release.name} to make it this profile's"
    if intent.command == "rollback":
        hint = "choose a revision without it"
    elif intent.command == "gitops":
        hint = f"hand it over, and pass --take-over {ref.name if is_queue(ref) else release.name} to plan as if you had"
    if manager := gitops_engine(live):
        check_only = _CHECK_ONLY if profile == intent.profile else ""
        return manager, f"stop {manager} managing it, then {hint}{check_only}"
    if profile and profile != intent.profile:
        return f'the profile "{profile}"', hint
    if not is_queue(ref) and not profile:
        hint = f"if Volcano runs here already, use `volchart adopt`; else {hint}"
    return f"the Helm release {owner}" if owner else "no Helm release", hint


def _within_profile(state: PlannedState, ref: ObjectRef, holder: LiveRelease | None) -> tuple[str, str] | None:
    """An object may move between a profile's releases if the release that it leaves is changed too."""
    if holder is None or not holder.lists(ref) or any(each.key == holder.key for each in state.change.releases):
        return None
    if state.intent.command == "rollback":
        return f"the release {holder.key.name} now", "to move it back, change the profile and apply it"
    if any(target.key.name == holder.key.name for target in state.intent.targets):
        return None  # reported as a change of namespace
    return f"the release {holder.key}, which is no longer in the profile", "pass --prune to uninstall that"


def _is_free(state: PlannedState, ref: ObjectRef, live: Manifest, left_behind: bool) -> bool:
    if is_queue(ref):
        unclaimed = not profile_of(live) and not release_of(live) and not gitops_engine(live)
        return unclaimed and (
            ref.name == DEFAULT_QUEUE or RELEASED_BY in annotations_of(live) or _is_declared_as_it_is(state, ref.name)
        )
    return left_behind and bool(profile_of(live))  # an object that an uninstall kept


def _is_declared_as_it_is(state: PlannedState, name: str) -> bool:
    """Whether taking the queue changes neither its settings nor its scheduler, as after `queues import`."""
    live = state.before.queues.get(name)
    stays = state.before.server_of(name) in ("", state.server_of(name))
    return live is not None and stays and live.settings == state.queues[name].settings
