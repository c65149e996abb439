"""Finds the programs and the data that tests need."""

import os
import shutil
import socket
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
VOLCANO_VERSIONS = ("1.15.1", "1.14.1", "1.13.3", "1.12.4")
VOLCANO_PROGRAMS = ("vc-scheduler", "vc-controller-manager", "vc-webhook-manager")


class Missing(Exception):
    """Something is not on this machine. The test is skipped, or fails under CI=true unless it is optional."""

    def __init__(self, message, *, optional=False):
        super().__init__(message)
        self.optional = optional


def tool(name):
    """A program that `make tools` installs; `helm3` and `helm4` name the two Helms."""
    pinned = {"helm3": TOOLS / "helm3/bin/helm", "helm4": TOOLS / "main/bin/helm"}
    folders = [str(TOOLS / "main/bin"), str(TOOLS / "debian/bin"), *os.get_exec_path()]
    found = shutil.which(pinned.get(name, name), path=os.pathsep.join(folders))
    if not found:
        raise Missing(f"{name} is not installed; run `make tools`")
    return Path(found)


def shared(*parts):
    """A file or folder of the public test data, which is read in place."""
    path = Path(os.environ.get("VOLCHART_TEST_DATA", ROOT.parent / "shared/data"), *parts)
    if not path.exists():
        raise Missing(f"the test data {path} is missing; see docs/testing.md")
    return path


def volcano_program(version, name):
    return _supplied_program("VOLCHART_VOLCANO_BIN", f"{version}/{name}")


def need_volcano(*versions):
    """Checks for all that a running Volcano needs: its programs, and the port of its admission Service."""
    for version in versions:
        for name in VOLCANO_PROGRAMS:
            volcano_program(version, name)
    try:
        socket.create_server(("127.1.0.1", 443), reuse_port=True).close()
    except PermissionError:
        raise Missing("port 443 cannot be bound on loopback; see docs/testing.md", optional=True) from None


def flux_program(name):
    return _supplied_program("VOLCHART_FLUX_BIN", name)


def _supplied_program(variable, relative):
    folder = os.environ.get(variable)
    if not folder or not Path(folder, relative).is_file():
        raise Missing(f"${variable}/{relative} is missing", optional=True)
    return Path(folder, relative).resolve()
