"""Carrying out an adoption. Every step can be repeated, so a run that was cut off finishes when run again."""

from pathlib import Path

from volchart.adopt.backup import backup_folder, write_backup
from volchart.adopt.decide import Adoption
from volchart.adopt.journal import Journal, close_journal, write_journal
from volchart.adopt.marks import users_own
from volchart.adopt.rewrite import remove, rewrite
from volchart.cluster.applying import apply_plan
from volchart.cluster.lock import Lock
from volchart.cluster.marks import MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, profile_of
from volchart.cluster.session import Progress, Session
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.objects import annotations_of, labels_of
from volchart.releases.model import ObjectRef


def begin(kube: Kube, adoption: Adoption, profile: Path, progress: Progress) -> Path:
    """Saves the way back, and returns its folder. Nothing of the install has changed yet."""
    found = adoption.found
    if found.journal:
        here = backup_folder(profile, found.install.programs["controller"].workload)
        return here if here.is_dir() else Path(found.journal.backup)
    folder = write_backup(kube, adoption, profile)
    progress(f"saved a backup in {folder}")
    write_journal(kube, Journal(adoption.stack.profile.name, found.install, str(folder.absolute())))
    return folder


def hand_over(session: Session, adoption: Adoption, lock: Lock, *, wait: bool, progress: Progress) -> None:
    kube, found = session.kube, adoption.found
    if found.records:
        # First, because while it has a record, an uninstall or upgrade of the old release deletes adopted objects.
        progress(f"forgetting {found.install.title}; its objects stay")
        for record in found.records:
            remove(kube, record.secret)
    for manifest in adoption.taken:
        rewrite(kube, manifest, _released)
    apply_plan(session, adoption.plan, lock, wait=wait, progress=progress)
    for manifest in adoption.superseded:
        progress(f"deleting {ObjectRef.of(manifest)}")
        remove(kube, manifest)
    close_journal(kube, found.install.namespace)


def _released(live: Manifest) -> Manifest:
    """Without the marks by which kubectl, Argo CD or Flux would still count it as theirs."""
    if profile_of(live):
        return live
    metadata = dict(live["metadata"])
    for field, marks in (("labels", labels_of(live)), ("annotations", annotations_of(live))):
        helms = {
            key: marks[key] for key in (MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY) if key in marks
        }
        if marks:
            metadata[field] = users_own(marks) | helms
    return live | {"metadata": metadata}
