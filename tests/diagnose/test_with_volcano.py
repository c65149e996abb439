"""Lint, doctor and why against Volcano's own programs. Each cause is proved by removing it: the work then runs."""

import time

import pytest
import yaml

from tests import bed
from tests.diagnose.clinic import Clinic, claim, let_user_read, mounting, owned_by, queue, storage_class
from tests.volcano.stack import full_stack, running_stack, scheduler, write_profile
from tests.workloads.samples import DEPLOYMENT, GROUP, MIN_MEMBER, deployment, pod, pod_group, template, vcjob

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


def cause(clinic, workload, rule, words=""):
    """Waits for `why` to give this cause, and checks that it still does after the scheduler has had its say."""
    answers = []

    def given():
        answers.append(clinic.why(workload))
        found = answers[-1]["cause"]
        return found and found["rule"] == rule and words in found["message"]

    bed.wait_for(given, rule, timeout=60, interval=0.5, detail=lambda: str(answers[-1]))
    time.sleep(2.5)
    assert given(), answers[-1]
    return answers[-1]["cause"]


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


def test_a_claim_from_a_provisioner_with_no_driver(clinic, stack):
    cluster = stack.cluster
    cluster.create(storage_class("nfs", "example.com/nfs"))
    cluster.create(claim("data", "nfs"))
    stack.submit(deployment(template("volcano", "q1", **mounting("data")), replicas=1))
    found = cause(clinic, "deploy/work", "volume-without-driver", "example.com/nfs")
    assert "add example.com/nfs to `defaults.ignoredProvisioners`" in found["hint"]
    let_user_read(cluster, "deployments", "replicasets", "pods", "persistentvolumeclaims", "events")
    tenant = Clinic(cluster, clinic.volchart.using(kubeconfig=cluster.user_kubeconfig))
    cause(tenant, "deploy/work", "volume-without-driver", "probably its provisioner has no CSI driver")
    clinic.finding("volume-without-driver", "StorageClass nfs")
    apply(clinic, defaults={"ignoredProvisioners": ["example.com/nfs"]})
    assert clinic.findings() == []
    # The scheduler now picks a node and asks the provisioner for a volume there.
    chosen = "volume.kubernetes.io/selected-node"
    bed.wait_for(lambda: chosen in cluster.get("pvc", "data")["metadata"].get("annotations", {}), "a node")


def test_a_gang_above_its_queues_capability(clinic, stack):
    stack.submit(vcjob("volcano", "small", replicas=5))
    words = 'its gang of 5 pods needs 5 cpu, but queue "small" can never have more than 4: that is its capability'
    cause(clinic, "vcjob/work", "gang-too-large", words)
    let_user_read(stack.cluster, "jobs", "pods", "podgroups", "events")
    tenant = Clinic(stack.cluster, clinic.volchart.using(kubeconfig=stack.cluster.user_kubeconfig))
    cause(tenant, "vcjob/work", "queue-full", "too little cpu")
    assert "you may not read" in tenant.volchart("why", "vcjob/work").err
    stack.cluster.patch("vcjob", "work", {"spec": {"minAvailable": 4}})
    stack.running("work", 4)
    cause(clinic, "job/work", "queue-full", 'needs 1 cpu, but queue "small" uses 4 of its limit of 4')


def test_a_queue_that_other_work_has_filled(clinic, stack):
    stack.submit(pod(template("volcano", "small", cpu=3), "first"))
    runs(clinic, "pod/first")
    stack.submit(vcjob("volcano", "small"))
    cause(clinic, "vcjob/work", "queue-full", 'needs 2 cpu, but queue "small" uses 3 of its limit of 4')
    stack.cluster.delete("Pod", "first", grace=0)
    runs(clinic, "vcjob/work")


def test_a_quota_error_on_a_queue_with_no_cap_names_the_resource_and_the_limits_source(clinic, stack):
    pods = template()
    pods["spec"]["containers"][0]["resources"]["limits"] = {"example.com/gpu": "1"}
    stack.submit(vcjob("volcano", pods=pods))
    words = 'it has no capability for example.com/gpu, and scheduler "volcano" has 0 example.com/gpu on 2 ready nodes'
    cause(clinic, "vcjob/work", "gang-too-large", words)
    stack.cluster.patch("Node", "a", {"status": {"allocatable": {"example.com/gpu": "2"}}}, subresource="status")
    runs(clinic, "vcjob/work")


