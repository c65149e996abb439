"""`adopt` is killed after each step in turn, together with its Helm, and run again."""

import os
import re
import shutil
import signal

import pytest

from tests import bed
from tests.adopt.installs import EXHAUSTIVE, NAMESPACE, contents, install, uids
from tests.bed.cli import PROGRAM
from tests.cluster.relay import Relay

STEPS = {
    "the journal is written": r"volchart POST .*/secrets",
    "the old release is forgotten": r"volchart DELETE .*/secrets/sh\.helm",
    "the first CRD is taken": r"volchart PUT .*/customresourcedefinitions/",
    "Helm has begun a release": r"helm POST .*/secrets",
    "the first Deployment is taken": r"volchart PUT .*/deployments/",
    "Helm is creating the policies": r"helm POST .*/validatingadmissionpolicies",
    "the first old object is deleted": r"volchart DELETE .*/(configmaps|serviceaccounts|roles|jobs)/",
    "the journal is deleted": r"volchart DELETE .*/secrets/volchart-adoption",
}


def step_of(request):
    line = f"{'helm' if request.agent.lower().startswith('helm') else 'volchart'} {request.method} {request.path}"
    if not request.writes or "/leases" in line:
        return None
    if EXHAUSTIVE:
        return re.sub(r"\.v\d+\b|\?.*", "", line)
    return next((name for name, pattern in STEPS.items() if re.match(pattern, line)), None)


def run_until(relay, volchart, command, stop):
    """Kills the run once the server has taken a write for which `stop` is true. Returns its exit code."""
    environment = os.environ | volchart.environment({"KUBECONFIG": str(relay.kubeconfig)})
    with bed.Process([PROGRAM, *command], volchart.cwd / "log", env=environment, cwd=volchart.cwd) as process:
        relay.after = lambda request: stop(request) and process.signal(signal.SIGKILL)
        code = process.wait(600)
    assert code in (0, -signal.SIGKILL), process.output()[-3000:]
    relay.cluster.delete("Lease", "volchart-lock")  # spares the rerun its wait for a dead run's lock
    return code


@pytest.mark.parametrize(("major", "release"), [(3, "batch"), (4, None)])
def test_a_killed_adoption_finishes_with_every_uid_and_its_first_backup(empty_cluster, volchart, major, release):
    cluster, helm = empty_cluster, bed.Helm(major)
    volchart = volchart.using(helm, cluster)
    install(cluster, "1.15.1", **({"helm": helm, "release": release} if release else {}))
    identities, before = uids(cluster), contents(cluster)
    place = ("adopt", "prod.yaml", "--namespace", NAMESPACE, "--yes")
    command = (*place, "--no-wait", *(["--release", release] if release else []))
    seen = {None}

    def is_new(request):
        known = step_of(request) in seen
        seen.add(step_of(request))
        return not known

    with Relay(cluster) as relay:
        while run_until(relay, volchart, command, is_new):
            assert uids(cluster) == identities
            if len(seen) == 6:  # as in a CI job, which starts from an empty folder
                (volchart.cwd / "prod.yaml").unlink()
                shutil.rmtree(volchart.cwd / "crds")

        assert EXHAUSTIVE or STEPS.keys() - seen <= (set() if release else {"the old release is forgotten"})
        assert uids(cluster) == identities
        volchart("plan", "prod.yaml", "--detailed-exitcode")
        assert {each["status"] for each in helm.on(cluster).releases().values()} == {"deployed"}

        assert run_until(
            relay, volchart, (*place, "--undo"), lambda request: "/deployments/" in request.path and request.writes
        )
    volchart(*place, "--undo")
    before.pop(("Job", NAMESPACE, "volcano-admission-init"), None)
    assert contents(cluster) == before
    assert "undone already" in volchart(*place, "--undo").out
