"""A release: one chart, its place in a cluster, and all that it lays claim to there."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from volchart.errors import Location
from volchart.files.manifests import Manifest

ChartKind = Literal["crds", "control-plane", "volcano-scheduler", "kube-scheduler"]

CRDS_RELEASE = "volcano-crds"
CONTROL_PLANE_RELEASE = "volcano-control-plane"

PROFILE_LABEL = "volchart.io/profile"  # on every object, and on the Helm release record
SCHEDULER_LABEL = "volchart.io/scheduler"  # on a scheduler's Queues and its Deployment
SECONDARY_LABEL = "volchart.io/secondary"  # "true" on the same, unless the scheduler is the primary
VIEW_LABEL = "volchart.io/view"  # on a Volcano scheduler's Deployment: shared or private
CRD_SCHEMA_ANNOTATION = "volchart.io/schema"  # on each CRD: builtin or exact


def scheduler_release(scheduler_name: str) -> str:
    return f"{scheduler_name}-scheduler"


class ObjectRef(NamedTuple):
    group: str
    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str

    @classmethod
    def of(cls, manifest: Manifest) -> "ObjectRef":
        metadata = manifest["metadata"]
        group = manifest["apiVersion"].rpartition("/")[0]
        return cls(group, manifest["kind"], metadata.get("namespace", ""), metadata["name"])

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Lease(NamedTuple):
    namespace: str
    name: str


@dataclass(frozen=True)
class PodClaim:
    """A Deployment's selector, and the labels that its pods carry."""

    deployment: str
    selector: dict[str, str]
    labels: dict[str, str]


@dataclass(frozen=True)
class Claims:
    objects: tuple[ObjectRef, ...]  # exactly what `helm template` gives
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
