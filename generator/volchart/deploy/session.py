"""The API client and the Helm adapter for one cluster."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from volchart.errors import VolchartError
from volchart.helm.adapter import Helm
from volchart.helm.program import find_helm
from volchart.kube.client import Kube, Waiting, connect

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Session:
    kube: Kube
    helm: Helm


def open_session(kubeconfig: Path | None, context: str | None, waiting: Waiting = nullcontext) -> Session:
    find_helm()
    if (driver := os.environ.get("HELM_DRIVER", "")) not in ("", "secret", "secrets"):
        raise VolchartError(f'HELM_DRIVER is "{driver}", and volchart reads releases only from Secrets', "unset it")
    kube = connect(kubeconfig, context, waiting)
    # Naming the context keeps Helm on this cluster even if the current context changes during the run.
    return Session(kube, Helm(kubeconfig, kube.context))
