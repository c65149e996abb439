"""cert-manager's own controller issues and renews admission's certificate.

Its cainjector has no part in this, since admission writes the webhooks' caBundle itself.
"""

import base64
import socket
import ssl

import pytest

from tests import bed
from tests.any_crds import open_crd
from tests.bed.tools import cert_manager_program
from tests.cluster.site import Site, actions, full_stack, scheduler
from tests.gitops.repos import install_engine_crds
from tests.volcano.stack import running_stack
from tests.volcano.workloads import vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

VERSION, NAMESPACE = "1.15.1", "volcano-system"
LEAF, AUTHORITY, SECRET = "volcano-admission", "volcano-admission-ca", "volcano-admission-secret"
PROFILE = full_stack(scheduler("volcano"), version=VERSION, admission={"certificate": "cert-manager"})
OTHER_KINDS = (
    ("cert-manager.io", "CertificateRequest"),
    ("cert-manager.io", "ClusterIssuer", "Cluster"),
    ("acme.cert-manager.io", "Order"),
    ("acme.cert-manager.io", "Challenge"),
)
JOB = vcjob("probe", "volcano", "default")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    bed.need_volcano(VERSION)
    program, folder = cert_manager_program("cert-manager-controller"), tmp_path_factory.mktemp("stack")
    with running_stack(folder) as stack:
        for kind in OTHER_KINDS:
            stack.cluster.apply(open_crd(*kind))
        install_engine_crds(stack.cluster, "cert-manager.io_*")
        stack.add_pool("volcano")
        flags = [f"--{name}-listen-address=127.0.0.1:{bed.free_port()}" for name in ("metrics", "internal-healthz")]
        flags += [f"--kubeconfig={stack.cluster.kubeconfig}", "--leader-elect=false"]
        with bed.Process([program, *flags], folder / "cert-manager.log"):
            Site.of(stack.cluster, 4, folder).run("apply", PROFILE, "--yes")
            yield stack


def stored(stack, key):
    return stack.cluster.get("Secret", SECRET, NAMESPACE)["data"][key]


def serves_the_secret(stack, pod):
    """With the API server's own trust."""
    configuration = stack.cluster.get("ValidatingWebhookConfiguration", "volcano-admission-service-jobs-validate")
    served = ssl.get_server_certificate((pod.sandbox.address, 8443))
    trusted = configuration["webhooks"][0]["clientConfig"]["caBundle"]
    return (served, trusted) == (base64.b64decode(stored(stack, "tls.crt")).decode(), stored(stack, "ca.crt"))


def renew(stack, name):
    """Moves the time of renewal to just after the issue, and back once cert-manager has acted on it."""

    def certificate():
        return stack.cluster.get("Certificate", name, NAMESPACE)

    def is_settled():
        return [(each["type"], each["status"]) for each in certificate()["status"]["conditions"]] == [("Ready", "True")]

    before = certificate()
    hours = int(before["spec"]["duration"].partition("h")[0])
    stack.cluster.patch("Certificate", name, {"spec": {"renewBefore": f"{hours - 1}h59m45s"}}, NAMESPACE)
    stack.kubelet.wait_for(lambda: certificate()["status"]["revision"] > before["status"]["revision"], "the renewal")
    stack.cluster.patch("Certificate", name, {"spec": {"renewBefore": None}}, NAMESPACE)
    stack.kubelet.wait_for(is_settled, "cert-manager to rest")


def test_one_apply_ends_with_admission_serving_the_issued_certificate(stack):
    [pod] = stack.kubelet.pods(LEAF)
    assert serves_the_secret(stack, pod)
    assert stack.placements(vcjob("work", "volcano", "default")) == {("volcano", "default")}
    site = Site.of(stack.cluster, 4, stack.folder)
    assert actions(site.plan(PROFILE)) == {}
    assert "certificate" not in site.run("doctor", PROFILE, code=None).out


@pytest.mark.parametrize("renewed", [(LEAF,), (AUTHORITY, LEAF)], ids=["certificate", "authority"])
def test_admission_answers_before_and_after_the_restart_that_a_renewal_brings(stack, renewed):
    [pod] = stack.kubelet.pods(LEAF)
    authority = stored(stack, "ca.crt")
    assert pod.probe("admission", "livenessProbe")
    for name in renewed:
        renew(stack, name)
    assert (stored(stack, "ca.crt") != authority) == (AUTHORITY in renewed)
    assert not serves_the_secret(stack, pod)
    assert stack.cluster.refusal(JOB) is None

    # With a new authority, the first replica to restart writes its caBundle, while the others serve what they had.
    trust = ssl.create_default_context(cadata=base64.b64decode(stored(stack, "ca.crt")).decode())
    with socket.create_connection((pod.sandbox.address, 8443)) as plain:
        trust.wrap_socket(plain, server_hostname=f"{LEAF}-service.{NAMESPACE}.svc").close()

    stack.kubelet.wait_for(lambda: not pod.probe("admission", "livenessProbe"), "the liveness probe to fail")
    restarts = pod.restarts
    pod.kill()  # as a kubelet then does
    stack.kubelet.wait_for(lambda: pod.restarts > restarts and pod.ready, "the restart")
    assert serves_the_secret(stack, pod)
    stack.kubelet.wait_for(lambda: stack.cluster.refusal(JOB) is None, "admission")
    assert pod.probe("admission", "livenessProbe")
