"""The whole repository: its files, how they differ from what is on disk, and what that difference will cause."""

import glob
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from volchart.errors import Finding, VolchartError
from volchart.files.text import render_text
from volchart.files.writing import FolderChanges, folder_changes, real_path, recorded_files, write_folder
from volchart.gitops import argocd, flux, helmfile
from volchart.gitops.fleet import CLUSTERS_FOLDER, Cluster, shared_path
from volchart.gitops.hazards import find_hazards, hazard
from volchart.gitops.holding import held_back, held_files, refuse_other_engine
from volchart.gitops.inventory import INVENTORY_FILE, Inventories, Inventory, inventory_of, read_inventory
from volchart.gitops.objects import BOOTSTRAP_FOLDER, Files
from volchart.gitops.settings import Settings

_PURPOSE = "gitops"
_README, _SECOND_README = "README.md", "VOLCHART.md"
_USUAL_NAMESPACES = {"argocd": "argocd", "flux": "flux-system"}


@dataclass(frozen=True)
class RepositoryPlan:
    out: Path
    files: dict[str, str | bytes]
    cluster_folders: list[str]  # including those that will be removed
    changes: FolderChanges
    hazards: tuple[Finding, ...]
    readme: str


def plan_repository(
    out: Path, clusters: Sequence[Cluster], settings: Settings, *, hold_others: bool = False
) -> RepositoryPlan:
    """The folders of other clusters are removed. With `hold_others` they stay, as do the files that they refer to."""
    named = [cluster.folder for cluster in clusters if cluster.name]
    _refuse_other_output(out, named)
    others = sorted(set(_written_cluster_folders(out)) - set(named))
    folders = sorted(named if hold_others else [*named, *others])
    ours = recorded_files(out, _PURPOSE, folders)
    if hold_others and INVENTORY_FILE in ours:
        raise VolchartError(
            f"{out} holds one cluster's files, with no {CLUSTERS_FOLDER}/", "run it once without --only"
        )
    earlier = _inventories(out, (name for name in ours if name.endswith(INVENTORY_FILE)))
    held = _inventories(out, (f"{folder}/{INVENTORY_FILE}" for folder in others if hold_others))
    settings = _with_defaults(settings, clusters, {**earlier, **held})
    refuse_other_engine(held, settings)
    inventories = {each.folder: inventory_of(each, settings, _readable(earlier.get(each.folder))) for each in clusters}
    fleet = sorted([*clusters, *(Cluster(PurePosixPath(each).name) for each in held)], key=lambda each: each.folder)
    has_own_readme = _SECOND_README in ours or (_README not in ours and os.path.lexists(out / _README))
    readme = _SECOND_README if has_own_readme else _README
    files = _common_files(fleet, settings) | {readme: _readme(fleet, settings)}
    for cluster in clusters:
        files |= _cluster_files(cluster, settings, inventories[cluster.folder])
    hazards = [*_hazards(earlier, inventories, settings)]
    if settings.registry:
        hazards += _new_shared_charts([*earlier.values(), *held.values()], inventories.values(), settings.registry.base)
    if held:
        known = [cluster for cluster in fleet if cluster.folder in {*earlier, *held}]
        kept = held_files(out, ours, held, _bootstrap(known, settings), _bootstrap(fleet, settings))
        hazards += held_back(kept, files)
        files |= kept
    changes = folder_changes(out, files, _PURPOSE, folders)
    hazards += _bootstrap_hazards(ours.intersection(changes.written), readme)
    return RepositoryPlan(out, files, folders, changes, tuple(hazards), readme)


def write_repository(plan: RepositoryPlan) -> None:
    """Show the hazards before calling this. It replaces the inventories, so a later run cannot find them again."""
    write_folder(plan.out, plan.files, _PURPOSE, plan.cluster_folders)


def _refuse_other_output(out: Path, cluster_folders: list[str]) -> None:
    if taken := next((out / folder for folder in cluster_folders if _is_whole_output(out / folder)), None):
        raise VolchartError(f"{taken} holds the output of another `gitops` command", "move it, or rename the cluster")
    if real_path(out).parent.name == CLUSTERS_FOLDER and recorded_files(out, _PURPOSE) and not _is_whole_output(out):
        raise VolchartError(f"{out} is one cluster's folder in a larger output", "run the command that has --cluster")


def _written_cluster_folders(out: Path) -> list[str]:
    records = glob.glob(f"{CLUSTERS_FOLDER}/*/.volchart-{_PURPOSE}", root_dir=out)  # noqa: PTH207 (never raises)
    folders = (Path(record).parent.as_posix() for record in records)
    return [folder for folder in folders if not _is_whole_output(out / folder)]


