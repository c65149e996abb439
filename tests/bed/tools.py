"""Finds the programs and the data that tests need."""

import os
import shutil
import socket
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
DOWNLOADED = ROOT / ".test-data"
BESIDE = ROOT.parent / "shared"
PREVIEW_VERSION = "1.16.0-alpha.1"
VOLCANO_VERSIONS = ("1.15.1", PREVIEW_VERSION, "1.14.1", "1.13.3", "1.12.4")
VOLCANO_PROGRAMS = ("vc-scheduler", "vc-controller-manager", "vc-webhook-manager")


class Missing(unittest.SkipTest):
    """Something is not on this machine. The test is skipped, or fails under CI=true unless it is optional.

    Hypothesis lets a SkipTest through at once. Any other exception it would spend a minute shrinking.
    """

    def __init__(self, message, *, optional=False):
        super().__init__(message)
        self.optional = optional


def tool(name):
    """A program that `make tools` installs; `helm3` and `helm4` name the two Helms."""
    _leave_out_of_quick(name)
    pinned = {"helm3": TOOLS / "helm3/bin/helm", "helm4": TOOLS / "main/bin/helm"}
    pinned["prometheus"] = TOOLS / "prometheus/bin/prometheus"
    pinned["bwrap"] = TOOLS / "bubblewrap/bin/bwrap"
    folders = [str(TOOLS / "main/bin"), str(TOOLS / "debian/bin"), *os.get_exec_path()]
    found = shutil.which(pinned.get(name, name), path=os.pathsep.join(folders))
    if not found:
        raise Missing(f"{name} is not installed; run `make tools`")
    return Path(found)


def shared(*parts):
    """A file or folder of the public test data, which is read in place."""
    _leave_out_of_quick("the test data")
    folder = _data_folder()
    if not folder:
        raise Missing(f"the test data {DOWNLOADED.joinpath(*parts)} is missing; run `make test-data`", optional=True)
    path = folder.joinpath(*parts)
    if not path.exists():
        raise Missing(f"the test data {path} is missing; see docs/testing.md")
    return path


def _data_folder():
    """None where nobody has set out to supply the data."""
    if named := os.environ.get("VOLCHART_TEST_DATA"):
        return ROOT / named
    if DOWNLOADED.exists():
        return DOWNLOADED
    return BESIDE / "data" if BESIDE.exists() else None


def volcano_program(version, name):
    return _supplied_program("VOLCHART_VOLCANO_BIN", f"{version}/{name}")


def upstream_chart(version):
    """The folder of Volcano's own Helm chart."""
    return _supplied_program("VOLCHART_VOLCANO_BIN", f"{version}/chart/Chart.yaml").parent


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


def cert_manager_program(name):
    return _supplied_program("VOLCHART_CERT_MANAGER_BIN", name)


def argocd_file(name):
    return _supplied_program("VOLCHART_ARGOCD_BIN", name)


def operator_file(relative):
    """A program of KubeRay, the Spark operator or Spark, or a file of an operator's chart."""
    return _supplied_program("VOLCHART_OPERATOR_BIN", relative)


def _supplied_program(variable, relative):
    _leave_out_of_quick(Path(relative).name)
    folder = os.environ.get(variable)
    if not folder or not Path(folder, relative).is_file():
        raise Missing(f"${variable}/{relative} is missing", optional=True)
    return Path(folder, relative).resolve()


def _leave_out_of_quick(need):
    """`make quick` runs the same tests on every machine, whatever is installed there."""
    if os.environ.get("VOLCHART_TEST_QUICK") == "1":
        raise Missing(f"`make quick` leaves out the tests that need {need}", optional=True)
