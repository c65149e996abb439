"""Reading which of a scheduler's pods is the leader, and that pod's log and restarts."""

from datetime import datetime, timedelta
from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.kube.errors import KubeError, UnauthorizedError
from volchart.live.reader import Reader
from volchart.live.rollouts import pods_of
from volchart.model import kinds
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.objects import is_finished, name_of
from volchart.model.scheduler_logs import Start, start_in
from volchart.model.schedulers import Scheduler

_LOG_LINES = 5000
_HOSTNAME_LENGTH = 63
_YOUNG = timedelta(hours=1)


class Replica(NamedTuple):
    pod: Manifest
    status: Manifest  # of the scheduler's container

    @property
    def name(self) -> str:
        return name_of(self.pod)

    @property
    def leaving(self) -> bool:
        return "deletionTimestamp" in self.pod["metadata"]

    @property
    def running(self) -> bool:
        return "running" in map_at(self.status, "state")

    @property
    def started(self) -> datetime | None:
        return _time_at(self.status, "state", "running", "startedAt")

    @property
    def restarts(self) -> int:
        return count_at(self.status, "restartCount")

    @property
    def last_output(self) -> str:
        """The termination message of the container's last crash."""
        return text_at(self.status, "state", "terminated", "message") or text_at(
            self.status, "lastState", "terminated", "message"
        )


class Leadership(NamedTuple):
    replicas: list[Replica]
    lease: Manifest | None  # the Lease's spec. None if leader election is off, or the user may not read it

    @property
    def host(self) -> str:
        """The lease holder's host name. This is the pod's name, unless the pod uses the host's network."""
        return text_at(self.lease, "holderIdentity").rpartition("_")[0]

    @property
    def candidates(self) -> list[Replica]:
        """The leader, or every replica if the lease does not identify one."""
        named = [each for each in self.replicas if each.name[:_HOSTNAME_LENGTH].rstrip("-") == self.host]
        return named or self.replicas

    def time(self, key: str) -> datetime | None:
        return _time_at(self.lease, key)


def _time_at(data: Manifest | None, *path: str) -> datetime | None:
    return datetime.fromisoformat(text) if (text := text_at(data, *path)) else None


def read_leadership(kube: Kube, scheduler: Scheduler) -> Leadership:
    def replica(pod: Manifest) -> Replica:
        statuses = list_at(pod, "status", "containerStatuses")
        return Replica(pod, next((each for each in statuses if each["name"] == scheduler.container["name"]), {}))

    # Read the lease first, so that a holder which dies in between shows up as a restart.
    lease = scheduler.lease and Reader(kube).get(kinds.LEASE, scheduler.lease.name, scheduler.lease.namespace)
    pods = (pod for pod in pods_of(kube, scheduler.workload) if not is_finished(pod))
    return Leadership(list(map(replica, pods)), None if lease is None else map_at(lease, "spec"))


def read_start(kube: Kube, scheduler: Scheduler, replica: Replica) -> Start | KubeError:
    """Read from the log how the scheduler started. Return the error if the log cannot be read."""
    try:
        log = kube.log(replica.pod, scheduler.container["name"], _LOG_LINES)
    except UnauthorizedError:
        raise
    except KubeError as error:
        return error
    recent = replica.started is not None and kube.now() - replica.started < _YOUNG  # a kubelet rotates logs
    return start_in(log, young=recent and log.count("\n") < _LOG_LINES)
