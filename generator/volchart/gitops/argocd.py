"""Argo CD: a parent Application per cluster keeps that cluster's project and Applications in step with Git."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import Any

from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.files.text import render_text
from volchart.gitops.fleet import ChartRef, Cluster
from volchart.gitops.inventory import Inventory, Scope
from volchart.gitops.objects import BOOTSTRAP_FOLDER, Files, kustomize_folder, manifest, yaml_file
from volchart.gitops.settings import Settings
from volchart.model.labels import PROFILE_LABEL
from volchart.releases.model import Release

_API = "argoproj.io/v1alpha1"
_OWN_CLUSTER = {"server": "https://kubernetes.default.svc"}
_WAVE = "argocd.argoproj.io/sync-wave"
# Argo CD sees a commit that fixes a failure only at the next retry, so the pauses are short.
_RETRY = {"limit": -1, "refresh": True, "backoff": {"duration": "2s", "factor": 2, "maxDuration": "30s"}}
# A sync keeps the chart version that it began with, and blocks newer versions. So it must give up at some point.
_RETRY_OF_A_VERSION = _RETRY | {"limit": 12}
_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


def cluster_files(cluster: Cluster, settings: Settings, inventory: Inventory) -> Files:
    objects = {"project.yaml": [_project(cluster, settings, inventory.scope)]}
    if settings.registry:
        objects["repositories.yaml"] = [_repository(folder, cluster, settings) for folder in _registry_folders(cluster)]
    waves: dict[str, int] = {}
    for release in cluster.releases:
        waves[release.name] = max((waves[name] + 1 for name in release.needs), default=0)
        objects[f"{release.name}.yaml"] = [_application(release, waves[release.name], cluster, settings)]
    return kustomize_folder("argocd", objects)


def bootstrap_files(clusters: Sequence[Cluster], settings: Settings) -> Files:
    """One Argo CD serves every cluster, so these files are outside the clusters' folders."""
    if not settings.repo_url:
        return {}
    kinds = ["argoproj.io/AppProject", "argoproj.io/Application", "/Secret"]
    spec = {
        "description": "May only write the Argo CD objects that volchart generated",
        "sourceRepos": [settings.repo_url],
        "destinations": [{**_OWN_CLUSTER, "namespace": settings.namespace}],
        "namespaceResourceWhitelist": _whitelist(kinds),
    }
    objects = {
        "project.yaml": [manifest(_API, "AppProject", _parents_project(settings), settings.namespace, spec=spec)]
    }
    if clusters[0].name:
        objects["applicationset.yaml"] = [_application_set(clusters, settings)]
    elif any(release.name == settings.name for release in clusters[0].releases):
        message = f"a release is also named {settings.name}, so its Application would replace its parent"
        raise VolchartError(message, "choose another --name")
    else:
        parent = _parent_spec(settings, settings.branch, settings.in_repo("argocd"))
        objects["application.yaml"] = [manifest(_API, "Application", settings.name, settings.namespace, spec=parent)]
    health = {"resource.customizations.health.argoproj.io_Application": render_text("gitops/health.lua")}
    patch = manifest("v1", "ConfigMap", "argocd-cm", settings.namespace, data=health)
    return kustomize_folder(BOOTSTRAP_FOLDER, objects) | {f"{BOOTSTRAP_FOLDER}/argocd-cm.patch.yaml": yaml_file(patch)}


def _project_name(cluster: Cluster, settings: Settings) -> str:
    return f"{settings.name}-{cluster.name}" if cluster.name else settings.name


def _parents_project(settings: Settings) -> str:
    return f"{settings.name}.bootstrap"


def _destination(cluster: Cluster, namespace: str) -> dict[str, str]:
    return {**({"name": cluster.name} if cluster.name else _OWN_CLUSTER), "namespace": namespace}


def _registry_folders(cluster: Cluster) -> list[str]:
    return sorted({cluster.chart_of(release).registry_folder for release in cluster.releases})


def _chart_source_url(folder: str, settings: Settings) -> str | None:
    """A registry's URL has no scheme, because Argo CD would not treat an oci:// URL as a Helm repository."""
    return settings.registry.folder(folder) if settings.registry else settings.repo_url


def _whitelist(kinds: Iterable[str]) -> list[dict[str, str]]:
    return [{"group": group, "kind": kind} for group, kind in sorted(each.split("/") for each in set(kinds))]


def _project(cluster: Cluster, settings: Settings, scope: Scope) -> Manifest:
    urls = [_chart_source_url(folder, settings) for folder in _registry_folders(cluster)]
    spec = {
        "description": "Allows what the charts hold or have held, and nothing else",
        "sourceRepos": list(dict.fromkeys([*urls, settings.repo_url] if settings.shared_charts else urls)),
        "destinations": [_destination(cluster, namespace) for namespace in scope.namespaces],
        "clusterResourceWhitelist": _whitelist(["/Namespace", *scope.cluster_kinds]),
    }
    # Argo CD removes an empty whitelist when it saves a project, and a missing whitelist allows every kind.
    if scope.namespaced_kinds:
        spec["namespaceResourceWhitelist"] = _whitelist(scope.namespaced_kinds)
    else:
        spec["namespaceResourceBlacklist"] = _whitelist(["*/*"])
    metadata = {"annotations": {_WAVE: "-1"}}
    return manifest(_API, "AppProject", _project_name(cluster, settings), settings.namespace, metadata, spec=spec)


