"""Previews and `volcano.like` on a real API server."""

import pytest
import yaml

from tests import bed
from tests.adopt.installs import NAMESPACE, Slate, container_of, install, uids
from tests.cluster.site import Site, full_stack, messages
from tests.versions import newer

ADOPT = ("adopt", "prod.yaml", "--namespace", NAMESPACE, "--yes", "--no-wait")


@pytest.fixture(scope="module")
def slate(cluster):
    return Slate(cluster)


@pytest.fixture
def site(slate, tmp_path):
    slate.wipe()
    return Site.of(slate.cluster, 4, tmp_path)


def said(site, rule, *profile):
    findings = site.volchart("doctor", *profile, "-o", "json", code=None).json()["findings"]
    return [each["message"] for each in findings if each["rule"] == rule]


def test_a_newer_install_is_adopted_whole_and_managed(site, tmp_path):
    cluster, volchart, profile = site.cluster, site.volchart, tmp_path / "prod.yaml"
    install(cluster, bed.PREVIEW_VERSION, edit=newer.make_newer)
    identities = uids(cluster)
    assert ["are not checked" in each for each in said(site, "untested-version")] == [True]

    assert "flags, rights and webhooks of 1.16" in " ".join(volchart(*ADOPT).text.split())

    assert yaml.safe_load(profile.read_text())["volcano"] == {**newer.LIKE, "namespace": NAMESPACE}
    assert uids(cluster) == identities
    assert cluster.get("crd", newer.NEW_CRD)["metadata"]["annotations"]["meta.helm.sh/release-name"] == "volcano-crds"
    scheduler = container_of(cluster.get("Deployment", "volcano-scheduler", NAMESPACE))
    assert scheduler["image"].endswith(":v1.17.0")
    assert newer.NEW_FLAG in scheduler["args"]
    assert any(newer.NEW_RULE in role["rules"] for role in cluster.list("ClusterRole", labels="volchart.io/profile"))
    assert ["webhooks of 1.16" in each for each in said(site, "untested-version")] == [True]
    volchart("plan", profile, "--detailed-exitcode")
    assert not volchart("crds", "pull", profile, "--from=cluster", "-o", "json").json()["changed"]
    for command in ("status", "usage", "history"):
        volchart(command, profile)

    profile.write_text(f"{profile.read_text()}\nacknowledge: [untested-version]\n")
    assert said(site, "untested-version", profile) == []

    volchart(*ADOPT[:-1], "--undo")
    assert uids(cluster) == identities
    assert site.helm.releases() == {}


def test_an_install_of_the_preview_is_known_by_its_crds(site, tmp_path):
    install(site.cluster, bed.PREVIEW_VERSION)
    assert len(said(site, "latest-image")) == 3

    site.volchart(*ADOPT[:4], "--profile-only")

    profile = yaml.safe_load((tmp_path / "prod.yaml").read_text())
    assert profile["volcano"]["version"] == bed.PREVIEW_VERSION
    assert profile["schedulers"][0]["image"].endswith("vc-scheduler:latest")

    # Going back to 1.15 loses the fields that 1.16 added.
    (warning,) = messages(site.plan(full_stack(name="old", exact=True), code=1), "dropped-field", "warnings")
    assert "`podAllocations`" in warning
    assert "`schedulingGroup`" in warning
