"""The Helm releases in a cluster."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from volchart.cluster.marks import REVISION_LABEL, ReleaseKey
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.helm.records import Record
from volchart.kube import kinds
from volchart.kube.client import Kube, in_parallel
from volchart.kube.objects import dig, labels_of
from volchart.releases.model import CONTROL_PLANE_RELEASE, CRDS_RELEASE, PROFILE_LABEL, ObjectRef


@dataclass(frozen=True)
class LiveRelease:
    key: ReleaseKey
    records: tuple[Record, ...]  # oldest first. Only their labels are there until `loaded`

    @property
    def latest(self) -> Record:
        return self.records[-1]

    @property
    def profile(self) -> str:
        """A plain `helm rollback` can drop the label, so an earlier revision's still counts."""
        return next(filter(None, (record.labels.get(PROFILE_LABEL) for record in reversed(self.records))), "")

    @property
    def installed(self) -> bool:
        return self.latest.status != "uninstalled"

    @property
    def interrupted(self) -> bool:
        return self.latest.pending or self.latest.status in ("uninstalling", "unknown")

    @property
    def begun_by_volchart(self) -> bool:
        return self.latest.labels.get(REVISION_LABEL) == str(self.latest.revision)

    @property
    def standing(self) -> tuple[Record, ...]:
        """The revisions whose objects may be live: the deployed one and every attempt since."""
        deployed = [index for index, record in enumerate(self.records) if record.status == "deployed"]
        return self.records[deployed[-1] if deployed else 0 :] if self.installed else ()

    @property
    def base(self) -> Record:
        """The revision that Helm upgrades from."""
        return next((record for record in self.standing if record.status == "deployed"), self.latest)

    @cached_property
    def objects(self) -> dict[ObjectRef, Manifest]:
        """What the standing revisions list."""
        listed = (each for record in self.standing for each in record.manifests)
        return {ObjectRef.of(each): each for each in listed if "kind" in each and dig(each, "metadata", "name")}

    def lists(self, ref: ObjectRef) -> bool:
        return ref in self.objects or ref._replace(namespace="") in self.objects


Inventory = dict[ReleaseKey, LiveRelease]


def read_inventory(kube: Kube) -> Inventory:
    found: dict[ReleaseKey, list[Record]] = defaultdict(list)
    for secret in kube.list(kinds.SECRET, labels="owner=helm,name,version", metadata_only=True):
        if labels_of(secret)["version"].isdecimal():
            record = Record(secret)
            found[ReleaseKey(record.namespace, record.name)].append(record)
    return {key: LiveRelease(key, tuple(sorted(found[key], key=lambda each: each.revision))) for key in sorted(found)}


def loaded(kube: Kube, releases: Iterable[LiveRelease], *, every_revision: bool = False) -> Inventory:
    """The same releases, with the content of their standing revisions."""

    def load(release: LiveRelease) -> LiveRelease:
        wanted = {record.revision for record in (release.records if every_revision else release.standing)}
        records = (load_record(kube, each) if each.revision in wanted else each for each in release.records)
        return LiveRelease(release.key, tuple(records))

    return {release.key: release for release in in_parallel(load, releases)}


def load_record(kube: Kube, record: Record) -> Record:
    if "data" in record.secret:
        return record
    if secret := kube.get(kinds.SECRET, record.secret_name, record.namespace):
        return Record(secret)
    raise VolchartError(f"the release {record.name} changed while it was being read", "run the command again")


def of_profile(inventory: Inventory, profile: str) -> list[LiveRelease]:
    """In install order."""
    own = [release for release in inventory.values() if release.profile == profile]
    return sorted(own, key=lambda release: (stage(release.key.name), release.key.name))


def stage(release_name: str) -> int:
    """CRDs, then the control plane, then schedulers."""
    return {CRDS_RELEASE: 0, CONTROL_PLANE_RELEASE: 1}.get(release_name, 2)


def revisions_of(inventory: Inventory) -> frozenset[tuple[ReleaseKey, int, str]]:
    """Changes whenever any run of Helm does."""
    return frozenset((key, each.latest.revision, each.latest.status) for key, each in inventory.items())
