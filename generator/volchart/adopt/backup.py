"""Writes and reads the backup folder, which holds an install as it was before its adoption."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from volchart.adopt.decide import Adoption
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.files.reading import MIB, read_bytes
from volchart.files.text import render_text
from volchart.files.writing import write_folder
from volchart.kube.client import Kube
from volchart.model.kinds import Kind
from volchart.model.objects import ObjectRef, name_of

_FORMAT = 1
_MAX_BYTES = 256 * MIB


@dataclass(frozen=True)
class Backup:
    folder: Path
    profile: str
    version: str  # Volcano's version after the adoption
    releases: list[tuple[str, str]]  # the namespace and name of each release that the adoption installs
    added: list[Manifest]  # the objects that the adoption creates, with only their kinds and names
    objects: list[Manifest]
    records: list[Manifest]


def backup_folder(profile: Path, anchor: Manifest) -> Path:
    """The name includes the UID of one of the install's Deployments, so one profile can adopt several clusters."""
    return profile.with_name(f"{profile.stem}.backup-{anchor['metadata']['uid'][:8]}")


def undo_command(kube: Kube, profile: Path, namespace: str) -> str:
    words = ["volchart", "adopt", str(profile), "--namespace", namespace, "--undo", "--context", kube.context]
    return shlex.join([*words, *(["--kubeconfig", str(kube.kubeconfig.absolute())] if kube.kubeconfig else [])])


def write_backup(kube: Kube, adoption: Adoption, profile: Path) -> Path:
    install, stack = adoption.found.install, adoption.stack
    folder = backup_folder(profile, install.anchor)
    about = {
        "format": _FORMAT,
        "profile": stack.profile.name,
        "version": str(stack.profile.volcano_version),
        "releases": [(release.namespace, release.name) for release in stack.releases],
    }
    changes = [change for release in adoption.plan.releases for change in release.objects]
    command = undo_command(kube, profile.absolute(), install.namespace)
    files = {
        ".gitignore": "*\n",
        "README.md": render_text("adopt/backup.md.j2", origin=install.title, release=install.release, command=command),
        "adoption.json": json.dumps(about, indent=2) + "\n",
        "objects.json": _as_list((*adoption.taken, *adoption.superseded)),
        "added.json": _as_list(_named(each.manifest) for each in changes if each.action == "create"),
        "helm-records.json": _as_list(record.secret for record in adoption.found.records),
        **{f"resources/{name_of(crd)}.json": _as_list(kube.list(_kind(crd))) for crd in adoption.found.crds},
    }
    try:
        # Helm's values and jobs' environments can hold credentials.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise VolchartError(f"cannot make the backup folder {folder}: {error.strerror}", "check the path") from None
    write_folder(folder, files, "backup")
    return folder


def read_backup(folder: Path) -> Backup:
    def read(name: str) -> Any:
        return json.loads(read_bytes(folder / name, _MAX_BYTES))

    try:
        about = read("adoption.json")
        if about["format"] != _FORMAT:
            raise VolchartError(f"a newer volchart wrote {folder}", "undo with that version")
        added, objects, records = (read(f"{name}.json")["items"] for name in ("added", "objects", "helm-records"))
        for each in (*added, *objects, *records):
            ObjectRef.of(each)  # raises if this is not a Kubernetes object
        releases = [(namespace, name) for namespace, name in about["releases"]]
        return Backup(folder, about["profile"], about["version"], releases, added, objects, records)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise VolchartError(f"the backup in {folder} is damaged", "restore its files as adopt wrote them") from None


def _kind(crd: Manifest) -> Kind:
    spec = crd["spec"]
    stored = next(version["name"] for version in spec["versions"] if version["storage"])
    return Kind(f"{spec['group']}/{stored}", spec["names"]["kind"], spec["names"]["plural"])


def _named(manifest: Manifest) -> Manifest:
    metadata = {key: value for key, value in manifest["metadata"].items() if key in ("name", "namespace")}
    return {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "metadata": metadata}


def _as_list(items: Iterable[Manifest]) -> str:
    """Serialize the objects one by one, so that only one page of a long list is in memory as objects."""
    return '{"apiVersion": "v1", "kind": "List", "items": [\n' + ",\n".join(map(json.dumps, items)) + "\n]}\n"
