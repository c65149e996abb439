"""The test bed holds containers to their security contexts, and the sidecar starts under each kind of hardening."""

import copy
import shlex
import shutil
import signal
import struct
import sys
from pathlib import Path

import pytest

from tests.any_crds import install_any_crds
from tests.bed import Helm, listening, run, tool, wait_for
from tests.bed.confinement import capabilities_of, need_confinement
from tests.bed.sandbox import Sandbox
from tests.volcano.stack import pod_of, render, scheduler, scheduler_only

NET_BIND_SERVICE = 1 << 10
PROBE_PORT = 18080


@pytest.fixture(scope="module")
def pods(start_cluster, tmp_path_factory):
    """A private scheduler's pod with the default sidecar, and one with a copy. Both must meet `restricted`."""
    need_confinement()
    cluster = start_cluster()
    install_any_crds(cluster, "1.15.1")
    schedulers = (scheduler("own", "a"), scheduler("copied", "b", viewProxy={"runCopy": True}))
    profile = scheduler_only("1.15.1", *schedulers, ownership={"view": "private"})
    for name in ("own", "copied"):
        cluster.add_namespace(f"{name}-system", {"pod-security.kubernetes.io/enforce": "restricted"})
    Helm().on(cluster).install_output(render(tmp_path_factory.mktemp("charts"), "main", **profile))
    return cluster, {name: pod_of(cluster, f"{name}-scheduler", f"{name}-system") for name in ("own", "copied")}


def container(pods, pod="own", name="view", **context):
    cluster, manifest = pods[0], copy.deepcopy(pods[1][pod])
    found = Sandbox(cluster, manifest).containers[name]
    found.spec["securityContext"] |= context
    found.sync_volumes()
    return found


def shell(inside, script):
    """The exit code and the output."""
    (log := inside.folder / "shell.log").unlink(missing_ok=True)
    with inside.start(["sh", "-c", script], log) as process:
        return process.wait(60), process.output()


def status_of(inside):
    lines = shell(inside, "cat /proc/self/status")[1].splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


@pytest.mark.parametrize(("name", "capabilities"), [("own-scheduler", 0), ("view", NET_BIND_SERVICE)])
def test_a_container_has_its_user_and_its_capabilities(pods, name, capabilities):
    inside = container(pods, name=name)
    assert shell(inside, "id -u; id -g") == (0, "1000\n1000\n")
    status = status_of(inside)
    assert (int(status["CapEff"], 16), int(status["CapPrm"], 16)) == (capabilities, capabilities)
    assert status["NoNewPrivs"] == "1"
    assert shell(container(pods, name=name, runAsUser=4242), "id -u") == (0, "4242\n")


def test_only_empty_volumes_can_be_written(pods, tmp_path):
    view = container(pods)
    assert shell(view, "touch /run/view/file") == (0, "")
    for path in ("$HOME/file", "/etc/view/file", shlex.quote(str(tmp_path / "file"))):
        assert "Read-only file system" in shell(view, f"touch {path}")[1]
    assert shell(container(pods, readOnlyRootFilesystem=False), "touch $HOME/file") == (0, "")


def test_a_program_gets_its_time_to_shut_down(pods):
    view = container(pods)
    with view.start(["sh", "-c", "trap 'sleep 0.3; exit 7' TERM; echo up; while sleep 0.1; do :; done"]) as process:
        wait_for(process.output, "the trap")
        assert Path(f"/proc/{process.pid}/comm").read_text() == "sh\n"
        process.signal(signal.SIGTERM)
        assert process.wait(60) == 7


def test_the_sidecar_starts_where_volumes_are_noexec_and_a_copy_does_not(pods):
    view = container(pods)
    with view.start():
        wait_for(lambda: listening(view.sandbox.localhost, PROBE_PORT), "the sidecar", detail=view.output)
    with container(pods, "copied").start() as process:
        assert process.wait(60) == 126
        assert "Permission denied" in process.output()


def test_a_copy_starts_with_no_capability_where_volumes_allow_it(pods, monkeypatch):
    monkeypatch.setattr("tests.bed.confinement.obstacle", lambda: "this node's volumes are not noexec")
    view = container(pods, "copied")
    assert capabilities_of(view.spec) == set()
    with view.start():
        wait_for(lambda: listening(view.sandbox.localhost, PROBE_PORT), "the sidecar", detail=view.output)


def test_the_images_binary_starts_only_with_the_capability_that_the_chart_adds(pods, tmp_path):
    """bubblewrap's mounts ignore file capabilities, so this asks the kernel without it."""
    binary, as_root = shutil.copy(tool("caddy"), tmp_path), (tool("unshare"), "--user", "--map-root-user")
    effective = struct.pack("<5I", 0x02000001, NET_BIND_SERVICE, 0, 0, 0)
    run(*as_root, sys.executable, "-c", f"import os; os.setxattr({binary!r}, 'security.capability', {effective!r})")

    def start(pod):
        allowed = "".join(f",+{name.lower()}" for name in capabilities_of(container(pods, pod).spec))
        limits = ("--no-new-privs", "--securebits=+noroot", f"--bounding-set=-all{allowed}")
        return run(*as_root, tool("setpriv"), *limits, "sh", "-c", 'exec "$0" version', binary, code=None)

    start("own").expect(0)
    assert "Operation not permitted" in start("copied").err
