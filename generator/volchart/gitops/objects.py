"""Building blocks that the engines' files share. A YAML dumper writes them, so any text is quoted safely."""

from collections.abc import Iterable, Mapping
from typing import Any

from volchart.files.manifests import Manifest, dump_manifests

BOOTSTRAP_FOLDER = "bootstrap"

_HEADER = "# Written by `volchart gitops`. Change the profile, not this file.\n"

Files = dict[str, str]


def manifest(
    api_version: str, kind: str, name: str, namespace: str, metadata: Mapping[str, Any] | None = None, **body: Any
) -> Manifest:
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        **body,
    }


def yaml_file(*documents: Manifest) -> str:
    return _HEADER + dump_manifests(documents)


def kustomization(**body: Any) -> str:
    return yaml_file({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", **body})


def kustomize_folder(folder: str, objects_by_file: Mapping[str, Iterable[Manifest]], *bases: str) -> Files:
    """Returns the files and a kustomization.yaml. It lists only these files, so the user's own are not applied."""
    files = {f"{folder}/{name}": yaml_file(*objects) for name, objects in objects_by_file.items()}
    return files | {f"{folder}/kustomization.yaml": kustomization(resources=[*bases, *objects_by_file])}
