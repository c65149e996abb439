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


class Takeover:
    """Each method is a look at the cluster. It says what is still wrong, or raises if waiting cannot help."""

    def __init__(self, kube: Kube, scheduler: Scheduler, repaired: bool) -> None:
        """A `repaired` scheduler keeps its pods, and a kubelet takes a minute or so to bring them the mended file."""
        self._kube, self._scheduler, self._repaired = kube, scheduler, repaired
        self._restarts: dict[str, int] = {}  # at first sight
        self._well_since: tuple[object, float, object] | None = None  # who led, when, and the lease's renewal then
        self._waited = False
        self._asks_for_logs = True
        self.unread = ""  # why its log cannot be had

    def crash(self, deployment: Manifest) -> str:
        """While old pods remain, a crash may be the very one that this change mends."""
        status = map_at(deployment, "status")
        seen = count_at(status, "observedGeneration") >= count_at(deployment, "metadata", "generation")
        all_new = seen and count_at(status, "replicas") == count_at(status, "updatedReplicas")
        return self._crash(read_leadership(self._kube, self._scheduler)) if all_new else ""

    def trouble(self) -> str:
        found = read_leadership(self._kube, self._scheduler)
        cause = self._crash(found) or self._not_leading(found) or self._not_started(found)
        if cause:
            self._well_since, self._waited = None, True
        return cause or self._unproven(found)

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
            self.unread = ""
            if isinstance(start, KubeError):
                if start.status == HTTPStatus.BAD_REQUEST:  # the container has just ended
                    return start.reason
                # A pod that has just gone is no reason to give up, but each try at a silent kubelet takes long.
                self.unread, self._asks_for_logs = start.reason, start.status == HTTPStatus.NOT_FOUND
            elif start.refusal:
                return self._refused(replica, start.refusal)
            elif start.filling_caches:
                return (
                    f"pod {replica.name} is still filling its caches; a missing CRD or right makes that last for ever"
                )
        return ""

    def _unproven(self, found: Leadership) -> str:
        """A holder that has died keeps its lease for a while, so only a renewal shows that one is alive."""
        acquired, renewed = found.time("acquireTime"), found.time("renewTime")
        leader = acquired, [(each.name, each.restarts) for each in found.candidates]
        if not self._well_since or self._well_since[0] != leader:
            self._well_since = leader, time.monotonic(), renewed
        if self._is_settled(found):
            return ""
        if renewed and renewed == self._well_since[2]:
            return f"the lease {self._scheduler.lease} is not being renewed"
        return "it has only just begun" if time.monotonic() - self._well_since[1] < _FIRST_CYCLES_SECONDS else ""

    def _is_settled(self, found: Leadership) -> bool:
        """Whether a present pod has led for a while, as when nothing has changed. That needs no second look."""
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
        raise VolchartError(
            message, f"mend the profile and apply it, or go back with `volchart rollback`; see `{logs}`"
        )
