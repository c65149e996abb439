"""The admission pod's init container, run under BusyBox with its own ServiceAccount. It needs none of Volcano."""

import base64
from pathlib import Path

import pytest

from tests.bed import Helm, certificate_secret, run, tool
from tests.bed.images import flag_value
from tests.bed.sandbox import Sandbox
from tests.volcano.stack import pod_of, render

NAMESPACE, SECRET, SERVICE = "volcano-system", "volcano-admission-secret", "volcano-admission-service"
FLAGS = {"ca.crt": "ca-cert-file", "tls.crt": "tls-cert-file", "tls.key": "tls-private-key-file"}


@pytest.fixture(scope="module")
def install(cluster, tmp_path_factory):
    """Installs a control plane with these certificate settings, and returns a pod of its admission."""

    def install(**certificate):
        settings = {
            "type": "control-plane",
            "volcano": {"version": "1.15.1"},
            "admission": {"certificate": certificate},
        }
        Helm().on(cluster).install_output(render(tmp_path_factory.mktemp("charts"), "main", **settings))
        return pod_of(cluster, "volcano-admission", NAMESPACE)

    return install, install()


@pytest.fixture
def pod(cluster, install):
    cluster.delete("Secret", SECRET, NAMESPACE)
    return install[1]


def start_replicas(cluster, pod, count=1):
    """Runs that many init containers at once, and returns the files that each one's admission would then read."""
    sandboxes = [Sandbox(cluster, pod) for _ in range(count)]
    for sandbox in sandboxes:
        sandbox.containers["certificate"].sync_volumes()
    for process in [sandbox.containers["certificate"].start() for sandbox in sandboxes]:
        with process:
            assert process.wait(120) == 0, process.output()
            assert "PRIVATE KEY" not in process.output()
    return [served_files(sandbox.containers["admission"]) for sandbox in sandboxes]


def served_files(admission):
    return {key: Path(admission.local(flag_value(admission.spec["args"], flag))) for key, flag in FLAGS.items()}


def encoded(files):
    return {key: base64.b64encode(path.read_bytes()).decode() for key, path in files.items()}


def stored(cluster):
    return cluster.get("Secret", SECRET, NAMESPACE)


def assert_good_for_a_year(files):
    openssl, certificate = tool("openssl"), files["tls.crt"]
    checks = ("-purpose", "sslserver", "-verify_hostname", f"{SERVICE}.{NAMESPACE}.svc")
    run(openssl, "verify", "-CAfile", files["ca.crt"], *checks, certificate)
    # Go, and so the API server, ignores the common name.
    assert f"DNS:{SERVICE}.{NAMESPACE}.svc" in run(openssl, "x509", "-in", certificate, "-noout", "-text").out
    run(openssl, "x509", "-in", certificate, "-noout", "-checkend", 365 * 86400)
    public_key = run(openssl, "x509", "-in", certificate, "-noout", "-pubkey").out
    assert run(openssl, "pkey", "-in", files["tls.key"], "-pubout").out == public_key


def test_it_makes_a_certificate_for_the_service_and_keeps_it(cluster, pod):
    (first,) = start_replicas(cluster, pod)
    assert_good_for_a_year(first)
    secret = stored(cluster)
    assert secret["data"] == encoded(first)

    (second,) = start_replicas(cluster, pod)
    assert encoded(second) == encoded(first)
    assert stored(cluster) == secret


def test_it_keeps_a_valid_secret_that_it_did_not_make(cluster, pod):
    secret = cluster.create(certificate_secret(SECRET, NAMESPACE, SERVICE, days=3650))
    (files,) = start_replicas(cluster, pod)
    assert encoded(files) == secret["data"]
    assert stored(cluster)["data"] == secret["data"]


def with_foreign(key):
    secret = certificate_secret(SECRET, NAMESPACE, SERVICE, days=3650)
    secret["data"][key] = certificate_secret(SECRET, NAMESPACE, SERVICE, days=3650)["data"][key]
    return secret


LEFTOVERS = {
    "none": lambda: None,
    "another-service": lambda: certificate_secret(SECRET, NAMESPACE, "batch-admission-service", days=3650),
    "about-to-expire": lambda: certificate_secret(SECRET, NAMESPACE, SERVICE, days=1),
    "another-authority": lambda: with_foreign("ca.crt"),
    "another-key": lambda: with_foreign("tls.key"),
    "empty": lambda: certificate_secret(SECRET, NAMESPACE, SERVICE) | {"data": {}},
}


@pytest.mark.parametrize("leftover", LEFTOVERS)
def test_replicas_that_start_together_agree_on_one_new_certificate(cluster, pod, leftover):
    if secret := LEFTOVERS[leftover]():
        cluster.create(secret)
    first, second = start_replicas(cluster, pod, 2)
    assert_good_for_a_year(first)
    assert encoded(first) == encoded(second) == stored(cluster)["data"]


def test_a_raised_revision_brings_one_new_certificate(cluster, pod, install):
    (old,) = start_replicas(cluster, pod)
    raised = install[0](revision=1)

    (new,) = start_replicas(cluster, raised)
    assert encoded(new)["tls.key"] != encoded(old)["tls.key"]
    assert_good_for_a_year(new)

    # A pod of the old revision that restarts during the rollout must not undo it.
    for again in (pod, raised):
        assert encoded(start_replicas(cluster, again)[0]) == encoded(new)
