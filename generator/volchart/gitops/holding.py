"""Protects the shared files that clusters still need while `--only` holds them back."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath

from volchart.errors import Finding, VolchartError
from volchart.files.reading import MIB, read_bytes
from volchart.gitops.fleet import SHARED_CHARTS_FOLDER
from volchart.gitops.hazards import hazard
from volchart.gitops.inventory import Inventories, Inventory
from volchart.gitops.objects import BOOTSTRAP_FOLDER, Files
from volchart.gitops.settings import Settings

_MAX_FILE_BYTES = 32 * MIB


def refuse_other_engine(held: Inventories, settings: Settings) -> None:
    for folder, inventory in held.items():
        if isinstance(inventory, Inventory):
            for flag, theirs, ours in (
                ("--engine", inventory.engine, settings.engine),
                ("--namespace", inventory.engine_namespace, settings.namespace),
                ("--name", inventory.name, settings.name),
            ):
                if theirs != ours:
                    message = f"{folder} was written with {flag} {theirs}, which all clusters share"
                    raise VolchartError(message, f"give the same {flag}, or leave out --only")


def held_files(out: Path, ours: Collection[str], held: Inventories, before: Files, after: Files) -> dict[str, bytes]:
    """The files to keep as they are on disk.

    `before` and `after` are the files of `bootstrap/` without and with the new clusters. Adding those clusters is the
    only change that is allowed there.
    """
    readable = [each for each in held.values() if isinstance(each, Inventory)]
    from_git = (each for each in readable if not each.shared_registry)
    in_use = [f"{SHARED_CHARTS_FOLDER}/{chart}/" for each in from_git for chart in each.shared_charts]
    # If an inventory cannot be read, it could name any chart, so all charts are kept.
    prefixes = (f"{BOOTSTRAP_FOLDER}/", *(in_use if len(readable) == len(held) else [f"{SHARED_CHARTS_FOLDER}/"]))
    names = (name for name in ours if name.startswith(prefixes) and os.path.isfile(out / name))  # noqa: PTH113
    kept = {name: read_bytes(out / name, _MAX_FILE_BYTES) for name in names}
    for name, text in before.items():
        if after[name] != text and kept.pop(name, text.encode()) != text.encode():
            message = f"adding a cluster to {out / name} would also change it for those that are held back"
            raise VolchartError(message, "give the flags that it was written with, or leave out --only")
    return kept


def held_back(kept: Mapping[str, bytes], wanted: Mapping[str, str | bytes]) -> Iterator[Finding]:
    contents = {name: each.encode() if isinstance(each, str) else each for name, each in wanted.items() if name in kept}
    stale = [name for name, content in contents.items() if content != kept[name]]
    if folders := sorted({"/".join(PurePosixPath(name).parts[:-1][:2]) for name in stale}):
        message = f"{', '.join(folders)} would change, but a cluster that is held back needs it as it is"
        yield hazard("held", message, "it changes when you run this without --only")
