"""The waits between the stages of a change. A wait that times out reports what was still wrong."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from volchart.checks.health import crd_trouble
from volchart.checks.remedies import kubectl_on
from volchart.deploy.apply.scheduler_start import SchedulerStart
from volchart.deploy.session import Progress
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import KubeError, NotFoundError, UnauthorizedError, UnreachableError
from volchart.live.rollouts import deployment_trouble, pods_of
from volchart.model import kinds
from volchart.model.fields import value_at
from volchart.model.objects import is_finished, name_of, namespace_of
from volchart.model.queues import queues_by_name
from volchart.model.schedulers import Scheduler
from volchart.wording import listed, quoted

_FIRST_PAUSE_SECONDS = 0.05
_REPORT_SECONDS = 15
_PROBE = {
    "apiVersion": kinds.QUEUE.api_version,
    "kind": kinds.QUEUE.name,
    "metadata": {"generateName": "volchart-probe-"},
    "spec": {"weight": 1},
}


def webhook_is_down(error: KubeError) -> bool:
    return "failed calling webhook" in error.reason


@dataclass(frozen=True)
class Waiter:
    kube: Kube
    timeout: float  # for each wait
    progress: Progress

    def crds(self, manifests: list[Manifest]) -> None:
        def trouble() -> str:
            while manifests:
                name, spec = name_of(manifests[-1]), manifests[-1]["spec"]
                live = self.kube.get(kinds.CRD, name)
                if cause := crd_trouble(live) if live else "it does not exist":
                    return f"{name}: {cause}"
                # Helm finds kinds by discovery, which lags behind the CRD's own status.
                for version in (each["name"] for each in spec["versions"] if each.get("served")):
                    if spec["names"]["kind"] not in self.kube.kinds(f"{spec['group']}/{version}", fresh=True):
                        return f"{name} is not served yet"
                manifests.pop()
            return ""

        manifests = list(manifests)
        self._until("the CRDs to be established", trouble, "see `kubectl describe crd`")

    def deployment(self, manifest: Manifest, crash: Callable[[Manifest], str] = lambda _: "") -> None:
        """Wait for a Deployment or a DaemonSet. `crash` may give a more exact reason why a pod is down."""
        name, namespace = name_of(manifest), namespace_of(manifest)
        kind = kinds.DAEMON_SET if manifest["kind"] == kinds.DAEMON_SET.name else kinds.DEPLOYMENT

        def trouble() -> str:
            live = self.kube.get(kind, name, namespace)
            if not live:
                return "it does not exist"
            cause = deployment_trouble(self.kube, live)
            return cause and (crash(live) or cause)

        hint = f"see `kubectl -n {namespace} describe {kind.name.lower()} {name}`"
        self._until(f"{kind.name} {namespace}/{name} to be ready", trouble, hint)

    def scheduler(self, scheduler: Scheduler, *, repaired: bool = False) -> None:
        """A scheduler's pod is ready before it becomes the leader, and only the leader reads its config."""
        start = SchedulerStart(self.kube, scheduler, repaired)
        self.deployment(scheduler.workload, start.crash)
        if scheduler.replicas:
            hint = f"see `{kubectl_on(scheduler, 'logs')}`"
            self._until(f'"{scheduler.scheduler_name}" to lead and schedule', start.trouble, hint)
        if start.log_error:
            self.progress(
                f"  its log could not be read, so only its lease and restarts were checked: {start.log_error}"
            )

    def competitors(self, scheduler: Scheduler, others: list[Scheduler]) -> None:
        """Wait until no pod of the other schedulers, even a terminating one, answers to a name of this scheduler."""

        def competing(other: Scheduler) -> list[str]:
            pods = pods_of(self.kube, other.workload)
            return [
                name_of(pod) for pod in pods if not is_finished(pod) and other.as_run_by(pod).clashing_names(scheduler)
            ]

        def trouble() -> str:
            names = [name for found in in_parallel(competing, others) for name in found]
            return f"{listed(names)} would take its pods too" if names else ""

        what = f'the old pods that share a name with "{scheduler.scheduler_name}" to end'
        self._until(what, trouble, "see why they are not replaced, and run the command again")

    def admission(self) -> None:
        """A scheduler that starts before admission answers cannot create its default queue, and exits."""

        def trouble() -> str:
            try:
                self.kube.create(_PROBE, dry_run=True)
            except (UnreachableError, UnauthorizedError):
                raise
            except KubeError as error:  # any other refusal shows that admission answers
                return error.reason if webhook_is_down(error) or isinstance(error, NotFoundError) else ""
            return ""

        self._until("admission to answer", trouble, "see `volchart doctor`")

    def queues(self, names: list[str]) -> None:
        """Volcano accepts no work in a queue until the controller has given it a state."""

        def trouble() -> str:
            known = {name_of(queue) for queue in self.kube.list(kinds.QUEUE) if value_at(queue, "status", "state")}
            late = [name for name in names if name not in known]
            return f"the controller has not opened {quoted(late)}" if late else ""

        if names:
            self._until("the queues to open", trouble, "see `volchart doctor`")

    def queue_states(self, names: list[str], states: tuple[str, ...]) -> None:
        def trouble() -> str:
            live = queues_by_name(self.kube.list(kinds.QUEUE))
            late = [name for name in names if name in live and live[name].state not in states]
            return f"the controller has not changed the state of {quoted(late)}" if late else ""

        self._until(f"{quoted(names)} to be {states[0]}", trouble, "see `volchart doctor`")

    def _until(self, what: str, trouble: Callable[[], str], hint: str) -> None:
        started = reported = time.monotonic()
        if cause := trouble():
            self.progress(f"  waiting for {what}")
        while cause:
            now = time.monotonic()
            if now - started > self.timeout:
                raise VolchartError(f"waited {self.timeout:g} seconds for {what}: {cause}", hint)
            if now - reported > _REPORT_SECONDS:
                reported = now
                self.progress(f"  still waiting: {cause}")
            time.sleep(min(_FIRST_PAUSE_SECONDS + (now - started) / 10, 2))
            cause = trouble()
