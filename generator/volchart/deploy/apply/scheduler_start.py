"""Watching a scheduler's new pod take the lease, load its config and begin to schedule."""

import time
from datetime import timedelta
from http import HTTPStatus

from volchart.checks.remedies import kubectl
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import KubeError
from volchart.live.leaders import Leadership, Replica, read_leadership, read_start
from volchart.model.fields import count_at, map_at
from volchart.model.scheduler_logs import last_words, start_in
from volchart.model.schedulers import Scheduler

_FIRST_CYCLES_SECONDS = 2  # a plugin that is missing, or that crashes, does so in the first cycle
_SETTLED = timedelta(seconds=10)


class SchedulerStart:
    """Each check returns what is still wrong, or an empty string. It raises an error if waiting cannot help."""

    def __init__(self, kube: Kube, scheduler: Scheduler, repaired: bool) -> None:
        """A `repaired` scheduler keeps its pods, and a kubelet takes about a minute to update their config file."""
        self._kube, self._scheduler, self._repaired = kube, scheduler, repaired
        self._restarts: dict[str, int] = {}  # each pod's count when it was first seen
        self._healthy_since: tuple[object, float, object] | None = None  # the leader, the time, and the renewTime
        self._waited = False
        self._asks_for_logs = True
        self.log_error = ""  # why the scheduler's log cannot be read

    def crash(self, deployment: Manifest) -> str:
        """Crashes count only when all pods are new, because this change may be the fix for an old pod's crash."""
        status = map_at(deployment, "status")
        seen = count_at(status, "observedGeneration") >= count_at(deployment, "metadata", "generation")
        all_new = seen and count_at(status, "replicas") == count_at(status, "updatedReplicas")
        return self._crash(read_leadership(self._kube, self._scheduler)) if all_new else ""

    def trouble(self) -> str:
        found = read_leadership(self._kube, self._scheduler)
        cause = self._crash(found) or self._not_leading(found) or self._not_started(found)
        if cause:
            self._healthy_since, self._waited = None, True
        return cause or self._not_confirmed(found)

    def _crash(self, found: Leadership) -> str:
        for replica in (each for each in found.replicas if not each.leaving):
            again = replica.restarts > self._restarts.setdefault(replica.name, replica.restarts)
            if replica.last_output and (again or not replica.running):
                if refusal := start_in(replica.last_output).refusal:
                    if not (self._repaired and replica.running):
                        return self._refused(replica, refusal, "--previous")
                elif not replica.running:
                    return f"pod {replica.name} exited: {last_words(replica.last_output)}"
        return ""

    def _not_leading(self, found: Leadership) -> str:
        lease, candidates = self._scheduler.lease, found.candidates
        if found.lease is not None and not found.host:
            return f"no pod has taken the lease {lease}"
        gone = self._scheduler.runs_pod(found.host) and all(not each.name.startswith(found.host) for each in candidates)
        if gone:
            return f"the lease {lease} is still that of the old pod {found.host}"
        if old := next((each for each in candidates if each.leaving), None):
            return f"the old pod {old.name} has not ended"
        return "" if any(each.running for each in candidates) else "its container is not running"

    def _not_started(self, found: Leadership) -> str:
        for replica in (
            each for each in found.candidates if each.running and self._scheduler.volcano and self._asks_for_logs
        ):
            start = read_start(self._kube, self._scheduler, replica)
            self.log_error = ""
            if isinstance(start, KubeError):
                if start.status == HTTPStatus.BAD_REQUEST:  # the container has just ended
                    return start.reason
                # Try again only if the pod has just gone. Each request to an unreachable kubelet takes long.
                self.log_error, self._asks_for_logs = start.reason, start.status == HTTPStatus.NOT_FOUND
            elif start.refusal:
                return self._refused(replica, start.refusal)
            elif start.filling_caches:
                return (
                    f"pod {replica.name} is still filling its caches; that never ends if it lacks a CRD or a permission"
                )
        return ""

    def _not_confirmed(self, found: Leadership) -> str:
        """A leader that has died keeps its lease for a while, so only a renewal shows that the leader is alive."""
        acquired, renewed = found.time("acquireTime"), found.time("renewTime")
        leader = acquired, [(each.name, each.restarts) for each in found.candidates]
        if not self._healthy_since or self._healthy_since[0] != leader:
            self._healthy_since = leader, time.monotonic(), renewed
        if self._is_settled(found):
            return ""
        if renewed and renewed == self._healthy_since[2]:
            return f"the lease {self._scheduler.lease} is not being renewed"
        return "it has only just started" if time.monotonic() - self._healthy_since[1] < _FIRST_CYCLES_SECONDS else ""

    def _is_settled(self, found: Leadership) -> bool:
        """Whether a current pod has led for a while already, so that there is no need to wait for a renewal."""
        acquired, renewed = found.time("acquireTime"), found.time("renewTime")
        lasts = timedelta(seconds=count_at(found.lease, "leaseDurationSeconds"))
        started = [each.started for each in found.candidates]
        if not (acquired and renewed) or self._kube.now() - renewed > lasts / 3 or self._waited:
            return False
        return renewed - acquired > _SETTLED and all(each and renewed - each > _SETTLED for each in started)

    def _refused(self, replica: Replica, refusal: str, *flags: str) -> str:
        message = f"Volcano cannot load the config of pod {replica.name}: {refusal}"
        if self._repaired:
            return message
        logs = kubectl("logs", replica.name, *flags, namespace=self._scheduler.namespace)
        raise VolchartError(message, f"fix the profile and apply it, or go back with `volchart rollback`; see `{logs}`")
