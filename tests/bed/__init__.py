"""Real programs on loopback, for tests and benchmarks. Nothing here depends on pytest."""

from tests.bed.api import Api, ApiError
from tests.bed.certificates import certificate_secret
from tests.bed.cli import Volchart
from tests.bed.cluster import Cluster
from tests.bed.environment import isolated
from tests.bed.helm import Helm, documents, releases_in
from tests.bed.kubelet import Kubelet
from tests.bed.process import Process, Result, free_port, listening, run, wait_for
from tests.bed.tools import (
    PREVIEW_VERSION,
    ROOT,
    VOLCANO_VERSIONS,
    Missing,
    argocd_file,
    flux_program,
    need_volcano,
    shared,
    tool,
    volcano_program,
)
from tests.bed.upstream import fail_open, install_crds, install_upstream, official_manifest, official_objects

__all__ = [
    "PREVIEW_VERSION",
    "ROOT",
    "VOLCANO_VERSIONS",
    "Api",
    "ApiError",
    "Cluster",
    "Helm",
    "Kubelet",
    "Missing",
    "Process",
    "Result",
    "Volchart",
    "argocd_file",
    "certificate_secret",
    "documents",
    "fail_open",
    "flux_program",
    "free_port",
    "install_crds",
    "install_upstream",
    "isolated",
    "listening",
    "need_volcano",
    "official_manifest",
    "official_objects",
    "releases_in",
    "run",
    "shared",
    "tool",
    "volcano_program",
    "wait_for",
]
