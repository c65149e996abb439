"""Stands in for kube-proxy: passes connections to a Service's address on to a ready pod."""

import contextlib
import select
import socket
import socketserver
import threading


class ServicePort(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, address, backends):
        """`backends()` gives the (address, port) of each pod that may be called just now."""
        super().__init__(address, None)
        self._backends = backends
        self._turn = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, client_address):
        if not (backends := self._backends()):
            return
        self._turn += 1
        with contextlib.suppress(OSError), socket.create_connection(backends[self._turn % len(backends)]) as pod:
            splice(request, pod)

    def close(self):
        self.shutdown()
        self.server_close()


def splice(one, other):
    """Copies between two sockets until either closes."""
    peer = {one: other, other: one}
    for end in peer:
        if end.family == socket.AF_INET:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while True:
        for end in select.select(list(peer), [], [])[0]:
            if not (data := end.recv(65536)):
                return
            peer[end].sendall(data)
