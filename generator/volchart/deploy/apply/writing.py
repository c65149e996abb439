"""The writes that volchart makes itself, because Helm would skip them or would do harm."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from volchart.deploy.plan.field_diff import changes, restored
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ConflictError, ForbiddenError
from volchart.model import kinds
from volchart.model.helm_records import Record
from volchart.model.helm_releases import LiveRelease
from volchart.model.labels import RESOURCE_POLICY
from volchart.model.objects import ObjectRef, is_webhook, name_of, namespace_of
from volchart.model.owners import is_kept, with_helm_metadata

Edit = Callable[[Manifest | None], Manifest | None]
# Writes use Helm's field manager, so that a later server-side `helm upgrade` does not conflict with them.
HELM_MANAGER = "helm"
_ATTEMPTS = 8


def rewrite(kube: Kube, manifest: Manifest, edit: Edit, *, crd_is_new: bool = False) -> None:
    """Read the live object, and write what `edit` returns for it. Try again after a conflict."""
    for attempt in range(1, _ATTEMPTS + 1):
        live = kube.get(kube.served(manifest), name_of(manifest), namespace_of(manifest))
        wanted = edit(live)
        if wanted is None or (live is not None and not changes(live, wanted)):
            return
        try:
            if crd_is_new and not live:
                # For a CRD's first five seconds, the API server delays each POST by two, but not a server-side apply.
                with suppress(ForbiddenError):  # the plan asks only for the right to create
                    kube.apply(wanted, manager=HELM_MANAGER)
                    return
            (kube.replace if live else kube.create)(wanted, manager=HELM_MANAGER)
            return
        except ConflictError:
            if attempt == _ATTEMPTS:
                raise


def restore(kube: Kube, desired: Manifest, installed: Manifest | None = None) -> None:
    """Make the live object match the chart. Helm would keep added fields, and any change to a Queue."""
    rewrite(kube, desired, lambda live: restored(desired, live, installed))


def protect(kube: Kube, manifest: Manifest) -> None:
    """Annotate the live object, so that Helm does not delete it when it leaves the chart."""
    if not is_kept(manifest):
        keep = {"metadata": {"annotations": {RESOURCE_POLICY: "keep"}}}
        kube.patch(kube.served(manifest), name_of(manifest), keep, namespace_of(manifest))


def delete_objects(kube: Kube, manifests: Iterable[Manifest]) -> None:
    """Delete webhooks and policy bindings first, as they can block requests. Then delete workloads, then the rest."""

    def rank(manifest: Manifest) -> int:
        ref = ObjectRef.of(manifest)
        can_block = is_webhook(ref) or ref.kind.endswith("AdmissionPolicyBinding")
        return 0 if can_block else 1 if ref.kind in (kinds.DEPLOYMENT.name, kinds.DAEMON_SET.name) else 2

    for manifest in sorted(manifests, key=rank):
        kube.delete(kube.served(manifest), name_of(manifest), namespace_of(manifest))


def forget(kube: Kube, records: Iterable[Record]) -> None:
    """Delete Helm's release records. Pass them oldest first, so that an interrupted run leaves the latest one."""
    for record in records:
        kube.delete(kinds.SECRET, record.secret_name, record.namespace)


def prepare_records(kube: Kube, release: LiveRelease) -> None:
    """Make two edits to Helm's records that Helm has no command for. Fail if a record has changed since the plan."""
    for record in release.standing:
        ready = record
        if record is release.base:
            # Helm adds its label and annotations to the objects that it sends, but not to those that it records. It
            # would see that as a change and update every Queue, which fails if the webhook is down or a Queue is
            # Closing. Adding them in the chart would not fix existing records, and would be wrong under Argo CD.
            ready = ready.with_objects(kinds.QUEUE.name, lambda queue: with_helm_metadata(queue, release.key))
        if record is release.latest and release.interrupted:
            # Helm refuses to upgrade a pending release. Deleting the record would lose track of what it created.
            ready = ready.with_status("failed", "Interrupted")
        if ready is not record:
            kube.replace(ready.secret, manager=HELM_MANAGER)
