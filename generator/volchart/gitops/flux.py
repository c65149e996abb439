"""Flux: each cluster runs its own, and is bootstrapped from its own folder."""

from typing import Any

from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.gitops.fleet import Cluster, chart_path
from volchart.gitops.objects import BOOTSTRAP_FOLDER, Files, kustomize_folder, manifest
from volchart.gitops.settings import Settings, with_scheme
from volchart.model.labels import PROFILE_LABEL
from volchart.publish.destination import Destination
from volchart.releases.model import Release

_SOURCE_API = "source.toolkit.fluxcd.io/v1"
_CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_BOOTSTRAPPED_SOURCE = "flux-system"  # the GitRepository and Kustomization that `flux bootstrap` makes


def cluster_files(cluster: Cluster, settings: Settings) -> Files:
    releases = {f"{release.name}.yaml": _release_objects(release, cluster, settings) for release in cluster.releases}
    sync = {"source.yaml": [_git_source(settings, settings.repo_url)]} if settings.repo_url else {}
    sync["sync.yaml"] = [_kustomization(cluster, settings)]
    return kustomize_folder("flux", releases) | kustomize_folder(BOOTSTRAP_FOLDER, sync)


def _git_reference(settings: Settings) -> dict[str, str]:
    return {"kind": "GitRepository", "name": settings.name if settings.repo_url else _BOOTSTRAPPED_SOURCE}


def _secret_reference(key: str, name: str | None) -> dict[str, Any]:
    return {key: {"name": name}} if name else {}


def _git_source(settings: Settings, url: str) -> Manifest:
    spec = {"interval": "1m", "url": with_scheme(url), "ref": {"branch": settings.branch}}
    spec |= _secret_reference("secretRef", settings.git_secret)
    return manifest(_SOURCE_API, "GitRepository", settings.name, settings.namespace, spec=spec)


def _kustomization(cluster: Cluster, settings: Settings) -> Manifest:
    if settings.name == _BOOTSTRAPPED_SOURCE and not settings.repo_url:
        message = f"the name {settings.name} is that of Flux's own Kustomization, which would then prune Flux itself"
        raise VolchartError(message, "choose another --name")
    spec = {
        "interval": "10m",
        "retryInterval": "1m",
        "sourceRef": _git_reference(settings),
        "path": f"./{settings.in_repo(cluster.folder, 'flux')}",
        "prune": True,
        "deletionPolicy": "Orphan",
        "wait": True,
        "timeout": "3m",  # a commit that mends a failing release waits this long at most
    }
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", settings.name, settings.namespace, spec=spec)


def _release_objects(release: Release, cluster: Cluster, settings: Settings) -> list[Manifest]:
    metadata: dict[str, Any] = {"labels": {PROFILE_LABEL: release.profile}}
    if release.kind == "crds":
        metadata["annotations"] = {"kustomize.toolkit.fluxcd.io/prune": "disabled"}

    def named(api_version: str, kind: str, spec: dict[str, Any]) -> Manifest:
        return manifest(api_version, kind, release.name, settings.namespace, metadata, spec=spec)

    sources = []
    chart: dict[str, Any]
    if settings.registry:
        sources.append(named(_SOURCE_API, "OCIRepository", _oci_spec(release, settings.registry, settings)))
        chart = {"chartRef": {"kind": "OCIRepository", "name": release.name}}
    else:
        path = f"./{settings.in_repo(cluster.folder, chart_path(release))}"
        # By default Flux would ignore a chart whose content changed while its version did not.
        spec = {"chart": path, "sourceRef": _git_reference(settings), "reconcileStrategy": "Revision"}
        chart = {"chart": {"spec": spec}}
    return [*sources, named("helm.toolkit.fluxcd.io/v2", "HelmRelease", _release_spec(release, chart))]


def _oci_spec(release: Release, registry: Destination, settings: Settings) -> dict[str, Any]:
    spec = {
        "interval": "10m",
        "url": f"oci://{registry.repository(release.profile, release.name)}",
        "ref": {"tag": release.version.replace("+", "_")},
        "layerSelector": {"mediaType": _CHART_LAYER, "operation": "copy"},
        **({"insecure": True} if settings.plain_http else {}),
        **_secret_reference("secretRef", settings.registry_secret),
        **_secret_reference("certSecretRef", settings.ca_secret),
    }
    if settings.verify_secret:
        spec["verify"] = {"provider": "cosign", **_secret_reference("secretRef", settings.verify_secret)}
    return spec


def _release_spec(release: Release, chart: dict[str, Any]) -> dict[str, Any]:
    action = {
        # Flux's other strategy uninstalls or rolls back between tries. A new tree of Queues needs a try per level.
        "strategy": {"name": "RetryOnFailure", "retryInterval": "20s"},
        # Flux would take any object from its owner. Only a Queue may need that, when it moves between schedulers.
        "disableTakeOwnership": not release.claims.queues,
    }
    return {
        "interval": "10m",
        "releaseName": release.name,
        "targetNamespace": release.namespace,
        "storageNamespace": release.namespace,
        **chart,
        **({"dependsOn": [{"name": name} for name in release.needs]} if release.needs else {}),
        "install": {"createNamespace": True, **action},
        "upgrade": action,
        "driftDetection": {"mode": "enabled"},
    }
