"""helmfile: one helmfile.yaml per cluster."""

from typing import Any

from volchart.gitops.fleet import Cluster, chart_path
from volchart.gitops.objects import Files, yaml_file
from volchart.gitops.settings import Settings
from volchart.model.labels import PROFILE_LABEL
from volchart.releases.model import Release

_REPOSITORY = "volchart"  # helmfile reads its login from VOLCHART_USERNAME and VOLCHART_PASSWORD


def cluster_files(cluster: Cluster, settings: Settings) -> Files:
    state: dict[str, Any] = {}
    if settings.registry:
        plain = {"plainHttp": True} if settings.plain_http else {}
        state["repositories"] = [{"name": _REPOSITORY, "url": settings.registry.base, "oci": True, **plain}]
    # Not atomic: that uninstalls a release whose first install fails.
    state["helmDefaults"] = {"wait": True, "timeout": 600, "createNamespace": True}
    if cluster.name:
        state["helmDefaults"]["kubeContext"] = cluster.name
    namespaces = {release.name: release.namespace for release in cluster.releases}
    state["releases"] = [_release(release, namespaces, settings) for release in cluster.releases]
    return {"helmfile.yaml": yaml_file(state)}


def _release(release: Release, namespaces: dict[str, str], settings: Settings) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": release.name, "namespace": release.namespace}
    if settings.registry:
        entry |= {"chart": f"{_REPOSITORY}/{release.profile}/{release.name}", "version": release.version}
    else:
        entry |= {"chart": f"./{chart_path(release)}", "skipDeps": True}
    entry |= {"wait": True, "labels": {PROFILE_LABEL: release.profile}}
    if release.needs:
        entry["needs"] = [f"{namespaces[name]}/{name}" for name in release.needs]
        entry["disableValidationOnInstall"] = True  # `helmfile apply` compares before the CRDs exist
    return entry
