"""Decides what to do with each release, by comparing its chart, Helm's record and the live objects."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from volchart.checks.components import must_change_first
from volchart.deploy.plan.field_diff import changes, restored, unversioned
from volchart.deploy.plan.masking import masked
from volchart.files.manifests import Manifest
from volchart.model.changes import Change, Intent, ObjectChange, ReleaseAction, ReleasePlan, Target
from volchart.model.component_kinds import SCHEDULER_STAGE, stage
from volchart.model.gitops_owners import gitops_engine
from volchart.model.helm_releases import LiveRelease
from volchart.model.labels import PROFILE_LABEL
from volchart.model.objects import ObjectRef, holds_user_data, is_queue, name_of
from volchart.model.owners import ReleaseKey, is_kept, profile_of, release_of, with_helm_metadata
from volchart.model.recognition import configured_components
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.model.webhooks import called_services

_VOLCANO_WEBHOOKS = "volcano-admission-service-"


def compare(intent: Intent, seen: LiveState, settled: Collection[ObjectRef] = ()) -> Change:
    """`settled` objects are skipped. They differ only in fields that the cluster would rewrite after an update."""
    wanted = set(intent.objects)
    kept = [_plan_target(intent, target, seen, wanted, settled) for target in intent.targets]
    removed = [_plan_removal(release, seen, wanted) for release in reversed(_removals(intent, seen))]
    removed += _plan_leftovers(intent, seen, wanted)
    # Old schedulers are removed first, so that two never run under one name or as two primaries.
    names = {target.key.name for target in intent.targets}
    first = [each for each in removed if stage(each.name) == SCHEDULER_STAGE or each.name in names]
    releases = (*first, *_in_safe_order(kept, intent, seen), *(each for each in removed if each not in first))
    return Change(intent, releases, tuple(_dropped_queues(intent, seen)))


def _dropped_queues(intent: Intent, seen: LiveState) -> list[str]:
    """Find the queues that left the profile. The Queues are read, because Helm's record may no longer list them."""
    if intent.command == "uninstall":
        return []
    declared = {ref.name for ref in intent.objects if is_queue(ref)}
    touched = {each.key for each in intent.targets} | {each.key for each in _removals(intent, seen)}

    def dropped(queue: Manifest) -> bool:
        owner = release_of(queue)
        orphan = owner is not None and owner not in seen.releases and profile_of(queue) == intent.profile
        return owner in touched or (orphan and intent.command == "apply" and not gitops_engine(queue))

    return sorted(name for name, queue in seen.queues.items() if name not in declared and dropped(queue.manifest))


def _removals(intent: Intent, seen: LiveState) -> list[LiveRelease]:
    keys = {target.key for target in intent.targets}
    taken = {target.key.name for target in intent.targets} & intent.options.take_over
    elsewhere = [
        release
        for key, release in seen.releases.items()
        if key.name in taken and key not in keys and release.profile not in ("", intent.profile)
    ]
    return elsewhere + (intent.stale_releases(seen.releases) if intent.prunes else [])


def _plan_target(
    intent: Intent, target: Target, seen: LiveState, wanted: set[ObjectRef], settled: Collection[ObjectRef]
) -> ReleasePlan:
    live = seen.releases.get(target.key)
    installed = live.objects if live else {}
    deployed = live is not None and live.latest.status == "deployed"
    found = (
        _object_change(ref, desired, seen.objects.get(ref), installed.get(ref), target.key if deployed else None)
        for ref, desired in target.objects.items()
        if ref not in settled
    )
    objects = [change for change in found if change]
    if live:
        objects += _leaving(live, [ref for ref in installed if ref not in target.objects], seen, wanted)
    else:  # once the release has a record again, nothing would find these leftovers
        objects += _unwanted_leftovers(intent, seen.leftovers.get(target.key, ()), wanted)
    action, reason = _action(intent, target, live, bool(objects))
    if target.rollback_to and action == "upgrade":
        reason = f"back to revision {target.rollback_to}"
    return ReleasePlan(target.key, action, tuple(objects), reason, target, live)


def _action(intent: Intent, target: Target, live: LiveRelease | None, differs: bool) -> tuple[ReleaseAction, str]:
    if live is None or not live.installed:
        return "install", ""
    latest = live.latest
    if latest.status != "deployed":
        return "upgrade", f"revision {latest.revision} was left {latest.status}"
    if latest.labels.get(PROFILE_LABEL) != intent.profile:
        return "upgrade", f'it passes to the profile "{intent.profile}"'
    if target.manifests is not latest.manifests and not _same_content(target, live):
        return "upgrade", "" if differs else "no object changes; Helm only records what the cluster has already"
    return ("repair", "objects were changed by hand") if differs else ("none", "")


