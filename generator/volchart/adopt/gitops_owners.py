"""Installs that Argo CD or Flux manages, either of which would take an adopted object back or delete it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from volchart.adopt.marks import INSTANCE
from volchart.cluster.marks import release_of
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError
from volchart.kube.kinds import Kind
from volchart.kube.objects import annotations_of, dig, labels_of, name_of, namespace_of

_APPLICATION = Kind("argoproj.io/v1alpha1", "Application", "applications")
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
        return "Argo CD" if self.kind == _APPLICATION else "Flux"

    def __str__(self) -> str:
        return f"the {self.engine} {self.kind.name} {f'{self.namespace}/{self.name}'.lstrip('/')}"


def marked_owners(manifest: Manifest) -> Iterator[Owner]:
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
        yield Owner(_APPLICATION, namespace, name, certain=bool(tracked) or "argocd-controller" in managers)


def gitops_owners(kube: Kube, manifests: Iterable[Manifest]) -> list[Owner]:
    marked = {owner for manifest in manifests for owner in marked_owners(manifest)}
    owners = {_located(kube, owner) for owner in marked}
    return sorted({owner._replace(certain=True) for owner in owners if owner.certain or owner.present})


def _located(kube: Kube, owner: Owner) -> Owner:
    # Older releases of Flux serve other versions.
    served = [each for each in kube.api_versions() if each.startswith(f"{owner.kind.group}/")]
    with suppress(ForbiddenError):  # it then takes --detached, as for an owner in another cluster
        for api_version in served:
            for item in kube.list(owner.kind._replace(api_version=api_version), owner.namespace, metadata_only=True):
                if name_of(item) == owner.name:
                    return owner._replace(namespace=namespace_of(item), present=True)
    return owner


def detach_steps(owner: Owner) -> list[str]:
    """Commands that delete the owner and leave all that it installed."""
    subject = f"{owner.kind.resource} {owner.name} --namespace {owner.namespace or 'argocd'}"
    change = '{"metadata":{"finalizers":null}}' if owner.kind == _APPLICATION else '{"spec":{"suspend":true}}'
    return [f"kubectl patch {subject} --type merge --patch '{change}'", f"kubectl delete {subject}"]
