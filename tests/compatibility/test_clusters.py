"""What the real 0.1.1 installed or adopted, under today's volchart."""

import pytest

from tests import bed
from tests.adopt.installs import NAMESPACE, Slate, contents, install, uids
from tests.cluster.site import EXHAUSTIVE, Site, actions, full_stack, job, scheduler, scheduler_only
from tests.compatibility.release import lost, without
from tests.profiles import kube_scheduler

# CHANGELOG.md tells users that an upgrade restarts the pods of these, and no others.
RESTARTED = {"volcano-admission", "spark-scheduler"}
NOW = ("--yes", "--no-wait")


@pytest.fixture(scope="module")
def slate(cluster):
    return Slate(cluster)


@pytest.fixture(params=[4, 3] if EXHAUSTIVE else [4], ids=lambda major: f"helm{major}")
def site(request, slate, tmp_path):
    slate.wipe()
    return Site.of(slate.cluster, request.param, tmp_path)


def pod_templates(cluster):
    return {each["metadata"]["name"]: each["spec"]["template"] for each in cluster.list("Deployment")}


def test_its_adoption_is_undone_exactly(earlier, site):
    cluster, adopt = site.cluster, f"adopt prod.yaml --namespace {NAMESPACE} --release volcano"
    install(cluster, "1.15.1", helm=site.helm, release="volcano")
    identities, before = uids(cluster), contents(cluster)
    earlier.run(site.volchart, f"{adopt} --yes --no-wait")
    assert "volcano-crds" in site.helm.releases()

    assert "already" in site.volchart(*adopt.split(), *NOW).out
    if EXHAUSTIVE:
        site.volchart("apply", "prod.yaml", *NOW)
    site.volchart(*adopt.split(), "--undo", "--yes")

    assert contents(cluster) == before
    assert uids(cluster) == identities
    assert set(site.helm.releases()) == {"volcano"}


def test_its_releases_are_read_upgraded_and_rolled_back(earlier, site):
    cluster, volchart = site.cluster, site.volchart
    private = scheduler("spark", ownership={"view": "private"}, queues=[{"name": "etl", "namespaces": ["default"]}])
    admission = {"failurePolicy": "Ignore"}  # no admission program runs
    prod = full_stack(scheduler("volcano", "batch"), private, admission=admission)
    team = scheduler_only(scheduler("flink", "streams"), kube_scheduler("binpack"))
    for profile in (prod, team):
        site.write(profile)
    earlier.run(volchart, "apply prod.yaml --yes --no-wait", "apply team.yaml --yes --no-wait")
    site.register_ca()
    bed.wait_for(lambda: cluster.refusal(job("stray", "spark", "batch")), "the ownership policy")
    cluster.create(job("nightly", "spark", "etl"))
    identities, templates = site.uids("crd", "Queue", "vcjob", "Deployment"), pod_templates(cluster)
    assert len(templates) == 7

    reading = ("status prod.yaml", "history prod.yaml", "doctor", "why vcjob/nightly", "plan prod.yaml")
    *olds, old_plan = earlier.run(volchart, *(f"{command} -o json" for command in reading), code=None)
    assert [old.err for old in olds if not old.out] == []
    pairs = [(old, volchart(*old.args, code=old.code)) for old in olds]
    losses = [lost(*(without(each.json(), "message", "hint", "commands") for each in pair)) for pair in pairs]
    plan = site.plan(prod)
    assert plan.keys() >= old_plan.json().keys()
    assert plan["releases"][0].keys() >= old_plan.json()["releases"][0].keys()
    assert set(actions(plan).values()) == {"upgrade"}

    for profile in (prod, team):
        site.apply(profile)

    assert {name for name, each in pod_templates(cluster).items() if each != templates[name]} == RESTARTED
    assert not site.plan(prod)["changed"]
    assert site.has_ca()

    site.rollback(prod, "spark-scheduler")

    assert pod_templates(cluster)["spark-scheduler"] == templates["spark-scheduler"]
    assert site.revisions()["spark-scheduler"] == 3
    assert site.uids("crd", "Queue", "vcjob", "Deployment") == identities
    assert cluster.refusal(job("stray", "spark", "batch"))
    assert not any(losses), losses
