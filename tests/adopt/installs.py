"""Upstream installs for tests to adopt, and ways to judge what became of them."""

import os

import yaml

from tests import bed
from tests.volcano.workloads import queue

NAMESPACE = "volcano-system"
WEBHOOKS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
POLICIES = ("ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy")
RBAC = ("ClusterRoleBinding", "ClusterRole", "RoleBinding", "Role")
KINDS = (*WEBHOOKS, *POLICIES, *RBAC, "Deployment", "DaemonSet", "Service", "ServiceAccount", "ConfigMap")
KINDS += ("ResourceQuota", "PodDisruptionBudget", "Job.batch")
# Every combination, and a kill after every write, which takes many times as long.
EXHAUSTIVE = os.environ.get("VOLCHART_TEST_EVERY_WRITE") == "1"
VCJOB = "Job.batch.volcano.sh"


def find(objects, kind, name):
    return next(each for each in objects if (each["kind"], each["metadata"]["name"]) == (kind, name))


def pod_of(deployment):
    return deployment["spec"]["template"]["spec"]


def container_of(deployment):
    return pod_of(deployment)["containers"][0]


def install(cluster, version, *, edit=None, **options):
    """With a Queue and a job. No admission program runs, so its webhooks fail open."""

    def edited(objects):
        bed.fail_open(objects)
        if edit:
            edit(objects)

    bed.install_upstream(cluster, version, edit=edited, **options)
    for each in (queue("etl", weight=3), yaml.safe_load(bed.shared("workloads", "job.yaml").read_text())):
        bed.wait_for(lambda each=each: not cluster.refusal(each), "the CRDs to be served again")
        cluster.create(each)
    for kind in WEBHOOKS:  # as admission does when it starts
        for each in cluster.list(kind):
            registered = [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]
            cluster.patch(kind, each["metadata"]["name"], registered, manager="vc-webhook-manager")


def key_of(manifest):
    return manifest["kind"], manifest["metadata"].get("namespace", ""), manifest["metadata"]["name"]


def uids(cluster):
    found = (each for kind in ("crd", "Queue", VCJOB, "Deployment") for each in cluster.list(kind))
    return {key_of(each): each["metadata"]["uid"] for each in found}


def versions(cluster):
    """Any write changes this."""
    found = (each for kind in (*KINDS, "crd", "Secret", "Queue") for each in cluster.list(kind))
    return {key_of(each): each["metadata"]["resourceVersion"] for each in found}


def contents(cluster):
    """All that an undo must bring back."""
    found = {}
    for each in (each for kind in (*KINDS, "crd", "Secret") for each in cluster.list(kind)):
        metadata = each["metadata"]
        managers = {(entry["manager"], entry["operation"]) for entry in metadata.get("managedFields", [])}
        managers = None if each["kind"] == "Secret" else managers  # Helm never applies to its records
        marks = {"labels": metadata.get("labels"), "annotations": metadata.get("annotations"), "managers": managers}
        found[key_of(each)] = {key: value for key, value in each.items() if key not in ("metadata", "status")} | marks
    return found


class Slate:
    """Empties a cluster between tests, which is quicker than starting another."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.own = set(versions(cluster))

    def wipe(self):
        for kind in (*KINDS, "Secret", "Lease", "Queue", VCJOB, "crd"):
            for each in self.cluster.list(kind):
                _, namespace, name = key_of(each)
                if key_of(each) not in self.own and namespace != "kube-system":
                    self.cluster.delete(kind, name, namespace)
        bed.wait_for(lambda: not self.cluster.list("crd"), "the CRDs to go")
