"""Why a Deployment is not up."""

from volchart.checks.health import pod_trouble, rollout_trouble
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.model import kinds
from volchart.model.objects import namespace_of, selector_of


def deployment_trouble(kube: Kube, deployment: Manifest) -> str:
    """Empty once it is rolled out. A pod's reason says more than the Deployment's own."""
    if not (cause := rollout_trouble(deployment)):
        return ""
    labels = ",".join(f"{key}={value}" for key, value in selector_of(deployment).items())
    return pod_trouble(kube.list(kinds.POD, namespace_of(deployment), labels=labels)) or cause
