"""What the tests of real engines share: a cluster in which pods become ready, and what must outlive a release."""

import contextlib

from tests import bed
from tests.publish.profiles import PRIMARY, SPARK, full_stack, installable
from tests.publish.registries import PASSWORD, USER, path_with

JOB = {
    "apiVersion": "batch.volcano.sh/v1alpha1",
    "kind": "Job",
    "metadata": {"name": "nightly"},
    "spec": {
        "schedulerName": "spark",
        "queue": "etl",
        "tasks": [{"name": "a", "replicas": 1, "template": {"spec": {"containers": [{"name": "a", "image": "a"}]}}}],
    },
}


@contextlib.contextmanager
def empty_cluster(*, real_volcano=False):
    if real_volcano:
        bed.need_volcano("1.15.1")
    with bed.Cluster() as cluster, bed.Kubelet(cluster, pretend=not real_volcano):
        yield cluster


def stack_profile(path, *, real_volcano=False):
    """For real Volcano it has a tree of queues, whose child the webhook may refuse until the parent is there."""
    if not real_volcano:
        return installable(path)
    tree = [{"name": "research"}, {"name": "vision", "parent": "research"}]
    schedulers = [PRIMARY | {"queues": tree}, SPARK]
    return full_stack(path, exact_crds=True, ownership={"view": "private"}, schedulers=schedulers)


def publish(volchart, profile, url, *flags):
    login, env = ("--username", USER, "--password-stdin"), {"PATH": path_with(bed.Helm(4), "cosign")}
    volchart("publish", profile, url, "--plain-http", *login, *flags, stdin=PASSWORD, env=env)


def lasting(cluster):
    """The UIDs of all that no engine may delete."""
    objects = [*cluster.list("CustomResourceDefinition"), *cluster.list("Queue"), *cluster.list("vcjob")]
    return {
        item["metadata"]["name"]: item["metadata"]["uid"]
        for item in objects
        if "deletionTimestamp" not in item["metadata"]
    }


def arguments_of(cluster, deployment, namespace):
    return cluster.get("Deployment", deployment, namespace)["spec"]["template"]["spec"]["containers"][0]["args"]


def deployments(cluster):
    """Their UIDs, which an uninstall would change."""
    return {item["metadata"]["name"]: item["metadata"]["uid"] for item in cluster.list("Deployment")}
