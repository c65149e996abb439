"""The kinds of workload that volchart knows, and the readers for Kubernetes' and Volcano's own."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from volchart.errors import KeyPath
from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.labels import MIN_MEMBER_ANNOTATION
from volchart.model.resources import amounts, times
from volchart.workloads import operators, pod_sets
from volchart.workloads.model import Gang, PodRole, Setting, Workload, group_of, setting
from volchart.workloads.roles import cheapest, job_parallelism, template_role


class Kind(NamedTuple):
    api_version: str
    kind: str
    plural: str
    read: Callable[[Manifest], Workload]
    policed: bool = False  # whether the admission policies check the object itself, as well as its pods
    short_names: tuple[str, ...] = ()

    @property
    def api(self) -> kinds.Kind:
        return kinds.Kind(self.api_version, self.kind, self.plural)

    @property
    def group(self) -> str:
        return self.api.group


def _pod(manifest: Manifest) -> Workload:
    role = template_role(manifest, ())
    return Workload(manifest, (role,), None if role.group else Gang(("spec",), 1, role.requests), outer_metadata=())


def _templated(manifest: Manifest, owner: KeyPath = (), size: str = "replicas") -> Workload:
    """`owner` is the path of the object that owns the pods. An annotation on that object sets the size of the gang."""
    is_job = size == "parallelism"
    replicas = job_parallelism(manifest, owner) if is_job else count_at(manifest, *owner, "spec", size, default=1)
    role = template_role(manifest, (*owner, "spec", "template"), replicas=replicas)
    annotation = (*owner, "metadata", "annotations", MIN_MEMBER_ANNOTATION)
    owners = () if text_at(manifest, "kind") == "ReplicationController" else ((*owner, "metadata"),)
    members = count_at(manifest, *annotation, default=1) if owners else 1
    path = annotation if members > 1 else (*owner, "spec", "template", "spec")
    # If the manifest has no count, an autoscaler or a DaemonSet's nodes decide the number of pods.
    counted = is_job or text_at(manifest, *owner, "spec", size)
    gang = Gang(path, members, times(role.requests, members), replicas if counted else None)
    gang = replace(gang, sized_by="`parallelism` and `completions`") if is_job else gang
    outer = tuple(dict.fromkeys([("metadata",), (*owner, "metadata")]))
    return Workload(manifest, (role,), gang if replicas and not role.group else None, outer, owners)


def _volcano_job(manifest: Manifest, job: KeyPath = ()) -> Workload:
    spec = (*job, "spec")
    roles, floors = [], []
    for index, task in enumerate(list_at(manifest, *spec, "tasks")):
        template = (*spec, "tasks", index, "template")
        role = template_role(manifest, template, f"task {text_at(task, 'name') or index}", count_at(task, "replicas"))
        scheduler = setting(manifest, role.scheduler.path, (*spec, "schedulerName"))
        queue = setting(manifest, (*spec, "queue"))
        roles.append(replace(role, scheduler=scheduler, queue=queue, group="", implied_scheduler=None))
        floors.append(count_at(task, "minAvailable", default=role.replicas))
    members = count_at(manifest, *spec, "minAvailable") or sum(floors)
    # Volcano disregards the tasks' own minimums when the job's is below their sum.
    needs = cheapest(roles, members, floors if members >= sum(floors) else ())
    gang = Gang((*spec, "minAvailable"), members, needs, sum(role.replicas for role in roles))
    return Workload(manifest, tuple(roles), gang, tuple(dict.fromkeys([("metadata",), (*job, "metadata")])))


def _pod_group(manifest: Manifest) -> Workload:
    """A PodGroup has a queue but no scheduler, because its pods are defined in other objects."""
    role = PodRole("", ("metadata",), Setting((), ""), setting(manifest, ("spec", "queue")), implied_scheduler="")
    needs = amounts(map_at(manifest, "spec", "minResources"))
    gang = Gang(("spec", "minResources"), count_at(manifest, "spec", "minMember", default=1), needs)
    return Workload(manifest, (role,), gang, outer_metadata=())


def _job_flow(manifest: Manifest) -> Workload:
    """A JobFlow has nothing to check, because its JobTemplates define the pods."""
    return Workload(manifest, ())


_CRON_JOB_BODY = ("spec", "jobTemplate")
_BATCH, _FLOW = "batch.volcano.sh/v1alpha1", "flow.volcano.sh/v1alpha1"
_TRAINING_JOBS = ("TFJob", "PyTorchJob", "XGBoostJob", "PaddleJob", "MXJob", "JAXJob", "MPIJob")

JOB_TEMPLATE = Kind(_FLOW, "JobTemplate", "jobtemplates", _volcano_job, True, ("jt",))
KINDS = (
    Kind("v1", "Pod", "pods", _pod, True, ("po",)),
    Kind("v1", "ReplicationController", "replicationcontrollers", _templated, True, ("rc",)),
    Kind("apps/v1", "Deployment", "deployments", _templated, True, ("deploy",)),
    Kind("apps/v1", "ReplicaSet", "replicasets", _templated, True, ("rs",)),
    Kind("apps/v1", "StatefulSet", "statefulsets", _templated, True, ("sts",)),
    Kind("apps/v1", "DaemonSet", "daemonsets", _templated, True, ("ds",)),
    Kind("batch/v1", "Job", "jobs", partial(_templated, size="parallelism"), True),
    Kind(
        "batch/v1", "CronJob", "cronjobs", partial(_templated, owner=_CRON_JOB_BODY, size="parallelism"), True, ("cj",)
    ),
    Kind(_BATCH, "Job", "jobs", _volcano_job, True, ("vcjob", "vj")),
    Kind(_BATCH, "CronJob", "cronjobs", partial(_volcano_job, job=_CRON_JOB_BODY), True, ("cronvcjob", "cronvj")),
    Kind("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", _pod_group, True, ("pg",)),
    JOB_TEMPLATE,
    Kind(_FLOW, "JobFlow", "jobflows", _job_flow, False, ("jf",)),
    Kind(
        "sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications", operators.spark, False, ("sparkapp",)
    ),
    Kind(
        "sparkoperator.k8s.io/v1beta2",
        "ScheduledSparkApplication",
        "scheduledsparkapplications",
        partial(operators.spark, spec=("spec", "template")),
    ),
    Kind("ray.io/v1", "RayCluster", "rayclusters", operators.ray),
    Kind("ray.io/v1", "RayJob", "rayjobs", partial(operators.ray, cluster=("spec", "rayClusterSpec"))),
    Kind("ray.io/v1", "RayService", "rayservices", partial(operators.ray, cluster=("spec", "rayClusterConfig"))),
    *(Kind("kubeflow.org/v1", kind, f"{kind.lower()}s", operators.kubeflow) for kind in _TRAINING_JOBS),
    Kind("kubeflow.org/v2beta1", "MPIJob", "mpijobs", operators.kubeflow),
    Kind("flink.apache.org/v1beta1", "FlinkDeployment", "flinkdeployments", operators.flink, False, ("flinkdep",)),
    Kind(
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        "leaderworkersets",
        pod_sets.leader_worker_set,
        False,
        ("lws",),
    ),
    Kind("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", pod_sets.job_set),
    Kind("trainer.kubeflow.org/v1alpha1", "TrainJob", "trainjobs", pod_sets.train_job),
    Kind("workload.serving.volcano.sh/v1alpha1", "ModelServing", "modelservings", pod_sets.model_serving),
    Kind("mindxdl.gitee.com/v1", "AscendJob", "ascendjobs", pod_sets.ascend_job, False, ("acjob",)),
)

_BY_NAME = {(kind.group, kind.kind.lower()): kind for kind in KINDS}


def kind_of(manifest: Manifest) -> Kind | None:
    """Looks up the object's kind, ignoring the API version and the letter case."""
    if not text_at(manifest, "apiVersion"):
        return None
    return _BY_NAME.get((group_of(manifest).lower(), text_at(manifest, "kind").lower()))


def read_workload(manifest: Manifest) -> Workload | None:
    """None for an object that makes no pods, or whose kind is unknown."""
    kind = kind_of(manifest)
    return kind.read(manifest) if kind else None
