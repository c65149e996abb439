"""Installs one of Volcano's official manifests, as upstream's Helm chart or kubectl would."""

import functools
import json
import tempfile
from pathlib import Path

import yaml

from tests.bed.certificates import certificate_secret
from tests.bed.helm import documents
from tests.bed.tools import PREVIEW_VERSION, shared

NAMED_AFTER_RELEASE = {"ServiceAccount", "ConfigMap", "ClusterRole", "ClusterRoleBinding", "Service", "Deployment"}
NEVER_RENAMED = {"labels", "matchLabels", "selector"}


def official_manifest(version):
    return shared("volcano-extras" if version == PREVIEW_VERSION else "volcano", f"v{version}.yaml")


@functools.cache
def _official_json(version):
    return json.dumps(documents(official_manifest(version).read_text()))


def official_objects(version, *kinds):
    """A fresh copy of the manifest's objects, or of those of some kinds."""
    return [item for item in json.loads(_official_json(version)) if not kinds or item["kind"] in kinds]


def chart_objects(version, release="volcano", namespace="volcano-system"):
    """What upstream's chart would render for this release, without its hooks."""
    objects = [
        item
        for item in official_objects(version)
        if item["kind"] != "Namespace" and "helm.sh/hook" not in item["metadata"].get("annotations", {})
    ]
    names = [item["metadata"]["name"] for item in objects if item["kind"] in NAMED_AFTER_RELEASE]
    renames = {name: release + name.removeprefix("volcano") for name in names if name.startswith("volcano-")}
    renames["volcano-system"] = namespace

    def rename(value):
        if value == {"name": "HELM_RELEASE_NAME", "value": "volcano"}:
            return value | {"value": release}
        if isinstance(value, dict):
            return {key: inner if key in NEVER_RENAMED else rename(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [rename(inner) for inner in value]
        if isinstance(value, str):
            flag, equals, word = value.rpartition("=")
            return flag + equals + renames.get(word, word)
        return value

    return [item if item["kind"] == "CustomResourceDefinition" else rename(item) for item in objects]


def write_chart(folder, version, objects):
    """A chart named `volcano` that renders exactly these objects."""
    Path(folder, "templates").mkdir(parents=True, exist_ok=True)
    about = {"apiVersion": "v2", "name": "volcano", "version": version, "appVersion": version}
    Path(folder, "Chart.yaml").write_text(yaml.safe_dump(about))
    Path(folder, "templates/all.yaml").write_text(yaml.dump_all(objects, Dumper=yaml.CSafeDumper))
    return Path(folder)


def install_crds(cluster, version):
    for crd in official_objects(version, "CustomResourceDefinition"):
        cluster.apply(crd)
    cluster.wait_for_crds()


def install_upstream(cluster, version, *, helm=None, release="volcano", namespace="volcano-system", edit=None):
    """Installs as a Helm release, or with `kubectl apply` where `helm` is None. It waits for no pod.

    `edit(objects)` may change the list in place first; `fail_open` is such a function.
    """
    if not helm and (release, namespace) != ("volcano", "volcano-system"):
        raise ValueError("the official manifest has fixed names; pass helm= for others")
    objects = chart_objects(version, release, namespace) if helm else official_objects(version)
    if edit:
        edit(objects)
    cluster.add_namespace(namespace)
    # Upstream's Job leaves this Secret behind, owned by no release.
    if not cluster.get("Secret", "volcano-admission-secret", namespace):
        cluster.create(certificate_secret("volcano-admission-secret", namespace, f"{release}-admission-service"))
    if helm:
        with tempfile.TemporaryDirectory() as folder:
            helm.on(cluster).install(release, write_chart(folder, version, objects), namespace)
    else:
        cluster.kubectl("apply", "--filename=-", stdin=yaml.dump_all(objects, Dumper=yaml.CSafeDumper))
    cluster.wait_for_crds()


def fail_open(objects):
    """Lets Queues and jobs through although no admission program answers."""
    for item in objects:
        for webhook in item.get("webhooks", []):
            webhook["failurePolicy"] = "Ignore"
