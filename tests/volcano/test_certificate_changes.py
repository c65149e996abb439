"""Volcano's own admission keeps answering when its certificate changes."""

import re
import threading

import pytest

from tests.bed import VOLCANO_VERSIONS, certificate_secret, need_volcano
from tests.volcano.stack import full_stack, render, running_stack, scheduler
from tests.volcano.workloads import vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

VERSION, NAMESPACE = VOLCANO_VERSIONS[0], "volcano-system"


def install(stack, **admission):
    stack.install(render(stack.folder, "main", **full_stack(VERSION, scheduler("volcano"), admission=admission)))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    need_volcano(VERSION)
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        install(stack, replicas=2)
        yield stack


def trusted(stack):
    configurations = stack.cluster.list("ValidatingWebhookConfiguration")
    return {hook["clientConfig"]["caBundle"] for each in configurations for hook in each["webhooks"]}


def test_probes_leave_no_line_in_admissions_log(stack):
    pod = stack.kubelet.pods("volcano-admission")[0]

    def errors():
        return re.findall(r"TLS handshake error|contentType", pod.log("admission"))

    stack.kubelet.wait_for(errors, "the line of the start-up probe")
    before = len(errors())
    assert all(pod.probe("admission", name) for name in ("readinessProbe", "livenessProbe") * 5)
    assert pod.probe("admission", "startupProbe")
    stack.kubelet.wait_for(lambda: len(errors()) > before, "the line of a bare connection")
    assert len(errors()) == before + 1


def test_no_job_is_refused_while_a_new_revision_rolls_out(stack):
    before, answers, done = trusted(stack), [], threading.Event()
    job = vcjob("probe", "volcano", "default")
    stack.kubelet.wait_for(lambda: not stack.cluster.refusal(job), "admission")

    def keep_asking():
        while not done.wait(0.1):
            answers.append(stack.cluster.refusal(job))

    asker = threading.Thread(target=keep_asking)
    asker.start()
    try:
        install(stack, replicas=2, certificate={"revision": 1})
    finally:
        done.set()
        asker.join()
    assert set(answers) == {None}
    assert trusted(stack).isdisjoint(before)


def test_a_renewed_secret_is_served_after_its_probe_restarts_admission(stack):
    def store():
        return stack.cluster.apply(certificate_secret("own", NAMESPACE, "volcano-admission-service"))["data"]["ca.crt"]

    def alive():
        with admission.start(admission.spec["livenessProbe"]["exec"]["command"]) as probe:
            return probe.wait(60) == 0

    first = store()
    install(stack, certificate={"mode": "existing-secret", "secretName": "own"})
    stack.kubelet.wait_for(lambda: len(stack.kubelet.pods("volcano-admission")) == 1, "the rollout")
    (pod,) = stack.kubelet.pods("volcano-admission")
    admission = pod.sandbox.containers["admission"]
    stack.submit(vcjob("before", "volcano", "default"))
    assert (trusted(stack), alive()) == ({first}, True)

    second = store()
    stack.kubelet.wait_for(lambda: not alive(), "the liveness probe to fail")
    pod.kill()

    stack.kubelet.wait_for(lambda: trusted(stack) == {second} and pod.ready, "the new authority to be trusted")
    stack.submit(vcjob("after", "volcano", "default"))
    assert alive()
