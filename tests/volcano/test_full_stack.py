"""One running full-stack for each version of Volcano. Its tests share it, and each brings its own workloads."""

import base64

import pytest

from tests.bed import VOLCANO_VERSIONS, releases_in
from tests.volcano.stack import full_stack, pool, render, running_stack, scheduler, scheduler_only
from tests.volcano.workloads import deployment, equipped_vcjob, job_flow, vcjob

pytestmark = pytest.mark.usefixtures("untroubled")

PROVISIONER = "example.com/nfs"
HELM_FOR = dict(zip(VOLCANO_VERSIONS, (4, 4, 3, 4, 3), strict=True))


def render_main(stack, version, **settings):
    primary = scheduler("volcano", "batch", nodePool=pool("general"))
    elastic = scheduler("elastic", "burst", nodePool=pool("elastic", autoscaled=True))
    return render(stack.folder, "main", **full_stack(version, primary, elastic, admission={"replicas": 2}, **settings))


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack"), helm=HELM_FOR[version]) as stack:
        for name in ("general", "spark", "unclaimed"):
            stack.add_pool(name)
        stack.install(render_main(stack, version))
        yield stack


def test_it_comes_up_cleanly(stack):
    assert stack.new_troubles() == []
    assert {release["status"] for release in stack.helm.releases().values()} == {"deployed"}
    assert {queue["metadata"]["name"] for queue in stack.cluster.list("Queue")} >= {"root", "default", "batch", "burst"}


def test_the_api_server_calls_the_webhooks_with_the_charts_certificate(stack):
    cluster = stack.cluster
    authority = cluster.get("Secret", "volcano-admission-secret", "volcano-system")["data"]["ca.crt"]
    configurations = cluster.list("MutatingWebhookConfiguration") + cluster.list("ValidatingWebhookConfiguration")
    webhooks = [webhook for configuration in configurations for webhook in configuration["webhooks"]]
    assert b"BEGIN CERTIFICATE" in base64.b64decode(authority)
    assert {(hook["clientConfig"]["caBundle"], hook["failurePolicy"]) for hook in webhooks} == {(authority, "Fail")}

    impossible = vcjob("impossible", "volcano", "batch")
    impossible["spec"]["minAvailable"] = 3
    assert 'admission webhook "validatejob.volcano.sh" denied' in cluster.refusal(impossible)

    unnamed = vcjob("unnamed", "volcano", "batch")
    del unnamed["spec"]["schedulerName"]
    assert cluster.create(unnamed, dry_run=True)["spec"]["schedulerName"] == "volcano"


@pytest.mark.parametrize("workload", [vcjob, deployment])
@pytest.mark.parametrize("queue", ["batch", "default"])
def test_work_runs_in_its_queue_on_its_schedulers_pool(stack, workload, queue):
    assert stack.placements(workload(f"{workload.__name__}-{queue}", "volcano", queue)) == {("general", queue)}


def test_a_gang_that_does_not_fit_its_pool_gets_no_node(stack):
    stack.submit(vcjob("too-big", "volcano", "batch", cpu=20))
    assert stack.placements(vcjob("after-too-big", "volcano", "batch")) == {("general", "batch")}
    assert [pod for pod in stack.pods("too-big") if "nodeName" in pod["spec"]] == []
    stack.cluster.delete("vcjob", "too-big")


def test_a_job_gets_what_its_plugins_make(stack):
    assert stack.placements(equipped_vcjob("mpi", "volcano", "batch")) == {("general", "batch")}
    for kind, name in (("Service", "mpi"), ("NetworkPolicy", "mpi"), ("ConfigMap", "mpi-svc"), ("Secret", "mpi-ssh")):
        assert stack.cluster.get(kind, name), kind


def test_a_job_flow_runs_its_jobs_in_turn(stack):
    for item in job_flow("extract", "load", "volcano", "batch"):
        stack.submit(item)
    stack.running("extract")
    assert stack.pods("load") == []
    stack.run_to_completion("extract")
    stack.run_to_completion("load")
    stack.kubelet.wait_for(
        lambda: stack.cluster.get("JobFlow", "extract-flow")["status"]["state"]["phase"] == "Succeed", "the flow to end"
    )


def revisions(stack):
    """What changes when a release, or the spec of one of its objects, is touched."""
    kinds = ("Deployment", "ConfigMap", "ClusterRole", "CustomResourceDefinition", "ValidatingWebhookConfiguration")
    objects = [item["metadata"] for kind in kinds for item in stack.cluster.list(kind)]
    return {name: release["revision"] for name, release in stack.helm.releases().items()} | {
        about["uid"]: about.get("generation", about["resourceVersion"])
        for about in objects
        if "meta.helm.sh/release-name" in about.get("annotations", {})
    }


@pytest.fixture(scope="module")
def spark(stack, version):
    """A scheduler-only release beside the full-stack: its output folder, and the revisions from before it came."""
    output = render(stack.folder, "spark", **scheduler_only(version, scheduler("spark", "etl", replicas=2)))
    before = revisions(stack)
    stack.install(output)
    return output, before


def test_a_scheduler_only_release_runs_its_own_work_and_changes_no_other(stack, spark):
    _, before = spark
    assert stack.placements(vcjob("spark-job", "spark", "etl")) == {("spark", "etl")}
    assert stack.placements(deployment("spark-service", "spark", "etl")) == {("spark", "etl")}
    assert before.items() < revisions(stack).items()


