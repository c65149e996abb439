"""Whether live objects are up, and if not, why."""

from collections.abc import Iterable

from volchart.files.manifests import Manifest
from volchart.kube.objects import condition, dig, name_of


def crd_trouble(crd: Manifest) -> str:
    """Empty once it is established."""
    established = condition(crd, "Established")
    if established.get("status") == "True":
        return ""
    return condition(crd, "NamesAccepted").get("message") or "not established"


def rollout_trouble(deployment: Manifest) -> str:
    """Empty once every replica is of the present template and available, as for `kubectl rollout status`."""
    status, wanted = deployment.get("status") or {}, deployment["spec"].get("replicas", 1)
    updated, available = status.get("updatedReplicas", 0), status.get("availableReplicas", 0)
    if refused := condition(deployment, "ReplicaFailure").get("message"):
        return str(refused)
    if status.get("observedGeneration", 0) < deployment["metadata"]["generation"]:
        return "its rollout has not begun"
    if updated < wanted:
        return f"{updated} of {wanted} pods are updated"
    if available < wanted:
        return f"{available} of {wanted} pods are available"
    return "its new pods are not yet available" if status.get("replicas", 0) > updated else ""


def pod_trouble(pods: Iterable[Manifest]) -> str:
    """The first reason that one of them gives for not running."""
    for pod in pods:
        scheduled = condition(pod, "PodScheduled")
        if scheduled.get("status") == "False":
            return f"pod {name_of(pod)} has no node: {scheduled.get('message') or scheduled.get('reason')}"
        for key in ("initContainerStatuses", "containerStatuses"):
            for container in dig(pod, "status", key) or ():
                waiting = dig(container, "state", "waiting") or {}
                if waiting.get("reason") not in (None, "PodInitializing", "ContainerCreating"):
                    detail = f": {waiting['message']}" if waiting.get("message") else ""
                    return f"container {container['name']} of pod {name_of(pod)} is in {waiting['reason']}{detail}"
    return ""


def selector_of(deployment: Manifest) -> str:
    labels = dig(deployment, "spec", "selector", "matchLabels") or {}
    return ",".join(f"{key}={value}" for key, value in labels.items())
