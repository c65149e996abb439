"""The parts of a release that alerts and scrape jobs cover."""

from dataclasses import dataclass
from typing import Literal

from volchart.profile.control_plane import CertificateMode

# The signal that shows that a replica is working. Volcano's programs do not report who holds their lease.
Pulse = Literal["cycles", "queue-counts", "lease", "up", "ready-pods"]


@dataclass(frozen=True)
class Program:
    """A Deployment that needs at least one working replica."""

    component: str
    namespace: str
    name: str
    service: str
    pod_labels: dict[str, str]
    replicas: int
    pulse: Pulse
    scheduler: str = ""
    https: bool = False

    @property
    def serves_metrics(self) -> bool:
        return self.pulse != "ready-pods"

    @property
    def target_labels(self) -> dict[str, str]:
        """A ServiceMonitor sets these, and so does the usual scrape job for annotated Services."""
        return {"namespace": self.namespace, "service": self.service}


@dataclass(frozen=True)
class QueueOwner:
    program: Program
    primary: bool
    queues: tuple[str, ...]
    parents: tuple[str, ...]
    plugins: frozenset[str]  # the plugins whose metrics are available


@dataclass(frozen=True)
class Webhooks:
    namespace: str
    deployment: str
    names: tuple[str, ...]
    certificate_mode: CertificateMode
    secret: str
    certificates: tuple[str, ...]  # cert-manager's objects


@dataclass(frozen=True)
class Subjects:
    programs: tuple[Program, ...] = ()
    owner: QueueOwner | None = None
    webhooks: Webhooks | None = None
