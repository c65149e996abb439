"""A workload of any kind, reduced to what decides where its pods go."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.fields import map_at, text_at
from volchart.model.objects import list_annotation, namespace_of
from volchart.model.resources import Amounts


class Setting(NamedTuple):
    """A field that takes effect. `value` is empty while it is unset, and `path` is then where it belongs."""

    path: KeyPath
    value: str


def setting(manifest: Manifest, *paths: KeyPath) -> Setting:
    """The first of these fields that is set, else the last."""
    return next((Setting(path, value) for path in paths if (value := text_at(manifest, *path))), Setting(paths[-1], ""))


@dataclass(frozen=True)
class PodRole:
    """A set of identical pods, such as a pod template, a task of a Volcano Job, or Spark's executors."""

    name: str  # empty if the workload has only one
    metadata: KeyPath  # where the pods' annotations and labels are written
    scheduler: Setting
    queue: Setting
    group: str = ""  # a PodGroup that the user named, whose queue wins
    implied_scheduler: str | None = DEFAULT_SCHEDULER  # if none is named; None means the primary scheduler
    operator: str = ""  # set if an operator always writes the scheduler name `volcano`
    takes_namespace_queue: bool = True  # whether the queue in a namespace's annotation holds for these pods
    replicas: int = 1
    requests: Amounts = field(default_factory=dict)


@dataclass(frozen=True)
class Gang:
    """The pods and resources that must fit in the queue at the same time."""

    path: KeyPath
    members: int
    needs: Amounts
    pods: int | None = None  # how many pods the workload makes, where that is known
    sized_by: str = "the replicas"


@dataclass(frozen=True)
class Workload:
    manifest: Manifest
    roles: tuple[PodRole, ...]
    gang: Gang | None = None
    outer_metadata: tuple[KeyPath, ...] = (("metadata",),)  # metadata that is not the pods' own
    pod_owners: tuple[KeyPath, ...] = ()  # for each role, the metadata from which Volcano reads its gang's size

    @property
    def kind(self) -> str:
        return text_at(self.manifest, "kind")

    @property
    def namespace(self) -> str:
        return namespace_of(self.manifest)


def templates_of(workload: Workload) -> Iterator[tuple[PodRole, Manifest]]:
    """The roles that have a complete pod template, each with the pod that the template would create."""
    for role in workload.roles:
        template = map_at(workload.manifest, *role.metadata[:-1])
        if "containers" in map_at(template, "spec"):
            yield role, {"metadata": map_at(template, "metadata") | {"name": ""}, "spec": template["spec"]}


def group_of(manifest: Manifest) -> str:
    return text_at(manifest, "apiVersion").rpartition("/")[0]


def ignored_rules(manifest: Manifest) -> list[str]:
    return list_annotation(manifest, "volchart.io/ignore")
