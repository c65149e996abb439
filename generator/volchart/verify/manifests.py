"""The work that `verify` submits."""

from dataclasses import dataclass

from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.labels import QUEUE_ANNOTATION

LABEL = "volchart.io/verify"  # its value is the name of the job or the pod
PREFIX = "volchart-verify-"
GANG_SIZE = 2
REQUESTS = {"cpu": "10m", "memory": "16Mi"}
_SPARE_SECONDS = 300


@dataclass(frozen=True)
class ManifestMaker:
    image: str
    timeout: int
    tolerated: tuple[str, ...] = ()  # keys of taints

    def pod(self, name: str, namespace: str, scheduler: str, queue: str = "", **spec: object) -> Manifest:
        about = _metadata(name, namespace) | {"annotations": {QUEUE_ANNOTATION: queue} if queue else {}}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": about, "spec": self._spec(scheduler) | spec}

    def gang(self, name: str, namespace: str, scheduler: str, queue: str) -> Manifest:
        template = {"metadata": {"labels": {LABEL: name}}, "spec": self._spec(scheduler)}
        spec = {
            "schedulerName": scheduler,
            "queue": queue,
            "minAvailable": GANG_SIZE,
            "ttlSecondsAfterFinished": _SPARE_SECONDS,
            "tasks": [{"name": "pod", "replicas": GANG_SIZE, "template": template}],
        }
        kind = kinds.VOLCANO_JOB
        return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": _metadata(name, namespace), "spec": spec}

    def _spec(self, scheduler: str) -> Manifest:
        """The pod meets the `restricted` Pod Security Standard, and has limits in case a ResourceQuota needs them."""
        container = {
            "name": "pause",
            "image": self.image,
            "resources": {"requests": REQUESTS, "limits": REQUESTS},
            "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        }
        return {
            "schedulerName": scheduler,
            "containers": [container],
            "restartPolicy": "Never",
            "activeDeadlineSeconds": self.timeout + _SPARE_SECONDS,  # in case this run is killed
            "terminationGracePeriodSeconds": 0,
            "automountServiceAccountToken": False,
            "securityContext": {"runAsNonRoot": True, "runAsUser": 65535, "seccompProfile": {"type": "RuntimeDefault"}},
            "tolerations": [{"key": key, "operator": "Exists"} for key in self.tolerated],
        }


def _metadata(name: str, namespace: str) -> Manifest:
    return {"name": name, "namespace": namespace, "labels": {LABEL: name}}
