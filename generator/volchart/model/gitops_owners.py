"""The labels and annotations by which Argo CD and Flux know the objects that they manage."""

from collections.abc import Iterator
from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at
from volchart.model.kinds import Kind
from volchart.model.labels import INSTANCE
from volchart.model.objects import annotations_of, labels_of
from volchart.model.owners import release_of

APPLICATION = Kind("argoproj.io/v1alpha1", "Application", "applications")
_HELM_RELEASE = Kind("helm.toolkit.fluxcd.io/v2", "HelmRelease", "helmreleases")
_KUSTOMIZATION = Kind("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations")


class Owner(NamedTuple):
    kind: Kind
    namespace: str  # Argo CD's labels often leave it out
    name: str
    certain: bool = True  # False if it is named only by a label that others use too
    present: bool = False  # in this cluster; Argo CD and Flux can also work from another

    @property
    def engine(self) -> str:
        return "Argo CD" if self.kind == APPLICATION else "Flux"

    def __str__(self) -> str:
        return f"the {self.engine} {self.kind.name} {f'{self.namespace}/{self.name}'.lstrip('/')}"


def named_owners(manifest: Manifest | None) -> Iterator[Owner]:
    labels, annotations = labels_of(manifest), annotations_of(manifest)
    for kind in (_HELM_RELEASE, _KUSTOMIZATION):
        if name := labels.get(f"{kind.group}/name"):
            yield Owner(kind, labels.get(f"{kind.group}/namespace", ""), name)
    tracked = annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0]
    tracked = tracked or labels.get("argocd.argoproj.io/instance", "")
    by_label = "" if release_of(manifest) else labels.get(INSTANCE, "")
    if tracked or by_label:
        namespace, _, name = (tracked or by_label).rpartition("_")
        managers = {entry.get("manager") for entry in list_at(manifest, "metadata", "managedFields")}
        yield Owner(APPLICATION, namespace, name, certain=bool(tracked) or "argocd-controller" in managers)


def gitops_engine(manifest: Manifest | None) -> str:
    """The tool's name, if the object proves it. Argo CD's tracking by label can be proved only by managedFields."""
    return next((owner.engine for owner in named_owners(manifest) if owner.certain), "")
