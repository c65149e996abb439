"""What others add to a chart's objects: AKS to the webhooks' selectors, and people to a ClusterRole."""

import shlex

import pytest

from tests import bed
from tests.cluster.site import Site, actions, full_stack, scheduler

PROD = full_stack(scheduler("volcano"), admission={"failurePolicy": "Ignore"})
WEBHOOK = ("ValidatingWebhookConfiguration", "volcano-admission-service-jobs-validate")
EXPRESSIONS = "/webhooks/0/namespaceSelector/matchExpressions"
AKS = [
    {"key": "control-plane", "operator": "NotIn", "values": ["true"]},
    {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]},
]
ROLE = ("ClusterRole", "volcano-scheduler")
TO_EDIT = "rbac.authorization.k8s.io/aggregate-to-edit"


@pytest.fixture(scope="module")
def site(start_cluster, tmp_path_factory):
    site = Site.of(start_cluster(controllers=True), 4, tmp_path_factory.mktemp("work"))
    site.apply(PROD)
    return site


def add_expressions(site, expressions):
    change = [{"op": "add", "path": f"{EXPRESSIONS}/-", "value": each} for each in expressions]
    site.cluster.patch(*WEBHOOK, change, manager="admissionsenforcer")


def keys(site):
    return [each["key"] for each in site.cluster.get(*WEBHOOK)["webhooks"][0]["namespaceSelector"]["matchExpressions"]]


def aggregated(site):
    findings = site.run("doctor", PROD, "-o", "json", code=None).json()["findings"]
    return [each for each in findings if each["rule"] == "aggregated-role"]


def label(site, role, key):
    site.cluster.patch(*role, {"metadata": {"labels": {key: "true"}}})


def editors_can_bind(site):
    return any("pods/binding" in rule["resources"] for rule in site.cluster.get("ClusterRole", "edit")["rules"] or ())


def test_every_webhook_asks_aks_to_leave_it_alone(site):
    found = [each for verb in ("Mutating", "Validating") for each in site.cluster.list(f"{verb}WebhookConfiguration")]
    assert {each["metadata"]["annotations"].get("admissions.enforcer/disabled") for each in found} == {"true"}


def test_what_aks_adds_anyway_is_no_drift_and_any_other_expression_is(site):
    add_expressions(site, AKS)
    assert actions(site.plan(PROD)) == {}
    add_expressions(site, [{"key": "control-plane", "operator": "Exists"}])
    assert actions(site.plan(PROD)) == {"volcano-control-plane": "repair"}
    site.apply(PROD)
    assert keys(site) == ["kubernetes.io/metadata.name"]


def test_a_server_side_apply_conflicts_with_aks_unless_the_profile_has_its_expressions(site):
    def server_side(profile, code):
        chart = site.render(profile) / "charts/volcano-control-plane"
        only = ("--namespace=volcano-system", "--show-only=templates/webhooks.yaml")
        rendered = bed.run(site.helm.program, "template", "volcano-control-plane", chart, *only).out
        flags = ("--server-side", "--field-manager=helm", "--dry-run=server", "--filename=-")
        return site.cluster.kubectl("apply", *flags, stdin=rendered, code=code).err

    alike = PROD | {"admission": PROD["admission"] | {"namespaceSelector": {"matchExpressions": AKS}}}
    for configuration in site.cluster.list("MutatingWebhookConfiguration") + site.cluster.list(WEBHOOK[0]):
        change = [{"op": "add", "path": f"{EXPRESSIONS}/-", "value": each} for each in AKS]
        site.cluster.patch(
            configuration["kind"], configuration["metadata"]["name"], change, manager="admissionsenforcer"
        )
    assert 'conflict with "admissionsenforcer"' in server_side(PROD, 1)
    assert "conflict" not in server_side(alike, 0)


def test_a_label_that_gives_a_schedulers_rights_to_editors_is_seen_and_removed(site):
    assert aggregated(site) == []
    for role, key in ((ROLE, TO_EDIT), (ROLE, "example.com/audited"), (("ClusterRole", "vcjob-editor-role"), TO_EDIT)):
        label(site, role, key)
    bed.wait_for(lambda: editors_can_bind(site), "the aggregation")
    [finding] = aggregated(site)
    assert TO_EDIT in finding["message"]
    assert finding["commands"] == [f"volchart apply {site.write(PROD)}"]
    assert actions(site.plan(PROD)) == {"volcano-scheduler": "repair"}
    assert TO_EDIT in site.run("plan", PROD, "--gitops", code=None).out

    site.apply(PROD)
    bed.wait_for(lambda: not editors_can_bind(site), "the rights to go")
    assert "example.com/audited" in site.cluster.get(*ROLE)["metadata"]["labels"]
    assert TO_EDIT in site.cluster.get("ClusterRole", "vcjob-editor-role")["metadata"]["labels"]
    assert aggregated(site) == []


def test_doctor_follows_a_selector_to_a_label_of_any_name(site):
    rule = {"clusterRoleSelectors": [{"matchExpressions": [{"key": "example.com/ops", "operator": "Exists"}]}]}
    head = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "ops"}}
    site.cluster.create(head | {"aggregationRule": rule})
    label(site, ROLE, "example.com/ops")
    [finding] = aggregated(site)
    assert '"ops"' in finding["message"]
    site.cluster.kubectl(*shlex.split(*finding["commands"])[1:])
    assert aggregated(site) == []


def test_an_aggregation_rule_that_replaces_a_schedulers_rights_is_seen_and_removed(site):
    rules = site.cluster.get(*ROLE)["rules"]
    site.cluster.patch(*ROLE, {"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {TO_EDIT: "true"}}]}})
    bed.wait_for(lambda: site.cluster.get(*ROLE)["rules"] != rules, "the aggregation")
    assert "aggregationRule" in aggregated(site)[0]["message"]
    site.apply(PROD)
    role = site.cluster.get(*ROLE)
    assert (role["rules"], "aggregationRule" in role) == (rules, False)
