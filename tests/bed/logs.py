"""The kubelet's endpoint for logs, so that `kubectl logs` works for the pods that really run."""

import contextlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.bed.kubelet import SYSTEM_NODE


@contextlib.contextmanager
def serving_logs(kubelet):
    """The API server finds a kubelet by its Node, so this adds the node `system`, which has no room."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            *_, name, container = url.path.split("/")
            lines = "".join(pod.log(container) for pod in kubelet.pods(name)).splitlines(keepends=True)
            self.send_response(200)
            self.end_headers()
            self.wfile.write("".join(lines[-int(parse_qs(url.query).get("tailLines", [0])[0]) :]).encode())

        def log_message(self, *_):
            pass

    cluster, tls = kubelet.cluster, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.folder / "tls.crt", cluster.folder / "tls.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
        }
        cluster.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": SYSTEM_NODE}, "status": status})
        try:
            yield
        finally:
            server.shutdown()
