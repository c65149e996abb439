"""Doctor without a profile, on Volcano's official manifest. Each test breaks the cluster and follows the advice."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests import bed
from tests.diagnose.clinic import Clinic, let_user_read, owned_by, queue, storage_class
from tests.workloads.samples import GROUP, QUEUE, deployment, manifest, pod, pod_group, spark, template

VERSION = "1.12.4"  # the smallest manifest, and so the quickest to install
SYSTEM = "volcano-system"
SCHEDULER = f"Deployment {SYSTEM}/volcano-scheduler"
ARGS = "/spec/template/spec/containers/0/args"


@pytest.fixture(scope="module")
def clinic(cluster, tmp_path_factory):
    bed.install_upstream(cluster, VERSION, edit=bed.fail_open)
    for name in ("root", "default", "q1"):
        cluster.create(queue(name))
    for pool in ("a", "b"):
        cluster.add_node(pool, {"pool": pool})
    clinic = Clinic(cluster, bed.Volchart(tmp_path_factory.mktemp("work")).using(cluster=cluster))
    clinic.start_pods()
    return clinic


def add_flags(cluster, name, *flags):
    cluster.patch("Deployment", name, [{"op": "add", "path": f"{ARGS}/-", "value": flag} for flag in flags], SYSTEM)


def put_lease(cluster, renewed):
    spec = {"holderIdentity": "volcano-scheduler-5d-x_1", "renewTime": f"{renewed:%Y-%m-%dT%H:%M:%S.%fZ}"}
    cluster.apply(manifest("coordination.k8s.io/v1", "Lease", spec, "volcano"), SYSTEM)


def test_the_official_install_is_healthy(clinic):
    result = clinic.volchart("doctor")
    assert (result.out, result.err) == ("", "1 scheduler: 0 findings\n")


def test_a_storage_class_without_a_driver(clinic):
    cluster = clinic.cluster
    drivers = [{"name": "disk.example.com", "nodeID": "a"}]
    cluster.create(manifest("storage.k8s.io/v1", "CSINode", {"drivers": drivers}, "a"))
    for name, provisioner in {"disk": "disk.example.com", "local": "rancher.io/local-path", "nfs": "a.io/nfs"}.items():
        cluster.create(storage_class(name, provisioner))
    finding = clinic.finding("volume-without-driver", "StorageClass nfs")
    assert clinic.findings("--ignore", "volume-without-driver") == []
    text = clinic.volchart("doctor", "--context", "test", code=1).out
    assert f"    $ {finding['commands'][0]} --context=test\n" in text
    clinic.follow(finding)
    cluster.delete("StorageClass", "nfs")


def test_a_queue_annotation_on_a_live_deployment(clinic):
    clinic.cluster.create(deployment(template(), "web", annotations={QUEUE: "q1"}))
    first, second = clinic.findings()
    assert (first["rule"], second["rule"]) == ("misplaced-queue", "missing-scheduler")
    clinic.run(*second["commands"])
    clinic.follow(first)
    pods = clinic.cluster.get("Deployment", "web")["spec"]["template"]
    assert (pods["metadata"]["annotations"], pods["spec"]["schedulerName"]) == ({QUEUE: "q1"}, "volcano")


def test_a_podgroup_in_another_queue_than_the_pod_asks_for(clinic):
    clinic.cluster.create(pod_group("default", "astray"))
    clinic.cluster.create(pod(template("volcano", "q1", annotations={GROUP: "astray"}), "astray"))
    clinic.follow(clinic.finding("queue-mismatch", "Pod default/astray"))
    clinic.cluster.delete("Pod", "astray", grace=0)
    clinic.cluster.delete("PodGroup", "astray")


def test_a_podgroup_with_no_pods_is_reported_once_other_work_waits_for_its_quota(clinic):
    clinic.cluster.create(pod_group("q1", "forgotten", cpu=3) | {"status": {"phase": "Inqueue"}})
    assert clinic.findings() == []
    clinic.cluster.create(pod_group("q1", "next", cpu=1))
    finding = clinic.finding("held-quota", "PodGroup default/forgotten")
    assert 'holds 3 cpu of queue "q1"' in finding["message"]
    clinic.follow(finding)
    clinic.cluster.delete("PodGroup", "next")


def test_an_operator_whose_volcano_support_is_off(clinic):
    cluster = clinic.cluster
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "group": "sparkoperator.k8s.io",
        "scope": "Namespaced",
        "names": {"kind": "SparkApplication", "plural": "sparkapplications"},
        "versions": [{"name": "v1beta2", "served": True, "storage": True, "schema": schema}],
    }
    name = "sparkapplications.sparkoperator.k8s.io"
    approval = {"api-approved.kubernetes.io": "unapproved"}
    cluster.create(
        manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", definition, name, annotations=approval)
    )
    owners = owned_by(cluster.create(spark("q1")))
    cluster.create(pod(template(), "driver", ownerReferences=owners))
    assert (
        "left the pods to default-scheduler"
        in clinic.finding("queue-mismatch", "SparkApplication default/work")["message"]
    )
    assert [each["rule"] for each in clinic.why("sparkapp/work")["findings"]] == ["queue-mismatch"]
    cluster.delete("Pod", "driver", grace=0)
    cluster.create(pod_group("q1", "spark", ownerReferences=owners))
    cluster.create(pod(template("volcano", annotations={GROUP: "spark"}), "driver", ownerReferences=owners))
    assert clinic.findings() == []


def test_a_component_that_is_down(clinic):
    for name, rule, subject in [
        ("volcano-scheduler", "component-down", SCHEDULER),
        ("volcano-admission", "webhook-without-backend", f"Service {SYSTEM}/volcano-admission-service"),
    ]:
        clinic.cluster.patch("Deployment", name, {"spec": {"replicas": 0}}, SYSTEM)
        clinic.start_pods()
        clinic.follow(clinic.finding(rule, subject), then_start=True)


def test_a_certificate_near_its_end(clinic):
    def issue(days):
        secret = bed.certificate_secret("volcano-admission-secret", SYSTEM, "volcano-admission-service", days=days)
        clinic.cluster.apply(secret)
        return secret["data"]["ca.crt"]

    def trust(bundle):
        change = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": bundle}]
        clinic.cluster.patch("ValidatingWebhookConfiguration", "volcano-admission-service-jobs-validate", change)

    trust(issue(10))
    finding = clinic.finding("certificate-expiring", f"Secret {SYSTEM}/volcano-admission-secret")
    assert "in 9 days" in finding["message"]
    renewed = issue(365)
    finding = clinic.finding("certificate-expiring", f"Deployment {SYSTEM}/volcano-admission")
    trust(renewed)  # as admission does when it restarts
    clinic.follow(finding)


def test_a_stale_lease(clinic):
    add_flags(clinic.cluster, "volcano-scheduler", "--leader-elect=true")
    put_lease(clinic.cluster, datetime(2020, 1, 1))
    finding = clinic.finding("stale-lease", SCHEDULER)
    clinic.cluster.delete("Lease", "volcano", SYSTEM)
    put_lease(clinic.cluster, datetime.now(UTC))  # as the scheduler does when it restarts
    clinic.follow(finding)
    clinic.cluster.delete("Lease", "volcano", SYSTEM)


def test_a_copied_scheduler_shares_a_lease_nodes_and_quota_and_is_not_served(clinic):
    cluster = clinic.cluster
    add_flags(cluster, "volcano-scheduler", "--leader-elect=true", "--node-selector=pool:a")
    spec = cluster.get("Deployment", "volcano-scheduler", SYSTEM)["spec"]
    cluster.create(manifest("apps/v1", "Deployment", spec, "volcano-scheduler-two"), SYSTEM)
    add_flags(cluster, "volcano-scheduler-two", "--scheduler-name=two")
    cluster.create(queue("vip", guarantee={"resource": {"cpu": "4"}}))
    clinic.start_pods()
    found = clinic.findings()
    assert [(each["rule"], each["object"]) for each in found] == [
        ("shared-lease", f"{SCHEDULER}-two"),
        ("scheduler-not-served", "scheduler two"),
        ("pools-overlap", "scheduler two"),
        *[("quota-leak", "scheduler volcano")] * 2,
        *[("quota-leak", "scheduler two")] * 2,
        ("quota-leak", "Queue vip"),
        ("shared-root-queue", "Queue root"),
    ]
    clinic = replace(clinic, profile=("--ignore=shared-root-queue",))  # only a later Volcano mends that
    clinic.run(*(line for each in found for line in each["commands"] if " edit " not in line))
    assert found[3]["commands"] == [f"kubectl edit configmap/volcano-scheduler-configmap -n {SYSTEM}"]
    config = json.dumps(
        {"actions": "enqueue, allocate", "tiers": [{"plugins": [{"name": "predicates"}, {"name": "capacity"}]}]}
    )
    original = {"data": cluster.get("ConfigMap", "volcano-scheduler-configmap", SYSTEM)["data"]}
    cluster.patch("ConfigMap", "volcano-scheduler-configmap", {"data": {"volcano-scheduler.conf": config}}, SYSTEM)
    assert "starving-queue" in [each["rule"] for each in clinic.findings()]
    cluster.delete("Queue", "vip")
    args = cluster.get("Deployment", "volcano-scheduler-two", SYSTEM)["spec"]["template"]["spec"]["containers"][0][
        "args"
    ]
    moved = [arg.replace("pool:a", "pool:c") for arg in args]
    cluster.patch("Deployment", "volcano-scheduler-two", [{"op": "replace", "path": ARGS, "value": moved}], SYSTEM)
    (label,) = clinic.finding("empty-pool", "scheduler two")["commands"]
    clinic.run(f"{label.replace('NODE', 'b')} --overwrite")
    assert clinic.findings() == []
    cluster.delete("Deployment", "volcano-scheduler-two", SYSTEM)
    cluster.patch("ConfigMap", "volcano-scheduler-configmap", original, SYSTEM)


def test_a_config_that_the_scheduler_cannot_load(clinic):
    name = "volcano-scheduler-configmap"
    text = clinic.cluster.get("ConfigMap", name, SYSTEM)["data"]["volcano-scheduler.conf"]
    clinic.cluster.patch("ConfigMap", name, {"data": {"volcano-scheduler.conf": f"{text}\n actions: x"}}, SYSTEM)
    assert clinic.finding("unreadable-config", SCHEDULER)["commands"] == [f"kubectl edit configmap/{name} -n {SYSTEM}"]
    clinic.cluster.patch("ConfigMap", name, {"data": {"volcano-scheduler.conf": text}}, SYSTEM)


def test_a_queue_whose_scheduler_is_gone(clinic):
    clinic.cluster.create(queue("left", {"volchart.io/scheduler": "gone", "volchart.io/secondary": "true"}))
    clinic.follow(clinic.finding("queue-without-owner", "Queue left"))


def test_a_missing_crd(clinic):
    name = "hypernodes.topology.volcano.sh"
    clinic.cluster.kubectl("delete", "crd", name)
    assert name in clinic.finding("crd-missing", "CRDs")["message"]
    clinic.cluster.apply(next(each for each in bed.official_objects(VERSION) if each["metadata"]["name"] == name))
    assert clinic.findings() == []


def test_what_could_not_be_read_is_named(clinic):
    user = clinic.volchart.using(kubeconfig=clinic.cluster.user_kubeconfig)
    assert "doctor needs to read the whole cluster" in user("doctor", code=1).err
    let_user_read(clinic.cluster, "deployments", "pods", namespace=None)
    report = bed.wait_for(lambda: user("doctor", "-o", "json", code=None).out, "the new rights")
    assert json.loads(report)["findings"] == []
    assert {"nodes", "queues.scheduling.volcano.sh", f"secrets in {SYSTEM}"} <= set(json.loads(report)["unread"])


def test_webhooks_that_outlive_their_install(clinic):
    clinic.cluster.delete("Deployment", "volcano-admission", SYSTEM)
    clinic.cluster.delete("Service", "volcano-admission-service", SYSTEM)
    clinic.follow(clinic.finding("webhook-without-backend", f"Service {SYSTEM}/volcano-admission-service"))
    assert clinic.cluster.list("ValidatingWebhookConfiguration") == []


def test_crds_that_an_uninstall_would_delete(fresh_cluster, volchart):
    helm = bed.Helm(4)
    clinic = Clinic(fresh_cluster, volchart.using(helm, fresh_cluster))
    assert "has no Volcano" in clinic.volchart("doctor", code=1).err
    bed.install_upstream(fresh_cluster, VERSION, helm=helm, edit=bed.fail_open)
    clinic.start_pods()
    names = [crd["metadata"]["name"] for crd in bed.official_objects(VERSION, "CustomResourceDefinition")]
    # Helm reads that annotation from its own record, so this protects nothing.
    fresh_cluster.kubectl("annotate", "crd", *names, "helm.sh/resource-policy=keep")
    finding = clinic.finding("crd-at-risk", f"Helm release {SYSTEM}/volcano")
    assert "would delete 8 CRDs" in finding["message"]
    clinic.follow(finding, then_start=True)
