"""helmfile: one helmfile.yaml per cluster."""

import re
from typing import Any

from volchart.errors import VolchartError
from volchart.gitops.fleet import Cluster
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
    # `atomic` is not set, because it uninstalls a release whose first install fails.
    state["helmDefaults"] = {"wait": True, "timeout": 600, "createNamespace": True}
    if cluster.name:
        state["helmDefaults"]["kubeContext"] = cluster.name
    namespaces = {release.name: release.namespace for release in cluster.releases}
    state["releases"] = [_release(release, namespaces, cluster, settings) for release in cluster.releases]
    return {"helmfile.yaml": yaml_file(state)}


def _release(release: Release, namespaces: dict[str, str], cluster: Cluster, settings: Settings) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": release.name, "namespace": release.namespace}
    chart = cluster.chart_of(release)
    if settings.registry:
        below = settings.registry.repository(chart.registry_folder, chart.name).removeprefix(settings.registry.base)
        entry |= {"chart": f"{_REPOSITORY}{below}", "version": chart.version}
    else:
        path = cluster.relative(chart.path)
        entry |= {"chart": path if path.startswith("../") else f"./{path}", "skipDeps": True}
    if chart.values:
        _refuse_references(release, cluster.files[chart.values].decode())
        entry["values"] = [chart.values]
    entry |= {"wait": True, "labels": {PROFILE_LABEL: release.profile}}
    if release.needs:
        entry["needs"] = [f"{namespaces[name]}/{name}" for name in release.needs]
        entry["disableValidationOnInstall"] = True  # `helmfile apply` compares before the CRDs exist
    return entry


def _refuse_references(release: Release, values: str) -> None:
    """helmfile replaces text such as `ref+vault://` in a values file with a secret, a file or a program's output."""
    if found := re.search(r"ref\+[^\s:]*://", values):
        message = f'helmfile would take "{found[0]}" in the values of {release.name} for a reference to a secret'
        raise VolchartError(message, f"reword it in the profile {release.profile}, or leave out --shared-charts")
