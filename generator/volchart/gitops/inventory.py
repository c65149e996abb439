"""The list of what a cluster's folder installs. It is committed, so that the next run can see what is removed."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from volchart.errors import Finding, InputError, Location
from volchart.files.manifests import load_manifests
from volchart.files.reading import MIB, read_bytes
from volchart.gitops.fleet import Cluster
from volchart.gitops.objects import yaml_file
from volchart.gitops.settings import EngineName, Settings
from volchart.model.objects import ObjectRef
from volchart.profile.fields import DNS_LABEL, Model
from volchart.publish.outline import selectors_of
from volchart.releases.model import Release

# The name does not end in .yaml, so that no engine reads it as a manifest.
INVENTORY_FILE = ".volchart-inventory"
INVENTORY_VERSION = 1
MAX_INVENTORY_BYTES = 16 * MIB

_KEPT_KINDS = ("CustomResourceDefinition", "Queue")

_ObjectText = Annotated[str, Field(pattern=r"^[^/\s]*/\w+/[^/\s]*/[^/\s]+$")]  # group/kind/namespace/name
_KindText = Annotated[str, Field(pattern=r"^[-a-z0-9.]*/\w+$")]  # group/kind, and never one of Argo CD's patterns
_Name = Annotated[str, Field(pattern=f"^{DNS_LABEL}$", max_length=63)]
_NameOrEmpty = Annotated[str, Field(pattern=f"^({DNS_LABEL})?$", max_length=63)]  # helmfile has no objects to name


class Delivered(Model):
    namespace: str
    objects: list[_ObjectText]
    selectors: dict[str, str] = Field(default_factory=dict)
    shared_chart: str = ""  # its name and version
    more_names: list[str] = Field(default_factory=list)  # the other names that its scheduler answers to

    @property
    def refs(self) -> set[ObjectRef]:
        return {ObjectRef(*text.split("/")) for text in self.objects}

    @property
    def private(self) -> bool:
        """Whether the scheduler has the private view, which shows in its sidecar's ConfigMap."""
        names = {ref.name for ref in self.refs if ref.kind == "ConfigMap"}
        return any(f"{name.removesuffix('-configmap')}-view" in names for name in names)

    @property
    def kept(self) -> set[ObjectRef]:
        """The objects that stay in the cluster when the release is uninstalled."""
        return {ref for ref in self.refs if ref.kind in _KEPT_KINDS}


class Scope(Model):
    """What an AppProject allows."""

    namespaces: list[_Name] = Field(default_factory=list)
    cluster_kinds: list[_KindText] = Field(default_factory=list)
    namespaced_kinds: list[_KindText] = Field(default_factory=list)

    @classmethod
    def of(cls, namespaces: Iterable[str], refs: Collection[ObjectRef]) -> "Scope":
        return cls.model_construct(
            namespaces=sorted({*namespaces, *(ref.namespace for ref in refs)} - {""}),
            cluster_kinds=sorted({f"{ref.group}/{ref.kind}" for ref in refs if not ref.namespace}),
            namespaced_kinds=sorted({f"{ref.group}/{ref.kind}" for ref in refs if ref.namespace}),
        )

    def __or__(self, other: "Scope") -> "Scope":
        return self.model_copy(update={key: sorted({*own, *getattr(other, key)}) for key, own in self})

    def __sub__(self, other: "Scope") -> "Scope":
        return self.model_copy(update={key: sorted({*own} - {*getattr(other, key)}) for key, own in self})

    def allows(self, ref: ObjectRef) -> bool:
        return not any(missing for _, missing in Scope.of((), [ref]) - self)


class Inventory(Model):
    inventory_version: int = Field(ge=INVENTORY_VERSION, le=INVENTORY_VERSION)
    engine: EngineName
    engine_namespace: _NameOrEmpty
    name: _NameOrEmpty  # of the engine's own objects
    releases: dict[str, Delivered]
    shared_registry: str = ""  # where the shared charts are, if not in the repository
    # A cluster can be any number of commits behind its folder, so later runs keep these two fields.
    former_scope: Scope | None = None  # Argo CD deletes only what its project still allows
    chart_names_change: bool = False  # Flux uninstalls a release whose chart is renamed, unless it is told not to

    @property
    def shared_charts(self) -> set[str]:
        return {release.shared_chart for release in self.releases.values()} - {""}

    @property
    def scope(self) -> Scope:
        return self._scope_of({ref for release in self.releases.values() for ref in release.refs})

    @property
    def removable_scope(self) -> Scope:
        return self._scope_of({ref for release in self.releases.values() for ref in release.refs - release.kept})

    def _scope_of(self, refs: Collection[ObjectRef]) -> Scope:
        present = Scope.of((release.namespace for release in self.releases.values()), refs)
        return present | self.former_scope if self.former_scope else present

    def text(self) -> str:
        return yaml_file(self.model_dump(by_alias=True, exclude_defaults=True))


Inventories = Mapping[str, Inventory | Finding]  # by cluster folder; a Finding says why one cannot be read


def inventory_of(cluster: Cluster, settings: Settings, last: Inventory | None) -> Inventory:
    new = Inventory.model_validate(
        {
            "inventoryVersion": INVENTORY_VERSION,
            "engine": settings.engine,
            "engineNamespace": settings.namespace,
            "name": settings.name,
            "releases": {release.name: _delivered(release, cluster) for release in cluster.releases},
            "sharedRegistry": settings.registry.base if settings.registry and settings.shared_charts else "",
        }
    )
    if new.engine == "flux" and (new.shared_charts or (last and last.chart_names_change)):
        return new.model_copy(update={"chart_names_change": True})
    if last and new.engine == last.engine == "argocd" and not settings.narrow_project:
        former = last.removable_scope - new.scope
        return new.model_copy(update={"former_scope": former if any(dict(former).values()) else None})
    return new


def read_inventory(path: Path) -> Inventory | Finding:
    """Returns a Finding for a damaged file instead of raising, because the run warns and then replaces the file."""
    try:
        documents = load_manifests(read_bytes(path, MAX_INVENTORY_BYTES), str(path))
        if len(documents) == 1:
            return Inventory.model_validate(documents[0])
    except InputError as failure:
        return failure.problems[0]
    except ValidationError as failure:
        key = ".".join(map(str, failure.errors()[0]["loc"]))
        return Finding(Location(str(path), key=key), "is not as volchart writes it")
    return Finding(Location(str(path)), "does not hold one inventory")


def _delivered(release: Release, cluster: Cluster) -> dict[str, object]:
    return {
        "namespace": release.namespace,
        "objects": sorted("/".join(ref) for ref in release.claims.objects),
        "selectors": selectors_of(release),
        "moreNames": list(release.claims.scheduler_names[1:]),
        "sharedChart": str(cluster.shared_charts.get(release.name, "")),
    }