def _repository(folder: str, cluster: Cluster, settings: Settings) -> Manifest:
    """Argo CD wants a Secret here, although it holds only an address. A `repo-creds` Secret adds the login."""
    project = _project_name(cluster, settings)
    entry = {"type": "helm", "name": folder, "url": _chart_source_url(folder, settings), "enableOCI": "true"}
    entry |= {"project": project, **({"insecureOCIForceHttp": "true"} if settings.plain_http else {})}
    metadata = {"labels": {"argocd.argoproj.io/secret-type": "repository"}, "annotations": {_WAVE: "-1"}}
    return manifest("v1", "Secret", f"{project}.{folder}", settings.namespace, metadata, stringData=entry)


def _application(release: Release, wave: int, cluster: Cluster, settings: Settings) -> Manifest:
    holds_crds = release.kind == "crds"
    retry = _RETRY_OF_A_VERSION if settings.registry or settings.shared_charts else _RETRY
    options = ["CreateNamespace=true", "ServerSideApply=true", "SkipDryRunOnMissingResource=true"]
    spec: dict[str, Any] = {
        "project": _project_name(cluster, settings),
        **_sources(release.name, cluster.chart_of(release), cluster, settings),
        "destination": _destination(cluster, release.namespace),
        "syncPolicy": _sync_policy(retry, prune=not holds_crds) | {"syncOptions": options},
    }
    if webhooks := sorted({ref.kind for ref in release.claims.objects if ref.kind in _WEBHOOK_KINDS}):
        options.append("RespectIgnoreDifferences=true")
        injected = [".webhooks[]?.clientConfig.caBundle"]
        spec["ignoreDifferences"] = [
            {"group": "admissionregistration.k8s.io", "kind": kind, "jqPathExpressions": injected} for kind in webhooks
        ]
    metadata: dict[str, Any] = {"labels": {PROFILE_LABEL: release.profile}, "annotations": {_WAVE: str(wave)}}
    if not holds_crds:
        metadata["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    # Neither name can contain a dot, so the Applications of two clusters never get the same name.
    name = f"{cluster.name}.{release.name}" if cluster.name else release.name
    return manifest(_API, "Application", name, settings.namespace, metadata, spec=spec)


def _sources(release: str, chart: ChartRef, cluster: Cluster, settings: Settings) -> dict[str, Any]:
    helm: dict[str, Any] = {"releaseName": release}
    if settings.registry:
        place = {"chart": chart.name, "targetRevision": chart.version}
    else:
        place = {"path": settings.in_repo(chart.path), "targetRevision": settings.branch}
    source = {"repoURL": _chart_source_url(chart.registry_folder, settings), **place, "helm": helm}
    if chart.values and settings.registry:
        helm["valueFiles"] = [f"$values/{settings.in_repo(cluster.folder, chart.values)}"]
        return {"sources": [source, {"repoURL": settings.repo_url, "targetRevision": settings.branch, "ref": "values"}]}
    if chart.values:
        # The path is relative to the chart, because Argo CD would expand a $ or * in the parent folders.
        helm["valueFiles"] = [posixpath.relpath(f"/{cluster.folder}/{chart.values}", f"/{chart.path}")]
    return {"source": source}


def _sync_policy(retry: dict[str, Any], *, prune: bool) -> dict[str, Any]:
    """Sync waves order only the parent's sync. Each Application also syncs by itself, so it needs retries."""
    return {"automated": {"prune": prune, "selfHeal": True}, "retry": retry}


def _parent_spec(settings: Settings, branch: str, path: str) -> dict[str, Any]:
    return {
        "project": _parents_project(settings),
        "source": {"repoURL": settings.repo_url, "targetRevision": branch, "path": path},
        "destination": {**_OWN_CLUSTER, "namespace": settings.namespace},
        "syncPolicy": _sync_policy(_RETRY, prune=True),
    }


def _application_set(clusters: Sequence[Cluster], settings: Settings) -> Manifest:
    """Creates each cluster's parent Application. It names no profile or version, so upgrades do not change it."""
    # A branch or path may contain {{. Both are passed as values, which Argo CD never reads as a template.
    elements = [
        {"cluster": cluster.name, "branch": settings.branch, "path": settings.in_repo(cluster.folder, "argocd")}
        for cluster in clusters
    ]
    spec = {
        "goTemplate": True,
        "goTemplateOptions": ["missingkey=error"],
        "generators": [{"list": {"elements": elements}}],
        "template": {
            "metadata": {"name": settings.name + "-{{ .cluster }}"},
            "spec": _parent_spec(settings, "{{ .branch }}", "{{ .path }}"),
        },
        "syncPolicy": {"preserveResourcesOnDeletion": True},
    }
    return manifest(_API, "ApplicationSet", settings.name, settings.namespace, spec=spec)
