"""The writes that volchart makes itself, where Helm would skip them or do harm."""

from collections.abc import Callable, Iterable

from volchart.deploy.plan.field_diff import changes, restored
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ConflictError
from volchart.model import kinds
from volchart.model.helm_records import Record
from volchart.model.helm_releases import LiveRelease
from volchart.model.labels import RESOURCE_POLICY
from volchart.model.objects import ObjectRef, is_webhook, name_of, namespace_of
from volchart.model.owners import is_kept, with_helm_metadata

Edit = Callable[[Manifest | None], Manifest | None]
# Under Helm's name, so that a later server-side `helm upgrade` takes these fields for its own.
HELM_MANAGER = "helm"
_ATTEMPTS = 8


def rewrite(kube: Kube, manifest: Manifest, edit: Edit) -> None:
    """Reads the live object, and writes what `edit` makes of it, again if another writer came between."""
    for attempt in range(1, _ATTEMPTS + 1):
        live = kube.get(kube.served(manifest), name_of(manifest), namespace_of(manifest))
        wanted = edit(live)
        if wanted is None or (live is not None and not changes(live, wanted)):
            return
        try:
            (kube.replace if live else kube.create)(wanted, manager=HELM_MANAGER)
            return
        except ConflictError:
            if attempt == _ATTEMPTS:
                raise


def restore(kube: Kube, desired: Manifest, installed: Manifest | None = None) -> None:
    """Makes the live object what the chart says. Helm leaves added fields, and any edit of a Queue, as they are."""
    rewrite(kube, desired, lambda live: restored(desired, live, installed))


def protect(kube: Kube, manifest: Manifest) -> None:
    """An upgrade deletes what its chart has dropped, unless the live object says to keep it."""
    if not is_kept(manifest):
        keep = {"metadata": {"annotations": {RESOURCE_POLICY: "keep"}}}
        kube.patch(kube.served(manifest), name_of(manifest), keep, namespace_of(manifest))


def delete_objects(kube: Kube, manifests: Iterable[Manifest]) -> None:
    """Whatever can block other requests goes first, then the programs, then what they use."""

    def rank(manifest: Manifest) -> int:
        ref = ObjectRef.of(manifest)
        gate = is_webhook(ref) or ref.kind.endswith("AdmissionPolicyBinding")
        return 0 if gate else 1 if ref.kind in (kinds.DEPLOYMENT.name, kinds.DAEMON_SET.name) else 2

    for manifest in sorted(manifests, key=rank):
        kube.delete(kube.served(manifest), name_of(manifest), namespace_of(manifest))


def forget(kube: Kube, records: Iterable[Record]) -> None:
    """Give them oldest first, so that a run that is cut off leaves a release that can be found again."""
    for record in records:
        kube.delete(kinds.SECRET, record.secret_name, record.namespace)


def prepare_records(kube: Kube, release: LiveRelease) -> None:
    """Makes two edits that Helm has no command for. Raises if their record has changed since the plan."""
    for record in release.standing:
        ready = record
        if record is release.base:
            # Helm sends objects with its own label and annotations, but records them without. It would take those for
            # a change, and send every Queue to a webhook that may be down, and that refuses any update of a Closing
            # one. In the chart they would not help the records that exist, and would name Helm on Argo CD's Queues.
            ready = ready.with_objects(kinds.QUEUE.name, lambda queue: with_helm_metadata(queue, release.key))
        if record is release.latest and release.interrupted:
            # Helm refuses to touch it otherwise. Deleting the record would forget the attempt and what it created.
            ready = ready.with_status("failed", "Interrupted")
        if ready is not record:
            kube.replace(ready.secret, manager=HELM_MANAGER)
