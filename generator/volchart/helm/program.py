"""Runs the `helm` on PATH, without a shell and with a time limit, and leaves no process behind."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakSet

from volchart.errors import VolchartError

TIMEOUT_SECONDS = 600
_GRACE_SECONDS = 5
# A Helm run is short, so it can collect garbage less often than Go does by default.
_GO_RUNTIME = {"GOGC": "400"}
_NOISE = re.compile(r"level=(WARN|INFO|DEBUG)|WARNING:|Warning:|[IWE]\d{4} ")


class HelmError(VolchartError):
    """Helm failed. The message is its cause on one line; `stderr` is its whole error output."""

    def __init__(self, message: str, hint: str = "", *, stderr: str = "") -> None:
        super().__init__(message, hint)
        self.stderr = stderr


class HelmOutput(NamedTuple):
    stdout: bytes
    stderr: str


class HelmGroup:
    """Helm processes that can be stopped together. Only the main thread gets signals, so it must stop them all."""

    def __init__(self) -> None:
        self._processes: WeakSet[subprocess.Popen[bytes]] = WeakSet()
        self._lock = threading.Lock()
        self._stopped = False

    def add(self, process: "subprocess.Popen[bytes]") -> None:
        with self._lock:
            self._processes.add(process)
            if self._stopped:
                process.kill()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            _stop(*self._processes)


def find_helm() -> str:
    if program := shutil.which("helm"):
        return program
    raise HelmError("there is no `helm` on PATH", "install Helm 3.17 or later: https://helm.sh/docs/intro/install/")


def run_helm(
    *args: object,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
    group: HelmGroup | None = None,
) -> HelmOutput:
    """Runs any Helm subcommand. `env` is added to this process's environment."""
    # HELM_KUBE* variables could make Helm use another cluster or user than volchart does.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
    environment = {**_GO_RUNTIME, **inherited, **(env or {})}
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            [find_helm(), *map(str, args)], stdin=pipe, stdout=pipe, stderr=pipe, env=environment
        )
    except OSError as error:
        raise HelmError(f"cannot run {find_helm()}: {error.strerror}", "install Helm again") from None
    with process:
        try:
            if group:
                group.add(process)
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise HelmError(f"helm {args[0]} did not finish in {timeout:g} seconds", "run the command again") from None
        finally:
            _stop(process)
    said = stderr.decode(errors="replace")
    if process.returncode:
        raise HelmError(f"helm {args[0]}: {_cause(said) or f'exit code {process.returncode}'}", stderr=said)
    return HelmOutput(stdout, said)


def _stop(*processes: "subprocess.Popen[bytes]") -> None:
    """Send SIGTERM first, because Helm then marks its release as failed instead of leaving it pending."""
    try:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _cause(stderr: str) -> str:
    lines = [line for line in stderr.splitlines() if not _NOISE.match(line)]
    text = " ".join(" ".join(lines).split())
    return re.sub(r"^.*?Error: ((UPGRADE|INSTALLATION) FAILED: )?", "", text)
