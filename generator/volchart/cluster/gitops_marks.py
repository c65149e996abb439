"""The marks by which Argo CD and Flux know the objects that they manage."""

from collections.abc import Iterator
from typing import NamedTuple

from volchart.cluster.marks import INSTANCE, release_of
from volchart.files.manifests import Manifest
from volchart.kube.kinds import Kind
from volchart.kube.objects import annotations_of, dig, labels_of

APPLICATION = Kind("argoproj.io/v1alpha1", "Application", "applications")
_HELM_RELEASE = Kind("helm.toolkit.fluxcd.io/v2", "HelmRelease", "helmreleases")
_KUSTOMIZATION = Kind("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations")


class Owner(NamedTuple):
    kind: Kind
    namespace: str  # Argo CD's marks often leave it out
    name: str
    certain: bool = True  # False if the mark is a label that others use too
    present: bool = False  # in this cluster; Argo CD and Flux can also work from another

    @property
    def engine(self) -> str:
        return "Argo CD" if self.kind == APPLICATION else "Flux"

    def __str__(self) -> str:
        return f"the {self.engine} {self.kind.name} {f'{self.namespace}/{self.name}'.lstrip('/')}"


def marked_owners(manifest: Manifest | None) -> Iterator[Owner]:
    labels, annotations = labels_of(manifest), annotations_of(manifest)
    for kind in (_HELM_RELEASE, _KUSTOMIZATION):
        if name := labels.get(f"{kind.group}/name"):
            yield Owner(kind, labels.get(f"{kind.group}/namespace", ""), name)
    tracked = annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0]
    tracked = tracked or labels.get("argocd.argoproj.io/instance", "")
    by_label = "" if release_of(manifest) else labels.get(INSTANCE, "")
    if tracked or by_label:
        namespace, _, name = (tracked or by_label).rpartition("_")
        managers = {entry.get("manager") for entry in dig(manifest, "metadata", "managedFields") or ()}
        yield Owner(APPLICATION, namespace, name, certain=bool(tracked) or "argocd-controller" in managers)


def gitops_engine(manifest: Manifest | None) -> str:
    """Empty unless the object alone proves an owner. Argo CD's tracking by label shows only in its managedFields."""
    return next((owner.engine for owner in marked_owners(manifest) if owner.certain), "")
