"""Readers for the workloads of operators: Spark, Ray, Kubeflow and Flink."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from decimal import Decimal

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model.components import VOLCANO
from volchart.model.fields import count_at, list_at, map_at, text_at, true_at
from volchart.model.labels import GROUP_ANNOTATION, QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.model.resources import Amounts, amounts, largest, times, total
from volchart.workloads.model import Gang, PodRole, Setting, Workload, group_of, setting
from volchart.workloads.queue_keys import named_queues
from volchart.workloads.roles import cheapest, template_role

_SUBMITTER = "submitter"


def whole_gang(path: KeyPath, roles: list[PodRole]) -> Gang:
    needs = total(times(role.requests, role.replicas) for role in roles)
    return Gang(path, sum(role.replicas for role in roles), needs)


def _names_a_queue(manifest: Manifest) -> bool:
    """Whether the object's own metadata names a queue, even with a misspelt key."""
    return any(named_queues(manifest, ("metadata",)))


def _jvm_requests(cores: str, memory: str) -> Amounts:
    """A lower bound for the requests, as it leaves out the operator's overhead. In a JVM size, `m` means mebibytes."""
    size = re.fullmatch(r"(\d{1,12}) ?([kmgt])i?b?", memory.lower())
    return amounts({"cpu": cores}) | ({"memory": Decimal(size[1]) * 1024 ** " kmgt".index(size[2])} if size else {})


def spark(manifest: Manifest, spec: KeyPath = ("spec",)) -> Workload:
    options = (*spec, "batchSchedulerOptions")
    batch, queue = setting(manifest, (*spec, "batchScheduler")), setting(manifest, (*options, "queue"))
    names = ("executor",) if text_at(manifest, *spec, "mode") == "client" else ("driver", "executor")
    roles = [_spark_role(manifest, spec, name) for name in names]
    if batch.value not in ("", VOLCANO) and (batch.value == "yunikorn" or not queue.value):
        return Workload(manifest, (), outer_metadata=())  # another batch scheduler, with queues of its own
    if not (batch.value or queue.value or _names_a_queue(manifest)):
        return Workload(manifest, tuple(roles))
    roles = [replace(role, scheduler=batch, operator="the Spark operator") for role in roles]
    if roles[0].group:
        return Workload(manifest, tuple(roles))
    gang = whole_gang((*spec, "executor", "instances"), roles)
    if stated := amounts(map_at(manifest, *options, "resources")):
        gang = replace(gang, path=(*options, "resources"), needs=stated)
    return Workload(manifest, tuple(replace(role, queue=queue, group="") for role in roles), gang)


def _spark_role(manifest: Manifest, spec: KeyPath, name: str) -> PodRole:
    place, settings = (*spec, name), map_at(manifest, *spec, name)
    templated = template_role(manifest, (*place, "template"))
    group = text_at(settings, "annotations", GROUP_ANNOTATION) or templated.group
    key = ("labels", QUEUE_LABEL) if group else ("annotations", QUEUE_ANNOTATION)
    cores = text_at(settings, "coreRequest") or text_at(settings, "cores")
    gpus = {text_at(settings, "gpu", "name"): text_at(settings, "gpu", "quantity")}
    return PodRole(
        name,
        place,
        setting(manifest, templated.scheduler.path, (*place, "schedulerName")),
        setting(manifest, templated.queue.path, (*place, *key)),
        group,
        replicas=count_at(settings, "instances", default=1),
        requests=_jvm_requests(cores, text_at(settings, "memory")) | amounts(gpus),
    )


def ray(manifest: Manifest, cluster: KeyPath = ("spec",)) -> Workload:
    roles = []
    if map_at(manifest, *cluster):  # a RayJob may use a cluster that is already there
        roles.append(template_role(manifest, (*cluster, "headGroupSpec", "template"), "head"))
    size = "minReplicas" if true_at(manifest, *cluster, "enableInTreeAutoscaling") else "replicas"
    for index, group in enumerate(list_at(manifest, *cluster, "workerGroupSpecs")):
        replicas = count_at(group, size) * count_at(group, "numOfHosts", default=1)
        name = f"worker group {text_at(group, 'groupName') or index}"
        roles.append(template_role(manifest, (*cluster, "workerGroupSpecs", index, "template"), name, replicas))
    gang = None
    if text_at(manifest, "metadata", "labels", "ray.io/scheduler-name") == VOLCANO or _names_a_queue(manifest):
        roles = _under_kuberay(manifest, roles)
        gang = whole_gang((*cluster, "workerGroupSpecs"), roles)
    # Before 1.5, KubeRay leaves the submitter as it is written.
    if map_at(manifest, "spec", "submitterPodTemplate"):
        roles.append(template_role(manifest, ("spec", "submitterPodTemplate"), _SUBMITTER))
    return Workload(manifest, tuple(roles), gang)


