"""Makes serving certificates with openssl."""

import base64
import tempfile
from pathlib import Path

from tests.bed.process import run
from tests.bed.tools import tool

NEW_CERTIFICATE = ("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes")


def write_certificate(folder, alt_name, *, days=365):
    """Writes ca.crt, and tls.crt and tls.key for a name such as `DNS:a.b.svc` or `IP:127.0.0.1`."""

    def issue(name, *extra):
        files = ("-keyout", f"{name}.key", "-out", f"{name}.crt")
        run(tool("openssl"), *NEW_CERTIFICATE, "-subj", f"/CN=test-{name}", "-days", days, *files, *extra, cwd=folder)

    issue("ca", "-addext", "keyUsage=critical,keyCertSign")
    leaf = ("-addext", f"subjectAltName={alt_name}", "-addext", "basicConstraints=critical,CA:FALSE")
    issue("tls", "-CA", "ca.crt", "-CAkey", "ca.key", *leaf)


def certificate_secret(name, namespace, service, *, days=365):
    """A Secret with a certificate for a Service, under the keys that Volcano's admission reads."""
    with tempfile.TemporaryDirectory() as folder:
        write_certificate(folder, f"DNS:{service}.{namespace}.svc", days=days)
        keys = ("ca.crt", "tls.crt", "tls.key")
        data = {key: base64.b64encode(Path(folder, key).read_bytes()).decode() for key in keys}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": data}
