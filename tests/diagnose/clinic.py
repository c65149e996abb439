"""A real API server with nothing running in it, whose state a test writes by hand, and doctor's view of that."""

import shlex
from dataclasses import dataclass

from tests.bed import Cluster, Volchart


@dataclass
class Clinic:
    cluster: Cluster
    volchart: Volchart
    profile: tuple = ()  # doctor's argument, if it has one

    def findings(self, *args):
        result = self.volchart("doctor", *self.profile, "-o", "json", *args, code=None)
        found = result.json()["findings"]
        assert result.code == (1 if found else 0)
        return found

    def finding(self, rule, subject):
        """The cluster's only finding."""
        found = self.findings()
        assert [(each["rule"], each["object"]) for each in found] == [(rule, subject)], found
        return found[0]

    def run(self, *commands):
        for command in commands:
            program, *words = shlex.split(command)
            if program == "kubectl":
                self.cluster.kubectl(*words)
            else:
                self.volchart(*words, "--yes", "--no-wait")

    def follow(self, finding, *, then_start=False):
        """Runs the finding's commands, after which the cluster must be healthy."""
        assert finding["commands"]
        self.run(*finding["commands"])
        if then_start:
            self.start_pods()
        assert self.findings() == []

    def start_pods(self):
        """Reports each Deployment as a kubelet and the controllers would once its pods are up."""
        for each in self.cluster.list("Deployment"):
            about, count = each["metadata"], each["spec"]["replicas"]
            status = {"replicas": count, "readyReplicas": count}
            self.cluster.patch(
                "Deployment", about["name"], {"status": status}, about["namespace"], subresource="status"
            )

    def why(self, workload, *args):
        return self.volchart("why", workload, "-o", "json", *args).json()


def storage_class(name, provisioner, mode="WaitForFirstConsumer"):
    kind = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}}
    return kind | {"provisioner": provisioner, "volumeBindingMode": mode}


def claim(name, class_name):
    spec = {
        "storageClassName": class_name,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


def mounting(name):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


def queue(name, labels=None, **spec):
    kind = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue"}
    return kind | {"metadata": {"name": name, "labels": labels or {}}, "spec": spec}


def owned_by(owner):
    about = {key: owner["metadata"][key] for key in ("name", "uid")}
    return [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], **about, "controller": True}]


def let_user_read(cluster, *resources, namespace="default", verbs=("get", "list")):
    """Gives the cluster's plain user these rights in one namespace, or with `namespace=None` in all."""
    scope = "" if namespace else "Cluster"
    kind = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "reader"}}
    rule = {"apiGroups": ["*"], "resources": list(resources), "verbs": list(verbs)}
    cluster.apply(kind | {"kind": f"{scope}Role", "rules": [rule]}, namespace)
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": f"{scope}Role", "name": "reader"}
    subjects = [{"kind": "User", "name": "user"}]
    cluster.apply(kind | {"kind": f"{scope}RoleBinding", "roleRef": role, "subjects": subjects}, namespace)
