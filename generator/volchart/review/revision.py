"""Profiles as they were at a Git revision. Only the files that they name are checked out, in a temporary folder."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from volchart.errors import InputError, VolchartError
from volchart.files.document import load_document
from volchart.model.fields import list_at, text_at
from volchart.profile.fields import shown
from volchart.profile.layers import MAX_PROFILE_BYTES
from volchart.releases.lock import lock_path

_TIMEOUT_SECONDS = 300
_LINK, _SUBMODULE = "120000", "160000"
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # a Git hook sets these to relative paths
_TWO_CHECKOUTS = "check the old revision out yourself, and run `volchart diff OLD NEW`"


def checkout_of(file: Path) -> Path:
    """The top of the Git checkout around the file. The file itself may have been deleted."""
    folder = next(each for each in _located(file).parents if each.is_dir())
    try:
        return Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    except _GitError as failure:
        message = f"--against cannot find the Git checkout of {file}: {failure.message}"
        raise VolchartError(message, "to compare two files, run `volchart diff OLD NEW`") from None


class Revision:
    """One commit of one checkout. The checkout's own files and index are left alone."""

    def __init__(self, checkout: Path, name: str, scratch: Path) -> None:
        self.checkout, self.name = checkout, name
        self.folder, self._index = scratch.resolve() / "files", scratch.resolve() / "index"
        self.unversioned: set[str] = set()  # files outside the checkout, which both sides read as they are now
        self._commit = self._resolve()
        self.folder.mkdir()
        self._git("-c", "core.splitIndex=false", "-c", "index.sparse=false", "read-tree", self._commit)
        entries = (each.partition("\t") for each in self._git("ls-files", "--stage", "-z").split("\0") if each)
        self._modes = {path: about.split()[0] for about, _, path in entries}
        self._written: set[str] = set()
        self._write([path for path, mode in self._modes.items() if mode == _LINK])  # so that any path resolves

    def profile(self, file: Path) -> Path | None:
        """Checks out the old profile and the files that it refers to. Returns None if the revision lacks it."""
        inner = _located(file).relative_to(self.checkout).as_posix()
        self._fetch(self.folder / inner)
        if not (self.folder / inner).is_file() and not (inner := self._former_name(inner)):
            return None
        self._fetch(lock_path(self.folder / inner))
        layer, seen = self.folder / inner, set()
        while (real := os.path.realpath(layer)) not in seen:
            seen.add(real)
            layer = self._fetch_layer(layer)
        return self.folder / inner

    def relabel(self, text: str) -> str:
        """Replaces the temporary paths in a message with Git's form, `REV:PATH`."""
        return text.replace(f"{self.folder}{os.sep}", f"{self.name}:").replace(str(self.folder), f"{self.name}:")

    def _resolve(self) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{self.name}^{{commit}}").strip()
        except (_GitError, ValueError):  # ValueError is for a name that contains a NUL
            hint = "check its spelling; in a shallow clone, as CI makes, `git fetch` it first"
            if ".." in self.name:
                hint = 'it takes no range; for what a branch changes, pass "$(git merge-base main HEAD)"'
            raise VolchartError(f"{shown(self.name)} is not a commit in {self.checkout}", hint) from None

    def _former_name(self, inner: str) -> str:
        renames = ("diff", "--find-renames", "--diff-filter=R", "--name-status", "-z", self._commit, "--")
        words = _git(self.checkout, "-c", "diff.autoRefreshIndex=false", *renames).split("\0")
        return dict(zip(words[2::3], words[1::3], strict=True)).get(inner, "")

    def _fetch_layer(self, layer: Path) -> Path:
        """Checks out one profile with its team files and CRDs. Returns the file that it extends, or else `layer`."""
        self._fetch(layer)
        try:
            data = load_document(layer, MAX_PROFILE_BYTES)
        except InputError:  # a bundled profile's name, or a mistake that loading will report
            return layer
        patterns = [each for each in list_at(data, "teamsFrom") if isinstance(each, str)]
        folders = (Path(*takewhile(lambda part: not glob.has_magic(part), Path(each).parts)) for each in patterns)
        for named in (*map(str, folders), *filter(None, [text_at(data, "crds", "source")])):
            self._fetch(layer.parent / os.path.expanduser(named))  # noqa: PTH111 (never raises)
        base = text_at(data, "extends")
        return layer.parent / os.path.expanduser(base) if base else layer  # noqa: PTH111

    def _fetch(self, path: Path) -> None:
        """Checks out a file, or everything below a folder."""
        pending, done = [path], set()
        while pending:
            inner = self._within(pending.pop())
            if inner is not None and inner not in done:
                done.add(inner)
                below = list(self._below(inner))
                self._write(below)
                links = (self.folder / each for each in below if self._modes[each] == _LINK)
                # Follow a folder's symbolic links only if they point into the revision.
                pending += [each for each in links if Path(os.path.realpath(each)).is_relative_to(self.folder)]

    def _within(self, path: Path) -> str | None:
        """Returns the path within the revision, or None for an absolute path outside the checkout."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.folder):
            if real.is_relative_to(self.checkout):
                message = f"at {self.name}, a profile names {real} by its absolute path, which gives today's file"
                raise VolchartError(message, "make that path relative, in a change of its own")
            if Path(path).is_relative_to(self.folder) and not real.exists():
                raise VolchartError(f"{self.relabel(str(path))} is outside the Git checkout", _TWO_CHECKOUTS)
            self.unversioned.add(str(real))
            return None
        inner = real.relative_to(self.folder)
        if any(self._modes.get(each.as_posix()) == _SUBMODULE for each in (inner, *inner.parents)):
            raise VolchartError(f"{self.name}:{inner} is in a submodule, which --against does not read", _TWO_CHECKOUTS)
        return inner.as_posix()

    def _below(self, inner: str) -> Iterator[str]:
        prefix = f"{inner}/".removeprefix("./")
        return iter([inner]) if inner in self._modes else (each for each in self._modes if each.startswith(prefix))

    def _write(self, paths: list[str]) -> None:
        if new := [each for each in paths if each not in self._written]:
            self._git("checkout-index", f"--prefix={self.folder}{os.sep}", "-z", "--stdin", stdin="\0".join(new))
            self._written.update(new)

    def _git(self, *args: str, stdin: str = "") -> str:
        return _git(self.checkout, *args, stdin=stdin, index=self._index)


class _GitError(VolchartError):
    pass


def _located(file: Path) -> Path:
    """Resolves only the folder, because the file may be a link that had another target at the old revision."""
    return Path(os.path.realpath(file.parent), file.name)


def _git(folder: Path, *args: str, stdin: str = "", index: Path | None = None) -> str:
    if not (program := shutil.which("git")):
        raise VolchartError("there is no `git` on PATH", "install it, or run `volchart diff OLD NEW` on two files")
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    env |= {"GIT_INDEX_FILE": str(index)} if index else {}
    try:
        done = subprocess.run(
            [program, "-C", folder, *args],
            input=os.fsencode(stdin),
            capture_output=True,
            env=env,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise VolchartError(f"git did not finish in {_TIMEOUT_SECONDS} seconds", "run the command again") from None
    if done.returncode:
        raise _GitError(re.sub(r"^fatal: ", "git: ", " ".join(done.stderr.decode(errors="replace").split())))
    return os.fsdecode(done.stdout)
