"""Reads all that a plan is decided from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from semver import Version

from volchart.cluster.inventory import Inventory, loaded
from volchart.cluster.live_schedulers import LiveScheduler, live_schedulers, schedulers_in
from volchart.cluster.marks import is_queue, release_of
from volchart.cluster.nodes import Node
from volchart.cluster.plan import Intent
from volchart.cluster.programs import Program, live_programs
from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.client import Kube, in_parallel
from volchart.kube.objects import name_of
from volchart.releases.model import PROFILE_LABEL, Lease, ObjectRef


@dataclass(frozen=True)
class Observation:
    version: Version
    releases: Inventory  # with content for the profile's own, and for the owners of objects in its way
    objects: dict[ObjectRef, Manifest]  # those that exist, of what the profile wants or has installed
    unserved: frozenset[ObjectRef]  # wanted, but of a kind that the cluster lacks
    serves_queues: bool
    queues: dict[str, Manifest]
    namespaces: dict[str, Manifest]
    nodes: tuple[Node, ...]
    programs: tuple[Program, ...]
    schedulers: tuple[LiveScheduler, ...]
    leases: dict[Lease, Manifest]  # those that the profile's schedulers would take
    webhooks: tuple[Manifest, ...]


def observe(kube: Kube, intent: Intent, inventory: Inventory) -> Observation:
    """`inventory` already has the content of the releases that the command may change."""
    wanted = {ref: each for target in intent.targets for ref, each in target.objects.items()}
    names = {target.key.name for target in intent.targets}
    related = [each for each in inventory.values() if each.profile == intent.profile or each.key.name in names]
    installed = {ref: each for release in related for ref, each in release.objects.items()}
    serves_queues = kube.serves(kinds.QUEUE)  # first, because this also renews what is known of that API group
    objects = live_objects(kube, installed | wanted, intent.profile)
    owners = {key for each in objects.values() if (key := release_of(each)) and key in inventory}
    programs = live_programs(kube)
    leases = {each.lease for each in schedulers_in(wanted.values()) if each.lease}
    live_leases = in_parallel(lambda lease: (lease, kube.get(kinds.LEASE, lease.name, lease.namespace)), leases)
    return Observation(
        version=kube.version,
        releases=inventory | loaded(kube, (inventory[key] for key in owners - {each.key for each in related})),
        objects=objects,
        unserved=frozenset(ref for ref, each in wanted.items() if not is_queue(ref) and not kube.kind_of(each)),
        serves_queues=serves_queues,
        queues={name_of(queue): queue for queue in kube.list(kinds.QUEUE)},
        namespaces={name_of(each): each for each in kube.list(kinds.NAMESPACE, metadata_only=True)},
        nodes=tuple(map(Node.of, kube.list(kinds.NODE))) if intent.targets else (),
        programs=tuple(programs),
        schedulers=tuple(live_schedulers(kube, programs)),
        leases={lease: found for lease, found in live_leases if found},
        webhooks=(*kube.list(kinds.MUTATING_WEBHOOK), *kube.list(kinds.VALIDATING_WEBHOOK)),
    )


def live_objects(kube: Kube, manifests: Mapping[ObjectRef, Manifest], profile: str) -> dict[ObjectRef, Manifest]:
    """One list for each kind finds what the profile has installed; only the rest is asked for by name."""
    kind_of = {ref: kind for ref, each in manifests.items() if (kind := kube.kind_of(each))}
    own = f"{PROFILE_LABEL}={profile}"
    lists = in_parallel(lambda kind: list(kube.list(kind, labels=own, managed_fields=True)), set(kind_of.values()))
    found = _by_ref(each for items in lists for each in items)
    rest = [ref for ref in kind_of if ref not in found and (ref.namespace or not kind_of[ref].namespaced)]
    found |= _by_ref(in_parallel(lambda ref: kube.get(kind_of[ref], ref.name, ref.namespace), rest))
    return {ref: found[ref] for ref in manifests if ref in found}


def _by_ref(manifests: Iterable[Manifest | None]) -> dict[ObjectRef, Manifest]:
    return {ObjectRef.of(each): each for each in manifests if each}
