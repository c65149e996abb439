"""A cluster in which rendered charts really run, and the workloads that tests send to it."""

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from tests.bed import Cluster, Helm, Kubelet, Volchart

WAIT = ("--wait", "--timeout=180s")


def render(folder, name, **profile):
    """Renders a profile with the real command line, and returns the output folder."""
    source = Path(folder, f"{name}.yaml")
    source.write_text(json.dumps({"apiVersion": "volchart/v1", "name": name, **profile}))
    Volchart(cwd=folder)("render", source, "--out", Path(folder, name))
    return Path(folder, name)


def pool(name, **settings):
    return {"label": "pool", "values": [name], **settings}


def pod_spec(**fields):
    return {"containers": [{"name": "work", "image": "work", "resources": {"requests": {"cpu": "1"}}}], **fields}


def vcjob(name, scheduler, queue, *, replicas=2):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(restartPolicy="Never")}
    spec = {"schedulerName": scheduler, "queue": queue, "minAvailable": replicas}
    return {
        "apiVersion": "batch.volcano.sh/v1alpha1",
        "kind": "Job",
        "metadata": {"name": name},
        "spec": spec | {"tasks": [{"name": "task", "replicas": replicas, "template": template}]},
    }


def deployment(name, scheduler, queue, *, replicas=2, **pod_fields):
    about = {"labels": {"app": name}, "annotations": {"scheduling.volcano.sh/queue-name": queue}}
    template = {"metadata": about, "spec": pod_spec(schedulerName=scheduler, **pod_fields)}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template},
    }


@dataclass
class Stack:
    cluster: Cluster
    kubelet: Kubelet
    helm: Helm
    folder: Path
    _seen: set[str] = field(default_factory=set)

    def install(self, output, only=None):
        try:
            self.helm.install_output(output, *WAIT, only=only)
        except AssertionError as error:
            self.kubelet.check()
            raise AssertionError(f"{error}\n{self.kubelet.report()}") from None
        self.kubelet.wait_for(lambda: all(map(_is_open, self.cluster.list("Queue"))), "every queue to open")

    def submit(self, workload):
        """Creates it as soon as admission, which reads queues from a cache, lets it."""
        self.kubelet.wait_for(lambda: not self.cluster.refusal(workload), f"admission of {workload['metadata']}")
        return self.cluster.create(workload)

    def pods(self, app):
        return self.cluster.list("Pod", "default", labels=f"app={app}")

    def running(self, app, count=2):
        def found():
            pods = [pod for pod in self.pods(app) if pod["status"]["phase"] == "Running"]
            return pods if len(pods) == count else None

        return self.kubelet.wait_for(found, f"{count} running pods of {app}")

    def group_of(self, pod):
        return self.cluster.get("PodGroup", pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"])

    def placements(self, workload):
        """Submits a workload of two pods, and returns the (pool, queue) pairs in which they come to run."""
        self.submit(workload)
        return {
            (
                self.cluster.get("Node", pod["spec"]["nodeName"])["metadata"]["labels"]["pool"],
                self.group_of(pod)["spec"]["queue"],
            )
            for pod in self.running(workload["metadata"]["name"])
        }

    def new_troubles(self):
        """The refused requests and the crashes since the last call."""
        crashes = [f"{pod.name} {crash}" for pod in self.kubelet.pods(gone=True) for crash in pod.crashes]
        new = [trouble for trouble in self.kubelet.forbidden() + crashes if trouble not in self._seen]
        self._seen.update(new)
        return new


def _is_open(queue):
    return queue.get("status", {}).get("state") == "Open"


@contextlib.contextmanager
def running_stack(folder, *, helm=4, flags=()):
    with Cluster(flags=flags) as cluster, Kubelet(cluster) as kubelet:
        yield Stack(cluster, kubelet, Helm(helm).on(cluster), folder)
