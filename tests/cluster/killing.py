"""Runs a command, and kills it and its Helm as soon as a chosen write has landed."""

import multiprocessing
import os
import signal
import sys
import threading

from tests.cluster.site import LOCK
from volchart.cli.main import run

# Forked from a process that has the imports done, which halves the time of a run.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "volchart.cli.adopt_flow", "pyhelm3"])


def run_until(relay, volchart, arguments, stop):
    """Whether it was killed; otherwise it succeeded. `stop` is asked about each write until it says yes."""
    log, deciding, stopped = volchart.cwd / "run.log", threading.Lock(), threading.Event()
    environment = os.environ | volchart.environment({"KUBECONFIG": str(relay.kubeconfig), "TMPDIR": str(volchart.cwd)})
    process = PROCESSES.Process(target=run_alone, args=(list(map(str, arguments)), environment, log))

    def kill(request):
        with deciding:
            if request.writes and not stopped.is_set() and stop(request):
                stopped.set()
                os.killpg(process.pid, signal.SIGKILL)

    relay.after = kill
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL), log.read_text()[-3000:]
    relay.settle()
    relay.cluster.delete(*LOCK)  # waiting it out has a test of its own
    return process.exitcode != 0


def run_alone(arguments, environment, log):
    os.setsid()
    os.chdir(log.parent)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = sys.stderr = log.open("w", buffering=1)
    sys.exit(run(arguments))
