"""Reading Helm's releases from the Secrets that hold them."""

from collections.abc import Iterable

from volchart.errors import VolchartError
from volchart.kube.client import Kube, in_parallel
from volchart.model import kinds
from volchart.model.helm_records import Record
from volchart.model.helm_releases import Inventory, LiveRelease, inventory_of


def read_inventory(kube: Kube) -> Inventory:
    return inventory_of(kube.list(kinds.SECRET, labels="owner=helm,name,version", metadata_only=True))


def loaded(kube: Kube, releases: Iterable[LiveRelease], *, every_revision: bool = False) -> Inventory:
    """Load the content of each release's deployed revision, and of every attempt since."""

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


def release_records(kube: Kube, namespace: str, release: str) -> list[Record]:
    """Return the records oldest first. Flux keeps them in its HelmRelease's namespace, which may be another one."""
    selector = f"owner=helm,name={release}"
    records = [Record(secret) for secret in kube.list(kinds.SECRET, namespace, labels=selector)]
    if not records:
        elsewhere = map(Record, kube.list(kinds.SECRET, labels=selector))
        records = [record for record in elsewhere if record.content.get("namespace") == namespace]
    return sorted(records, key=lambda record: record.revision)
