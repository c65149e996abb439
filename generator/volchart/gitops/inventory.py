"""What a cluster's folder delivers. It is committed with the folder, so that the next run can tell what goes away."""

from pathlib import Path

from pydantic import Field, ValidationError

from volchart.errors import InputError
from volchart.files.manifests import load_manifests
from volchart.files.reading import MIB, read_bytes
from volchart.gitops.fleet import Cluster
from volchart.gitops.objects import yaml_file
from volchart.gitops.settings import Settings
from volchart.profile.fields import Model
from volchart.publish.outline import selectors_of
from volchart.releases.model import ObjectRef, Release

# With no .yaml ending, so that no engine takes it for a manifest.
INVENTORY_FILE = ".volchart-inventory"
INVENTORY_VERSION = 1
MAX_INVENTORY_BYTES = 16 * MIB

_KEPT_KINDS = ("CustomResourceDefinition", "Queue")


class Delivered(Model):
    namespace: str
    objects: list[str]  # group/kind/namespace/name
    selectors: dict[str, str] = Field(default_factory=dict)

    @property
    def refs(self) -> set[ObjectRef]:
        return {ObjectRef(*parts) for text in self.objects if len(parts := text.split("/")) == 4}

    @property
    def kept(self) -> set[ObjectRef]:
        """Those that stay in the cluster when the release goes."""
        return {ref for ref in self.refs if ref.kind in _KEPT_KINDS}


class Inventory(Model):
    inventory_version: int = Field(ge=INVENTORY_VERSION, le=INVENTORY_VERSION)
    engine: str
    engine_namespace: str
    name: str  # of the engine's own objects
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


def read_inventory(path: Path) -> Inventory | None:
    """None if it cannot be read: it only feeds warnings, and is about to be written anew."""
    try:
        (document,) = load_manifests(read_bytes(path, MAX_INVENTORY_BYTES), str(path))
        return Inventory.model_validate(document)
    except (InputError, ValidationError, ValueError):
        return None


def _delivered(release: Release) -> Delivered:
    objects = sorted("/".join(ref) for ref in release.claims.objects)
    return Delivered(namespace=release.namespace, objects=objects, selectors=selectors_of(release))
