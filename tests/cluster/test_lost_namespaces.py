"""A namespace is deleted under an install, and takes Helm's records with it."""

import pytest

from tests import bed
from tests.bed.cluster import MUTATING_POLICIES
from tests.cluster.site import Site, actions, codes, full_stack, job, scheduler, scheduler_only
from tests.cluster.test_interruptions import finish_despite_kills

TEAM = {"name": "ads", "scheduler": "spark", "namespaces": ["ads"], "queues": [{"name": "ads"}], "groups": ["ads"]}
ADMISSION = {"failurePolicy": "Ignore"}
PROD = full_stack(scheduler("volcano"), scheduler("spark", "etl"), teams=[TEAM], admission=ADMISSION)
WITHOUT_SPARK = full_stack(scheduler("volcano"), admission=ADMISSION)
KINDS = ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Deployment", "ConfigMap", "Service")
KINDS += tuple(
    f"{verb}{kind}"
    for verb in ("Mutating", "Validating")
    for kind in ("WebhookConfiguration", "AdmissionPolicy", "AdmissionPolicyBinding")
)


@pytest.fixture(scope="module")
def site(start_cluster, tmp_path_factory):
    return Site.of(start_cluster(flags=MUTATING_POLICIES, controllers=True), 4, tmp_path_factory.mktemp("work"))


def lose(site, namespace):
    site.cluster.delete("Namespace", namespace)
    bed.wait_for(lambda: not site.cluster.get("Namespace", namespace), "the namespace to go")


def labelled(site, labels="volchart.io/profile"):
    return {(kind, each["metadata"]["name"]) for kind in KINDS for each in site.cluster.list(kind, labels=labels)}


@pytest.mark.parametrize("namespace", ["spark-system", "volcano-system", "ads"])
def test_one_apply_restores_it(site, namespace):
    site.apply(PROD)
    before = labelled(site), site.uids("CustomResourceDefinition", "Queue")
    lose(site, namespace)
    site.apply(PROD)
    assert (labelled(site), site.uids("CustomResourceDefinition", "Queue")) == before
    assert actions(site.plan(PROD)) == {}


@pytest.mark.parametrize("namespace", ["spark-system", "volcano-system", "ads"])
def test_uninstall_leaves_only_what_it_always_keeps(site, namespace):
    site.apply(PROD)
    site.cluster.apply(job("nightly", "volcano", "default"))
    kept = site.uids()
    lose(site, namespace)
    site.uninstall(PROD)
    assert (labelled(site), site.uids()) == (set(), kept)
    assert site.helm.releases() == {}
    site.cluster.delete("vcjob", "nightly")


def test_a_restored_release_loses_what_its_chart_no_longer_has_even_if_the_run_is_killed(site, relay):
    """Its new record would not list those objects, so no later run could find them."""
    without_team = PROD | {"teams": []}
    site.apply(without_team)
    wanted = labelled(site)
    site.apply(PROD)
    assert ("RoleBinding", "ads") in {(kind, name[-3:]) for kind, name in labelled(site) - wanted}
    lose(site, "spark-system")
    assert "lost-release" not in codes(site.plan(without_team), "warnings")

    def step(request):
        return request.method if request.method == "DELETE" and "lock" not in request.path else None

    assert finish_despite_kills(site, relay, step, "apply", without_team) == ["DELETE"]
    assert labelled(site) == wanted


def test_doctor_names_the_leftovers_and_prune_and_uninstall_remove_them(site):
    site.apply(PROD)
    lose(site, "spark-system")
    findings = site.volchart("doctor", "-o", "json", code=1).json()["findings"]
    [lost] = [each for each in findings if each["rule"] == "lost-release"]
    assert lost["object"] == "Helm release spark-system/spark-scheduler"
    assert "lost-release" in codes(site.plan(WITHOUT_SPARK), "warnings")
    site.apply(WITHOUT_SPARK, "--prune")
    assert labelled(site, "app.kubernetes.io/instance=spark-scheduler") == set()

    kept = site.uids("CustomResourceDefinition", "Queue")
    lose(site, "volcano-system")
    site.uninstall(WITHOUT_SPARK)
    assert (labelled(site), site.uids("CustomResourceDefinition", "Queue")) == (set(), kept)


@pytest.mark.parametrize("engine", ["", "Flux"])
def test_doctor_advises_the_users_own_profile_for_a_lost_control_plane(site, engine):
    """With the schedulers in another profile, nothing of its own is left but cluster roles and webhooks."""
    own = {key: PROD[key] for key in ("apiVersion", "name", "volcano", "admission")} | {"type": "control-plane"}
    team = scheduler_only(scheduler("flink", "streams"))
    site.apply(PROD)
    site.uninstall(PROD)
    site.apply(own)
    site.apply(team)
    for role in site.cluster.list("ClusterRole", labels="volchart.io/profile=prod") if engine else ():
        marks = {"helm.toolkit.fluxcd.io/name": "volcano-control-plane"}
        site.cluster.patch("ClusterRole", role["metadata"]["name"], {"metadata": {"labels": marks}})
    lose(site, "volcano-system")
    findings = site.run("doctor", own, "-o", "json", code=1).json()["findings"]
    lost = {each["rule"]: each for each in findings if each["rule"] in ("no-controller", "webhook-without-backend")}
    assert len(lost) == 2
    for finding in lost.values():
        assert 'the profile "prod"' in finding["hint"]
        assert ("to Git, and check that Flux syncs it" in finding["hint"]) == bool(engine)
        assert finding["commands"] == ([] if engine else [f"volchart apply {site.write(own)}"])
    site.uninstall(team)
