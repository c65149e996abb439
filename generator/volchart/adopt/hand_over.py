"""Carrying out an adoption. Every step can be repeated, so a run that was cut off finishes when run again."""

from functools import partial
from pathlib import Path

from volchart.adopt.backup import backup_folder, write_backup
from volchart.adopt.decide import Adoption
from volchart.adopt.install import runs_pods
from volchart.adopt.journal import Journal, close_journal, write_journal
from volchart.deploy.apply.applying import apply_plan
from volchart.deploy.apply.writing import HELM_MANAGER, delete_objects, forget, rewrite
from volchart.deploy.lock import Lock
from volchart.deploy.plan.field_diff import restored
from volchart.deploy.session import Progress, Session
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.model.changes import ReleasePlan
from volchart.model.fields import list_at
from volchart.model.objects import ObjectRef, annotations_of, is_queue, is_webhook, labels_of, with_metadata
from volchart.model.owners import profile_of, users_own
from volchart.wording import listed

_NEEDED_BY_PODS = ("ServiceAccount", "ConfigMap", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
_INSTALLERS = ("kubectl", "helm", "argocd", "kustomize-controller", "before-first-apply")


def begin(kube: Kube, adoption: Adoption, profile: Path, progress: Progress) -> Path:
    """Saves the way back, and returns its folder. Nothing of the install has changed yet."""
    found = adoption.found
    if found.journal:
        here = backup_folder(profile, found.install.anchor)
        return here if here.is_dir() else Path(found.journal.backup)
    folder = write_backup(kube, adoption, profile)
    progress(f"saved a backup in {folder}")
    write_journal(kube, Journal(adoption.stack.profile.name, found.install, str(folder.absolute())))
    return folder


def hand_over(
    session: Session, adoption: Adoption, lock: Lock, *, wait: bool, timeout: float, progress: Progress
) -> None:
    kube, found = session.kube, adoption.found
    if found.records:
        # First, because while it has a record, an uninstall or upgrade of the old release deletes adopted objects.
        progress(f"forgetting {found.install.title}; its objects stay")
        forget(kube, found.records)
    # The new admission pods would not answer these.
    delete_objects(kube, (each for each in adoption.superseded if is_webhook(ObjectRef.of(each))))
    take = partial(_take, kube)
    apply_plan(session, adoption.plan, lock, wait=wait, timeout=timeout, progress=progress, before_release=take)
    lock.check()
    if adoption.superseded:
        progress(f"deleting {listed(map(ObjectRef.of, adoption.superseded))}")
        delete_objects(kube, adoption.superseded)
    close_journal(kube, found.install.namespace)


def _take(kube: Kube, release: ReleasePlan) -> None:
    """Gives live objects the chart's content before Helm sees them.

    Helm 3 would merge the two, and start a pod that has both the old container and the new.
    """
    assert release.target
    changes = [
        change
        for change in release.objects
        if (change.action == "update" and not is_queue(change.ref))
        or (change.action == "create" and change.ref.kind in _NEEDED_BY_PODS)
    ]
    # New rights come before old ones are narrowed, and pods come last.
    for change in sorted(changes, key=lambda each: (runs_pods(each.ref), each.action != "create")):
        desired = release.target.objects[change.ref]
        rewrite(kube, desired, partial(_taken, desired))


def _taken(desired: Manifest, live: Manifest | None) -> Manifest:
    return restored(desired, _released(live) if live and not profile_of(live) else live)


def _released(live: Manifest) -> Manifest:
    """Without the labels and annotations by which kubectl, Argo CD or Flux would still count it as theirs."""
    labels, annotations = users_own(labels_of(live)), users_own(annotations_of(live))
    # A field that an old installer still manages would outlive its removal from the chart.
    managers = [
        entry | {"manager": HELM_MANAGER, "operation": "Update"} if entry["manager"].startswith(_INSTALLERS) else entry
        for entry in list_at(live, "metadata", "managedFields")
    ]
    return with_metadata(live, labels=labels, annotations=annotations, managedFields=managers)
