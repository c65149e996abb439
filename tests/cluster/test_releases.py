"""Profiles that share a cluster, and the ways in which plain Helm would lose data or report a false success."""

import pytest

from tests.cluster.site import (
    NO_ADMISSION,
    UNVALIDATED,
    Site,
    actions,
    codes,
    full_stack,
    job,
    messages,
    queue,
    scheduler,
    scheduler_only,
)

PROD = full_stack(scheduler("volcano", "ci"), admission=NO_ADMISSION)
TEAM = scheduler_only(scheduler("spark", {"name": "etl", "capability": {"cpu": 8}}))
KEEP = "helm.sh/resource-policy"
# Where volchart alone does what is tested, and Helm only sets the scene.
one_helm = pytest.mark.parametrize("helm", [4], indirect=True, ids=["helm4"])


@pytest.fixture(scope="module")
def installed(cluster, tmp_path_factory):
    site = Site.of(cluster, 4, tmp_path_factory.mktemp("profiles"))
    site.apply(PROD)
    return site


@pytest.fixture
def site(installed, helm, tmp_path):
    """A cluster that has PROD, and has nothing else again after the test."""
    yield Site.of(installed.cluster, helm.major, tmp_path)
    records = installed.cluster.list("Secret", labels="owner=helm,volchart.io/profile,volchart.io/profile!=prod")
    for name in {record["metadata"]["labels"]["volchart.io/profile"] for record in records}:
        installed.uninstall(TEAM | {"name": name})
    for kind in ("vcjob", "Queue"):
        for each in installed.cluster.list(kind, labels="volchart.io/profile!=prod"):
            installed.cluster.delete(kind, each["metadata"]["name"])


def versions(site, profile):
    kinds = ("CustomResourceDefinition", "Deployment", "Queue", "ClusterRole", "ConfigMap", "Secret", "Service")
    found = (each for kind in kinds for each in site.cluster.list(kind, labels=f"volchart.io/profile={profile}"))
    return {each["metadata"]["uid"]: each["metadata"]["resourceVersion"] for each in found}


@one_helm
def test_neither_of_two_profiles_harms_the_other(site, relay):
    wider = PROD | {"schedulers": [*PROD["schedulers"], scheduler("flink", "streams")]}
    site.apply(wider)
    assert "--scheduler-name=flink" in site.container("volcano-controllers", "volcano-system")["args"]
    prod = versions(site, "prod")
    site.apply(TEAM, "--prune")
    assert versions(site, "prod") == prod
    team = versions(site, "team")

    greedy = wider | {"schedulers": [scheduler("volcano", "ci", "etl"), scheduler("flink", "streams")]}
    refusal = site.through(relay.kubeconfig).apply(greedy, code=1).err
    assert 'Queue etl belongs to the profile "team"; pass --take-over etl' in refusal
    refusal = site.through(relay.kubeconfig).uninstall(PROD, code=1).err
    assert 'the control plane still serves the scheduler "spark" (profile team)' in refusal
    assert relay.writes == []

    assert "stale-release" in codes(site.plan(PROD), "warnings")
    site.apply(PROD, "--prune")
    assert set(site.revisions()) == {"volcano-crds", "volcano-control-plane", "volcano-scheduler", "spark-scheduler"}
    assert "--scheduler-name=flink" not in site.container("volcano-controllers", "volcano-system")["args"]
    assert site.queue_labels("streams") == {}
    assert versions(site, "team") == team

    prod = versions(site, "prod")
    site.uninstall(TEAM)
    assert versions(site, "prod") == prod
    assert site.cluster.list("Deployment", "spark-system") == []
    assert site.queue_labels("etl")["volchart.io/scheduler"] == "spark"


def test_a_queue_or_a_release_passes_to_another_profile_only_by_name(site):
    site.apply(TEAM)
    before = site.uids("Queue", "Deployment")
    rival = scheduler_only(scheduler("ray", {"name": "etl", "capability": {"memory": "1Gi"}}), name="rival")
    site.apply(rival, "--take-over", "etl")
    assert site.cluster.get("Queue", "etl")["spec"]["capability"] == {"memory": "1Gi"}
    assert codes(site.plan(TEAM, code=1)) == {"foreign-queue"}

    heir = scheduler_only(scheduler("spark"), name="heir")
    assert codes(site.plan(heir, code=1)) == {"foreign-release"}
    site.apply(heir, "--take-over", "spark-scheduler")
    assert "Nothing to uninstall" in site.uninstall(TEAM).err
    assert site.queue_labels("etl")["volchart.io/scheduler"] == "ray"
    assert site.uids("Queue", "Deployment").items() >= before.items()


