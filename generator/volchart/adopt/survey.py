"""All that an adoption starts from."""

from dataclasses import dataclass

from volchart.adopt.find_install import adopted_by, find_install
from volchart.adopt.install import Install
from volchart.adopt.journal import Journal, read_journal
from volchart.crds.live import live_crds
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.live.helm_releases import release_records
from volchart.model.helm_records import Record
from volchart.model.labels import PROFILE_LABEL


@dataclass(frozen=True)
class Survey:
    install: Install
    crds: tuple[Manifest, ...]
    records: tuple[Record, ...]  # of the old release
    journal: Journal | None  # of a run that was cut off

    @property
    def content(self) -> object:
        """All of it that does not change by itself."""
        objects = [
            {key: value for key, value in each.items() if key not in ("metadata", "status")}
            for each in (*self.install.objects, *self.crds)
        ]
        return objects, [record.labels for record in self.records], self.journal is None


@dataclass(frozen=True)
class Adopted:
    """There is nothing left to adopt."""

    profile: str


def survey(kube: Kube, namespace: str, release: str | None) -> Survey | Adopted:
    journal = read_journal(kube, namespace)
    if journal and journal.install.release != release:
        flag = f"--release {journal.install.release}" if journal.install.release else "no --release"
        raise VolchartError(f"the adoption of {journal.install.title} is unfinished", f"run it again, with {flag}")
    if not journal and (profile := adopted_by(kube, namespace)):
        return Adopted(profile)
    records = release_records(kube, namespace, release) if release else []
    # A new release may have the old one's name.
    records = [record for record in records if PROFILE_LABEL not in record.labels]
    install = journal.install if journal else find_install(kube, namespace, release, records)
    return Survey(install, tuple(live_crds(kube)), tuple(records), journal)
