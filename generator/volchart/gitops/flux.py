"""The files for Flux. Each cluster runs its own Flux, which is bootstrapped from that cluster's folder."""

from typing import Any

from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.files.reading import MIB
from volchart.gitops.fleet import VALUES_FOLDER, ChartRef, Cluster
from volchart.gitops.inventory import Inventory
from volchart.gitops.objects import BOOTSTRAP_FOLDER, Files, kustomization, kustomize_folder, manifest, yaml_file
from volchart.gitops.settings import Settings, with_scheme
from volchart.model.labels import PROFILE_LABEL
from volchart.publish.destination import Destination
from volchart.releases.model import Release

_SOURCE_API = "source.toolkit.fluxcd.io/v1"
_CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_NAMES = "kustomizeconfig.yaml"
_BOOTSTRAPPED_SOURCE = "flux-system"  # the GitRepository and Kustomization that `flux bootstrap` makes


def cluster_files(cluster: Cluster, settings: Settings, inventory: Inventory) -> Files:
    releases = {f"{each.name}.yaml": _release_objects(each, cluster, settings, inventory) for each in cluster.releases}
    sync = {"source.yaml": [_git_source(settings, settings.repo_url)]} if settings.repo_url else {}
    sync["sync.yaml"] = [_kustomization(cluster, settings)]
    values = _values_folder(cluster, settings) if settings.shared_charts else {}
    bases = [f"../{VALUES_FOLDER}"] if values else []
    return kustomize_folder("flux", releases, *bases) | kustomize_folder(BOOTSTRAP_FOLDER, sync) | values


def _values_folder(cluster: Cluster, settings: Settings) -> Files:
    """Makes a ConfigMap of each values file. Its name ends in a hash, so chart and values change in one upgrade."""
    for path, content in cluster.files.items():
        if len(content) > MIB:
            message = f"{cluster.folder}/{path} would be larger than 1 MiB, the limit of the ConfigMap that Flux reads"
            raise VolchartError(message, "leave out --shared-charts, or spread the queues over more schedulers")
    generators = [
        {"name": _values_name(each), "namespace": settings.namespace, "files": [f"values.yaml={each.name}.yaml"]}
        for each in cluster.releases
    ]
    uses = [{"kind": "HelmRelease", "path": "spec/valuesFrom/name"}]
    return {
        f"{VALUES_FOLDER}/kustomization.yaml": kustomization(configMapGenerator=generators, configurations=[_NAMES]),
        f"{VALUES_FOLDER}/{_NAMES}": yaml_file({"nameReference": [{"kind": "ConfigMap", "fieldSpecs": uses}]}),
    }


def _values_name(release: Release) -> str:
    return f"{release.name}-values"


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
        "timeout": "3m",  # a commit that fixes a failing release waits at most this long
    }
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", settings.name, settings.namespace, spec=spec)


def _release_objects(release: Release, cluster: Cluster, settings: Settings, inventory: Inventory) -> list[Manifest]:
    metadata: dict[str, Any] = {"labels": {PROFILE_LABEL: release.profile}}
    if release.kind == "crds":
        metadata["annotations"] = {"kustomize.toolkit.fluxcd.io/prune": "disabled"}

    def named(api_version: str, kind: str, name: str, spec: dict[str, Any]) -> Manifest:
        return manifest(api_version, kind, name, settings.namespace, metadata, spec=spec)

    sources, ref = [], cluster.chart_of(release)
    chart: dict[str, Any]
    if settings.registry:
        # A shared chart gets a new source. Otherwise the old HelmRelease could see the renamed chart and uninstall.
        source = f"{release.name}.shared" if ref.values else release.name
        sources.append(named(_SOURCE_API, "OCIRepository", source, _oci_spec(ref, settings.registry, settings)))
        chart = {"chartRef": {"kind": "OCIRepository", "name": source}}
    else:
        # A cluster's own chart can change while its version does not. With Revision, every commit is an upgrade.
        strategy = "ChartVersion" if ref.values else "Revision"
        place = {"chart": f"./{settings.in_repo(ref.path)}", "sourceRef": _git_reference(settings)}
        chart = {"chart": {"spec": place | {"reconcileStrategy": strategy}}}
    if ref.values:
        chart["valuesFrom"] = [{"kind": "ConfigMap", "name": _values_name(release)}]
    spec = _release_spec(release, chart, chart_names_change=inventory.chart_names_change)
    return [*sources, named("helm.toolkit.fluxcd.io/v2", "HelmRelease", release.name, spec)]


def _oci_spec(chart: ChartRef, registry: Destination, settings: Settings) -> dict[str, Any]:
    spec = {
        "interval": "10m",
        "url": f"oci://{registry.repository(chart.registry_folder, chart.name)}",
        "ref": {"tag": chart.version.replace("+", "_")},
        "layerSelector": {"mediaType": _CHART_LAYER, "operation": "copy"},
        **({"insecure": True} if settings.plain_http else {}),
        **_secret_reference("secretRef", settings.registry_secret),
        **_secret_reference("certSecretRef", settings.ca_secret),
    }
    if settings.verify_secret:
        spec["verify"] = {"provider": "cosign", **_secret_reference("secretRef", settings.verify_secret)}
    return spec


def _release_spec(release: Release, chart: dict[str, Any], *, chart_names_change: bool) -> dict[str, Any]:
    action = {
        # Flux's other strategy uninstalls or rolls back between attempts. A queue tree needs one for each level.
        "strategy": {"name": "RetryOnFailure", "retryInterval": "20s"},
        # By default Flux takes over any existing object. Only a Queue that moves between schedulers needs that.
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
        "upgrade": action | ({"chartNameChangeStrategy": "InPlaceUpdate"} if chart_names_change else {}),
        "driftDetection": {"mode": "enabled"},
    }
