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
from volchart.gitops.inventory import INVENTORY_FILE, inventory_of, read_inventory
from volchart.gitops.objects import BOOTSTRAP_FOLDER
from volchart.gitops.settings import Settings

_PURPOSE = "gitops"
_ENGINES = {"argocd": argocd, "flux": flux, "helmfile": helmfile}
_USUAL_NAMESPACES = {"argocd": "argocd", "flux": "flux-system"}


@dataclass(frozen=True)
class Outcome:
    changes: FolderChanges
    hazards: tuple[Hazard, ...]
    readme: str


def update_repository(out: Path, clusters: Sequence[Cluster], settings: Settings, *, check: bool = False) -> Outcome:
    """Makes `out` hold the repository. With `check`, only finds what would change."""
    settings = _with_defaults(settings, clusters)
    records = glob.glob(f"*/.volchart-{_PURPOSE}", root_dir=out / CLUSTERS_FOLDER)  # noqa: PTH207 (never raises)
    earlier = {Path(record).parent.name for record in records}
    parts = [f"{CLUSTERS_FOLDER}/{name}" for name in earlier | {cluster.name for cluster in clusters if cluster.name}]
    ours = recorded_files(out, _PURPOSE, parts)
    has_own_readme = "VOLCHART.md" in ours or ("README.md" not in ours and os.path.lexists(out / "README.md"))
    readme = "VOLCHART.md" if has_own_readme else "README.md"
    files = _files(clusters, settings) | {readme: _readme(clusters, settings)}
    hazards = list(_hazards(out, ours, clusters, settings))
    changes = (folder_changes if check else write_folder)(out, files, _PURPOSE, parts)
    touched = {name.rpartition("/")[0] for name in ours.intersection(changes.written)}
    if by_hand := sorted(folder for folder in touched if f"/{folder}".endswith(f"/{BOOTSTRAP_FOLDER}")):
        message = f"{', '.join(by_hand)} changed, and no engine follows it"
        hazards.append(Hazard("bootstrap", message, f"apply it again, as {readme} shows"))
    return Outcome(changes, tuple(hazards), readme)


def unused_flags(settings: Settings) -> list[str]:
    """Flags that were given, but that change nothing for this engine and source."""
    is_flux, has_registry = settings.engine == "flux", settings.registry is not None
    unused = [
        flag
        for flag in settings.secrets
        if not (is_flux and (settings.repo_url if flag == "--git-secret" else has_registry))
    ]
    return unused + ["--plain-http"] * (settings.plain_http and not has_registry)


def _with_defaults(settings: Settings, clusters: Sequence[Cluster]) -> Settings:
    # Named after a profile, so that two teams' repositories for one cluster do not take each other's objects.
    name = "volchart" if clusters[0].name else f"volchart-{clusters[0].profiles[0]}"[:63].rstrip("-")
    usual = _USUAL_NAMESPACES.get(settings.engine)
    return replace(settings, name=settings.name or name, namespace=(settings.namespace or usual) if usual else "")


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


def _hazards(out: Path, ours: set[str], clusters: Sequence[Cluster], settings: Settings) -> Iterator[Hazard]:
    by_folder = {PurePosixPath(cluster.folder): cluster for cluster in clusters}
    for path in sorted(PurePosixPath(name) for name in ours if name.endswith(INVENTORY_FILE)):
        cluster = by_folder.get(path.parent)
        if old := read_inventory(out / path):
            found = list(find_hazards(old, inventory_of(cluster, settings) if cluster else None))
        else:
            message = f"{path} cannot be read, so a removed or moved release would go unnoticed"
            found = [Hazard("unknown", message, "read the diff before you push")]
        yield from (replace(hazard, cluster=path.parent.name or None) for hazard in found)
