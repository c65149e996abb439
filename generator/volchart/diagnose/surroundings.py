"""What else decides whether pending pods can start: their volumes, and the room that other work takes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from volchart.cluster.work import UNFINISHED_PODS
from volchart.diagnose.access import Reader
from volchart.diagnose.storage import drivers_by_node
from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.objects import name_of
from volchart.workloads.fields import list_at, map_at, text_at
from volchart.workloads.resources import Amounts, amounts, pod_requests, total


@dataclass(frozen=True)
class Surroundings:
    """A part that is None could not be read."""

    claims: dict[str, Manifest] | None = None
    classes: dict[str, Manifest] | None = None
    drivers: dict[str, set[str]] | None = None  # by node
    used: dict[str, Amounts] | None = None  # by node
    # By queue: what PodGroups that have been let in still wait for.
    admitted: dict[str, Amounts] = field(default_factory=dict)


def observe_surroundings(reader: Reader, namespace: str, pods: list[Manifest]) -> Surroundings:
    has_claims = any(claim_names(pod) for pod in pods)
    csi_nodes = reader.stream(kinds.CSI_NODE) if has_claims else None
    bound = reader.stream(kinds.POD, fields=f"{UNFINISHED_PODS},spec.nodeName!=")
    return Surroundings(
        reader.named(kinds.PVC, namespace) if has_claims else {},
        reader.named(kinds.STORAGE_CLASS) if has_claims else {},
        None if csi_nodes is None else drivers_by_node(csi_nodes),
        None if bound is None else _sums((pod["spec"]["nodeName"], footprint(pod)) for pod in bound),
        _sums(
            (text_at(group, "spec", "queue"), amounts(map_at(group, "spec", "minResources")))
            for group in reader.stream(kinds.POD_GROUP) or ()
            if text_at(group, "status", "phase") == "Inqueue"
        ),
    )


def footprint(pod: Manifest) -> Amounts:
    return {name: need for name, need in pod_requests(pod["spec"]).items() if need} | {"pods": Decimal(1)}


def claim_names(pod: Manifest) -> list[str]:
    """A template has no name yet, and so no ephemeral claims."""
    names = (
        f"{name_of(pod)}-{volume['name']}"
        if "ephemeral" in volume and name_of(pod)
        else text_at(volume, "persistentVolumeClaim", "claimName")
        for volume in list_at(pod, "spec", "volumes")
    )
    return list(filter(None, names))


def _sums(parts: Iterable[tuple[str, Amounts]]) -> dict[str, Amounts]:
    sums: dict[str, Amounts] = {}
    for key, part in parts:
        sums[key] = total([sums.get(key, {}), part])
    return sums
