"""`adopt` is killed after each step in turn, together with its Helm, and run again."""

import json
import re
import shutil

import pytest

from tests import bed
from tests.adopt.installs import NAMESPACE, contents, install, uids
from tests.cluster.killing import run_until
from tests.cluster.relay import Relay
from tests.cluster.site import EXHAUSTIVE

# Each Helm takes the steps at which its kind of install is most at risk.
STEPS_FROM_HELM = (
    r"volchart POST .*/secrets",  # the journal
    r"volchart DELETE .*/secrets/sh\.helm",  # the old release's record
    r"volchart PUT .*/deployments/",
    r"helm POST .*/validatingadmissionpolicies",
)
STEPS_FROM_KUBECTL = (
    r"volchart PUT .*/customresourcedefinitions/",
    r"helm POST .*/secrets",  # a release left pending
    r"volchart DELETE .*/(configmaps|serviceaccounts|roles|jobs)/",
    r"volchart DELETE .*/secrets/volchart-adoption",
)


def step_of(request, steps):
    line = f"{'volchart' if request.agent == 'volchart' else 'helm'} {request.method} {request.path}"
    if "/leases" in line:
        return None
    if EXHAUSTIVE:
        is_json = request.method == "POST" and request.body.startswith(b"{")
        created = json.loads(request.body)["metadata"]["name"] if is_json else ""
        return re.sub(r"\.v\d+\b|\?\S*", "", f"{line} {created}")
    return next((step for step in steps if re.match(step, line)), None)


@pytest.mark.parametrize(
    ("major", "release", "steps"),
    [(3, "batch", STEPS_FROM_HELM), (4, None, STEPS_FROM_KUBECTL)],
    ids=["helm3", "helm4"],
)
def test_a_killed_adoption_finishes_with_every_uid_and_its_first_backup(empty_cluster, volchart, major, release, steps):
    cluster, helm = empty_cluster, bed.Helm(major)
    volchart = volchart.using(helm, cluster)
    install(cluster, "1.12.4", **({"helm": helm, "release": release} if release else {}))
    identities, before = uids(cluster), contents(cluster)
    place = ("adopt", "prod.yaml", "--namespace", NAMESPACE, "--yes")
    command = (*place, "--no-wait", *(["--release", release] if release else []))
    seen = {None}

    def is_new(request):
        known = step_of(request, steps) in seen
        seen.add(step_of(request, steps))
        return not known

    with Relay(cluster) as relay:
        while run_until(relay, volchart, command, is_new):
            assert uids(cluster) == identities
            if len(seen) == 4:  # as in a CI job, which starts from an empty folder
                (volchart.cwd / "prod.yaml").unlink()
                shutil.rmtree(volchart.cwd / "crds")

        assert len(seen) > 40 if EXHAUSTIVE else seen == {None, *steps}
        assert uids(cluster) == identities
        volchart("plan", "prod.yaml", "--detailed-exitcode")
        assert {each["status"] for each in helm.on(cluster).releases().values()} == {"deployed"}

        assert run_until(relay, volchart, (*place, "--undo"), lambda request: "/deployments/" in request.path)
    volchart(*place, "--undo")
    before.pop(("Job", NAMESPACE, "volcano-admission-init"), None)
    assert contents(cluster) == before
    assert "undone already" in volchart(*place, "--undo").out
