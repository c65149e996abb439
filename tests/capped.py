"""Runs a command under a cap on its memory and processor time."""

import os
import resource

from tests.cluster.killing import PROCESSES, run_alone
from volchart.files.reading import MIB

MEMORY = 400 * MIB
SECONDS = 60


def run_capped(folder, arguments):
    """Its exit code, and all that it printed."""
    log = folder / "run.log"
    process = PROCESSES.Process(target=_run, args=(list(map(str, arguments)), dict(os.environ), log))
    process.start()
    process.join()
    return process.exitcode, log.read_text().replace(str(folder), "")


def _run(arguments, environment, log):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    run_alone(arguments, environment, log)
