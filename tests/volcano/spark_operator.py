"""Stands in for the Spark operator: its pods name a PodGroup, and its webhook forces `schedulerName: volcano`."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.bed import wait_for
from tests.bed.certificates import write_certificate
from tests.volcano.workloads import GROUP, pod

LAUNCHED = {"sparkoperator.k8s.io/launched-by-spark-operator": "true"}
PATCH = [{"op": "add", "path": "/spec/schedulerName", "value": "volcano"}]

# The API server calls mutating webhooks in the order of their configurations' names.
NAMES = {"operator-first": "a-spark-operator", "operator-last": "z-spark-operator"}


def spark_pod(name):
    made = pod(name, annotations={GROUP: name})
    made["metadata"]["labels"] |= LAUNCHED
    return made


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(PATCH).encode()).decode()}
        answer = json.dumps(review | {"response": {"uid": review.pop("request")["uid"], "allowed": True, **patch}})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def spark_webhook(cluster, folder, order):
    write_certificate(folder, "IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")

    def scheduler_given():
        return cluster.create(spark_pod("probe"), dry_run=True)["spec"]["schedulerName"]

    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        authority = base64.b64encode((folder / "ca.crt").read_bytes()).decode()
        webhook = {
            "name": "mutate--v1-pod.sparkoperator.k8s.io",
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}/", "caBundle": authority},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
            "objectSelector": {"matchLabels": LAUNCHED},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        cluster.create({**kind, "metadata": {"name": NAMES[order]}, "webhooks": [webhook]})
        try:
            wait_for(lambda: scheduler_given() == "volcano", "the operator's webhook to be called")
            yield
        finally:
            cluster.delete(kind["kind"], NAMES[order])
            server.shutdown()
            wait_for(lambda: not cluster.refusal(spark_pod("probe")), "the operator's webhook to be forgotten")
