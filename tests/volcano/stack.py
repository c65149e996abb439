"""A cluster in which rendered charts really run. The benchmarks use it too, so it does not depend on pytest."""

import contextlib
import http.client
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.bed import ROOT, Cluster, Helm, Kubelet, Volchart, official_manifest, releases_in
from tests.volcano.workloads import GROUP, pod, pod_group

BUNDLED = {path.stem: yaml.safe_load(path.read_text()) for path in sorted((ROOT / "profiles").glob("*.yaml"))}
WAIT = ("--wait", "--timeout=300s")
DEEPEST_TREE = 2
JOB_CPUS = 5
QUIET_CYCLES = 5
DEDICATED_TAINT = {"key": "volchart.io/dedicated", "effect": "NoSchedule"}

# Admission replicas that first start together all write the same caBundle. Volcano exits on the conflict, and restarts.
LOST_RACE = re.compile(r"failed to add caCert for webhook .* the object has been modified.*\s*$")


def write_profile(folder, name, **profile):
    source = Path(folder, f"{name}.yaml")
    source.write_text(json.dumps({"apiVersion": "volchart/v1", "name": name, **profile}))
    return source


def render(folder, name, **profile):
    """Renders a profile with the real command line, and returns the output folder."""
    Volchart(cwd=folder)("render", write_profile(folder, name, **profile), "--out", Path(folder, name))
    return Path(folder, name)


def full_stack(version, *schedulers, **settings):
    if "crds" not in settings:
        settings["crds"] = {"source": str(official_manifest(version))}
    return {"type": "full-stack", "volcano": {"version": version}, "schedulers": schedulers, **settings}


def scheduler_only(version, *schedulers, **settings):
    return {"type": "scheduler-only", "volcano": {"version": version}, "schedulers": schedulers, **settings}


def pool(name, **settings):
    return {"label": "pool", "values": [name], **settings}


def scheduler(name, *queues, **settings):
    """A scheduler whose node pool has its name. A queue is a name or a whole entry."""
    entries = [{"name": queue} if isinstance(queue, str) else queue for queue in queues]
    return {"name": name, "nodePool": pool(name), "queues": entries, **settings}


def reserving(name, cpus):
    return {"name": name, "guarantee": {"resource": {"cpu": cpus}}, "deserved": {"cpu": cpus}}


def pod_of(cluster, deployment, namespace):
    """A pod of a Deployment as the API server would store it, in a cluster that runs no controllers."""
    authority = {"metadata": {"name": "kube-root-ca.crt"}, "data": {"ca.crt": cluster.ca_file.read_text()}}
    cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", **authority}, namespace)
    template = cluster.get("Deployment", deployment, namespace)["spec"]["template"]
    template["metadata"]["generateName"] = f"{deployment}-"
    return cluster.create({"apiVersion": "v1", "kind": "Pod", **template}, namespace, dry_run=True)


