"""Whether live objects are up, and if not, why."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.kube.objects import condition, dig, name_of, namespace_of, selector_of


def crd_trouble(crd: Manifest) -> str:
    """Empty once it is established."""
    if condition(crd, "Established").get("status") == "True":
        return ""
    names = condition(crd, "NamesAccepted")
    return (names.get("status") == "False" and names.get("message")) or "not established"


def deployment_trouble(kube: Kube, deployment: Manifest) -> str:
    """Empty once it is rolled out. A pod's reason says more than the Deployment's own."""
    if not (cause := _rollout_trouble(deployment)):
        return ""
    labels = ",".join(f"{key}={value}" for key, value in selector_of(deployment).items())
    return _pod_trouble(kube.list(kinds.POD, namespace_of(deployment), labels=labels)) or cause


def _rollout_trouble(deployment: Manifest) -> str:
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


def _pod_trouble(pods: Iterable[Manifest]) -> str:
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


def lease_holder(lease: Manifest | None, now: datetime) -> str:
    """Empty if nobody has renewed it in time."""
    renewed = dig(lease, "spec", "renewTime")
    lasts = timedelta(seconds=dig(lease, "spec", "leaseDurationSeconds") or 15)
    fresh = renewed and datetime.fromisoformat(renewed) + lasts > now
    return str(dig(lease, "spec", "holderIdentity") or "") if fresh else ""
