"""Stands in for the kubelet, so that `helm install --wait` really starts the programs of a chart.

Pods of Volcano's, kube-scheduler's and Caddy's images are bound to a node named `system`, which has no Node object, and
run as local processes under their own ServiceAccount. Any other pod is marked Running once a scheduler binds it.
"""

import contextlib
import functools
import json
import re
import threading

import requests

from tests.bed.api import ApiError
from tests.bed.images import is_system_pod
from tests.bed.pod import RunningPod, container_status, now, report_status
from tests.bed.process import wait_for
from tests.bed.sandbox import Sandbox
from tests.bed.services import ServicePort

SYSTEM_NODE = "system"


class Kubelet:
    """Use as `with Kubelet(cluster) as kubelet`. It starts the cluster's controllers.

    With `pretend`, nothing runs and system pods too are only marked Running. Pods for which `hold(pod)` is true when
    they appear never start.
    """

    def __init__(self, cluster, *, pretend=False, hold=lambda pod: False):
        self.cluster, self.pretend, self.hold = cluster, pretend, hold
        self._pods, self._threads, self._services, self._ports = {}, {}, {}, {}
        self._errors = []
        self._lock = threading.Lock()
        self._stopped = False

    def __enter__(self):
        self.cluster.start_controllers()
        self._in_background(self._watch, "pods", self._pod_changed)
        if not self.pretend:
            self._in_background(self._watch, "services", self._service_changed)
        return self

    def __exit__(self, *_):
        with self._lock:
            self._stopped = True
        for pod in self._pods.values():
            pod.stop(at_once=True)
        for thread in self._threads.values():
            thread.join()
        for port in self._ports.values():
            port.close()
        self.check()

    def check(self):
        """Raises what went wrong in the background."""
        if self._errors:
            raise self._errors.pop(0)

    def wait_for(self, condition, what, **options):
        """Like `wait_for`, with the end of every pod's log in the failure."""
        return wait_for(lambda: self.check() or condition(), what, detail=self.report, **options)

    def pods(self, prefix="", *, gone=False):
        """The running pods whose names start so; with `gone`, also those that were deleted."""
        pods = list(self._pods.values())
        return [pod for pod in pods if pod.name.startswith(prefix) and (gone or not pod.stopping.is_set())]

    def logs(self, prefix=""):
        return "".join(pod.log() for pod in self.pods(prefix, gone=True))

    def grep(self, pattern, prefix=""):
        """The matching log lines of present and deleted pods, each after its pod's name."""
        lines = ((pod.name, line) for pod in self.pods(prefix, gone=True) for line in pod.log().splitlines())
        return [f"{name}: {line}" for name, line in lines if re.search(pattern, line)]

    def forbidden(self, prefix=""):
        """Log lines that tell of a missing right."""
        # Clients try a streamed list first, which this API server refuses in the same word.
        return [line for line in self.grep("(?i)forbidden", prefix) if "sendInitialEvents" not in line]

    def report(self):
        return "\n".join(
            f"--- {pod.name}: ready={pod.ready} restarts={pod.restarts} {pod.waiting_for or ''}\n{pod.log()[-1500:]}"
            for pod in self.pods()
        )

    def finish(self, pod, code=0):
        """Ends a workload's pod, given as a dict, as if its containers had exited."""
        state = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed", "finishedAt": now()}}
        statuses = [container_status(spec, state) for spec in pod["spec"]["containers"]]
        report_status(self.cluster, pod, "Failed" if code else "Succeeded", ready=False, containerStatuses=statuses)

    def _in_background(self, work, *args):
        def guarded():
            try:
                work(*args)
            except Exception as error:
                self._errors.append(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _watch(self, plural, handle):
        while not self._stopped:
            with (
                contextlib.suppress(requests.RequestException),
                self.cluster.request(
                    "GET", f"/api/v1/{plural}", stream=True, watch=1, resourceVersion=0, allowWatchBookmarks=1
                ) as events,
            ):
                for event in map(json.loads, events.iter_lines(chunk_size=None)):
                    with self._lock:
                        if self._stopped:
                            return
                        if event["type"] in ("ADDED", "MODIFIED", "DELETED"):
                            handle(event["object"], gone=event["type"] == "DELETED")

    def _pod_changed(self, pod, *, gone):
        uid = pod["metadata"]["uid"]
        if gone or "deletionTimestamp" in pod["metadata"]:
            if uid in self._pods:
                self._pods[uid].stop()
            elif not gone:
                self._remove(pod)
        elif uid in self._pods or self.hold(pod):
            return
        elif not pod["spec"].get("nodeName"):
            if is_system_pod(pod):
                self._bind(pod)
        elif pod["spec"]["containers"][0].get("command", [""])[0].endswith("gen-admission-secret.sh"):
            # Upstream's certificate Job. `install_upstream` has already made its Secret.
            if pod["status"]["phase"] == "Pending":
                self.finish(pod)
        elif is_system_pod(pod) and not self.pretend:
            self._start(pod)
        elif pod["status"]["phase"] == "Pending":
            state = {"running": {"startedAt": now()}}
            statuses = [container_status(spec, state, ready=True) for spec in pod["spec"]["containers"]]
            report_status(self.cluster, pod, "Running", ready=True, containerStatuses=statuses, startTime=now())

    def _bind(self, pod):
        binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": SYSTEM_NODE}}
        with _unless_overtaken():
            self.cluster.request("POST", f"{_path_of(pod)}/binding", binding)

    def _remove(self, pod):
        with _unless_overtaken():
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            self.cluster.request("DELETE", _path_of(pod), options)

    def _start(self, pod):
        def live(running):
            running.run()
            if not self._stopped:
                self._remove(pod)

        uid = pod["metadata"]["uid"]
        with _unless_overtaken():
            self._pods[uid] = RunningPod(Sandbox(self.cluster, pod))
            self._threads[uid] = self._in_background(live, self._pods[uid])

    def _service_changed(self, service, *, gone):
        address, spec = service["spec"].get("clusterIP", "None"), service["spec"]
        if address == "None" or not spec.get("selector"):
            return
        self._services[address] = service
        wanted = set() if gone else {(address, port["port"]) for port in spec["ports"]}
        for place in [place for place in self._ports if place[0] == address and place not in wanted]:
            self._ports.pop(place).close()
        for place in wanted - self._ports.keys():
            # Only root can bind 443, and `need_volcano` skips the tests that depend on it.
            with contextlib.suppress(PermissionError):
                self._ports[place] = ServicePort(place, functools.partial(self._backends, *place))

    def _backends(self, address, port):
        service = self._services[address]
        target = next(entry["targetPort"] for entry in service["spec"]["ports"] if entry["port"] == port)
        return [
            (pod.sandbox.address, number)
            for pod in self.pods()
            if pod.ready
            and pod.namespace == service["metadata"]["namespace"]
            and service["spec"]["selector"].items() <= pod.sandbox.pod["metadata"].get("labels", {}).items()
            for number in {container.port(target) for container in pod.sandbox.containers.values()} - {None}
        ]


def _path_of(pod):
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


@contextlib.contextmanager
def _unless_overtaken():
    """An event can describe a pod that has since been bound or deleted."""
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409):
            raise