@dataclass
class Stack:
    cluster: Cluster
    kubelet: Kubelet
    helm: Helm
    folder: Path
    _seen: set[str] = field(default_factory=set)

    def add_pool(self, name, cpu=32, taints=()):
        self.cluster.add_node(name, {"pool": name}, cpu=cpu, taints=taints)

    def install(self, output, only=None):
        """With plain Helm. That sends all Queues at once, so each new level of a tree can take one more run."""
        for release in releases_in(output):
            if only is None or release["name"] in only:
                self._install_release(output, release["name"])
        self.kubelet.wait_for(lambda: all(map(_is_open, self.cluster.list("Queue"))), "every queue to open")

    def _install_release(self, output, name):
        for runs_left in reversed(range(DEEPEST_TREE)):
            try:
                self.helm.install_output(output, *WAIT, only=[name])
                break
            except AssertionError as error:
                self.kubelet.check()
                if not (runs_left and "failed to get parent queue" in str(error)):
                    raise AssertionError(f"{error}\n{self.kubelet.report()}") from None

    def replicas(self, scheduler):
        """The running pods of a scheduler."""
        labels = {"app": f"{scheduler}-scheduler"}.items()
        return [each for each in self.kubelet.pods() if labels <= each.sandbox.pod["metadata"]["labels"].items()]

    def only_replica(self, scheduler):
        """Waits for the end of a rollout."""
        self.kubelet.wait_for(lambda: len(self.replicas(scheduler)) == 1, f"one replica of {scheduler}")
        return self.replicas(scheduler)[0]

    def submit(self, workload, namespace="default"):
        """Creates it as soon as admission, which reads queues from a cache, lets it."""
        try:
            self.kubelet.wait_for(lambda: not self.cluster.refusal(workload, namespace), "admission")
        except AssertionError as error:
            raise AssertionError(f"{self.cluster.refusal(workload, namespace)}\n{error}") from None
        return self.cluster.create(workload, namespace)

    def pods(self, app):
        return self.cluster.list("Pod", labels=f"app={app}")

    def running(self, app, count=2):
        def found():
            pods = [each for each in self.pods(app) if each["status"]["phase"] == "Running"]
            return pods if len(pods) == count else None

        return self.kubelet.wait_for(found, f"{count} running pods of {app}")

    def placement(self, pod):
        """A bound pod's pool and queue."""
        about = pod["metadata"]
        group = self.cluster.get("PodGroup", about["annotations"][GROUP], about["namespace"])
        return self.cluster.get("Node", pod["spec"]["nodeName"])["metadata"]["labels"]["pool"], group["spec"]["queue"]

    def placements(self, workload, namespace="default"):
        """Submits a workload of two pods, and returns the (pool, queue) pairs in which they come to run."""
        self.submit(workload, namespace)
        return set(map(self.placement, self.running(workload["metadata"]["name"])))

    def run_to_completion(self, app, count=2):
        for each in self.running(app, count):
            self.kubelet.finish(each)

    def demand(self, app, scheduler, queue, cpus, **pod_fields):
        """Asks for that many CPUs in small jobs, each a PodGroup with one pod."""
        for number in range(cpus // JOB_CPUS):
            name = f"{app}-{number}"
            create = self.cluster.create if number else self.submit
            create(pod_group(name, queue, JOB_CPUS))
            fields = {"cpu": JOB_CPUS, "schedulerName": scheduler, **pod_fields}
            self.cluster.create(pod(name, app=app, annotations={GROUP: name}, **fields))

    def flood(self, cpus):
        """Gives Kubernetes' own scheduler ordinary pods of that many CPUs in all. Returns those that it binds."""

        def all_judged():
            return all(each["status"].get("conditions") for each in self.pods("flood"))

        for number in range(cpus // JOB_CPUS):
            self.cluster.create(pod(f"flood-{number}", app="flood", cpu=JOB_CPUS))
        self.kubelet.wait_for(all_judged, "the default scheduler", interval=0.5)
        return [each for each in self.pods("flood") if "nodeName" in each["spec"]]

    def cpus(self, app):
        """How much of a demand is bound."""
        return JOB_CPUS * sum("nodeName" in each["spec"] for each in self.pods(app))

    def settled_cpus(self, scheduler, *apps):
        """How much of each demand is bound, once that is all of it or some scheduling cycles have changed nothing."""
        replica, history = self.only_replica(scheduler), []
        everything = [JOB_CPUS * len(self.pods(app)) for app in apps]
        while (now := [self.cpus(app) for app in apps]) != everything and history.count(now) < QUIET_CYCLES:
            history.append(now)
            self.wait_cycles(replica, 1)
        return now

    def wait_cycles(self, replica, count, interval=0.3):
        target = _cycles(replica) + count
        self.kubelet.wait_for(lambda: _cycles(replica) >= target, f"{count} scheduling cycles", interval=interval)

    def clear(self, namespace="default"):
        """Removes every workload of a namespace."""
        for kind in (
            "vcjob",
            "CronJob.batch",
            "Job.batch",
            "StatefulSet",
            "Deployment",
            "ReplicaSet",
            "Pod",
            "PodGroup",
        ):
            self.cluster.request("DELETE", self.cluster.resource(kind).path(namespace), gracePeriodSeconds=0)

    def new_troubles(self):
        """The refused requests and the crashes since the last call."""
        crashes = [f"{each.name} {crash}" for each in self.kubelet.pods(gone=True) for crash in each.crashes]
        crashes = [crash for crash in crashes if not LOST_RACE.search(crash)]
        new = [trouble for trouble in self.kubelet.forbidden() + crashes if trouble not in self._seen]
        self._seen.update(new)
        return new


def _is_open(queue):
    return queue.get("status", {}).get("state") == "Open"


def _cycles(replica):
    connection = http.client.HTTPConnection(replica.sandbox.address, 8080, timeout=30)
    with contextlib.closing(connection):
        connection.request("GET", "/metrics")
        metrics = connection.getresponse().read().decode()
    return int(re.search(r"^volcano_e2e_scheduling_latency_milliseconds_count (\d+)", metrics, re.MULTILINE)[1])


@contextlib.contextmanager
def running_stack(folder, *, helm=4, flags=(), **kubelet_options):
    with Cluster(flags=flags) as cluster, Kubelet(cluster, **kubelet_options) as kubelet:
        yield Stack(cluster, kubelet, Helm(helm).on(cluster), folder)
