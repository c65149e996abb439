"""A release: one chart, its namespace, and its claims, which are the objects and names that it uses in a cluster."""

from dataclasses import dataclass

from pydantic import BaseModel

from volchart.errors import Location
from volchart.files.manifests import Manifest
from volchart.model.component_kinds import ChartKind
from volchart.model.objects import Lease, ObjectRef


@dataclass(frozen=True)
class PodClaim:
    """A Deployment's selector, and the labels that its pods carry."""

    deployment: str
    selector: dict[str, str]
    labels: dict[str, str]


@dataclass(frozen=True)
class Claims:
    objects: tuple[ObjectRef, ...]  # exactly what Helm renders for a cluster that serves every kind
    leases: tuple[Lease, ...] = ()
    scheduler_names: tuple[str, ...] = ()
    queues: tuple[str, ...] = ()  # parents before children
    images: tuple[str, ...] = ()
    pods: tuple[PodClaim, ...] = ()


@dataclass(frozen=True)
class Release:
    name: str  # also the chart's name
    namespace: str
    kind: ChartKind
    profile: str
    version: str
    app_version: str
    needs: tuple[str, ...]  # releases of the same profile that must be up first
    values: BaseModel
    claims: Claims
    origin: Location
    crds: tuple[Manifest, ...] = ()
    like: str = ""  # the known minor version of Volcano that `app_version` is treated as