def _same_content(target: Target, live: LiveRelease) -> bool:
    return target.objects.keys() == live.objects.keys() and all(
        unversioned(each) == unversioned(with_helm_metadata(live.objects[ref], target.key))
        for ref, each in target.objects.items()
    )


def _object_change(
    ref: ObjectRef, desired: Manifest, live: Manifest | None, installed: Manifest | None, deployed: ReleaseKey | None
) -> ObjectChange | None:
    """`deployed` is the release, if its last revision succeeded. Only then does a difference count as drift."""
    if live is None:
        return ObjectChange(ref, "create", drift=bool(deployed and installed), manifest=desired)
    after = restored(desired, live, installed)
    if not (fields := changes(live, after)):
        return None
    drifted = set()
    if deployed and installed:
        drifted = {each.path for each in changes(live, restored(with_helm_metadata(installed, deployed), live))}
    shown = tuple(masked(ref, each._replace(drift=each.path in drifted)) for each in fields)
    return ObjectChange(ref, "update", shown, any(each.drift for each in shown), after)


def _plan_removal(release: LiveRelease, seen: LiveState, wanted: set[ObjectRef]) -> ReleasePlan:
    objects = _leaving(release, list(release.objects), seen, wanted)
    return ReleasePlan(release.key, "uninstall", tuple(objects), live=release)


def _plan_leftovers(intent: Intent, seen: LiveState, wanted: set[ObjectRef]) -> Iterator[ReleasePlan]:
    """Uninstall what remains of releases whose namespace was deleted, unless they are being installed again."""
    reinstalled = {target.key for target in intent.targets}
    for key, found in seen.leftovers.items() if intent.prunes else ():
        if key not in reinstalled and (objects := _unwanted_leftovers(intent, found, wanted)):
            yield ReleasePlan(key, "uninstall", tuple(objects), "Helm's record is gone, but these objects remain")


def _unwanted_leftovers(intent: Intent, found: Iterable[Manifest], wanted: set[ObjectRef]) -> list[ObjectChange]:
    own = {ObjectRef.of(each): each for each in found if profile_of(each) == intent.profile and not is_kept(each)}
    return [ObjectChange(ref, "delete", manifest=own[ref]) for ref in sorted(own.keys() - wanted)]


def _leaving(
    release: LiveRelease, refs: list[ObjectRef], seen: LiveState, wanted: set[ObjectRef]
) -> list[ObjectChange]:
    """The objects that leave a release. One is deleted only if the release still owns it and it holds no user data."""
    found = []
    for ref in refs:
        if live := seen.objects.get(ref):
            foreign = release_of(live) not in (None, release.key)
            stays = foreign or ref in wanted or holds_user_data(ref) or is_kept(live)
            found.append(ObjectChange(ref, "keep" if stays else "delete", manifest=live))
    deleted = {each.ref for each in found if each.action == "delete"}
    return found + list(_stranded_webhooks(seen, deleted, wanted))


def _stranded_webhooks(seen: LiveState, deleted: set[ObjectRef], wanted: set[ObjectRef]) -> Iterator[ObjectChange]:
    """Volcano's webhook configurations that are in no release, and whose Service is about to be deleted."""
    for live in seen.webhooks:
        ref = ObjectRef.of(live)
        stranded = name_of(live).startswith(_VOLCANO_WEBHOOKS) and called_services(live) & deleted
        if stranded and ref not in deleted and ref not in wanted:
            yield ObjectChange(ref, "delete", manifest=live)


def _in_safe_order(releases: list[ReleasePlan], intent: Intent, seen: LiveState) -> list[ReleasePlan]:
    """Order the schedulers so that one gives up a name, and if possible a queue, before another takes it."""
    schedulers = {release.name: release for release in releases if stage(release.name) == SCHEDULER_STAGE}
    planned = [each for each in configured_components(intent.objects) if isinstance(each, Scheduler)]
    for_names = must_change_first(seen, planned)
    for_both = {
        name: for_names.get(name, set()) | _previous_owners(release, seen) for name, release in schedulers.items()
    }
    for earlier in (for_both, for_names):
        order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(schedulers, ()))
        for name in schedulers:
            order.add(name, *sorted(earlier.get(name, set()) & schedulers.keys()))
        with suppress(CycleError):  # when queues are swapped, either order will do
            schedulers = {name: schedulers[name] for name in order.static_order()}
            break
    return [*(release for release in releases if stage(release.name) < SCHEDULER_STAGE), *schedulers.values()]


def _previous_owners(release: ReleasePlan, seen: LiveState) -> set[str]:
    owners = (release_of(seen.objects.get(each.ref)) for each in release.objects if each.action == "update")
    return {owner.name for owner in owners if owner and owner.name != release.name}
