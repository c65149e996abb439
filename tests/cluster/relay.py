"""A loopback relay in front of the real API server. It sees every request of volchart and Helm, and can add faults."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import urllib3

from tests.bed import wait_for


class Request(NamedTuple):
    method: str
    path: str
    agent: str
    body: bytes
    authorization: str

    @property
    def writes(self):
        return self.method != "GET" and "dryRun" not in self.path and "accessreviews" not in self.path


class Fault(NamedTuple):
    status: int
    body: dict
    headers: tuple = ()  # with too large a Content-Length and `Connection: close`, the answer breaks off


class Relay:
    """`before(request)` may return a Fault to answer with. `after(request)` runs before the client hears back."""

    def __init__(self, cluster, tls=None):
        self.cluster, self.tls, self.requests, self.connections = cluster, tls, [], set()
        self.before = self.after = lambda request: None
        self.time = None  # the date of its answers, if that is not the present

    def __enter__(self):
        self.upstream = urllib3.PoolManager(ca_certs=self.cluster.ca_file, maxsize=32, retries=False, timeout=120)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.relay = self
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.port = port = self._server.server_port
        config = json.loads(self.cluster.kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{port}"}
        self.kubeconfig = self.cluster.folder / f"relay-{port}.kubeconfig"
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(json.dumps(config))
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.upstream.clear()

    def settle(self):
        """Waits until the requests of clients that have died are through."""
        wait_for(lambda: not self.connections, "the relay to fall idle", interval=0.01)

    @property
    def writes(self):
        return [f"{each.method} {each.path}" for each in self.requests if each.writes]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            self.server.relay.connections.add(self)
            super().handle()
        self.server.relay.connections.discard(self)

    def forward(self):
        relay = self.server.relay
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command, self.path, self.headers.get("User-Agent", ""), body, self.headers.get("Authorization", "")
        )
        relay.requests.append(request)
        if fault := relay.before(request):
            self.answer(fault.status, json.dumps(fault.body).encode(), dict(fault.headers))
            return
        headers = {name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers}
        response = relay.upstream.request(
            self.command,
            relay.cluster.server + self.path,
            body=body,
            headers=headers | {"Authorization": f"Bearer {relay.cluster.token}"},
        )
        relay.after(request)
        self.answer(response.status, response.data, {"Content-Type": response.headers.get("Content-Type", "")})

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def answer(self, status, body, headers):
        self.send_response_only(status)
        date = self.date_time_string(self.server.relay.time)
        usual = {"Content-Type": "application/json", "Content-Length": len(body), "Date": date}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
