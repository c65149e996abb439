"""Lint and doctor against Volcano's own programs. `test_stuck_work.py` has the causes that `why` gives."""

import pytest
import yaml

from tests import bed
from tests.diagnose.clinic import Clinic, storage_class
from tests.volcano.stack import full_stack, running_stack, scheduler, write_profile
from tests.workloads.samples import DEPLOYMENT, deployment, template, vcjob

VERSION = "1.15.1"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    bed.need_volcano(VERSION)
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        for name in ("a", "b"):
            stack.cluster.add_node(name, {"pool": "volcano"}, cpu=8)
        stack.add_pool("spark")
        yield stack


def apply(clinic, **settings):
    small = {"name": "small", "capability": {"cpu": 4}}
    schedulers = scheduler("volcano", "q1", small), scheduler("spark", "etl", ownership={"view": "private"})
    settings["acknowledge"] = ["starving-queue"]
    write_profile(clinic.volchart.cwd, "prod", **full_stack(VERSION, *schedulers, **settings))
    clinic.volchart("apply", "prod.yaml", "--yes")


@pytest.fixture(scope="module")
def installed(stack):
    clinic = Clinic(stack.cluster, bed.Volchart(stack.folder).using(stack.helm, stack.cluster), ("prod.yaml",))
    apply(clinic)
    return clinic


@pytest.fixture
def clinic(installed, stack):
    yield installed
    stack.clear()
    stack.kubelet.wait_for(lambda: not stack.cluster.list("Pod", "default"), "the pods to go")


def runs(clinic, workload):
    bed.wait_for(
        lambda: clinic.why(workload)["state"] == "running", workload, interval=0.5, detail=lambda: clinic.why(workload)
    )


def test_a_healthy_cluster_with_running_work_has_no_finding(clinic, stack):
    stack.submit(vcjob("spark", "etl"))
    stack.submit(deployment(template("volcano", "q1"), "web"))
    runs(clinic, "vcjob/work")
    runs(clinic, "deploy/web")
    assert clinic.findings() == []


def test_the_unfixed_deployment_misses_its_queue_and_the_fixed_one_lands_there(clinic, stack):
    file = stack.folder / "web.yaml"
    file.write_text(DEPLOYMENT)
    stack.submit(yaml.safe_load(DEPLOYMENT))
    waiting = stack.kubelet.wait_for(lambda: stack.pods("web"), "its pods")
    assert {each["spec"]["schedulerName"] for each in waiting} == {"default-scheduler"}
    assert stack.cluster.list("PodGroup") == []
    # Even with the scheduler named, the annotation does nothing where it is.
    stack.cluster.patch("Deployment", "web", {"spec": {"template": {"spec": {"schedulerName": "volcano"}}}})
    assert {stack.placement(each)[1] for each in stack.running("web")} == {"default"}
    assert [each["rule"] for each in clinic.why("deploy/web")["findings"]] == ["misplaced-queue"]
    stack.clear()
    stack.kubelet.wait_for(lambda: not stack.pods("web"), "the pods to go")
    clinic.volchart("lint", "prod.yaml", file, "--fix")
    assert stack.placements(yaml.safe_load(file.read_text())) == {("volcano", "q1")}


def test_a_provisioner_with_no_driver_is_found_until_it_is_ignored(clinic, stack):
    stack.cluster.create(storage_class("nfs", "example.com/nfs"))
    clinic.finding("volume-without-driver", "StorageClass nfs")
    apply(clinic, defaults={"ignoredProvisioners": ["example.com/nfs"]})
    assert clinic.findings() == []


def test_a_restart_renews_a_certificate_near_its_end(clinic, stack):
    system = "volcano-system"
    stack.cluster.apply(bed.certificate_secret("volcano-admission-secret", system, "volcano-admission-service", days=5))
    clinic.run(*clinic.finding("certificate-expiring", f"Secret {system}/volcano-admission-secret")["commands"])
    stack.kubelet.wait_for(lambda: not clinic.findings(), "a new certificate", interval=1)
