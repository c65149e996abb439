"""Reading the HyperNodes, PriorityClasses and device objects that a gang depends on, if it uses any."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.live.reader import Reader
from volchart.model import kinds
from volchart.model.fields import map_at, text_at
from volchart.model.kinds import Kind

Named = Mapping[str, Manifest] | None  # None if they were not read


class Surroundings(NamedTuple):
    hypernodes: Named = None
    priority_classes: Named = None
    device_claims: Named = None
    claim_templates: Named = None
    device_classes: Named = None
    device_slices: Named = None


def read_surroundings(reader: Reader, namespace: str, group: Manifest, pods: Sequence[Manifest]) -> Surroundings:
    def read(kind: Kind, wanted: object) -> Named:
        served = wanted and reader.kube.serves(kind)
        return reader.named(kind, namespace if kind.namespaced else None) if served else None

    has_claims = any(pod["spec"].get("resourceClaims") for pod in pods)
    return Surroundings(
        read(kinds.HYPER_NODE, map_at(group, "spec", "networkTopology")),
        read(kinds.PRIORITY_CLASS, text_at(group, "spec", "priorityClassName")),
        read(kinds.RESOURCE_CLAIM, has_claims),
        read(kinds.RESOURCE_CLAIM_TEMPLATE, has_claims),
        read(kinds.DEVICE_CLASS, has_claims),
        read(kinds.RESOURCE_SLICE, has_claims),
    )
