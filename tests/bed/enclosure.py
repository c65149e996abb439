"""Runs a program in a network namespace of its own, which has only loopback.

It is for programs that cannot be told where to listen, or that look up a cluster's DNS names. Chosen ports cross the
boundary through Unix sockets. Unlike `private_network`, it needs no root, and the test and its cluster stay outside.
"""

import contextlib
import json
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading

from tests.bed.network import bring_up_loopback
from tests.bed.process import Process, run
from tests.bed.services import splice
from tests.bed.tools import ROOT, Missing, tool

_UNSHARE = ("--user", "--map-root-user", "--net")


def need_enclosures():
    if run(tool("unshare"), *_UNSHARE, "true", code=None).code:
        raise Missing("`unshare --user --net` is not permitted; see docs/testing.md", optional=True)


@contextlib.contextmanager
def enclosed(args, log, *, env, dials=(), serves=()):
    """It can reach the ports `dials` of 127.0.0.1, and be reached at each (address, port) of `serves`."""
    with tempfile.TemporaryDirectory(prefix="volchart-enclosure-") as folder, contextlib.ExitStack() as relays:
        for port in dials:
            relays.enter_context(_Relay(f"{folder}/{port}", ("127.0.0.1", port)))
        for address, port in serves:
            relays.enter_context(_Relay((address, port), f"{folder}/{port}"))
        ports = json.dumps([folder, list(dials), [port for _, port in serves]])
        inside = (sys.executable, "-c", f"from {__name__} import _inside; _inside()", ports, *args)
        with Process([tool("unshare"), *_UNSHARE, *inside], log, env=env, cwd=ROOT) as process:
            yield process


def _inside():
    folder, dials, serves = json.loads(sys.argv[1])
    bring_up_loopback()
    for port in dials:
        _Relay(("127.0.0.1", port), f"{folder}/{port}")
    for port in serves:
        _Relay(f"{folder}/{port}", ("127.0.0.1", port))
    sys.exit(subprocess.call(sys.argv[2:], cwd=folder))


def _family(address):
    return socket.AF_UNIX if isinstance(address, str) else socket.AF_INET


class _Relay(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, source, target):
        self.address_family, self._target = _family(source), target
        super().__init__(source, None)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, client_address):
        with contextlib.suppress(OSError), socket.socket(_family(self._target)) as target:
            target.connect(self._target)
            splice(request, target)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
