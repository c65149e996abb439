"""The life of one pod whose programs really run: start order, probes, restarts and status."""

import http.client
import signal
import ssl
import threading
import time
from datetime import UTC, datetime

from tests.bed.api import ApiError
from tests.bed.process import listening
from tests.bed.sandbox import Absent

TICK = 0.2
VOLUME_SYNC_SECONDS = 3
LONGEST_GRACE_SECONDS = 5
TERMINATION_MESSAGE_BYTES = 2048


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def container_status(spec, state, *, ready=False, restarts=0):
    identity = {"name": spec["name"], "image": spec["image"], "imageID": ""}
    return identity | {"state": state, "ready": ready, "started": "running" in state, "restartCount": restarts}


def report_status(cluster, pod, phase, *, ready, **fields):
    since = now()
    truths = {"PodScheduled": True, "Initialized": phase != "Pending", "ContainersReady": ready, "Ready": ready}
    conditions = [{"type": kind, "status": str(true), "lastTransitionTime": since} for kind, true in truths.items()]
    about = pod["metadata"]
    # The UID keeps a late report off a new pod of the same name.
    change = {"metadata": {"uid": about["uid"]}, "status": {"phase": phase, "conditions": conditions, **fields}}
    try:
        cluster.patch("Pod", about["name"], change, about["namespace"], subresource="status", manager="kubelet")
    except ApiError as error:
        if error.status not in (404, 409) and "metadata.uid" not in error.message:
            raise


class Supervised:
    """Keeps one container running. It is ready once all its probes have passed; they are not repeated after that."""

    def __init__(self, container, *, runs_once):
        self.container, self.runs_once = container, runs_once
        self.process = None
        self.restarts = 0
        self.crashes = []
        self._killed = self.stay_down = False
        self._state = {"waiting": {"reason": "PodInitializing"}}
        self._last_state = {}
        self._start_at = 0
        self._unpassed = []

    @property
    def running(self):
        return "running" in self._state

    @property
    def started(self):
        """Whether the next container of the pod may start."""
        return "terminated" in self._state if self.runs_once else self.running and "startupProbe" not in self._unpassed

    @property
    def ready(self):
        return self.started and not self._unpassed

    def status(self):
        status = container_status(self.container.spec, self._state, ready=self.ready, restarts=self.restarts)
        return status | {"lastState": self._last_state}

    def tick(self):
        if self.running and self.process.code is not None:
            self._ended(self.process.code)
        elif self.running:
            while self._unpassed and self.passes(self.container.spec[self._unpassed[0]]):
                self._unpassed.pop(0)
        elif "waiting" in self._state and not self.stay_down and time.monotonic() >= self._start_at:
            self.process = self.container.start()
            if hook := self.container.spec.get("lifecycle", {}).get("postStart"):
                assert self.passes(hook), f"the postStart hook of {self.container.name} failed"
            self._state = {"running": {"startedAt": now()}}
            probes = ("startupProbe", "readinessProbe", "livenessProbe")
            self._unpassed = [probe for probe in probes if probe in self.container.spec]

    def _ended(self, code):
        self.process.stop()
        if self.runs_once and code == 0:
            self._state = {"terminated": {"exitCode": 0, "reason": "Completed"}}
        else:
            self._state = {"waiting": {"reason": "CrashLoopBackOff", "message": f"exited with code {code}"}}
            from_log = self.container.spec["terminationMessagePolicy"] == "FallbackToLogsOnError"
            last_words = self.process.output()[-TERMINATION_MESSAGE_BYTES:] if from_log else ""
            self._last_state = {"terminated": {"exitCode": code, "reason": "Error", "message": last_words}}
            self._start_at = time.monotonic() + min(2**self.restarts, 10)
            self.restarts += 1
            if not self._killed:
                self.crashes.append(f"{self.container.name} exited with code {code}:\n{self.process.output()[-2000:]}")
            self._killed = False

    def kill(self, stay_down):
        self._killed, self.stay_down = True, stay_down
        self.process.signal(signal.SIGKILL)

    def passes(self, probe):
        if "exec" in probe:
            with self.container.start(probe["exec"]["command"], self.container.folder / "probe.log") as check:
                return check.wait(10) == 0
        target = probe.get("tcpSocket") or probe["httpGet"]
        address = (self.container.sandbox.address, self.container.port(target["port"]))
        if "tcpSocket" in probe:
            return listening(*address)
        if target["scheme"] == "HTTPS":
            # A kubelet checks no certificate either.
            connection = http.client.HTTPSConnection(*address, timeout=5, context=ssl._create_unverified_context())
        else:
            connection = http.client.HTTPConnection(*address, timeout=5)
        try:
            connection.request("GET", target["path"])
            return connection.getresponse().status < 400
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def stop(self, grace):
        if self.process:
            self.process.signal(signal.SIGTERM)
            self.process.wait(grace)
            self.process.stop()