def _under_kuberay(manifest: Manifest, roles: Sequence[PodRole]) -> list[PodRole]:
    queue = setting(manifest, ("metadata", "labels", QUEUE_LABEL))
    forced = Setting(queue.path, VOLCANO)
    return [
        role if role.name == _SUBMITTER else replace(role, scheduler=forced, queue=queue, group="", operator="KubeRay")
        for role in roles
    ]


def with_volcano_support(manifest: Manifest, roles: Sequence[PodRole]) -> list[PodRole]:
    """The roles as KubeRay runs them with its Volcano support on.

    Only Ray workloads that name no queue, PodGroup or other scheduler are changed.
    """
    names_something = any(role.queue.value or role.group or role.scheduler.value not in ("", VOLCANO) for role in roles)
    return list(roles) if group_of(manifest) != "ray.io" or names_something else _under_kuberay(manifest, roles)


def as_operator_runs_it(workload: Workload, groups: Container[tuple[str, str]]) -> Workload:
    """Removes a live RayJob's submitter role, since KubeRay adds that pod to the gang.

    KubeRay before 1.5 does not, and is recognised by a PodGroup that is named after the RayCluster.
    """
    old_group = workload.namespace, f"ray-{text_at(workload.manifest, 'status', 'rayClusterName')}-pg"
    if workload.kind != "RayJob" or not any(role.operator for role in workload.roles) or old_group in groups:
        return workload
    return replace(workload, roles=tuple(role for role in workload.roles if role.name != _SUBMITTER))


def kubeflow(manifest: Manifest) -> Workload:
    roles = [
        template_role(manifest, ("spec", field, name, "template"), name, count_at(replica, "replicas", default=1))
        for field in map_at(manifest, "spec")
        if field.lower().endswith("replicaspecs")
        for name, replica in map_at(manifest, "spec", field).items()
    ]
    policy = ("spec", "runPolicy", "schedulingPolicy")
    if not (map_at(manifest, *policy) or _names_a_queue(manifest)):
        return Workload(manifest, tuple(roles))
    queue = setting(manifest, (*policy, "queue"))
    if text_at(manifest, "apiVersion").endswith("/v2beta1"):  # the MPI operator, which also reads the job's annotation
        queue = setting(manifest, queue.path, ("metadata", "annotations", QUEUE_ANNOTATION), queue.path)
        roles = [replace(role, scheduler=Setting(queue.path, VOLCANO), operator="the MPI operator") for role in roles]
    roles = [replace(role, queue=queue, group="", implied_scheduler=VOLCANO) for role in roles]
    pods = sum(role.replicas for role in roles)
    members = count_at(manifest, *policy, "minAvailable") or pods
    needs = amounts(map_at(manifest, *policy, "minResources")) or cheapest(roles, members)
    return Workload(manifest, tuple(roles), Gang((*policy, "minAvailable"), members, needs, pods))


def flink(manifest: Manifest) -> Workload:
    """The pod template of the job manager or the task manager overrides the common template."""
    common = template_role(manifest, ("spec", "podTemplate"))
    roles = []
    for name in ("jobManager", "taskManager"):
        own = template_role(manifest, ("spec", name, "podTemplate"), name)
        fallback = own if map_at(manifest, "spec", name, "podTemplate") else common
        resource = map_at(manifest, "spec", name, "resource")
        group = own.group or common.group
        queue = setting(manifest, own.queue.path, common.queue.path, fallback.queue.path)
        scheduler = setting(manifest, own.scheduler.path, common.scheduler.path, fallback.scheduler.path)
        roles.append(
            replace(
                own,
                # A manager with its own queue gets its own scheduler, so a fix does not affect the other manager.
                scheduler=scheduler._replace(path=own.scheduler.path) if own.queue.value else scheduler,
                queue=_flink_option(manifest, name) or queue,
                group=group,
                requests=_jvm_requests(text_at(resource, "cpu"), text_at(resource, "memory")),
            )
        )
    # Each pod gets a PodGroup of its own, so the gang is the largest pod.
    together = len({role.queue.value for role in roles}) == 1 and not any(role.group for role in roles)
    gang = Gang(("spec", "taskManager", "resource"), 1, largest(*(role.requests for role in roles)))
    return Workload(manifest, tuple(roles), gang if together else None, (("metadata",), common.metadata))


def _flink_option(manifest: Manifest, role: str) -> Setting | None:
    path = ("spec", "flinkConfiguration", f"kubernetes.{role.lower()}.annotations")
    found = re.search(rf"{re.escape(QUEUE_ANNOTATION)}: *([^,\s]+)", text_at(manifest, *path))
    return Setting(path, found[1]) if found else None
