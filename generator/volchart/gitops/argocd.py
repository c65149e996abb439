"""Argo CD: a parent Application per cluster keeps that cluster's project and Applications in step with Git."""

from collections.abc import Iterable, Sequence
from typing import Any

from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.files.text import render_text
from volchart.gitops.fleet import Cluster, chart_path
from volchart.gitops.objects import BOOTSTRAP_FOLDER, Files, kustomize_folder, manifest, yaml_file
from volchart.gitops.settings import Settings
from volchart.model.labels import PROFILE_LABEL
from volchart.releases.model import Release

_API = "argoproj.io/v1alpha1"
_OWN_CLUSTER = {"server": "https://kubernetes.default.svc"}
_WAVE = "argocd.argoproj.io/sync-wave"
_RETRY = {"limit": -1, "refresh": True, "backoff": {"duration": "5s", "factor": 2, "maxDuration": "3m"}}
_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")

GroupKind = tuple[str, str]


def cluster_files(cluster: Cluster, settings: Settings) -> Files:
    objects = {"project.yaml": [_project(cluster, settings)]}
    if settings.registry:
        objects["repositories.yaml"] = [_repository(name, cluster, settings) for name in sorted(cluster.profiles)]
    waves: dict[str, int] = {}
    for release in cluster.releases:
        waves[release.name] = max((waves[name] + 1 for name in release.needs), default=0)
        objects[f"{release.name}.yaml"] = [_application(release, waves[release.name], cluster, settings)]
    return kustomize_folder("argocd", objects)


def bootstrap_files(clusters: Sequence[Cluster], settings: Settings) -> Files:
    """One Argo CD serves every cluster, so these belong to none."""
    if not settings.repo_url:
        return {}
    kinds = [("argoproj.io", "AppProject"), ("argoproj.io", "Application"), ("", "Secret")]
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
        message = f"the name {settings.name} is also a release's, whose Application would replace its parent"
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


def _chart_source_url(profile: str, settings: Settings) -> str | None:
    """A registry's has no scheme: with oci://, Argo CD would not read it as a Helm repository."""
    return settings.registry.folder(profile) if settings.registry else settings.repo_url


def _whitelist(kinds: Iterable[GroupKind]) -> list[dict[str, str]]:
    return [{"group": group, "kind": kind} for group, kind in sorted(set(kinds))]


def _project(cluster: Cluster, settings: Settings) -> Manifest:
    objects = [ref for release in cluster.releases for ref in release.claims.objects]
    namespaces = {release.namespace for release in cluster.releases} | {ref.namespace for ref in objects} - {""}
    cluster_kinds = [("", "Namespace"), *((ref.group, ref.kind) for ref in objects if not ref.namespace)]
    namespaced_kinds = _whitelist((ref.group, ref.kind) for ref in objects if ref.namespace)
    spec = {
        "description": "Allows what the charts hold, and nothing else",
        "sourceRepos": list(dict.fromkeys(_chart_source_url(name, settings) for name in sorted(cluster.profiles))),
        "destinations": [_destination(cluster, namespace) for namespace in sorted(namespaces)],
        "clusterResourceWhitelist": _whitelist(cluster_kinds),
    }
    # Argo CD drops an empty list when it saves a project, and no list allows every kind.
    if namespaced_kinds:
        spec["namespaceResourceWhitelist"] = namespaced_kinds
    else:
        spec["namespaceResourceBlacklist"] = _whitelist([("*", "*")])
    metadata = {"annotations": {_WAVE: "-1"}}
    return manifest(_API, "AppProject", _project_name(cluster, settings), settings.namespace, metadata, spec=spec)


def _repository(profile: str, cluster: Cluster, settings: Settings) -> Manifest:
    """Argo CD takes this for a Secret, but it holds only an address. A `repo-creds` Secret adds the login."""
    project = _project_name(cluster, settings)
    entry = {"type": "helm", "name": profile, "url": _chart_source_url(profile, settings), "enableOCI": "true"}
    entry |= {"project": project, **({"insecureOCIForceHttp": "true"} if settings.plain_http else {})}
    metadata = {"labels": {"argocd.argoproj.io/secret-type": "repository"}, "annotations": {_WAVE: "-1"}}
    return manifest("v1", "Secret", f"{project}.{profile}", settings.namespace, metadata, stringData=entry)


def _application(release: Release, wave: int, cluster: Cluster, settings: Settings) -> Manifest:
    holds_crds = release.kind == "crds"
    if settings.registry:
        chart = {"chart": release.name, "targetRevision": release.version}
    else:
        chart = {"path": settings.in_repo(cluster.folder, chart_path(release)), "targetRevision": settings.branch}
    options = ["CreateNamespace=true", "ServerSideApply=true", "SkipDryRunOnMissingResource=true"]
    spec: dict[str, Any] = {
        "project": _project_name(cluster, settings),
        "source": {
            "repoURL": _chart_source_url(release.profile, settings),
            **chart,
            "helm": {"releaseName": release.name},
        },
        "destination": _destination(cluster, release.namespace),
        "syncPolicy": _sync_policy(prune=not holds_crds) | {"syncOptions": options},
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
    # Neither name can hold a dot, so no two clusters' Applications meet.
    name = f"{cluster.name}.{release.name}" if cluster.name else release.name
    return manifest(_API, "Application", name, settings.namespace, metadata, spec=spec)


def _sync_policy(*, prune: bool) -> dict[str, Any]:
    """Waves order only the first sync. After it each Application follows Git alone, so it retries without end."""
    return {"automated": {"prune": prune, "selfHeal": True}, "retry": _RETRY}


def _parent_spec(settings: Settings, branch: str, path: str) -> dict[str, Any]:
    return {
        "project": _parents_project(settings),
        "source": {"repoURL": settings.repo_url, "targetRevision": branch, "path": path},
        "destination": {**_OWN_CLUSTER, "namespace": settings.namespace},
        "syncPolicy": _sync_policy(prune=True),
    }


def _application_set(clusters: Sequence[Cluster], settings: Settings) -> Manifest:
    """Makes the parents. It names no profile or version, so a cluster can change either without touching it."""
    # A branch or path may hold {{, so both come in as values, which are never read as a template.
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