@one_helm
def test_hand_edits_are_shown_as_drift_and_put_back_without_a_revision(site):
    cluster, place = site.cluster, ("spark-scheduler", "spark-system")
    site.apply(TEAM)
    container = site.container(*place)
    cluster.patch("Queue", "etl", {"spec": {"weight": 7, "capability": {"memory": "1Gi"}}})
    edits = [
        {"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "debug", "image": "busybox"}},
        {"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--token=hunter2"},
        {"op": "add", "path": "/spec/template/metadata/annotations/restarted", "value": "today"},
    ]
    cluster.patch("Deployment", place[0], edits, place[1])
    cluster.delete("ClusterRole", "spark-scheduler")

    shown = site.run("plan", TEAM, "--detailed-exitcode", code=3).out
    assert "spec.weight (drift)\n        - 7\n        + 1\n" in shown
    assert "spec.capability.memory (drift)\n        - 1Gi\n" in shown
    assert "spec.template.spec.containers[debug] (drift)" in shown
    assert "ClusterRole spark-scheduler (drift: it was deleted)" in shown
    assert "- --token=(hidden)" in shown

    site.apply(TEAM)
    assert site.revisions()["spark-scheduler"] == 1
    assert cluster.get("Queue", "etl")["spec"]["capability"] == {"cpu": "8"}
    template = cluster.get("Deployment", *place)["spec"]["template"]
    assert template["spec"]["containers"] == [container]
    assert template["metadata"]["annotations"]["restarted"] == "today"
    assert not site.plan(TEAM)["changed"]


def test_an_upgrade_overrules_hand_edits_and_values_given_to_plain_helm(site):
    chart = site.render(TEAM) / "charts/spark-scheduler"
    site.helm.install("spark-scheduler", chart, "spark-system", "--set", "replicas=3", UNVALIDATED)
    assert codes(site.plan(TEAM, code=1)) == {"foreign-release"}
    site.cluster.patch("Queue", "etl", {"spec": {"weight": 7}})
    site.cluster.patch("Deployment", "spark-scheduler", {"spec": {"replicas": 5}}, "spark-system")

    site.apply(TEAM, "--take-over", "spark-scheduler")
    assert site.cluster.get("Deployment", "spark-scheduler", "spark-system")["spec"]["replicas"] == 1
    assert site.cluster.get("Queue", "etl")["spec"]["weight"] == 1
    assert site.cluster.list("PodDisruptionBudget", "spark-system") == []
    assert not site.plan(TEAM | {"initialChartVersion": "2.0.0"})["changed"]


def test_a_queue_with_live_work_is_neither_moved_nor_dropped_unless_forced(site):
    cluster = site.cluster
    site.apply(TEAM)
    cluster.create(job("nightly", "spark", "etl"))
    cluster.create(job("finished", "spark", "etl"))
    cluster.patch("vcjob", "finished", {"status": {"state": {"phase": "Completed"}}}, subresource="status")
    without = scheduler_only(scheduler("spark"))
    moved = scheduler_only(scheduler("spark"), scheduler("ray", "etl"))
    for profile, fate in ((without, "be dropped"), (moved, 'move from "spark" to "ray"')):
        [message] = messages(site.plan(profile, code=1), "live-work")
        assert f'the queue "etl" would {fate} while it has live work: Job default/nightly;' in message

    # With this annotation gone from the live object, Helm's upgrade would delete the Queue.
    cluster.patch("Queue", "etl", {"metadata": {"annotations": {KEEP: None}}})
    before = site.uids()
    site.apply(without, "--force-queue", "etl")
    assert site.queue_labels("etl") == {}
    assert actions(site.plan(without)) == {}

    # Helm 3's own rollback fails on a kept object that the present revision does not list.
    site.rollback(without, "spark-scheduler", "1", "--force-queue", "etl")
    assert site.queue_labels("etl")["volchart.io/scheduler"] == "spark"
    assert site.uids() == before


@one_helm
def test_a_scheduler_changes_its_namespace_only_with_prune(site):
    site.apply(TEAM)
    before = site.uids()
    elsewhere = scheduler_only(TEAM["schedulers"][0] | {"namespace": "batch"})
    assert codes(site.plan(elsewhere, code=1)) == {"namespace-change"}
    site.apply(elsewhere, "--prune")
    assert site.helm.releases()["spark-scheduler"]["namespace"] == "batch"
    assert site.cluster.list("Deployment", "spark-system") == []
    assert site.uids() == before
    assert not site.plan(elsewhere)["changed"]


@one_helm
def test_uninstall_spares_an_object_that_another_release_has_taken(site):
    site.apply(TEAM)
    taken = {"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}}
    site.cluster.patch("ConfigMap", "spark-scheduler-configmap", taken, "spark-system")
    site.uninstall(TEAM)
    assert [each["metadata"]["name"] for each in site.cluster.list("ConfigMap", "spark-system")] == [
        "spark-scheduler-configmap"
    ]
    site.cluster.delete("ConfigMap", "spark-scheduler-configmap", "spark-system")


def test_an_existing_default_queue_is_taken_over_unasked_and_no_other(site):
    for name in ("default", "by-hand"):
        site.cluster.create(queue(name, weight=3))
    before = site.uids()
    capped = {"name": "default", "capability": {"nvidia.com/gpu": 0}}
    [message] = messages(
        site.plan(PROD | {"schedulers": [scheduler("volcano", "ci", capped, "by-hand")]}, code=1), "foreign-queue"
    )
    assert message.startswith("Queue by-hand belongs to no Helm release; pass --take-over by-hand")

    site.apply(PROD | {"schedulers": [scheduler("volcano", "ci", capped)]})
    spec = site.cluster.get("Queue", "default")["spec"]
    assert (spec["weight"], spec["capability"]) == (1, {"nvidia.com/gpu": "0"})
    site.apply(PROD)
    assert site.uids() == before


def test_a_crd_that_the_profile_stops_listing_stays_even_without_its_annotation(site):
    name = "commands.bus.volcano.sh"
    site.cluster.patch("CustomResourceDefinition", name, {"metadata": {"annotations": {KEEP: None}}})
    before = site.uids()
    skipping = PROD | {"crds": {"source": "builtin", "skip": [name]}}
    assert f"= CustomResourceDefinition {name} stays" in site.apply(skipping).out
    site.rollback(PROD, "volcano-crds")
    assert site.uids() == before


def test_an_upgrade_sends_no_unchanged_queue_to_a_webhook_that_may_be_down(site, relay):
    site.apply(TEAM)
    site.through(relay.kubeconfig).apply(TEAM | {"defaults": {"logLevel": 5}})
    assert [write for write in relay.writes if "/deployments/" in write]
    assert [write for write in relay.writes if "/queues" in write] == []
    site.helm("rollback", "spark-scheduler", "1", "--namespace", "spark-system")
    assert not site.plan(TEAM)["changed"]