class RunningPod:
    def __init__(self, sandbox):
        self.sandbox, self.name, self.namespace = sandbox, sandbox.name, sandbox.namespace
        spec = sandbox.pod["spec"]
        self._init = [
            Supervised(sandbox.containers[init["name"]], runs_once=init.get("restartPolicy") != "Always")
            for init in spec.get("initContainers", [])
        ]
        self._main = [Supervised(sandbox.containers[main["name"]], runs_once=False) for main in spec["containers"]]
        self._grace = min(spec["terminationGracePeriodSeconds"], LONGEST_GRACE_SECONDS)
        self._initialized = False
        self._reported = None
        self._synced_at = None
        self.waiting_for = None
        self.stopping = threading.Event()

    @property
    def ready(self):
        return not self.stopping.is_set() and all(each.ready for each in self._init + self._main)

    @property
    def restarts(self):
        return sum(each.restarts for each in self._init + self._main)

    @property
    def crashes(self):
        """An account of each time that a container failed without being killed."""
        return [crash for each in self._init + self._main for crash in each.crashes]

    def log(self, container=None):
        """All that one container, or every one, has written, restarts included."""
        return "".join(each.output() for name, each in self.sandbox.containers.items() if container in (None, name))

    def kill(self, container=None, *, stay_down=False):
        """Crashes the main containers, or the named one. They restart unless `stay_down`."""
        for each in [self._supervised(container)] if container else self._main:
            each.kill(stay_down)

    def revive(self, container):
        self._supervised(container).stay_down = False

    def probe(self, container, name):
        """Whether a probe, such as `livenessProbe`, passes now."""
        supervised = self._supervised(container)
        return supervised.passes(supervised.container.spec[name])

    def pid(self, container):
        return self._supervised(container).process.pid

    def _supervised(self, container):
        return next(each for each in self._init + self._main if each.container.name == container)

    def stop(self, *, at_once=False):
        if at_once:
            self._grace = 0
        self.stopping.set()

    def run(self):
        try:
            while not self.stopping.wait(TICK):
                if self._volumes_present():
                    self._tick()
                    self._report()
        finally:
            for each in reversed(self._init + self._main):
                each.stop(self._grace)

    def _volumes_present(self):
        if self._synced_at is None or time.monotonic() > self._synced_at + VOLUME_SYNC_SECONDS:
            try:
                for container in self.sandbox.containers.values():
                    container.sync_volumes()
                self._synced_at, self.waiting_for = time.monotonic(), None
            except Absent as absent:
                self.waiting_for = str(absent)
        return self._synced_at is not None

    def _tick(self):
        for each in self._init:
            each.tick()
            if not (each.started or self._initialized):
                return
        self._initialized = True
        for each in self._main:
            each.tick()

    def _report(self):
        statuses = {
            "initContainerStatuses": [each.status() for each in self._init],
            "containerStatuses": [each.status() for each in self._main],
        }
        if statuses != self._reported:
            phase = "Running" if self._initialized else "Pending"
            sandbox = self.sandbox
            report_status(sandbox.cluster, sandbox.pod, phase, ready=self.ready, podIP=sandbox.address, **statuses)
            self._reported = statuses
