"""The Helm releases in a cluster."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from volchart.files.manifests import Manifest
from volchart.model.component_kinds import stage
from volchart.model.fields import value_at
from volchart.model.helm_records import Record
from volchart.model.labels import PROFILE_LABEL, REVISION_LABEL
from volchart.model.objects import ObjectRef, labels_of
from volchart.model.owners import ReleaseKey


@dataclass(frozen=True)
class LiveRelease:
    key: ReleaseKey
    records: tuple[Record, ...]  # oldest first; a record may have only its labels until its content is read

    @property
    def latest(self) -> Record:
        return self.records[-1]

    @property
    def profile(self) -> str:
        """A plain `helm rollback` can remove the label, so the label of an earlier revision counts too."""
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
        """The objects of all revisions in `standing`."""
        listed = (each for record in self.standing for each in record.manifests)
        return {ObjectRef.of(each): each for each in listed if "kind" in each and value_at(each, "metadata", "name")}

    def lists(self, ref: ObjectRef) -> bool:
        return ref in self.objects or ref._replace(namespace="") in self.objects


Inventory = dict[ReleaseKey, LiveRelease]


def of_profile(inventory: Inventory, profile: str) -> list[LiveRelease]:
    """In install order."""
    own = [release for release in inventory.values() if release.profile == profile]
    return sorted(own, key=lambda release: (stage(release.key.name), release.key.name))


def revisions_of(inventory: Inventory) -> frozenset[tuple[ReleaseKey, int, str]]:
    """A value that changes whenever Helm changes any release."""
    return frozenset((key, each.latest.revision, each.latest.status) for key, each in inventory.items())


def inventory_of(secrets: Iterable[Manifest]) -> Inventory:
    found: dict[ReleaseKey, list[Record]] = defaultdict(list)
    for record in (Record(secret) for secret in secrets if labels_of(secret)["version"].isdecimal()):
        found[ReleaseKey(record.namespace, record.name)].append(record)
    return {key: LiveRelease(key, tuple(sorted(found[key], key=lambda each: each.revision))) for key in sorted(found)}
