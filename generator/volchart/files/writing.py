"""Writing files and output folders atomically."""

import contextlib
import os
import posixpath
import shutil
import signal
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from volchart.errors import VolchartError

_RECORD_HEADER = "# Files that volchart wrote here, and may replace or remove. It touches no others.\n"


@dataclass(frozen=True)
class FolderChanges:
    """Paths relative to the folder."""

    written: tuple[str, ...]
    removed: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, but a symlink loop gives an OSError at the first use, and not a RuntimeError here."""
    return Path(os.path.realpath(path))


def write_file(path: Path, content: str | bytes) -> None:
    """Replaces one file in a single step, keeping its owner, its permissions and any link to it."""
    target = real_path(path)
    staged = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    with _explained(path):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(_bytes(content))
            if target.exists():
                shutil.copymode(target, staged)
                with contextlib.suppress(PermissionError):  # only root can change the owner, or needs to
                    os.chown(staged, target.stat().st_uid, target.stat().st_gid)
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)


def recorded_files(folder: Path, purpose: str, parts: Collection[str] = ()) -> set[str]:
    """What the last `write_folder` for this purpose wrote."""
    names = set()
    for prefix in _prefixes(parts):
        record = folder / f"{prefix}.volchart-{purpose}"
        with _explained(record):
            lines = record.read_text(encoding="utf-8-sig", errors="replace").splitlines() if record.exists() else []
        names |= {prefix + line for line in lines if line and not line.startswith("#")}
    return names


def folder_changes(
    folder: Path, files: Mapping[str, str | bytes], purpose: str, parts: Collection[str] = ()
) -> FolderChanges:
    """What `write_folder` would do. Refuses a path that leaves the folder, or a file that volchart did not write."""
    if os.path.isfile(folder):  # noqa: PTH113 (never raises)
        raise VolchartError(f"{folder} is a file, not a folder", "choose another place for the output")
    ours = recorded_files(folder, purpose, parts)
    with _explained(folder):
        _refuse_escapes(folder, ours | files.keys())
        if not folder.exists():
            return FolderChanges(tuple(sorted(files)), ())
        written = sorted(name for name, content in files.items() if not _holds(folder / name, _bytes(content)))
        foreign = [name for name in written if name not in ours and os.path.lexists(folder / name)]
        removed = sorted(name for name in ours - files.keys() if (folder / name).is_file())
    if foreign:
        more = f" and {len(foreign) - 1} more" if len(foreign) > 1 else ""
        message = f"{folder / foreign[0]}{more} would be replaced, but volchart did not write it"
        raise VolchartError(message, "move it away, or choose another output folder")
    return FolderChanges(tuple(written), tuple(removed))


def write_folder(
    folder: Path, files: Mapping[str, str | bytes], purpose: str, parts: Collection[str] = ()
) -> FolderChanges:
    """Makes `folder` hold `files`, and removes what an earlier call for the same purpose left.

    Every byte is on disk before the first file is replaced, so a full disk or a kill while writing changes nothing.
    The folder itself is never swapped: it may be a Git checkout, or a shell's working directory.
    Each subfolder in `parts` keeps its own record, so that a change within it touches no file outside it.
    """
    changes = folder_changes(folder, files, purpose, parts)
    ours = recorded_files(folder, purpose, parts)
    during, after = _records(ours | files.keys(), purpose, parts), _records(files, purpose, parts)
    staging = folder / f".volchart-{purpose}.tmp"
    shutil.rmtree(staging, ignore_errors=True)
    if not changes and ours == files.keys():
        return changes
    with _explained(folder):
        try:
            staging.mkdir(parents=True)
            # During the renames the record lists both old and new files, so the next run can finish a killed one.
            first = [*during.items(), *((name, _bytes(files[name])) for name in changes.written)]
            steps = [*first, *after.items()]
            moves = [(staging / str(index), folder / name) for index, (name, _) in enumerate(steps)]
            for (staged, _), (_, content) in zip(moves, steps, strict=True):
                staged.write_bytes(content)
            for parent in _parents(name for name, _ in steps):
                (folder / parent).mkdir(parents=True, exist_ok=True)
            with _uninterrupted():
                for staged, target in moves[: len(first)]:
                    staged.replace(target)
                for name in (*changes.removed, *sorted(during.keys() - after.keys())):
                    _remove(folder, name)
                for staged, target in moves[len(first) :]:
                    staged.replace(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return changes


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _holds(path: Path, content: bytes) -> bool:
    if path.is_dir():
        raise VolchartError(f"{path} is a folder, where a file must go", "move it away")
    return path.is_file() and path.read_bytes() == content


def _prefixes(parts: Collection[str]) -> list[str]:
    return [*(f"{part}/" for part in parts), ""]


def _records(names: Iterable[str], purpose: str, parts: Collection[str]) -> dict[str, bytes]:
    """The content of each record file, by its path. A record with nothing to list is left out."""
    prefixes, records = _prefixes(parts), dict[str, str]()
    for name in sorted(names):
        prefix = next(filter(name.startswith, prefixes))
        record = f"{prefix}.volchart-{purpose}"
        records[record] = f"{records.get(record, _RECORD_HEADER)}{name.removeprefix(prefix)}\n"
    return {record: text.encode() for record, text in records.items()}


def _parents(names: Iterable[str]) -> list[PurePosixPath]:
    return [PurePosixPath(parent) for parent in set(map(posixpath.dirname, names))]


def _refuse_escapes(folder: Path, names: Iterable[str]) -> None:
    root = real_path(folder)
    for parent in _parents(names):
        if ".." in parent.parts or not real_path(root / parent).is_relative_to(root):
            raise VolchartError(f"{folder / parent} leads out of {folder}", "remove that link or path")


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink()
    with contextlib.suppress(OSError):  # stops at the first folder that still holds something
        for parent in PurePosixPath(name).parents[:-1]:
            (folder / parent).rmdir()


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot write {path}: {error.strerror}"
        raise VolchartError(message, "check the path, its permissions and the free space, then run again") from None
