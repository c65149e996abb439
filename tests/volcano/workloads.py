"""The workloads that tests send to a running Volcano."""

GROUP = "scheduling.k8s.io/group-name"
QUEUE = "scheduling.volcano.sh/queue-name"


def pod_spec(cpu=1, **fields):
    return {"containers": [{"name": "work", "image": "work", "resources": {"requests": {"cpu": str(cpu)}}}], **fields}


def pod(name, *, app=None, annotations=None, **fields):
    about = {"name": name, "labels": {"app": app or name}, "annotations": annotations or {}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": about, "spec": pod_spec(**fields)}


def pod_group(name, queue, cpu=1):
    return {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "metadata": {"name": name},
        "spec": {"queue": queue, "minMember": 1, "minResources": {"cpu": str(cpu)}},
    }


def queue(name, **spec):
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": name}, "spec": spec}


def vcjob(name, scheduler, queue, *, replicas=2, cpu=1):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(cpu, restartPolicy="Never")}
    spec = {"schedulerName": scheduler, "queue": queue, "minAvailable": replicas}
    return {
        "apiVersion": "batch.volcano.sh/v1alpha1",
        "kind": "Job",
        "metadata": {"name": name},
        "spec": spec | {"tasks": [{"name": "task", "replicas": replicas, "template": template}]},
    }


def equipped_vcjob(name, scheduler, queue):
    """Its controller must also make a Service, a NetworkPolicy, a ConfigMap and a Secret."""
    job = vcjob(name, scheduler, queue)
    job["spec"]["plugins"] = {"env": [], "svc": [], "ssh": []}
    return job


def deployment(name, scheduler, queue, *, replicas=2, **pod_fields):
    about = {"labels": {"app": name}, "annotations": {QUEUE: queue}}
    template = {"metadata": about, "spec": pod_spec(schedulerName=scheduler, **pod_fields)}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template},
    }


def job_flow(first, second, scheduler, queue):
    """Two JobTemplates, and a JobFlow that runs one after the other."""
    api = {"apiVersion": "flow.volcano.sh/v1alpha1"}
    templates = [vcjob(name, scheduler, queue) | api | {"kind": "JobTemplate"} for name in (first, second)]
    spec = {
        "jobRetainPolicy": "retain",
        "flows": [{"name": first}, {"name": second, "dependsOn": {"targets": [first]}}],
    }
    return [*templates, api | {"kind": "JobFlow", "metadata": {"name": f"{first}-flow"}, "spec": spec}]


def stateful_set(name, scheduler, queue):
    return deployment(name, scheduler, queue) | {"kind": "StatefulSet"}


def batch_job(name, scheduler, queue):
    template = deployment(name, scheduler, queue, restartPolicy="Never")["spec"]["template"]
    spec = {"parallelism": 2, "template": template}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}
