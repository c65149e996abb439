"""Volcano's scheduler alone on an API server, with quick cycles. The test plays the controllers and the kubelets."""

import contextlib
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path

import requests

from tests import bed
from tests.workloads.samples import GROUP, deployment, template

QUIET_CYCLES = 6
LOADED = "Finished loading scheduler config"


@dataclass
class BareScheduler:
    cluster: bed.Cluster
    process: bed.Process
    config_file: Path
    port: int

    def configure(self, config):
        loads = self.process.output().count(LOADED)
        self.cluster.patch("ConfigMap", "scheduler", {"data": {"config": json.dumps(config)}})
        draft = self.config_file.parent.with_name("draft")
        draft.write_text(json.dumps(config))
        draft.replace(self.config_file)
        bed.wait_for(lambda: self.process.output().count(LOADED) > loads, "the config", detail=self._last_lines)

    def _last_lines(self):
        return self.process.output()[-3000:]

    def _cycles(self):
        assert self.process.code is None, self._last_lines()
        metrics = requests.get(f"http://127.0.0.1:{self.port}/metrics", timeout=30).text
        return int(re.search(r"^volcano_e2e_scheduling_latency_milliseconds_count (\d+)", metrics, re.MULTILINE)[1])

    def gangs(self):
        """For each PodGroup, its phase and whether each of its unfinished pods has a node."""
        pods = self.cluster.list("Pod")
        for name in {_group_of(pod) for pod in pods if "deletionTimestamp" in pod["metadata"]}:
            self.end(name)  # a job fails when one of its pods is evicted
        found = {
            each["metadata"]["name"]: (each.get("status", {}).get("phase"), {})
            for each in self.cluster.list("PodGroup")
        }
        for pod in (each for each in pods if _group_of(each) in found and each["status"]["phase"] != "Succeeded"):
            bound = found[_group_of(pod)][1][pod["metadata"]["name"]] = "nodeName" in pod["spec"]
            if bound and pod["status"]["phase"] == "Pending":
                self.set_phase(pod["metadata"]["name"], "Running")
        return found

    def set_phase(self, pod, phase):
        self.cluster.patch("Pod", pod, {"status": {"phase": phase}}, subresource="status")

    def settle(self, quiet_cycles=QUIET_CYCLES):
        now, before = self.gangs(), None
        while now != before:
            target = self._cycles() + quiet_cycles
            while time.sleep(0.25) or self._cycles() < target:
                pass
            now, before = self.gangs(), now
        return now

    def end(self, group):
        for pod in self.cluster.list("Pod"):
            if _group_of(pod) == group:
                self.cluster.delete("Pod", pod["metadata"]["name"], grace=0)
        self.cluster.delete("PodGroup", group)

    def clear(self):
        for kind in ("Pod", "PodGroup", "Node"):
            self.cluster.request("DELETE", self.cluster.resource(kind).path("default"), gracePeriodSeconds=0)
        for name in sorted((each["metadata"]["name"] for each in self.cluster.list("Queue")), reverse=True):
            if name not in ("default", "root"):
                self.cluster.delete("Queue", name)


def _group_of(pod):
    return pod["metadata"]["annotations"][GROUP]


@contextlib.contextmanager
def bare_scheduler(folder, version):
    program, port = bed.volcano_program(version, "vc-scheduler"), bed.free_port()
    config_file = folder / "config" / "config"
    config_file.parent.mkdir()
    config_file.write_text("actions: allocate")
    with bed.Cluster() as cluster:
        bed.install_crds(cluster, version)
        _announce(cluster, version)
        flags = [
            f"--kubeconfig={cluster.kubeconfig}",
            f"--scheduler-conf={config_file}",
            "--leader-elect=false",
            "-v=2",
        ]
        flags += ["--schedule-period=40ms", "--enable-metrics=true", f"--listen-address=127.0.0.1:{port}"]
        with bed.Process([program, *flags], folder / "log", env={"DEBUG_SOCKET_DIR": str(folder)}) as process:
            bed.wait_for(
                lambda: LOADED in process.output() and bed.listening("127.0.0.1", port),
                "the scheduler",
                detail=process.output,
            )
            yield BareScheduler(cluster, process, config_file, port)


def _announce(cluster, version):
    """The Deployment and ConfigMap from which `why` learns of the scheduler. No pod is made for them."""
    container = {
        "name": "scheduler",
        "image": f"volcanosh/vc-scheduler:v{version}",
        "args": ["--scheduler-conf=/etc/volcano/config", "--leader-elect=false"],
        "volumeMounts": [{"name": "config", "mountPath": "/etc/volcano"}],
    }
    pods = template(containers=[container], volumes=[{"name": "config", "configMap": {"name": "scheduler"}}])
    cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "scheduler"}})
    cluster.create(deployment(pods, "scheduler", replicas=1))
    cluster.patch("Deployment", "scheduler", {"status": {"replicas": 1, "readyReplicas": 1}}, subresource="status")
    for name, value in (("low", -10), ("high", 1000)):
        kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
        cluster.create(kind | {"metadata": {"name": name}, "value": value})
