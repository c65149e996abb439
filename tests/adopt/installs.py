"""Upstream installs for tests to adopt, and ways to judge what became of them."""

import yaml

from tests import bed
from tests.volcano.workloads import queue

NAMESPACE = "volcano-system"
WEBHOOKS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
POLICIES = ("ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy")
RBAC = ("ClusterRoleBinding", "ClusterRole", "RoleBinding", "Role")
KINDS = (*WEBHOOKS, *POLICIES, *RBAC, "Deployment", "DaemonSet", "Service", "ServiceAccount", "ConfigMap")
KINDS += ("ResourceQuota", "PodDisruptionBudget", "Job.batch")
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


def _metadata(cluster, *kinds):
    """By key. Whole CRDs and Helm records take many times as long to list."""
    accept = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
    return {
        key_of(each | {"kind": resource.kind}): each["metadata"]
        for resource in filter(None, map(cluster.resource, kinds))
        for each in cluster.request("GET", resource.path(), headers=accept).json()["items"] or ()
    }


def uids(cluster):
    return {key: each["uid"] for key, each in _metadata(cluster, "crd", "Queue", VCJOB, "Deployment").items()}


def versions(cluster):
    """Any write changes this."""
    return {key: each["resourceVersion"] for key, each in _metadata(cluster, *KINDS, "crd", "Secret", "Queue").items()}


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
        installed = ("Queue", VCJOB, "crd") if _metadata(self.cluster, "crd") else ()
        for kind in (*KINDS, "Secret", "Lease", *installed):
            for key in _metadata(self.cluster, kind).keys() - self.own:
                _, namespace, name = key
                if namespace != "kube-system":
                    self.cluster.delete(kind, name, namespace)
        bed.wait_for(lambda: not _metadata(self.cluster, "crd"), "the CRDs to go", interval=0.05)
