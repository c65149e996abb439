"""A profile, and builders for the workloads that tests judge against it."""

PROFILE = """\
apiVersion: volchart/v1
name: prod
type: full-stack
volcano: {version: 1.15.1}
crds: {source: builtin}
schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}
    queues:
      - {name: q1, capability: {cpu: 8, memory: 16Gi}}
      - {name: eng, capability: {cpu: 10}}
      - {name: eng-dev, parent: eng}
      - {name: "no"}
  - name: spark
    nodePool: {label: pool, values: [spark]}
    route: {namespaces: [data]}
    queues:
      - {name: etl, capability: {cpu: 4}, namespaces: [data, reports]}
      - {name: adhoc}
  - name: solo
    nodePool: {label: pool, values: [solo]}
    queues: [{name: only}]
  - {name: binpack, engine: kube-scheduler, version: 1.34.3}
"""

QUEUE = "scheduling.volcano.sh/queue-name"
QUEUE_LABEL = "volcano.sh/queue-name"
GROUP = "scheduling.k8s.io/group-name"
MIN_MEMBER = "scheduling.volcano.sh/group-min-member"

DEPLOYMENT = """\
# The web tier, café edition
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    scheduling.volcano.sh/queue-name: q1  # agreed with ops
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      # one container
      containers:
        - name: web
          image: 'nginx'
          resources: {requests: {cpu: 1}}
"""

FIXED_DEPLOYMENT = """\
# The web tier, café edition
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      annotations:
        scheduling.volcano.sh/queue-name: q1  # agreed with ops
      labels: {app: web}
    spec:
      schedulerName: volcano
      # one container
      containers:
        - name: web
          image: 'nginx'
          resources: {requests: {cpu: 1}}
"""


def without_blanks(**fields):
    return {key: value for key, value in fields.items() if value}


def template(scheduler=None, queue=None, *, cpu=1, annotations=None, labels=None, **spec):
    annotations = ({QUEUE: queue} if queue else {}) | (annotations or {})
    container = {"name": "work", "image": "work", "resources": {"requests": {"cpu": str(cpu)}}}
    return {
        "metadata": without_blanks(labels={"app": "work", **(labels or {})}, annotations=annotations),
        "spec": without_blanks(schedulerName=scheduler, containers=[container]) | spec,
    }


def manifest(api_version, kind, spec, name="work", **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": without_blanks(name=name, **metadata), "spec": spec}


def pod(pods, name="work", **metadata):
    return manifest(
        "v1",
        "Pod",
        pods["spec"] | {"restartPolicy": pods["spec"].get("restartPolicy", "Never")},
        name,
        **pods["metadata"] | metadata,
    )


def deployment(pods, name="work", *, kind="Deployment", replicas=2, **metadata):
    pods = pods | {"metadata": pods["metadata"] | {"labels": pods["metadata"]["labels"] | {"app": name}}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pods}
    return manifest("apps/v1", kind, spec | ({} if kind == "DaemonSet" else {"replicas": replicas}), name, **metadata)


def job(pods, name="work", **metadata):
    spec = {"template": pods | {"spec": pods["spec"] | {"restartPolicy": "Never"}}}
    return manifest("batch/v1", "Job", spec, name, **metadata)


def scheduled(inner, **metadata):
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": inner["spec"]}}
    return manifest(inner["apiVersion"], "CronJob", spec, **metadata)


def vcjob(scheduler=None, queue=None, name="work", *, pods=None, replicas=2, minimum=None, **metadata):
    task = {"name": "task", "replicas": replicas, "template": pods or template()}
    spec = without_blanks(schedulerName=scheduler, queue=queue, minAvailable=minimum, tasks=[task])
    return manifest("batch.volcano.sh/v1alpha1", "Job", spec, name, **metadata)


def pod_group(queue, name="group", *, cpu=None, members=1, **metadata):
    spec = without_blanks(queue=queue, minMember=members, minResources=cpu and {"cpu": str(cpu)})
    return manifest("scheduling.volcano.sh/v1beta1", "PodGroup", spec, name, **metadata)


def spark(queue=None, batch="volcano", *, executors=1, **metadata):
    spec = without_blanks(batchScheduler=batch, batchSchedulerOptions=without_blanks(queue=queue))
    roles = {"driver": {"cores": 1, "memory": "512m"}, "executor": {"cores": 1, "instances": executors, "memory": "1g"}}
    return manifest("sparkoperator.k8s.io/v1beta2", "SparkApplication", spec | roles, **metadata)


def ray_spec(workers=1):
    group = {"groupName": "cpu", "replicas": workers, "template": template()}
    return {"headGroupSpec": {"template": template()}, "workerGroupSpecs": [group]}


def ray_job(submitter, **metadata):
    return manifest(
        "ray.io/v1", "RayJob", {"rayClusterSpec": ray_spec(), "submitterPodTemplate": submitter}, **metadata
    )


def pytorch(queue=None, pods=None, *, workers=1, **metadata):
    roles = {"Master": 1, "Worker": workers}
    replicas = {name: {"replicas": count, "template": pods or template()} for name, count in roles.items()}
    spec = without_blanks(pytorchReplicaSpecs=replicas, runPolicy=queue and {"schedulingPolicy": {"queue": queue}})
    return manifest("kubeflow.org/v1", "PyTorchJob", spec, **metadata)


def flink(common=None, job_manager=None, task_manager=None, **metadata):
    managers = {
        name: without_blanks(resource={"cpu": 1, "memory": "2048m"}, podTemplate=pods)
        for name, pods in {"jobManager": job_manager, "taskManager": task_manager}.items()
    }
    spec = without_blanks(podTemplate=common) | managers
    return manifest("flink.apache.org/v1beta1", "FlinkDeployment", spec, **metadata)
