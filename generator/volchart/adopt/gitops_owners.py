"""Finds out whether Argo CD or Flux manages an install. Either would revert or delete the adopted objects."""

from collections.abc import Iterable
from contextlib import suppress

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ForbiddenError
from volchart.model.gitops_owners import APPLICATION, Owner, named_owners
from volchart.model.objects import name_of, namespace_of


def gitops_owners(kube: Kube, manifests: Iterable[Manifest]) -> list[Owner]:
    named = {owner for manifest in manifests for owner in named_owners(manifest)}
    owners = {_located(kube, owner) for owner in named}
    return sorted({owner._replace(certain=True) for owner in owners if owner.certain or owner.present})


def _located(kube: Kube, owner: Owner) -> Owner:
    # Older releases of Flux serve other API versions.
    served = [each for each in kube.api_versions() if each.startswith(f"{owner.kind.group}/")]
    with suppress(ForbiddenError):  # --detached is then accepted, as for an owner in another cluster
        for api_version in served:
            for item in kube.list(owner.kind._replace(api_version=api_version), owner.namespace, metadata_only=True):
                if name_of(item) == owner.name:
                    return owner._replace(namespace=namespace_of(item), present=True)
    return owner


def detach_steps(owner: Owner) -> list[str]:
    """Commands that delete the Argo CD or Flux resource, and keep everything that it installed."""
    subject = f"{owner.kind.resource} {owner.name} --namespace {owner.namespace or 'argocd'}"
    change = '{"metadata":{"finalizers":null}}' if owner.kind == APPLICATION else '{"spec":{"suspend":true}}'
    return [f"kubectl patch {subject} --type merge --patch '{change}'", f"kubectl delete {subject}"]
