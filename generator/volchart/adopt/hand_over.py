"""Carries out an adoption. Every step is safe to repeat, so an interrupted run can be resumed."""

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
    """Save the backup and the journal, and return the backup's folder. The install has not changed yet."""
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
        # Do this first. While the old release has a record, `helm uninstall` or `upgrade` deletes adopted objects.
        progress(f"deleting the records of {found.install.title}; its objects stay")
        forget(kube, found.records)
    # The new admission pods would not serve these webhooks.
    delete_objects(kube, (each for each in adoption.superseded if is_webhook(ObjectRef.of(each))))
    take = partial(_take, kube)
    apply_plan(session, adoption.plan, lock, wait=wait, timeout=timeout, progress=progress, before_release=take)
    lock.check()
    if adoption.superseded:
        progress(f"deleting {listed(map(ObjectRef.of, adoption.superseded))}")
        delete_objects(kube, adoption.superseded)
    close_journal(kube, found.install.namespace)


def _take(kube: Kube, release: ReleasePlan) -> None:
    """Overwrite the live objects with the chart's content before Helm installs the release.

    Helm 3 would merge the two, and start a pod that has both the old container and the new.
    """
    assert release.target
    changes = [
        change
        for change in release.objects
        if (change.action == "update" and not is_queue(change.ref))
        or (change.action == "create" and change.ref.kind in _NEEDED_BY_PODS)
    ]
    # Grant new permissions before old ones are removed, and update the workloads last.
    for change in sorted(changes, key=lambda each: (runs_pods(each.ref), each.action != "create")):
        desired = release.target.objects[change.ref]
        rewrite(kube, desired, partial(_taken, desired))


def _taken(desired: Manifest, live: Manifest | None) -> Manifest:
    return restored(desired, _released(live) if live and not profile_of(live) else live)


def _released(live: Manifest) -> Manifest:
    """Remove the labels and annotations by which kubectl, Argo CD or Flux would still claim the object."""
    labels, annotations = users_own(labels_of(live)), users_own(annotations_of(live))
    # If an old installer still managed a field, removing that field from the chart would not remove it here.
    managers = [
        entry | {"manager": HELM_MANAGER, "operation": "Update"} if entry["manager"].startswith(_INSTALLERS) else entry
        for entry in list_at(live, "metadata", "managedFields")
    ]
    return with_metadata(live, labels=labels, annotations=annotations, managedFields=managers)
