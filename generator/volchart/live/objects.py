"""Reading the objects that a change may touch."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.config import CONNECTIONS
from volchart.live.helm_releases import loaded
from volchart.live.reader import Reader
from volchart.live.state import with_leases, with_references
from volchart.model import kinds
from volchart.model.changes import Intent
from volchart.model.helm_releases import Inventory
from volchart.model.kinds import Kind
from volchart.model.labels import PROFILE_LABEL
from volchart.model.objects import ObjectRef, is_queue, name_of
from volchart.model.owners import release_of
from volchart.model.recognition import configured_components
from volchart.model.state import LiveState


def with_objects(reader: Reader, state: LiveState, intent: Intent, inventory: Inventory) -> LiveState:
    """`inventory` already has the content of the releases that the command may change."""
    kube, wanted = reader.kube, intent.objects
    names = {target.key.name for target in intent.targets}
    related = {key: each for key, each in inventory.items() if each.profile == intent.profile or key.name in names}
    installed = {ref: each for release in related.values() for ref, each in release.objects.items()}
    kube.serves(kinds.QUEUE)  # refreshes the cached discovery of that API group
    # Nothing can be in a namespace that does not exist. If the namespaces were not read, any object may exist.
    new = set(intent.namespaces) - state.namespaces.keys() if state.namespaces else set()
    possible = {ref: each for ref, each in (installed | wanted).items() if ref.namespace not in new}
    objects = _live_objects(kube, possible, intent.profile)
    owners = {key for each in objects.values() if (key := release_of(each)) and key in inventory}
    planned = configured_components(wanted)
    return replace(
        # Only a warning depends on the references, so a user who may not get Secrets can still plan.
        with_references(Reader(kube), with_leases(reader, state, planned), planned),
        releases=inventory | loaded(kube, (inventory[key] for key in owners - related.keys())),
        objects=objects,
        unserved=frozenset(ref for ref, each in wanted.items() if not is_queue(ref) and not kube.kind_of(each)),
        webhooks=(*kube.list(kinds.MUTATING_WEBHOOK), *kube.list(kinds.VALIDATING_WEBHOOK)),
    )


def _live_objects(kube: Kube, manifests: Mapping[ObjectRef, Manifest], profile: str) -> dict[ObjectRef, Manifest]:
    """List each kind once by the profile's label, and then get the remaining objects by name."""
    kind_of = {ref: kind for ref, each in manifests.items() if (kind := kube.kind_of(each))}
    own = f"{PROFILE_LABEL}={profile}"
    lists = in_parallel(lambda kind: list(kube.list(kind, labels=own, managed_fields=True)), set(kind_of.values()))
    found = _by_ref(each for items in lists for each in items)
    rest = [ref for ref in kind_of if ref not in found and (ref.namespace or not kind_of[ref].namespaced)]
    rest = _without_absent(kube, {ref: kind_of[ref] for ref in rest})
    found |= _by_ref(in_parallel(lambda ref: kube.get(kind_of[ref], ref.name, ref.namespace), rest))
    return {ref: found[ref] for ref in manifests if ref in found}


def _without_absent(kube: Kube, kind_of: Mapping[ObjectRef, Kind]) -> list[ObjectRef]:
    """If many objects of a cluster-scoped kind are sought, one list of names shows which of them exist."""
    counts = Counter(kind for kind in kind_of.values() if not kind.namespaced)
    listed = [kind for kind, count in counts.items() if count > CONNECTIONS]
    lists = in_parallel(lambda kind: set(map(name_of, kube.list(kind, metadata_only=True))), listed)
    names = dict(zip(listed, lists, strict=True))
    return [ref for ref, kind in kind_of.items() if kind not in names or ref.name in names[kind]]


def _by_ref(manifests: Iterable[Manifest | None]) -> dict[ObjectRef, Manifest]:
    return {ObjectRef.of(each): each for each in manifests if each}
