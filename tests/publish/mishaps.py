"""The command line in a process that is killed, or that runs out of space, while it writes."""

import signal
import sys

from tests import bed

_KILL = """
renames = itertools.count(1)
def watch(event, _):
    if event == "os.rename" and next(renames) > {}:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
"""


def _run(preparation, args, cwd, code):
    script = f"import itertools, os, resource, signal, sys\nfrom volchart.cli.main import main\n{preparation}\nmain()"
    return bed.run(sys.executable, "-B", "-c", script, *args, cwd=cwd, code=code)


def killed(args, cwd, *, after_renames):
    return _run(_KILL.format(after_renames), args, cwd, -signal.SIGKILL)


def out_of_space(args, cwd):
    """No file can grow beyond 2000 bytes."""
    return _run("resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))", args, cwd, 1)
