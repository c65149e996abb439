"""Decides what Argo CD, Flux or helmfile would do with each release, from the live objects alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from volchart.deploy.plan.field_diff import changes, restored
from volchart.deploy.plan.masking import masked
from volchart.files.manifests import Manifest
from volchart.model.changes import Change, Intent, ObjectChange, ReleaseAction, ReleasePlan, Target
from volchart.model.component_kinds import scheduler_release
from volchart.model.delivery import instance_of
from volchart.model.fields import list_at, map_at
from volchart.model.gitops_owners import gitops_engine
from volchart.model.labels import INSTANCE, MANAGED_BY, PROFILE_LABEL, SCHEDULER_LABEL
from volchart.model.objects import ObjectRef, holds_user_data, is_queue, labels_of
from volchart.model.owners import ReleaseKey, is_kept, profile_of
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.state import LiveState

# Labels and annotations that depend on the GitOps tool, and not on the profile.
_DELIVERY_MARKS = (
    *(INSTANCE, MANAGED_BY, "meta.helm.sh/", "helm.toolkit.fluxcd.io/"),
    *("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/installation-id"),
    "kubectl.kubernetes.io/last-applied-configuration",
)


def compare_delivered(intent: Intent, seen: LiveState, settled: Collection[ObjectRef] = ()) -> Change:
    own = {ref: each for ref, each in seen.objects.items() if profile_of(each) == intent.profile}
    unwanted: dict[str, dict[ObjectRef, Manifest]] = defaultdict(dict)
    for ref in sorted(own.keys() - intent.objects.keys()):
        unwanted[instance_of(own[ref])][ref] = own[ref]
    releases = []
    for target in intent.targets:
        present = [own[ref] for ref in target.objects if ref in own and not is_queue(ref)]
        names = {target.key.name, *map(instance_of, present)}
        leaving = _leaving({ref: each for name in sorted(names) for ref, each in unwanted.pop(name, {}).items()})
        objects = [each for each in object_changes(target, seen.objects) if each.ref not in settled]
        # A Queue that left the profile keeps its labels for ever, so it does not count as a change.
        differs = objects or any(each.action == "delete" for each in leaving)
        action: ReleaseAction = "none" if not differs else "upgrade" if present else "install"
        releases.append(ReleasePlan(target.key, action, (*objects, *leaving) if differs else (), target=target))
    releases += _removals(unwanted, intent.options.prune)
    kept = (each.ref for release in releases for each in release.objects if each.action == "keep")
    abandoned = tuple(ref.name for ref in kept if is_queue(ref) and ref.name != DEFAULT_QUEUE)
    return Change(intent, tuple(releases), abandoned_queues=abandoned)


def object_changes(target: Target, objects: Mapping[ObjectRef, Manifest]) -> Iterator[ObjectChange]:
    for ref, desired in target.objects.items():
        if (live := objects.get(ref)) is None:
            yield ObjectChange(ref, "create", manifest=desired)
            continue
        after = restored(desired, live, _from_its_chart(live))
        if fields := [each for each in changes(live, after) if not _is_delivery_mark(each.path)]:
            yield ObjectChange(ref, "update", tuple(masked(ref, each) for each in fields), manifest=after)


def _is_delivery_mark(path: tuple[str, ...]) -> bool:
    return path[0] == "metadata" and path[-1].startswith(_DELIVERY_MARKS)


def _from_its_chart(live: Manifest) -> Manifest:
    """The keys of the chart's labels and annotations: those with the same field manager as the profile's label."""
    written = (map_at(each, "fieldsV1") for each in list_at(live, "metadata", "managedFields"))
    fields = next((each for each in written if f"f:{PROFILE_LABEL}" in map_at(each, "f:metadata", "f:labels")), {})

    def metadata(*path: str) -> Manifest:
        keys = {name: map_at(fields, *path, "f:metadata", f"f:{name}") for name in ("labels", "annotations")}
        return {"metadata": {name: {key.removeprefix("f:"): "" for key in found} for name, found in keys.items()}}

    return metadata() | ({"spec": {"template": metadata("f:spec", "f:template")}} if "f:spec" in fields else {})


def _leaving(objects: Mapping[ObjectRef, Manifest]) -> list[ObjectChange]:
    return [
        ObjectChange(ref, "keep" if holds_user_data(ref) or is_kept(live) else "delete", manifest=live)
        for ref, live in objects.items()
    ]


def _removals(unwanted: Mapping[str, Mapping[ObjectRef, Manifest]], prune: bool) -> Iterator[ReleasePlan]:
    """Argo CD and Flux uninstall a release that has left the profile. helmfile does not."""
    for name, objects in unwanted.items():
        leaving = _leaving(objects)
        deleted = [each for each in leaving if each.action == "delete"]
        if deleted and (prune or any(gitops_engine(each.manifest) for each in deleted)):
            sample = next((each for each in deleted if each.ref.kind == "Deployment"), deleted[0])
            scheduler = labels_of(sample.manifest).get(SCHEDULER_LABEL)
            key = ReleaseKey(sample.ref.namespace, scheduler_release(scheduler) if scheduler else name)
            yield ReleasePlan(key, "uninstall", tuple(leaving))
