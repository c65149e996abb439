"""A real API server judges every object, and every pod against Pod Security."""

import pytest

from tests.any_crds import install_any_crds
from tests.bed import Helm, documents, shared
from tests.bed.cluster import MUTATING_POLICIES
from tests.charts.switches import EVERY_KIND, SWITCHES
from tests.monitoring.prometheus import serve_operator_kinds
from tests.profiles import of_kind, stack_of, templated
from volchart.profile.bundled import bundled_names
from volchart.releases.stack import load_stack

OTHER_CRDS = {
    "Certificate": "cert-manager.io_certificates",
    "Issuer": "cert-manager.io_issuers",
    "ServiceMonitor": "monitoring.coreos.com_servicemonitors",
}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster(flags=MUTATING_POLICIES)
    install_any_crds(cluster, "1.15.1")
    return cluster


def refusals(cluster, stack, folder):
    objects = templated(Helm(), stack, folder, *EVERY_KIND)
    for kind, name in OTHER_CRDS.items():
        if of_kind(objects, kind):
            cluster.apply(documents(shared("crds", f"{name}.yaml").read_text())[0])
            cluster.wait_for_crds()
    if of_kind(objects, "PrometheusRule"):
        serve_operator_kinds(cluster, "PrometheusRule")
    found = []
    for namespace in (name for team in stack.profile.teams for name in team.namespaces):
        cluster.add_namespace(namespace)
    for release in stack.releases:
        cluster.add_namespace(release.namespace, {"pod-security.kubernetes.io/enforce": "restricted"})
        for item in objects[release.name]:
            cluster.apply(item, dry_run=item["kind"] != "ServiceAccount")
    for deployment in of_kind(objects, "Deployment"):
        template = deployment["spec"]["template"]
        pod = {"apiVersion": "v1", "kind": "Pod", **template, "metadata": {**template["metadata"], "name": "pod"}}
        found.append(cluster.refusal(pod, deployment["metadata"]["namespace"]))
    return [refusal for refusal in found if refusal]


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_profile_is_accepted_with_restricted_pods(cluster, name, tmp_path):
    assert refusals(cluster, load_stack(name), tmp_path) == []


@pytest.mark.parametrize("switches", SWITCHES)
def test_every_switch_is_accepted_and_only_the_host_network_is_not_restricted(cluster, switches, tmp_path):
    found = refusals(cluster, stack_of(tmp_path, **SWITCHES[switches]), tmp_path)
    on_host = SWITCHES[switches].get("admission", {}).get("hostNetwork", False)
    assert ["hostNetwork=true" in refusal for refusal in found] == [True] * on_host
