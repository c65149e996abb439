"""The labels and annotations that say who owns an object."""

from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.kube.objects import annotations_of, labels_of
from volchart.releases.model import PROFILE_LABEL, ObjectRef

RELEASE_NAME = "meta.helm.sh/release-name"
RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
MANAGED_BY = "app.kubernetes.io/managed-by"
INSTANCE = "app.kubernetes.io/instance"
CHART_LABEL = "helm.sh/chart"
RESOURCE_POLICY = "helm.sh/resource-policy"

# On a release record. A plain `helm upgrade` copies labels, so it equals the revision only where volchart made it.
REVISION_LABEL = "volchart.io/revision"
# On the same: the revision that a rollback goes back to, or 0.
ROLLBACK_LABEL = "volchart.io/rollback-to"
# On a Queue that a profile has stopped declaring. Any profile may claim it.
RELEASED_BY = "volchart.io/released-by"

_CHART_LABELS = ("volchart.io/", "app.kubernetes.io/", CHART_LABEL)
_USER_DATA = {("apiextensions.k8s.io", "CustomResourceDefinition"), ("scheduling.volcano.sh", "Queue")}


class ReleaseKey(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def release_of(manifest: Manifest | None) -> ReleaseKey | None:
    annotations = annotations_of(manifest)
    name = annotations.get(RELEASE_NAME)
    return ReleaseKey(annotations.get(RELEASE_NAMESPACE, ""), name) if name else None


def profile_of(manifest: Manifest | None) -> str:
    return labels_of(manifest).get(PROFILE_LABEL, "")


def marked(manifest: Manifest, release: ReleaseKey) -> Manifest:
    """As Helm sends it to the cluster."""
    metadata = manifest["metadata"] | {
        "labels": labels_of(manifest) | {MANAGED_BY: "Helm"},
        "annotations": annotations_of(manifest) | {RELEASE_NAME: release.name, RELEASE_NAMESPACE: release.namespace},
    }
    return manifest | {"metadata": metadata}


def disowned(queue: Manifest, profile: str) -> Manifest:
    """A Queue as an undeclared one, which the primary serves and any profile may claim."""
    labels = {key: value for key, value in labels_of(queue).items() if not key.startswith(_CHART_LABELS)}
    annotations = {key: value for key, value in annotations_of(queue).items() if not key.startswith("meta.helm.sh/")}
    marks = {"labels": labels, "annotations": annotations | {RELEASED_BY: profile}}
    return queue | {"metadata": queue["metadata"] | marks}


def is_kept(manifest: Manifest | None) -> bool:
    return annotations_of(manifest).get(RESOURCE_POLICY) == "keep"


def holds_user_data(ref: ObjectRef) -> bool:
    """CRDs and Queues, which volchart never deletes, whatever their annotations say."""
    return (ref.group, ref.kind) in _USER_DATA


def is_queue(ref: ObjectRef) -> bool:
    return (ref.group, ref.kind) == ("scheduling.volcano.sh", "Queue")


def is_webhook(ref: ObjectRef) -> bool:
    return ref.kind.endswith("WebhookConfiguration")
