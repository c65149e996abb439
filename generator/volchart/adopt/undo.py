"""Restores an adopted install from its backup."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from volchart.adopt import journal
from volchart.adopt.backup import Backup, backup_folder, read_backup
from volchart.adopt.install import runs_pods
from volchart.adopt.survey import adopted_by
from volchart.adopt.undo_queues import marked_queues, unmarked
from volchart.deploy.apply.queue_writing import write_queue
from volchart.deploy.apply.writing import delete_objects, forget, rewrite
from volchart.deploy.session import Progress
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ConflictError
from volchart.live.helm_releases import release_records
from volchart.model import kinds
from volchart.model.component_kinds import CONTROL_PLANE_RELEASE, CRDS_RELEASE
from volchart.model.helm_records import Record
from volchart.model.labels import PROFILE_LABEL
from volchart.model.objects import ObjectRef, holds_user_data, name_of, namespace_of
from volchart.model.owners import profile_of
from volchart.wording import counted

# Upstream's certificate Job would run again, and replace the certificate under running pods.
_NEVER_RESTORED = {(kind.group, kind.name) for kind in (kinds.JOB, kinds.QUEUE)}
_ADMISSION_SECONDS = 120  # how long to wait for admission, whose pods are being replaced
_SET_BY_SERVER = ("uid", "resourceVersion", "creationTimestamp", "generation")


@dataclass(frozen=True)
class Undo:
    backup: Backup
    namespace: str
    restored: tuple[Manifest, ...]
    deleted: tuple[Manifest, ...]
    forgotten: tuple[Record, ...]
    queues: tuple[str, ...]  # the Queues that lose volchart's labels
    only_queues: bool = False  # an earlier run did all the rest


def plan_undo(kube: Kube, profile: Path, namespace: str) -> Undo | None:
    """Returns None if the adoption is already undone."""
    backup = _find_backup(kube, profile, namespace)
    records = [
        record
        for place in backup.releases
        for record in release_records(kube, *place)
        if record.labels.get(PROFILE_LABEL) == backup.profile
    ]
    queues = marked_queues(kube.list(kinds.QUEUE), backup)
    if not records and not kube.get(kinds.SECRET, journal.NAME, namespace):
        if holder := adopted_by(kube, namespace):
            message = f'Volcano in {namespace} is no longer what was adopted: the profile "{holder}" has no release'
            raise VolchartError(message, f"see {backup.folder / 'README.md'} for the saved objects")
        return Undo(backup, namespace, (), (), (), queues, only_queues=True) if queues else None
    _refuse_after_upgrade(backup, records)
    saved = set(map(ObjectRef.of, backup.objects))
    rendered = {ObjectRef.of(each): each for each in chain(backup.added, *(record.manifests for record in records))}
    added = [each for ref, each in rendered.items() if ref not in saved and not holds_user_data(ref)]
    deleted = [each for each in added if _is_live_in(backup.profile, kube, each)]
    restored = [each for each in backup.objects if ObjectRef.of(each)[:2] not in _NEVER_RESTORED]
    return Undo(backup, namespace, tuple(restored), tuple(deleted), tuple(records), queues)


def carry_out_undo(kube: Kube, undo: Undo, progress: Progress) -> None:
    """Update the Queues last. If admission is down, those writes fail, and that must not block the other steps."""
    if not undo.only_queues:
        _restore_install(kube, undo, progress)
    if undo.queues:
        progress(f"taking volchart's labels off {counted(len(undo.queues), 'queue')}")
        rendered = {ObjectRef.of(each): each for record in undo.forgotten for each in record.manifests}
        try:
            for name in undo.queues:
                write_queue(kube, name, partial(unmarked, undo.backup, rendered), _ADMISSION_SECONDS)
        except VolchartError as error:
            raise VolchartError(
                error.message, "everything else is undone; fix the cause, and then run this command again"
            ) from None


def _restore_install(kube: Kube, undo: Undo, progress: Progress) -> None:
    """Restore the saved objects.

    Helm's new release records and the journal are deleted last, so that an interrupted run can be resumed.
    """
    progress(f"restoring {len(undo.restored)} objects")
    for saved in sorted(undo.restored, key=lambda each: runs_pods(ObjectRef.of(each))):
        _restore(kube, saved)
    progress(f"deleting {len(undo.deleted)} objects that the adoption added")
    delete_objects(kube, undo.deleted)
    progress("restoring Helm's release records")
    old_names = {Record(secret).name for secret in undo.backup.records}
    forget(kube, (record for record in undo.forgotten if record.name in old_names))
    for secret in undo.backup.records:
        with suppress(ConflictError):
            kube.create(_as_new(secret))
    forget(kube, (record for record in undo.forgotten if record.name not in old_names))
    journal.close_journal(kube, undo.namespace)


def _find_backup(kube: Kube, profile: Path, namespace: str) -> Backup:
    for deployment in kube.list(kinds.DEPLOYMENT, namespace, metadata_only=True):
        if (folder := backup_folder(profile, deployment)).is_dir():
            return read_backup(folder)
    message = f"there is no backup beside {profile} of an install in {namespace} of {kube.target}"
    raise VolchartError(message, f"check the context and namespace; adopt named its folder {profile.stem}.backup-*")


def _refuse_after_upgrade(backup: Backup, records: list[Record]) -> None:
    for record in {record.name: record for record in records}.values():
        version = str(record.chart_metadata.get("appVersion")).removeprefix("v")
        if record.name in (CRDS_RELEASE, CONTROL_PLANE_RELEASE) and version != backup.version:
            message = f"Volcano went from {backup.version} to {version} after the adoption, and the backup is older"
            raise VolchartError(message, f"go back to {backup.version} with `volchart apply` first")


def _restore(kube: Kube, saved: Manifest) -> None:
    rewrite(kube, saved, lambda live: _over(live, saved) if live else _as_new(saved))
    # Restore the field managers too, or upstream's next server-side apply would conflict with this write.
    if managers := saved["metadata"].get("managedFields"):
        kube.patch(kube.served(saved), name_of(saved), {"metadata": {"managedFields": managers}}, namespace_of(saved))


def _over(live: Manifest, saved: Manifest) -> Manifest:
    metadata = saved["metadata"] | {key: value for key, value in live["metadata"].items() if key in _SET_BY_SERVER}
    restored = deepcopy(saved) | {"metadata": metadata}
    # Keep the live CA bundle. Admission may have a newer certificate, and registers its CA only at startup.
    bundles = {hook["name"]: hook["clientConfig"].get("caBundle") for hook in live.get("webhooks", [])}
    for hook in restored.get("webhooks", []):
        if bundle := bundles.get(hook["name"]):
            hook["clientConfig"]["caBundle"] = bundle
    return restored


def _is_live_in(profile: str, kube: Kube, manifest: Manifest) -> bool:
    kind = kube.kind_of(manifest)
    return kind is not None and profile_of(kube.get(kind, name_of(manifest), namespace_of(manifest))) == profile


def _as_new(saved: Manifest) -> Manifest:
    return saved | {"metadata": {key: value for key, value in saved["metadata"].items() if key not in _SET_BY_SERVER}}
