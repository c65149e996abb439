"""Holds a container's program to its security context, with bubblewrap."""

import functools
import os
import re
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.bed.process import Process, run, wait_for
from tests.bed.tools import Missing, tool

_ASSIGNED_USER = 1000620000  # as OpenShift gives to a pod that names none
_RUNTIME_CAPABILITIES = """
    AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID
    SYS_CHROOT
"""
_OWN_MOUNTS = ("--user", "--map-root-user", "--mount")
# bubblewrap has no option for noexec, but keeps the flags of what it binds.
_PREPARE = """
mount=$1 info=$2
shift 2
while [ "$1" != -- ]; do
    "$mount" --no-mtab --bind "$1" "$1" && "$mount" --no-mtab -o remount,bind,noexec "$1" || exit
    shift
done
shift
exec "$@" 3>"$info"
"""


class Confinement(NamedTuple):
    user: int = 0
    group: int = 0
    capabilities: frozenset[str] = frozenset()
    writable: tuple[Path, ...] = ()
    empty_volumes: tuple[Path, ...] = ()  # these are noexec, as on a node whose /var is

    @classmethod
    def of(cls, pod, container, root, empty_volumes):
        """`root` stands for the image's files. `empty_volumes` tells of each folder whether it is mounted read-only."""
        context = pod["spec"].get("securityContext", {}) | container.get("securityContext", {})
        user = context.get("runAsUser", _ASSIGNED_USER if context.get("runAsNonRoot") else 0)
        writable = [] if context.get("readOnlyRootFilesystem") else [root]
        writable += [folder for folder, read_only in empty_volumes.items() if not read_only]
        return cls(user, context.get("runAsGroup", 0), capabilities_of(container), (*writable,), (*empty_volumes,))

    def command(self, info):
        """The words to put before a program. bubblewrap writes that program's process ID to the file `info`."""
        prepare = ("/bin/sh", "-c", _PREPARE, "sh", tool("mount"), info, *self.empty_volumes, "--")
        options = ["--unshare-user", "--uid", self.user, "--gid", self.group, "--info-fd", 3, "--cap-drop", "ALL"]
        options += [word for name in sorted(self.capabilities) for word in ("--cap-add", f"CAP_{name}")]
        options += ["--ro-bind", "/", "/", "--dev", "/dev"]
        options += [word for folder in self.writable for word in ("--bind", folder, folder)]
        return [tool("unshare"), *_OWN_MOUNTS, *prepare, tool("bwrap"), *options, "--"]


def capabilities_of(container):
    """As a container runtime works them out."""
    given = container.get("securityContext", {}).get("capabilities", {})
    added, dropped = ({name.removeprefix("CAP_") for name in given.get(key, ())} for key in ("add", "drop"))
    return frozenset({*(() if "ALL" in dropped else _RUNTIME_CAPABILITIES.split()), *added} - dropped)


@functools.cache
def obstacle():
    """Why nothing can be confined on this machine. Empty if it can."""
    with tempfile.TemporaryDirectory(prefix="volchart-confinement-") as folder:
        try:
            command = Confinement(empty_volumes=(Path(folder),)).command(Path(folder, "info"))
        except Missing as missing:
            return str(missing)
        trial = run(*command, "true", code=None)
    return f"bubblewrap cannot run ({trial.err.strip()}); see docs/testing.md" if trial.code else ""


def need_confinement():
    tool("bwrap")
    if obstacle():
        raise Missing(obstacle(), optional=True)


class ConfinedProcess(Process):
    """Its `pid` is the program's own, below bubblewrap's."""

    def __init__(self, confinement, args, log, *, env, cwd):
        with tempfile.NamedTemporaryFile("r", prefix="volchart-confinement-") as info:

            def reported():
                return re.search(r'"child-pid": (\d+)\D', Path(info.name).read_text())

            super().__init__([*confinement.command(info.name), *args], log, env=env, cwd=cwd)
            wait_for(lambda: reported() or self.code is not None, "bubblewrap", interval=0.02, detail=self.output)
            found = reported()
            assert found, f"bubblewrap did not start:\n{self.output()}"
            self.pid = int(found[1])

    def signal(self, number):
        """bubblewrap would die of the signal too, and the program would be taken for ended while it shuts down."""
        if number == signal.SIGKILL:
            super().signal(number)
        elif self.code is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)
