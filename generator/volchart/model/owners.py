"""Which profile and which Helm release an object belongs to."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.labels import (
    CHART_LABEL,
    INSTANCE,
    MANAGED_BY,
    NAMESPACES_ANNOTATION,
    PROFILE_LABEL,
    RELEASE_NAME,
    RELEASE_NAMESPACE,
    RELEASED_BY,
    RESOURCE_POLICY,
    RESTRICTED_LABEL,
    STATE_ANNOTATION,
)
from volchart.model.objects import annotated, annotations_of, labels_of, name_of, with_metadata

_CHART_LABELS = ("volchart.io/", "app.kubernetes.io/", CHART_LABEL)
_CHART_ANNOTATIONS = ("meta.helm.sh/", NAMESPACES_ANNOTATION, STATE_ANNOTATION)
_RESTRICTIONS = (RESTRICTED_LABEL, NAMESPACES_ANNOTATION, STATE_ANNOTATION)
# Labels and annotations that say which tool manages an object.
_TOOLS = (
    MANAGED_BY,
    INSTANCE,
    "helm.sh/",
    "meta.helm.sh/",
    "rollme/",
    "kubectl.kubernetes.io/",
    "argocd.argoproj.io/",
    "helm.toolkit.fluxcd.io/",
    "kustomize.toolkit.fluxcd.io/",
)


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


def with_helm_metadata(manifest: Manifest, release: ReleaseKey) -> Manifest:
    """As Helm sends it to the cluster."""
    labelled = with_metadata(manifest, labels=labels_of(manifest) | {MANAGED_BY: "Helm"})
    return annotated(labelled, {RELEASE_NAME: release.name, RELEASE_NAMESPACE: release.namespace})


def disowned(queue: Manifest, profile: str) -> Manifest:
    """A copy of the Queue as an undeclared queue, which any profile may claim. It keeps its restrictions."""
    kept = _RESTRICTIONS if RESTRICTED_LABEL in labels_of(queue) else ()
    labels, annotations = (
        {key: value for key, value in entries.items() if key in kept or not key.startswith(charts)}
        for entries, charts in ((labels_of(queue), _CHART_LABELS), (annotations_of(queue), _CHART_ANNOTATIONS))
    )
    return with_metadata(queue, labels=labels, annotations=annotations | {RELEASED_BY: profile})


def restricted_to(queue: Manifest, namespaces: Sequence[str]) -> Manifest:
    """A copy of the Queue with the label and annotation that restrict it to these namespaces."""
    marked = annotated(queue, {NAMESPACES_ANNOTATION: ",".join(namespaces)})
    return with_metadata(marked, labels=labels_of(queue) | {RESTRICTED_LABEL: name_of(queue)})


def is_kept(manifest: Manifest | None) -> bool:
    return annotations_of(manifest).get(RESOURCE_POLICY) == "keep"


def users_own(entries: Mapping[str, str]) -> dict[str, str]:
    """The labels or annotations that the object's user chose."""
    return {key: value for key, value in entries.items() if not key.startswith(_TOOLS)}
