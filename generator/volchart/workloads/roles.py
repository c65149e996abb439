"""Helpers for the readers of all kinds, which turn a pod template into a role and size a gang."""

from collections.abc import Sequence

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model.fields import count_at, map_at, text_at
from volchart.model.labels import GROUP_ANNOTATION, QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.model.objects import controller_of, uid_of
from volchart.model.resources import ZERO, Amounts, pod_requests
from volchart.workloads.model import PodRole, setting

# Volcano's controller rewrites the PodGroups of these kinds from their pods, which undoes a namespace's queue.
_REWRITTEN = {"Deployment", "ReplicaSet", "StatefulSet"}


def template_role(manifest: Manifest, template: KeyPath, name: str = "", replicas: int = 1) -> PodRole:
    """The role for a pod template that no operator changes before the pods are created."""
    metadata = (*template, "metadata")
    annotations = (*metadata, "annotations")
    group = text_at(manifest, *annotations, GROUP_ANNOTATION)
    if not template and _has_automatic_group(manifest):
        group = ""
    recorded = ((*annotations, QUEUE_LABEL), (*metadata, "labels", QUEUE_LABEL))
    return PodRole(
        name,
        metadata,
        setting(manifest, (*template, "spec", "schedulerName")),
        setting(manifest, *recorded) if group else setting(manifest, (*annotations, QUEUE_ANNOTATION)),
        group,
        takes_namespace_queue=not {text_at(manifest, "kind"), text_at(controller_of(manifest), "kind")} & _REWRITTEN,
        replicas=replicas,
        requests=pod_requests(map_at(manifest, *template, "spec")),
    )


def job_parallelism(manifest: Manifest, job: KeyPath) -> int:
    """How many pods a Kubernetes Job runs at the same time."""
    parallelism = count_at(manifest, *job, "spec", "parallelism", default=1)
    return min(parallelism, count_at(manifest, *job, "spec", "completions", default=parallelism))


def _has_automatic_group(pod: Manifest) -> bool:
    """Whether Volcano's controller tied this live pod to a PodGroup after it was admitted."""
    uids = [uid_of(pod), text_at(controller_of(pod), "uid")]
    return text_at(pod, "metadata", "annotations", GROUP_ANNOTATION) in [f"podgroup-{uid}" for uid in uids if uid]


def cheapest(roles: Sequence[PodRole], members: int, floors: Sequence[int] = ()) -> Amounts:
    """The smallest amount of each resource that `members` pods need, with at least `floors` pods of each role."""
    floors = floors or [0] * len(roles)
    needs = {}
    for name in {name for role in roles for name in role.requests}:
        costs = [role.requests.get(name, ZERO) for role in roles]
        need = sum((cost * floor for cost, floor in zip(costs, floors, strict=True)), ZERO)
        missing = members - sum(floors)
        spare = (role.replicas - floor for role, floor in zip(roles, floors, strict=True))
        for cost, available in sorted(zip(costs, spare, strict=True)):
            taken = max(0, min(missing, available))
            need, missing = need + cost * taken, missing - taken
        needs[name] = need
    return needs
