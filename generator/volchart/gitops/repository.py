"""The whole repository: its files, how they differ from what is on disk, and what that difference will cause."""

import glob
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from volchart.files.text import render_text
from volchart.files.writing import FolderChanges, folder_changes, recorded_files, write_folder
from volchart.gitops import argocd, flux, helmfile
from volchart.gitops.fleet import CLUSTERS_FOLDER, Cluster
from volchart.gitops.hazards import Hazard, find_hazards
from volchart.gitops.inventory import INVENTORY_FILE, Inventory, inventory_of, read_inventory
from volchart.gitops.objects import BOOTSTRAP_FOLDER
from volchart.gitops.settings import Settings

_PURPOSE = "gitops"
_ENGINES = {"argocd": argocd, "flux": flux, "helmfile": helmfile}
_USUAL_NAMESPACES = {"argocd": "argocd", "flux": "flux-system"}

Inventories = Mapping[PurePosixPath, Inventory | None]


@dataclass(frozen=True)
class Outcome:
    changes: FolderChanges
    hazards: tuple[Hazard, ...]
    readme: str


def update_repository(out: Path, clusters: Sequence[Cluster], settings: Settings, *, check: bool = False) -> Outcome:
    """Makes `out` hold the repository. With `check`, only finds what would change."""
    records = glob.glob(f"*/.volchart-{_PURPOSE}", root_dir=out / CLUSTERS_FOLDER)  # noqa: PTH207 (never raises)
    names = {Path(record).parent.name for record in records}
    parts = [f"{CLUSTERS_FOLDER}/{name}" for name in names | {cluster.name for cluster in clusters if cluster.name}]
    ours = recorded_files(out, _PURPOSE, parts)
    earlier = {
        PurePosixPath(name): read_inventory(out / name) for name in sorted(ours) if name.endswith(INVENTORY_FILE)
    }
    settings = _with_defaults(settings, clusters, earlier)
    has_own_readme = "VOLCHART.md" in ours or ("README.md" not in ours and os.path.lexists(out / "README.md"))
    readme = "VOLCHART.md" if has_own_readme else "README.md"
    files = _files(clusters, settings) | {readme: _readme(clusters, settings)}
    hazards = list(_hazards(earlier, clusters, settings))
    changes = (folder_changes if check else write_folder)(out, files, _PURPOSE, parts)
    touched = {name.rpartition("/")[0] for name in ours.intersection(changes.written)}
    if by_hand := sorted(folder for folder in touched if f"/{folder}".endswith(f"/{BOOTSTRAP_FOLDER}")):
        message = f"{', '.join(by_hand)} changed, and no engine follows it"
        hazards.append(Hazard("bootstrap", message, f"apply it again, as {readme} shows"))
    return Outcome(changes, tuple(hazards), readme)


def unused_flags(settings: Settings) -> list[str]:
    """Flags that were given, but that change nothing for this engine and source."""
    is_flux, in_cluster = settings.engine == "flux", settings.engine != "helmfile"
    has_git, has_registry = in_cluster and bool(settings.repo_url), settings.registry is not None
    is_used = {flag: is_flux and (has_git if flag == "--git-secret" else has_registry) for flag in settings.secrets}
    is_used |= {
        "--plain-http": has_registry or not settings.plain_http,
        "--repo-url": in_cluster or not settings.repo_url,
        "--branch": has_git or settings.branch == Settings.branch,
        "--name": in_cluster or not settings.name,
        "--namespace": in_cluster or not settings.namespace,
    }
    return [flag for flag, used in is_used.items() if not used]


def _with_defaults(settings: Settings, clusters: Sequence[Cluster], earlier: Inventories) -> Settings:
    if settings.engine not in _USUAL_NAMESPACES:
        return replace(settings, name="", namespace="")
    # Named after a profile, so that two teams' repositories for one cluster do not take each other's objects.
    fresh = "volchart" if clusters[0].name else f"volchart-{clusters[0].profiles[0]}"[:63].rstrip("-")
    name = settings.name or next((each.name for each in earlier.values() if each and each.name), fresh)
    return replace(settings, name=name, namespace=settings.namespace or _USUAL_NAMESPACES[settings.engine])


def _files(clusters: Sequence[Cluster], settings: Settings) -> dict[str, str | bytes]:
    engine = _ENGINES[settings.engine]
    files: dict[str, str | bytes] = dict(engine.shared_files(clusters, settings))
    for cluster in clusters:
        own: Mapping[str, str | bytes] = {
            **cluster.charts,
            **engine.cluster_files(cluster, settings),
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


def _hazards(earlier: Inventories, clusters: Sequence[Cluster], settings: Settings) -> Iterator[Hazard]:
    by_folder = {PurePosixPath(cluster.folder): cluster for cluster in clusters}
    for path, old in earlier.items():
        cluster = by_folder.get(path.parent)
        if old:
            found = list(find_hazards(old, inventory_of(cluster, settings) if cluster else None))
        else:
            message = f"{path} cannot be read, so a removed or moved release would go unnoticed"
            found = [Hazard("unknown", message, "read the diff before you push")]
        yield from (replace(hazard, cluster=path.parent.name or None) for hazard in found)
