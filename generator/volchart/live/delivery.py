"""Finding a profile's objects by their labels, without reading Helm's Secrets."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import ForbiddenError
from volchart.live.helm_releases import read_inventory
from volchart.live.objects import with_objects
from volchart.live.reader import Reader
from volchart.model import kinds
from volchart.model.changes import Intent
from volchart.model.delivery import CHART_KINDS, Deliverer
from volchart.model.gitops_owners import gitops_engine
from volchart.model.helm_releases import Inventory, of_profile
from volchart.model.kinds import Kind
from volchart.model.labels import PROFILE_LABEL
from volchart.model.objects import ObjectRef
from volchart.model.owners import release_of
from volchart.model.state import LiveState

# Every release has an object of one of these kinds.
TELLING_KINDS = (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.CRD)


def served_chart_kinds(kube: Kube) -> list[Kind]:
    """The kinds that a chart can contain, each in the API version that the cluster prefers."""
    found: dict[tuple[str, str], Kind] = {}
    versions = [each for each in kube.api_versions() if each.rpartition("/")[0] in CHART_KINDS]
    for served in in_parallel(kube.kinds, versions):
        for kind in (each for each in served.values() if each.name in CHART_KINDS[each.group]):
            found.setdefault((kind.group, kind.name), kind)
    return list(found.values())


def with_delivered_objects(reader: Reader, state: LiveState, intent: Intent, inventory: Inventory) -> LiveState:
    """Read the objects that the charts contain now, and the metadata of the profile's other objects."""
    state = with_objects(reader, state, intent, inventory)
    made = labelled(reader.kube, intent.profile, served_chart_kinds(reader.kube), metadata_only=True)
    return replace(state, objects={**made, **state.objects})


def labelled(
    kube: Kube, profile: str, wanted: Iterable[Kind], *, metadata_only: bool = False
) -> dict[ObjectRef, Manifest]:
    """The profile's objects of these kinds. Objects that have an owner are skipped, as they only copy its labels."""

    def read(kind: Kind) -> list[Manifest]:
        selector = f"{PROFILE_LABEL}={profile}"
        return list(kube.list(kind, labels=selector, metadata_only=metadata_only, managed_fields=True))

    found = (each for items in in_parallel(read, wanted) for each in items)
    return {ObjectRef.of(each): each for each in found if not each["metadata"].get("ownerReferences")}


def readable(
    kube: Kube, profile: str, wanted: Iterable[Kind], *, metadata_only: bool = False
) -> dict[Kind, dict[ObjectRef, Manifest]]:
    """Like `labelled`, but grouped by kind, and without the kinds that this user may not list."""

    def read(kind: Kind) -> dict[Kind, dict[ObjectRef, Manifest]]:
        with suppress(ForbiddenError):
            return {kind: labelled(kube, profile, [kind], metadata_only=metadata_only)}
        return {}

    return {kind: found for answer in in_parallel(read, wanted) for kind, found in answer.items()}


def deliverer_of(kube: Kube, profile: str) -> Deliverer:
    """Which tool installs the profile's releases in this cluster. If there are none yet, the answer is `apply`."""
    # Cluster roles outlive a deleted namespace.
    by_kind = readable(kube, profile, (*TELLING_KINDS, kinds.CLUSTER_ROLE), metadata_only=True)
    objects = [each for found in by_kind.values() for each in found.values()]
    if engine := next(filter(None, map(gitops_engine, objects)), ""):
        return Deliverer(engine)
    try:
        inventory = read_inventory(kube)
    except ForbiddenError:  # only Helm's record shows whether `apply` or helmfile installed them
        return Deliverer.UNKNOWN
    by_helm = any(release_of(each) in inventory for each in objects)
    return Deliverer.HELM if by_helm and not of_profile(inventory, profile) else Deliverer.APPLY