def lease(stack, name, namespace):
    return stack.kubelet.wait_for(lambda: stack.cluster.get("Lease", name, namespace), f"the lease {name}")["spec"]


def test_both_schedulers_hold_their_leases_at_once(stack, spark):
    places = [("volcano-scheduler", "volcano-system"), ("spark-scheduler", "spark-system")]
    first = [lease(stack, *place) for place in places]
    assert first[0]["holderIdentity"] != first[1]["holderIdentity"]
    for place, earlier in zip(places, first, strict=True):
        stack.kubelet.wait_for(lambda p=place, e=earlier: lease(stack, *p)["renewTime"] > e["renewTime"], "a renewal")
        assert lease(stack, *place)["holderIdentity"] == earlier["holderIdentity"]


def test_a_second_replica_takes_over_from_a_killed_leader(stack, spark):
    def leaders():
        return [pod for pod in replicas if "successfully acquired lease" in pod.log().lower()]

    replicas = stack.replicas("spark")
    (leader,) = stack.kubelet.wait_for(leaders, "a leader")
    holder = lease(stack, "spark-scheduler", "spark-system")["holderIdentity"]

    leader.kill(stay_down=True)

    assert stack.placements(vcjob("after-failover", "spark", "etl")) == {("spark", "etl")}
    assert lease(stack, "spark-scheduler", "spark-system")["holderIdentity"] != holder
    assert len(leaders()) == 2
    stack.cluster.delete("Pod", leader.name, leader.namespace)


def test_an_autoscaled_pool_with_no_nodes_gets_pending_pods(stack):
    stack.submit(vcjob("from-zero", "elastic", "burst"))

    def unschedulable():
        conditions = [each for pod in stack.pods("from-zero") for each in pod["status"].get("conditions", [])]
        return [each.get("reason") for each in conditions if each["type"] == "PodScheduled"] == ["Unschedulable"] * 2

    # An autoscaler acts on this condition alone.
    stack.kubelet.wait_for(unschedulable, "two pods that are marked Unschedulable")
    stack.cluster.add_node("scaled-up", {"pool": "elastic"})
    assert {pod["spec"]["nodeName"] for pod in stack.running("from-zero")} == {"scaled-up"}


def test_a_volume_with_no_csi_driver_is_stuck_until_its_provisioner_is_ignored(stack, version):
    def chosen_node():
        about = cluster.get("PersistentVolumeClaim", "data")["metadata"]
        return about.get("annotations", {}).get("volume.kubernetes.io/selected-node")

    cluster, named = stack.cluster, {"metadata": {"name": "data"}}
    storage = {"storageClassName": "data", "accessModes": ["ReadWriteOnce"]}
    late = {"provisioner": PROVISIONER, "volumeBindingMode": "WaitForFirstConsumer"}
    cluster.create({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", **named, **late})
    wanted = storage | {"resources": {"requests": {"storage": "1Gi"}}}
    claim = cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", **named, "spec": wanted})
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    stack.submit(deployment("stateful", "volcano", "batch", replicas=1, volumes=volumes))

    stack.kubelet.wait_for(lambda: [pod for pod in stack.pods("stateful") if pod["status"].get("conditions")], "a try")
    assert stack.placements(deployment("stateless", "volcano", "batch")) == {("general", "batch")}
    (stuck,) = stack.pods("stateful")
    assert (stuck["spec"].get("nodeName"), chosen_node()) == (None, None)

    stack.install(render_main(stack, version, defaults={"ignoredProvisioners": [PROVISIONER]}), ["volcano-scheduler"])

    assert stack.kubelet.wait_for(chosen_node, "the scheduler to ask for a volume") == "general"
    reference = {key: claim["metadata"][key] for key in ("name", "namespace", "uid")}
    provisioned = storage | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}, "claimRef": reference}
    cluster.create({"apiVersion": "v1", "kind": "PersistentVolume", **named, "spec": provisioned})
    (bound,) = stack.running("stateful", 1)
    assert bound["metadata"]["uid"] == stuck["metadata"]["uid"]


def test_a_running_job_outlives_the_removal_of_every_release(stack, spark):
    def status():
        return stack.cluster.get("vcjob", "survivor")["status"]

    def uids():
        return {item["metadata"]["uid"] for item in [stack.cluster.get("vcjob", "survivor"), *stack.pods("survivor")]}

    outputs = [stack.folder / "main", spark[0]]
    stack.submit(vcjob("survivor", "volcano", "batch"))
    first, second = stack.running("survivor")
    stack.kubelet.wait_for(lambda: status()["state"]["phase"] == "Running", "the job to run")
    before = uids()

    assert stack.new_troubles() == []
    for output in reversed(outputs):
        stack.helm.uninstall_output(output)
    stack.kubelet.wait_for(lambda: not stack.cluster.list("Pod", fields="spec.nodeName=system"), "Volcano to go")
    stack.new_troubles()  # Pods outlive their rights by a moment.
    assert stack.helm.releases() == {}
    stack.kubelet.finish(first)
    assert "succeeded" not in status()

    for output in outputs:
        stack.install(output)

    assert stack.helm.releases().keys() == {release["name"] for output in outputs for release in releases_in(output)}
    stack.kubelet.wait_for(lambda: status().get("succeeded") == 1, "the job to be reconciled")
    stack.kubelet.finish(second)
    stack.kubelet.wait_for(lambda: status()["state"]["phase"] == "Completed", "the job to complete")
    assert uids() == before
    assert stack.placements(vcjob("newcomer", "volcano", "batch")) == {("general", "batch")}
