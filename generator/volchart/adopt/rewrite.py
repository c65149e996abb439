"""Changing one live object, which controllers may be writing to at the same time."""

from collections.abc import Callable

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import ConflictError
from volchart.kube.objects import name_of, namespace_of

_ATTEMPTS = 10


def fetch(kube: Kube, manifest: Manifest) -> Manifest | None:
    kind = kube.kind_of(manifest)
    return kube.get(kind, name_of(manifest), namespace_of(manifest)) if kind else None


def remove(kube: Kube, manifest: Manifest) -> None:
    if kind := kube.kind_of(manifest):
        kube.delete(kind, name_of(manifest), namespace_of(manifest))


def rewrite(kube: Kube, manifest: Manifest, change: Callable[[Manifest], Manifest]) -> bool:
    """Replaces the live object with `change(live)`. False if there is none."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        live = fetch(kube, manifest)
        if live is None:
            return False
        try:
            if (changed := change(live)) != live:
                kube.replace(changed)
            break
        except ConflictError:
            if not attempts_left:
                raise
    return True
