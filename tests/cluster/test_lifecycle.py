"""One profile's life in a cluster, with Volcano's real CRDs."""

import pytest

from tests import bed
from tests.cluster.relay import Relay
from tests.cluster.site import EXHAUSTIVE, actions, full_stack, job, messages, queue, scheduler


def profile(version, *, volcano=("ci",), spark=("etl", "adhoc"), **spark_settings):
    schedulers = scheduler("volcano", *volcano), scheduler("spark", *spark, **spark_settings)
    # No admission program runs here.
    return full_stack(*schedulers, version=version, exact=True, admission={"failurePolicy": "Ignore"})


# The pages of the manual take the same steps under Helm 4.
@pytest.mark.parametrize("helm", [3, 4] if EXHAUSTIVE else [3], indirect=True)
def test_install_upgrade_roll_back_move_a_queue_uninstall_and_install_again(fresh_site):
    site, cluster = fresh_site, fresh_site.cluster
    old = profile("1.13.3")
    bed.install_crds(cluster, "1.13.3")
    cluster.create(job("nightly", "spark", "etl"))
    before = site.uids()
    assert "belong to no Helm release" in site.apply(old, code=1).err
    site.apply(old, "--take-over", "volcano-crds")
    assert site.uids().items() > before.items()
    site.register_ca()
    kept, running = site.uids(), site.uids("Deployment")

    with Relay(cluster) as relay:
        assert "No changes." in site.through(relay.kubeconfig).apply(old).out
    assert relay.writes == []
    assert set(site.revisions().values()) == {1}
    assert "`status.allocated` is unreliable" in site.run("status", old).err

    new = profile("1.15.1")
    cluster.create(queue("by-hand", priority=-5, guarantee={"resource": {"cpu": 4}}))
    priority, guarantee = messages(site.plan(new, code=1), "queue-refused")
    assert "priority -5" in priority
    assert "without `deserved`" in guarantee
    cluster.delete("Queue", "by-hand")

    site.apply(new)
    assert set(site.revisions().values()) == {2}
    assert site.container("spark-scheduler", "spark-system")["image"].endswith(":v1.15.1")
    assert len(cluster.list("CustomResourceDefinition")) == 11
    assert site.has_ca()

    larger = profile("1.15.1", resources={"requests": {"cpu": "2000m"}})
    site.apply(larger)
    others = {"volcano-crds": 2, "volcano-control-plane": 2, "volcano-scheduler": 2}
    assert site.revisions() == others | {"spark-scheduler": 3}
    assert site.container("spark-scheduler", "spark-system")["resources"]["requests"]["cpu"] == "2"

    site.rollback(larger, "spark-scheduler")
    assert site.revisions() == others | {"spark-scheduler": 4}
    assert actions(site.plan(new, "--detailed-exitcode")) == {}
    history = site.run("history", new, "spark-scheduler", "-o", "json").json()["revisions"]
    assert [(each["revision"], each["status"], each["appVersion"]) for each in history] == [
        (1, "superseded", "1.13.3"),
        (2, "superseded", "1.15.1"),
        (3, "superseded", "1.15.1"),
        (4, "deployed", "1.15.1"),
    ]
    assert history[-1]["description"] == "Rollback to 2"

    moved = profile("1.15.1", volcano=("ci", "adhoc"), spark=("etl",))
    site.apply(moved)
    assert site.queue_labels("adhoc")["volchart.io/scheduler"] == "volcano"
    assert "volchart.io/secondary" not in site.queue_labels("adhoc")
    refusal = site.rollback(moved, "spark-scheduler", code=1)
    assert "Queue adhoc belongs to the release volcano-scheduler now" in refusal.err
    assert running == site.uids("Deployment")

    assert "Job default/nightly" in site.uninstall(moved).err
    assert site.helm.releases() == {}
    for kind in (
        "Deployment",
        "ValidatingWebhookConfiguration",
        "MutatingWebhookConfiguration",
        "ValidatingAdmissionPolicy",
    ):
        assert cluster.list(kind) == []
    assert cluster.list("ClusterRole", labels="volchart.io/profile") == []

    site.apply(moved)
    assert set(site.revisions().values()) == {1}
    assert site.uids().items() >= kept.items()
    assert not site.plan(moved)["changed"]
