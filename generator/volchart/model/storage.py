"""Storage classes, claims and CSI drivers."""

from collections.abc import Mapping
from dataclasses import dataclass

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, text_at
from volchart.model.objects import name_of
from volchart.model.schedulers import Scheduler

_ALWAYS_IGNORED = frozenset({"rancher.io/local-path", "hostpath.csi.k8s.io"})


@dataclass(frozen=True)
class Storage:
    """A part that is None is unknown."""

    classes: Mapping[str, Manifest] | None = None
    drivers_by_node: Mapping[str, set[str]] | None = None
    registered_drivers: frozenset[str] = frozenset()  # even those whose nodes are scaled to zero
    claims: Mapping[str, Manifest] | None = None  # of one namespace


def driver_of(storage_class: Manifest) -> str:
    """The name under which Volcano counts a claim of this class until it is bound."""
    named = text_at(storage_class, "parameters", "csi.storage.k8s.io/csi-driver-name")
    return named or text_at(storage_class, "provisioner")


def counts_volumes_of(driver: str, scheduler: Scheduler | None) -> bool:
    """Whether the scheduler holds this driver's volumes against a queue's quota."""
    ignored = scheduler.list_flag("ignored-provisioners") if scheduler else []
    return driver not in _ALWAYS_IGNORED and driver not in ignored


def claim_names(pod: Manifest) -> list[str]:
    """A template has no name yet, and so no ephemeral claims."""
    names = (
        f"{name_of(pod)}-{volume['name']}"
        if "ephemeral" in volume and name_of(pod)
        else text_at(volume, "persistentVolumeClaim", "claimName")
        for volume in list_at(pod, "spec", "volumes")
    )
    return list(filter(None, names))
