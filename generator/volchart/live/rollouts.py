"""Finding out why a Deployment is not ready."""

from collections.abc import Iterator

from volchart.checks.health import pod_trouble, rollout_trouble
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.model import kinds
from volchart.model.objects import namespace_of, selector_of


def deployment_trouble(kube: Kube, deployment: Manifest) -> str:
    """Empty once the Deployment is rolled out. A pod's reason is preferred, because it is more exact."""
    if not (cause := rollout_trouble(deployment)):
        return ""
    return pod_trouble(pods_of(kube, deployment)) or cause


def pods_of(kube: Kube, workload: Manifest) -> Iterator[Manifest]:
    labels = ",".join(f"{key}={value}" for key, value in selector_of(workload).items())
    return kube.list(kinds.POD, namespace_of(workload), labels=labels)
