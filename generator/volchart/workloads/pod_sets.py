"""Readers for the kinds that start pods in sets: LeaderWorkerSet, JobSet, TrainJob, ModelServing and AscendJob."""

from dataclasses import replace

from volchart.files.manifests import Manifest
from volchart.model.components import VOLCANO
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.labels import QUEUE_ANNOTATION
from volchart.workloads.model import PodRole, Setting, Workload, setting
from volchart.workloads.operators import kubeflow, whole_gang
from volchart.workloads.queue_keys import named_queues
from volchart.workloads.roles import job_parallelism, template_role

_OWN_QUEUE = ("metadata", "annotations", QUEUE_ANNOTATION)
_OWN_SCHEDULER = ("spec", "schedulerName")


def leader_worker_set(manifest: Manifest) -> Workload:
    """With gang scheduling, the queue is an annotation on the set itself. Otherwise the pods' annotations apply."""
    group = ("spec", "leaderWorkerTemplate")
    size = count_at(manifest, *group, "size", default=1)
    roles = [template_role(manifest, (*group, "leaderTemplate"), "leader")]
    roles = roles if map_at(manifest, *group, "leaderTemplate") else []
    roles.append(template_role(manifest, (*group, "workerTemplate"), "worker", max(0, size - len(roles))))
    if not any(named_queues(manifest, ("metadata",))):
        return Workload(manifest, tuple(roles))
    roles = [replace(role, queue=setting(manifest, _OWN_QUEUE), group="") for role in roles]
    return Workload(manifest, tuple(roles), whole_gang((*group, "size"), roles))


def job_set(manifest: Manifest) -> Workload:
    """Each of its Jobs gets a PodGroup of its own."""
    jobs = [("spec", "replicatedJobs", i, "template") for i in range(len(list_at(manifest, "spec", "replicatedJobs")))]
    roles = [
        template_role(
            manifest,
            (*job, "spec", "template"),
            f"job {text_at(manifest, *job[:-1], 'name') or job[2]}",
            job_parallelism(manifest, job) * count_at(manifest, *job[:-1], "replicas", default=1),
        )
        for job in jobs
    ]
    owners = tuple((*job, "metadata") for job in jobs)
    return Workload(manifest, tuple(roles), pod_owners=owners)


def train_job(manifest: Manifest) -> Workload:
    """The training runtime defines the pods and the scheduler. It also sets the queue, unless the job names one."""
    if not any(any(named_queues(manifest, place)) for place in (("metadata",), ("spec",))):
        return Workload(manifest, ())
    queue = setting(manifest, ("spec", "annotations", QUEUE_ANNOTATION))
    return Workload(manifest, (PodRole("", ("spec",), Setting((), ""), queue, implied_scheduler=""),))


def model_serving(manifest: Manifest) -> Workload:
    """Each replica of a role is an entry pod and its workers.

    The gang has all replicas, unless `gangPolicy` lowers that.
    """
    template, roles = ("spec", "template"), []
    for index, role in enumerate(list_at(manifest, *template, "roles")):
        place, name = (*template, "roles", index), text_at(role, "name") or str(index)
        copies = count_at(role, "replicas", default=1)
        copies = min(copies, count_at(manifest, *template, "gangPolicy", "minRoleReplicas", name, default=copies))
        roles.append(template_role(manifest, (*place, "entryTemplate"), f"{name} entry", copies))
        if map_at(role, "workerTemplate"):
            workers = copies * count_at(role, "workerReplicas")
            roles.append(template_role(manifest, (*place, "workerTemplate"), f"{name} worker", workers))
    scheduler, queue = setting(manifest, _OWN_SCHEDULER), setting(manifest, _OWN_QUEUE)
    roles = [
        replace(role, scheduler=scheduler, queue=queue, group="", implied_scheduler=VOLCANO)
        for role in roles or [template_role(manifest, template)]
    ]
    return Workload(manifest, tuple(roles), whole_gang((*template, "roles"), roles))


def ascend_job(manifest: Manifest) -> Workload:
    """An AscendJob has the layout of a Kubeflow job, plus one scheduler name for all its pods."""
    workload = kubeflow(manifest)
    queue = setting(manifest, ("spec", "runPolicy", "schedulingPolicy", "queue"))
    bare = PodRole("", ("metadata",), Setting(_OWN_SCHEDULER, ""), queue, implied_scheduler=VOLCANO)
    roles = [
        replace(role, scheduler=setting(manifest, role.scheduler.path, _OWN_SCHEDULER))
        for role in workload.roles or (bare,)
    ]
    gang = workload.gang if workload.roles else None
    return replace(workload, roles=tuple(roles), gang=gang)
