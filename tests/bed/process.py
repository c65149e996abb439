"""Runs programs and waits for things."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from json import loads
from pathlib import Path

_random = random.SystemRandom()


@dataclass
class Result:
    args: list[str]
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def json(self):
        return loads(self.out)

    def expect(self, code):
        """Itself, if the exit code is `code`; None accepts any."""
        if code is not None and self.code != code:
            raise AssertionError(f"{' '.join(self.args)} exited {self.code}, not {code}:\n{self.text}")
        return self


def run(*args, code=0, env=None, cwd=None, stdin="", timeout=600):
    """Runs a program to its end. `env` is added to this process's environment."""
    args = [str(arg) for arg in args]
    done = subprocess.run(
        args, input=stdin, env=os.environ | (env or {}), cwd=cwd, timeout=timeout, capture_output=True, text=True
    )
    return Result(args, done.returncode, done.stdout, done.stderr).expect(code)


class Process:
    """A server that appends to a log, and dies with this Python process however that ends."""

    def __init__(self, args, log, *, env=None, cwd=None):
        self.log = Path(log)
        with self.log.open("ab") as output:
            self._child = subprocess.Popen(
                [str(arg) for arg in args],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                start_new_session=True,
            )
        self.pid = self._child.pid
        # Its pipe closes without a line only if we die first.
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", f"read line || kill -s KILL -- -{self.pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def code(self):
        """The exit code, or None while it runs."""
        return self._child.poll()

    def wait(self, timeout):
        """The exit code, or None if it still runs after `timeout` seconds."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout)
        return self.code

    def output(self):
        return self.log.read_text(errors="replace")

    def signal(self, number):
        if self.code is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._child.pid, number)

    def stop(self):
        self.signal(signal.SIGKILL)
        self._child.wait()
        if self._watchdog.returncode is None:
            self._watchdog.communicate(b"\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def free_port():
    """A loopback port from below the range that the kernel hands to outgoing connections."""
    while True:
        port = _random.randrange(20000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def listening(host, port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((host, port)) == 0


def wait_for(condition, what="the condition", *, timeout=120, interval=0.2, detail=None):
    """Polls until `condition()` is true, and returns that value. `detail()` adds to the failure's message."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}\n{detail() if detail else ''}")
        time.sleep(interval)
    return value
