"""A real registry on loopback, and a proxy in front of it for the faults that it cannot be made to show."""

import contextlib
import http.client
import json
import os
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests

from tests import bed
from tests.bed.certificates import write_certificate

USER, PASSWORD = "robot", "pa ss:wörd-$1"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class Registry:
    """The distribution registry. Use as `with Registry(folder) as registry`."""

    def __init__(self, folder, *, password=False, tls=False, client_certificates=False):
        self.folder, self.password, self.tls = Path(folder), password, tls
        self.port = bed.free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.ca_file = self.folder / "ca.crt"
        self._client_certificates = client_certificates

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        storage = {"filesystem": {"rootdirectory": str(self.folder / "data")}, "delete": {"enabled": True}}
        config = {"version": "0.1", "log": {"level": "error"}, "storage": storage, "http": {"addr": self.host}}
        if self.password:
            hashed = bed.run(bed.tool("caddy"), "hash-password", "--bcrypt-cost=4", stdin=f"{PASSWORD}\n").out
            (self.folder / "htpasswd").write_text(f"{USER}:{hashed}")
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(self.folder / "htpasswd")}}
        if self.tls:
            write_certificate(self.folder, "IP:127.0.0.1")
            config["http"]["tls"] = {"certificate": str(self.folder / "tls.crt"), "key": str(self.folder / "tls.key")}
        if self._client_certificates:
            config["http"]["tls"]["clientcas"] = [str(self.ca_file)]
        (self.folder / "config.yml").write_text(json.dumps(config))
        command = [bed.tool("docker-registry"), "serve", self.folder / "config.yml"]
        self._process = bed.Process(command, self.folder / "log")
        bed.wait_for(lambda: bed.listening("127.0.0.1", self.port), interval=0.05, detail=self._process.output)
        return self

    def __exit__(self, *_):
        self._process.stop()

    def url(self, path):
        return f"oci://{self.host}/{path}"

    def request(self, method, path):
        return requests.request(
            method,
            f"{'https' if self.tls else 'http'}://{self.host}/v2/{path}",
            auth=(USER.encode(), PASSWORD.encode()),
            headers={"Accept": MANIFEST},
            verify=str(self.ca_file) if self.tls else True,
            timeout=30,
        )

    def charts(self, path):
        """Every chart version below `path`, as `profile/chart:tag`."""
        names = self.request("GET", "_catalog?n=1000").json()["repositories"]
        return {
            f"{name.removeprefix(f'{path}/')}:{tag}"
            for name in names
            if name.startswith(f"{path}/")
            for tag in self.request("GET", f"{name}/tags/list").json().get("tags") or []
            if not tag.startswith("sha256-")
        }

    def writes(self):
        """How many requests so far were not reads."""
        return len(re.findall(r'"(PUT|POST|PATCH|DELETE) ', self._process.output()))


@contextlib.contextmanager
def serving(handler):
    """Runs an HTTP server on loopback, and gives its host and port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def answer(self, status, headers=(), content=b""):
        self.send_response(status)
        for name, value in headers or [("Content-Length", len(content))]:
            self.send_header(name, value)
        with contextlib.suppress(ConnectionError):  # Helm drops its other requests when one fails
            self.end_headers()
            self.wfile.write(content)


def faulty(registry, fault):
    """A proxy for a plain-HTTP registry. `fault(method, path)` gives a status to answer with, "drop", or None."""

    class Handler(QuietHandler):
        def forward(self):
            body, status = self.body(), fault(self.command, self.path)
            if isinstance(status, int):
                self.answer(status)
            elif status is None:
                with contextlib.closing(http.client.HTTPConnection(registry.host)) as upstream:
                    upstream.request(self.command, self.path, body, dict(self.headers))
                    response = upstream.getresponse()
                    headers = [pair for pair in response.getheaders() if pair[0] != "Transfer-Encoding"]
                    self.answer(response.status, headers, response.read())

        do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = forward

    return serving(Handler)


def make_keys(folder, name, password=""):
    """A cosign key pair: the private file and the public one."""
    env = {"COSIGN_PASSWORD": password}
    bed.run(bed.tool("cosign"), "generate-key-pair", f"--output-key-prefix={name}", cwd=folder, env=env)
    return Path(folder, f"{name}.key"), Path(folder, f"{name}.pub")


@contextlib.contextmanager
def no_way_out():
    """An environment whose proxy refuses every call that would leave loopback, and the list of those calls."""
    calls = []

    class Handler(QuietHandler):
        def refuse(self):
            calls.append(self.path)
            self.answer(403)

        do_CONNECT = do_GET = do_POST = refuse

    with serving(Handler) as host:
        yield {"HTTP_PROXY": f"http://{host}", "HTTPS_PROXY": f"http://{host}"}, calls


def helm_reporting_on_stdout(folder):
    """An environment whose Helm reports a pull where those after 4.2.0 do."""
    (script := Path(folder, "helm")).write_text(f'#!/bin/sh\nexec {shlex.quote(str(bed.Helm(4).program))} "$@" 2>&1\n')
    script.chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def path_with(helm, *tools):
    """A PATH on which `helm` is this one, and the tools are found."""
    folders = [helm.program.parent, *(bed.tool(name).parent for name in tools)]
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])
