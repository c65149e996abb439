"""A cluster, a Helm and the command line together, with short ways to write profiles and workloads."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from tests import bed

QUEUE_ANNOTATION = "scheduling.volcano.sh/queue-name"
NO_ADMISSION = {"enabled": False}
UNVALIDATED = "--disable-openapi-validation"  # which checks nothing here, and takes much of Helm's time
LOCK = ("Lease", "volchart-lock")
# Every combination, and a kill after every write, which takes many times as long.
EXHAUSTIVE = os.environ.get("VOLCHART_TEST_EVERY_WRITE") == "1"
_WEBHOOK = ("ValidatingWebhookConfiguration", "volcano-admission-service-jobs-validate")
_CA_BUNDLE = "Y2VydGlmaWNhdGU="


def scheduler(name, *queues, **settings):
    """A queue is a name or a whole entry."""
    entries = [{"name": queue} if isinstance(queue, str) else queue for queue in queues]
    return {"name": name, "nodePool": {"label": "pool", "values": [name]}, "queues": entries, **settings}


def full_stack(*schedulers, name="prod", version="1.15.1", exact=False, **settings):
    crds = {"source": str(bed.official_manifest(version)) if exact else "builtin"}
    return _profile(name, "full-stack", version, **{"crds": crds, "schedulers": schedulers, **settings})


def scheduler_only(*schedulers, name="team", version="1.15.1", **settings):
    return _profile(name, "scheduler-only", version, schedulers=schedulers, **settings)


def _profile(name, kind, version, **settings):
    return {"apiVersion": "volchart/v1", "name": name, "type": kind, "volcano": {"version": version}, **settings}


def queue(name, **spec):
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": name}, "spec": spec}


def pod_spec(scheduler_name, cpu="1", **fields):
    containers = [{"name": "main", "image": "busybox", "resources": {"requests": {"cpu": cpu}}}]
    return {"schedulerName": scheduler_name, "containers": containers, **fields}


def job(name, scheduler_name="volcano", queue_name="default"):
    task = {"name": "work", "replicas": 2, "template": {"spec": pod_spec(scheduler_name, restartPolicy="Never")}}
    spec = {"schedulerName": scheduler_name, "queue": queue_name, "minAvailable": 2, "tasks": [task]}
    return {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": name}, "spec": spec}


def deployment(name, scheduler_name, queue_name):
    metadata = {"labels": {"app": name}, "annotations": {QUEUE_ANNOTATION: queue_name}}
    template = {"metadata": metadata, "spec": pod_spec(scheduler_name)}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def actions(plan):
    return {release["name"]: release["action"] for release in plan["releases"] if release["action"] != "none"}


def messages(plan, code, section="obstacles"):
    return [f"{each['message']}; {each['hint']}" for each in plan[section] if each["code"] == code]


def codes(plan, section="obstacles"):
    return {each["code"] for each in plan[section]}


@dataclass(frozen=True)
class Site:
    cluster: bed.Cluster
    helm: bed.Helm
    volchart: bed.Volchart

    @classmethod
    def of(cls, cluster, major, folder):
        helm = bed.Helm(major).on(cluster)
        return cls(cluster, helm, bed.Volchart(cwd=folder).using(helm, cluster))

    def through(self, kubeconfig):
        return replace(self, volchart=self.volchart.using(kubeconfig=kubeconfig))

    def write(self, profile):
        path = Path(self.volchart.cwd, f"{profile['name']}.yaml")
        path.write_text(json.dumps(profile))
        return path

    def run(self, command, profile, *flags, code=0):
        return self.volchart(command, self.write(profile), *flags, code=code)

    def apply(self, profile, *flags, code=0):
        return self.run("apply", profile, "--yes", "--no-wait", *flags, code=code)

    def plan(self, profile, *flags, code=0):
        return self.run("plan", profile, "-o", "json", *flags, code=code).json()

    def rollback(self, profile, *arguments, code=0):
        return self.run("rollback", profile, *arguments, "--yes", "--no-wait", code=code)

    def uninstall(self, profile, code=0):
        return self.run("uninstall", profile, "--yes", code=code)

    def render(self, profile):
        out = Path(self.volchart.cwd, "output", profile["name"])
        self.run("render", profile, "--out", out)
        return out

    def revisions(self):
        return {name: int(release["revision"]) for name, release in self.helm.releases().items()}

    def uids(self, *kinds):
        kinds = kinds or ("CustomResourceDefinition", "Queue", "vcjob")
        return {
            (kind, each["metadata"]["name"]): each["metadata"]["uid"]
            for kind in kinds
            for each in self.cluster.list(kind)
        }

    def register_ca(self):
        """As admission does when it starts."""
        self.cluster.patch(*_WEBHOOK, [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": _CA_BUNDLE}])

    def has_ca(self):
        return self.cluster.get(*_WEBHOOK)["webhooks"][0]["clientConfig"].get("caBundle") == _CA_BUNDLE

    def queue_labels(self, name):
        return self.cluster.get("Queue", name)["metadata"].get("labels", {})

    def container(self, name, namespace):
        return self.cluster.get("Deployment", name, namespace)["spec"]["template"]["spec"]["containers"][0]
