"""The whole repository: its files, how they differ from what is on disk, and what that difference will cause."""

import glob
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from volchart.errors import Finding, VolchartError
from volchart.files.text import render_text
from volchart.files.writing import FolderChanges, folder_changes, recorded_files, write_folder
from volchart.gitops import argocd, flux, helmfile
from volchart.gitops.fleet import CLUSTERS_FOLDER, Cluster
from volchart.gitops.hazards import find_hazards, hazard
from volchart.gitops.inventory import INVENTORY_FILE, Inventory, inventory_of, read_inventory
from volchart.gitops.objects import BOOTSTRAP_FOLDER
from volchart.gitops.settings import Settings

_PURPOSE = "gitops"
_README, _SECOND_README = "README.md", "VOLCHART.md"
_CLUSTER_FILES = {"argocd": argocd.cluster_files, "flux": flux.cluster_files, "helmfile": helmfile.cluster_files}
_USUAL_NAMESPACES = {"argocd": "argocd", "flux": "flux-system"}

Inventories = Mapping[PurePosixPath, Inventory | Finding]


@dataclass(frozen=True)
class RepositoryPlan:
    out: Path
    files: dict[str, str | bytes]
    cluster_folders: list[str]  # also those that will be removed
    changes: FolderChanges
    hazards: tuple[Finding, ...]
    readme: str


def plan_repository(out: Path, clusters: Sequence[Cluster], settings: Settings) -> RepositoryPlan:
    named = [cluster.folder for cluster in clusters if cluster.name]
    _refuse_other_output(out, named)
    folders = sorted({*_written_cluster_folders(out), *named})
    ours = recorded_files(out, _PURPOSE, folders)
    earlier = {
        PurePosixPath(name): read_inventory(out / name) for name in sorted(ours) if name.endswith(INVENTORY_FILE)
    }
    settings = _with_defaults(settings, clusters, earlier)
    has_own_readme = _SECOND_README in ours or (_README not in ours and os.path.lexists(out / _README))
    readme = _SECOND_README if has_own_readme else _README
    files = _files(clusters, settings) | {readme: _readme(clusters, settings)}
    changes = folder_changes(out, files, _PURPOSE, folders)
    hazards = (*_hazards(earlier, clusters, settings), *_bootstrap_hazards(ours.intersection(changes.written), readme))
    return RepositoryPlan(out, files, folders, changes, hazards, readme)


def write_repository(plan: RepositoryPlan) -> None:
    """Show the hazards first: this replaces the inventories, so a run after a killed one cannot find them again."""
    write_folder(plan.out, plan.files, _PURPOSE, plan.cluster_folders)


def _refuse_other_output(out: Path, cluster_folders: list[str]) -> None:
    if taken := next((out / folder for folder in cluster_folders if _is_whole_output(out / folder)), None):
        raise VolchartError(f"{taken} holds the output of another `gitops` command", "move it, or rename the cluster")
    if out.resolve().parent.name == CLUSTERS_FOLDER and recorded_files(out, _PURPOSE) and not _is_whole_output(out):
        raise VolchartError(f"{out} is one cluster's folder in a larger output", "run the command that has --cluster")


def _written_cluster_folders(out: Path) -> list[str]:
    records = glob.glob(f"{CLUSTERS_FOLDER}/*/.volchart-{_PURPOSE}", root_dir=out)  # noqa: PTH207 (never raises)
    folders = (Path(record).parent.as_posix() for record in records)
    return [folder for folder in folders if not _is_whole_output(out / folder)]


def _is_whole_output(folder: Path) -> bool:
    """One with a README of volchart's was the `--out` of another command, and is not this one's to change."""
    return bool({_README, _SECOND_README} & recorded_files(folder, _PURPOSE))


def _with_defaults(settings: Settings, clusters: Sequence[Cluster], earlier: Inventories) -> Settings:
    if settings.engine not in _USUAL_NAMESPACES:
        return replace(settings, name="", namespace="")
    # Named after a profile, so that two teams' repositories for one cluster do not take each other's objects.
    fresh = "volchart" if clusters[0].name else f"volchart-{clusters[0].profiles[0]}"[:63].rstrip("-")
    last = (each.name for each in earlier.values() if isinstance(each, Inventory) and each.name)
    name = settings.name or next(last, fresh)
    return replace(settings, name=name, namespace=settings.namespace or _USUAL_NAMESPACES[settings.engine])


def _files(clusters: Sequence[Cluster], settings: Settings) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    if settings.engine == "argocd":
        files |= argocd.bootstrap_files(clusters, settings)
    for cluster in clusters:
        own: Mapping[str, str | bytes] = {
            **cluster.charts,
            **_CLUSTER_FILES[settings.engine](cluster, settings),
            INVENTORY_FILE: inventory_of(cluster, settings).text(),
        }
        prefix = f"{cluster.folder}/".removeprefix("./")
        files |= {prefix + name: content for name, content in own.items()}
    return files


def _readme(clusters: Sequence[Cluster], settings: Settings) -> str:
    """It names no release, version or profile file, so that upgrading a cluster leaves it as it is."""
    names = [cluster.name for cluster in clusters if cluster.name]
    here = f"{CLUSTERS_FOLDER}/$CLUSTER/" if names else ""
    return render_text(f"gitops/{settings.engine}.md.j2", s=settings, clusters=names, here=here, quote=shlex.quote)


def _hazards(earlier: Inventories, clusters: Sequence[Cluster], settings: Settings) -> Iterator[Finding]:
    by_folder = {PurePosixPath(cluster.folder): cluster for cluster in clusters}
    for path, old in earlier.items():
        cluster = by_folder.get(path.parent)
        if isinstance(old, Inventory):
            new = inventory_of(cluster, settings) if cluster else None
            found = list(find_hazards(old, new, is_followed=settings.is_followed))
        else:
            message = f"{old.location}: {old.message}, so a removed or moved release would go unnoticed"
            found = [hazard("unknown", message, "read the diff before you push, and repeat any --name that you gave")]
        yield from (replace(each, subject=path.parent.name) for each in found)


def _bootstrap_hazards(replaced: set[str], readme: str) -> Iterator[Finding]:
    folders = {PurePosixPath(name).parent for name in replaced}
    if by_hand := sorted(str(folder) for folder in folders if folder.name == BOOTSTRAP_FOLDER):
        message = f"{', '.join(by_hand)} changed, and no engine follows it"
        yield hazard("bootstrap", message, f"apply it again, as {readme} shows")
