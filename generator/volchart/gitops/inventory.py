"""What a cluster's folder delivers. It is committed with the folder, so that the next run can tell what goes away."""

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

# With no .yaml ending, so that no engine takes it for a manifest.
INVENTORY_FILE = ".volchart-inventory"
INVENTORY_VERSION = 1
MAX_INVENTORY_BYTES = 16 * MIB

_KEPT_KINDS = ("CustomResourceDefinition", "Queue")

_ObjectText = Annotated[str, Field(pattern=r"^[^/\s]*/\w+/[^/\s]*/[^/\s]+$")]  # group/kind/namespace/name
_NameOrEmpty = Annotated[str, Field(pattern=f"^({DNS_LABEL})?$", max_length=63)]  # helmfile has no objects to name


class Delivered(Model):
    namespace: str
    objects: list[_ObjectText]
    selectors: dict[str, str] = Field(default_factory=dict)

    @property
    def refs(self) -> set[ObjectRef]:
        return {ObjectRef(*text.split("/")) for text in self.objects}

    @property
    def kept(self) -> set[ObjectRef]:
        """Those that stay in the cluster when the release goes."""
        return {ref for ref in self.refs if ref.kind in _KEPT_KINDS}


class Inventory(Model):
    inventory_version: int = Field(ge=INVENTORY_VERSION, le=INVENTORY_VERSION)
    engine: EngineName
    engine_namespace: _NameOrEmpty
    name: _NameOrEmpty  # of the engine's own objects
    releases: dict[str, Delivered]

    def text(self) -> str:
        return yaml_file(self.model_dump(by_alias=True, exclude_defaults=True))


def inventory_of(cluster: Cluster, settings: Settings) -> Inventory:
    return Inventory.model_validate(
        {
            "inventoryVersion": INVENTORY_VERSION,
            "engine": settings.engine,
            "engineNamespace": settings.namespace,
            "name": settings.name,
            "releases": {release.name: _delivered(release) for release in cluster.releases},
        }
    )


def read_inventory(path: Path) -> Inventory | Finding:
    """Raises nothing for a spoilt one: it only feeds warnings, and is about to be written anew."""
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


def _delivered(release: Release) -> Delivered:
    objects = sorted("/".join(ref) for ref in release.claims.objects)
    return Delivered(namespace=release.namespace, objects=objects, selectors=selectors_of(release))