def test_a_neighbours_guarantee(clinic, stack):
    stack.submit(queue("vip", guarantee={"resource": {"cpu": "14"}}, deserved={"cpu": "14"}))
    time.sleep(1)
    stack.submit(vcjob("volcano", "q1", replicas=3))
    cause(clinic, "vcjob/work", "gang-too-large", 'of which 14 is guaranteed to "vip"')
    stack.cluster.delete("Queue", "vip")
    runs(clinic, "vcjob/work")


def test_a_pod_larger_than_any_node_and_then_nodes_that_are_full(clinic, stack):
    stack.submit(pod(template("volcano", cpu=9), "large"))
    cause(clinic, "pod/large", "pod-too-large", "needs 9 cpu")
    stack.cluster.delete("Pod", "large", grace=0)
    stack.submit(vcjob("volcano", pods=template(cpu=5), replicas=3))
    cause(clinic, "vcjob/work", "nodes-full", "only 2 of the 3 pods that must start together fit")
    stack.cluster.add_node("c", {"pool": "volcano"}, cpu=8)
    runs(clinic, "vcjob/work")
    stack.cluster.delete("Node", "c")


def test_a_selector_that_no_node_of_the_pool_matches(clinic, stack):
    stack.submit(pod(template("volcano", nodeSelector={"disk": "ssd"})))
    cause(clinic, "pod/work", "no-matching-node", "2 without the label disk=ssd")
    stack.cluster.patch("Node", "a", {"metadata": {"labels": {"disk": "ssd"}}})
    runs(clinic, "pod/work")


def test_a_queue_that_does_not_exist_and_then_one_that_is_closed(clinic, stack):
    stack.submit(pod(template("volcano", "later")))
    cause(clinic, "pod/work", "unknown-queue", '"later"')
    stack.submit(queue("later"))
    runs(clinic, "pod/work")
    target = stack.cluster.get("Queue", "later")
    command = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command", "metadata": {"name": "close"}}
    stack.cluster.create(command | {"action": "CloseQueue", "target": owned_by(target)[0]})
    bed.wait_for(lambda: stack.cluster.get("Queue", "later")["status"]["state"] != "Open", "the queue to close")
    stack.submit(pod(template("volcano", "later"), "second"))
    cause(clinic, "pod/second", "queue-closed", "Closing")


def test_a_podgroup_that_is_missing_then_hidden(clinic, stack):
    stack.submit(pod(template("spark", annotations={GROUP: "group"})))
    cause(clinic, "pod/work", "missing-podgroup")
    stack.submit(pod_group("q1"))
    clinic.run(*cause(clinic, "pod/work", "hidden-queue")["commands"])
    runs(clinic, "pod/work")


def test_a_gang_with_too_few_pods(clinic, stack):
    stack.submit(deployment(template("volcano"), annotations={MIN_MEMBER: "3"}))
    cause(clinic, "deploy/work", "gang-incomplete", "waits for 3 pods, but has only 2")
    stack.cluster.patch("Deployment", "work", {"spec": {"replicas": 3}})
    runs(clinic, "deploy/work")


def test_pods_that_the_api_server_refuses(clinic, stack):
    stack.submit(vcjob("volcano", pods=template(serviceAccountName="absent")))
    stack.submit(deployment(template("volcano", serviceAccountName="absent")))
    for workload in ("vcjob/work", "deploy/work"):
        cause(clinic, workload, "pods-not-created", '"absent" not found')


def test_a_scheduler_that_is_misspelt_or_down(clinic, stack):
    stack.submit(pod(template("sprak"), "typo"))
    assert 'did you mean "spark"' in cause(clinic, "pod/typo", "unknown-scheduler")["hint"]
    stack.cluster.patch("Deployment", "spark-scheduler", {"spec": {"replicas": 0}}, "spark-system")
    stack.kubelet.wait_for(lambda: not stack.replicas("spark"), "the scheduler to stop")
    time.sleep(2)
    stack.submit(vcjob("spark", "etl"))
    clinic.run(*cause(clinic, "vcjob/work", "component-down", "spark-scheduler")["commands"])
    runs(clinic, "vcjob/work")


def test_a_restart_renews_a_certificate_near_its_end(clinic, stack):
    system = "volcano-system"
    stack.cluster.apply(bed.certificate_secret("volcano-admission-secret", system, "volcano-admission-service", days=5))
    clinic.run(*clinic.finding("certificate-expiring", f"Secret {system}/volcano-admission-secret")["commands"])
    stack.kubelet.wait_for(lambda: not clinic.findings(), "a new certificate", interval=1)