def _is_whole_output(folder: Path) -> bool:
    """Whether the folder was the `--out` of another `gitops` command, which shows in its generated README."""
    return bool({_README, _SECOND_README} & recorded_files(folder, _PURPOSE))


def _with_defaults(settings: Settings, clusters: Sequence[Cluster], earlier: Inventories) -> Settings:
    if settings.engine not in _USUAL_NAMESPACES:
        return replace(settings, name="", namespace="")
    # Named after a profile, so that two teams' repositories for one cluster do not use the same names.
    fresh = "volchart" if clusters[0].name else f"volchart-{clusters[0].profiles[0]}"[:63].rstrip("-")
    last = (each.name for each in earlier.values() if isinstance(each, Inventory) and each.name)
    name = settings.name or next(last, fresh)
    return replace(settings, name=name, namespace=settings.namespace or _USUAL_NAMESPACES[settings.engine])


def _inventories(out: Path, names: Iterable[str]) -> Inventories:
    return {str(PurePosixPath(name).parent): read_inventory(out / name) for name in sorted(names)}


def _readable(inventory: Inventory | Finding | None) -> Inventory | None:
    return inventory if isinstance(inventory, Inventory) else None


def _bootstrap(clusters: Sequence[Cluster], settings: Settings) -> Files:
    return argocd.bootstrap_files(clusters, settings) if settings.engine == "argocd" else {}


def _common_files(clusters: Sequence[Cluster], settings: Settings) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {**_bootstrap(clusters, settings)}
    if not settings.registry:
        charts = {shared_path(chart): chart for cluster in clusters for chart in cluster.shared_charts.values()}
        files |= {f"{path}/{name}": content for path, chart in charts.items() for name, content in chart.files.items()}
    return files


def _cluster_files(cluster: Cluster, settings: Settings, inventory: Inventory) -> dict[str, str | bytes]:
    if settings.engine == "helmfile":
        engines = helmfile.cluster_files(cluster, settings)
    else:
        engines = (argocd if settings.engine == "argocd" else flux).cluster_files(cluster, settings, inventory)
    own: Mapping[str, str | bytes] = {**cluster.files, **engines, INVENTORY_FILE: inventory.text()}
    prefix = f"{cluster.folder}/".removeprefix("./")
    return {prefix + name: content for name, content in own.items()}


def _readme(clusters: Sequence[Cluster], settings: Settings) -> str:
    """The README names no release, version or profile file, so that upgrading a cluster does not change it."""
    names = [cluster.name for cluster in clusters if cluster.name]
    here = f"{CLUSTERS_FOLDER}/$CLUSTER/" if names else ""
    return render_text(f"gitops/{settings.engine}.md.j2", s=settings, clusters=names, here=here, quote=shlex.quote)


def _hazards(earlier: Inventories, now: Mapping[str, Inventory], settings: Settings) -> Iterator[Finding]:
    for folder, old in earlier.items():
        if isinstance(old, Inventory):
            found = list(find_hazards(old, now.get(folder), is_followed=settings.is_followed))
        else:
            message = f"{old.location}: {old.message}, so a removed or moved release would go unnoticed"
            found = [hazard("unknown", message, "read the diff before you push, and repeat any --name that you gave")]
        yield from (replace(each, subject=PurePosixPath(folder).name) for each in found)


def _new_shared_charts(
    earlier: Iterable[Inventory | Finding], now: Iterable[Inventory], registry: str
) -> Iterator[Finding]:
    """No lock file records shared charts, so a chart counts as published only if a cluster already uses it."""
    users = (each for each in earlier if isinstance(each, Inventory) and each.shared_registry == registry)
    used = {chart for each in users for chart in each.shared_charts}
    if new := sorted({chart for each in now for chart in each.shared_charts} - used):
        message = f"oci://{registry} may lack {', '.join(new)}, which no cluster has taken from it yet"
        yield hazard("publish", message, "run `volchart publish --shared-charts` before you push")


def _bootstrap_hazards(replaced: set[str], readme: str) -> Iterator[Finding]:
    folders = {PurePosixPath(name).parent for name in replaced}
    if by_hand := sorted(str(folder) for folder in folders if folder.name == BOOTSTRAP_FOLDER):
        message = f"{', '.join(by_hand)} changed, and no engine follows it"
        yield hazard("bootstrap", message, f"apply it again, as {readme} shows")
