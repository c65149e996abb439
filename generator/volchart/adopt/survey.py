"""All that an adoption starts from."""

from dataclasses import dataclass

from volchart.adopt.install import Install
from volchart.adopt.journal import Journal, read_journal
from volchart.adopt.observe import adopted_by, observe, release_records
from volchart.cluster.plan import Plan
from volchart.cluster.planning import is_current
from volchart.crds.live import live_crds
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.helm.records import Record
from volchart.kube.client import Kube
from volchart.releases.model import PROFILE_LABEL


@dataclass(frozen=True)
class Survey:
    install: Install
    crds: tuple[Manifest, ...]
    records: tuple[Record, ...]  # of the old release
    journal: Journal | None  # of a run that was cut off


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
    install = journal.install if journal else observe(kube, namespace, release, records)
    return Survey(install, tuple(live_crds(kube)), tuple(records), journal)


def check_unchanged(kube: Kube, before: Survey, plan: Plan) -> None:
    """For the time that a question stood unanswered, or that another run held the lock."""
    now = survey(kube, before.install.namespace, before.install.release)
    if isinstance(now, Adopted) or _content(now) != _content(before) or not is_current(kube, plan):
        raise VolchartError(f"{before.install.title} changed in the meantime, so nothing was done", "run this again")


def _content(found: Survey) -> object:
    objects = [
        {key: value for key, value in each.items() if key not in ("metadata", "status")}
        for each in (*found.install.objects, *found.crds)
    ]
    return objects, [record.labels for record in found.records], found.journal is None
