"""Runs that are killed, cancelled or overlap."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from datetime import timedelta

import pytest

from tests import bed
from tests.bed.cli import PROGRAM
from tests.cluster.killing import run_until
from tests.cluster.relay import Relay
from tests.cluster.site import (
    EXHAUSTIVE,
    LOCK,
    NO_ADMISSION,
    UNVALIDATED,
    Site,
    codes,
    full_stack,
    job,
    scheduler,
    scheduler_only,
)
from volchart.deploy import lock
from volchart.deploy.lock import cluster_lock
from volchart.errors import VolchartError
from volchart.kube.client import connect

QUEUE_WEBHOOKS = {"webhooks": ["/queues/mutate", "/queues/validate"]}  # they fail closed, and nothing answers
TEAM = scheduler_only(scheduler("spark", "etl"))


def finish_despite_kills(site, relay, step_of, command, profile, *flags):
    """Runs a command again and again, killing it at each new step. Returns those steps."""
    steps = []

    def is_new(request):
        if new := (step := step_of(request)) not in [None, *steps]:
            steps.append(step)
        return new

    while run_until(relay, site.volchart, [command, site.write(profile), "--yes", "--no-wait", *flags], is_new):
        pass
    return steps


def step_of(request):
    path = re.sub(r"\.v\d+$", "", request.path.partition("?")[0])
    if path.endswith("/volchart-lock"):
        return None  # a renewal, or the very end
    by_helm = request.agent != "volchart"
    if EXHAUSTIVE:
        body = json.loads(request.body) if request.method == "POST" and request.body[:1] == b"{" else {}
        return by_helm, request.method, path, re.sub(r"\.v\d+$", "", body.get("metadata", {}).get("name", ""))
    what = re.search(r"/(secrets|leases|queues|customresourcedefinitions|namespaces$)|$", path)[1] or "object"
    return by_helm, request.method, what


def test_a_run_that_is_killed_at_each_step_in_turn_finishes_and_loses_nothing(fresh_site):
    site, cluster = fresh_site, fresh_site.cluster
    first = full_stack(scheduler("volcano", "ci"), scheduler("spark", "etl", "adhoc"), admission=QUEUE_WEBHOOKS)
    second = full_stack(scheduler("volcano", "ci", "adhoc", logLevel=5), admission=NO_ADMISSION)
    with Relay(cluster) as relay:
        installing = finish_despite_kills(site, relay, step_of, "apply", first)
        assert not site.plan(first)["changed"]
        cluster.create(job("nightly", "volcano", "ci"))
        kept = site.uids()
        running = site.uids("Deployment")

        changing = finish_despite_kills(site, relay, step_of, "apply", second, "--prune")
    assert len(installing) >= 8
    assert len(changing) >= 6
    assert not site.plan(second, "--prune")["changed"]
    assert {release["status"] for release in site.helm.releases().values()} == {"deployed"}
    assert site.uids() == kept
    assert site.uids("Deployment").items() < running.items()
    assert cluster.list("Deployment", "spark-system") == []
    assert (site.queue_labels("adhoc")["volchart.io/scheduler"], site.queue_labels("etl")) == ("volcano", {})


@pytest.fixture(scope="module")
def site(start_cluster, tmp_path_factory):
    site = Site.of(start_cluster(), 4, tmp_path_factory.mktemp("profiles"))
    site.apply(full_stack(admission=NO_ADMISSION))
    site.apply(TEAM)
    return site


def test_a_live_run_is_never_stepped_on(site, relay, monkeypatch):
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.2)
    with cluster_lock(connect(site.cluster.kubeconfig), "adopt", print) as held:
        refusal = site.through(relay.kubeconfig).uninstall(TEAM, code=1)
        held.check()
    assert "another run is changing this cluster: volchart adopt on" in refusal.err
    assert relay.writes == []
    assert site.cluster.get(*LOCK) is None


def test_a_dead_runs_lock_is_waited_out_whatever_its_clock_said(site, monkeypatch):
    assert lock.LEASE_SECONDS <= 25
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1)
    spec = {"holderIdentity": "a dead run", "leaseDurationSeconds": 9999, "renewTime": "2099-01-01T00:00:00.000000Z"}
    site.cluster.create(
        {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": LOCK[1]}, "spec": spec}
    )
    said, started = [], time.monotonic()
    with cluster_lock(connect(site.cluster.kubeconfig), "apply", said.append):
        assert time.monotonic() - started >= 1
        assert site.cluster.get(*LOCK)["spec"]["holderIdentity"].startswith("volchart apply")
    assert said == ["waiting up to 1 seconds for the lock of a dead run"]


def test_a_run_that_has_lost_its_lock_stops_and_leaves_the_new_holders(site, monkeypatch):
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.05)
    with cluster_lock(connect(site.cluster.kubeconfig), "apply", print) as held:
        site.cluster.patch(*LOCK, {"spec": {"holderIdentity": "a later run"}})
        with pytest.raises(VolchartError, match="lost its lock"):
            bed.wait_for(held.check, timeout=15)
    assert site.cluster.get(*LOCK)["spec"]["holderIdentity"] == "a later run"
    site.cluster.delete(*LOCK)


@pytest.mark.parametrize(("number", "level"), [(signal.SIGINT, 6), (signal.SIGTERM, 7)])
def test_a_cancelled_run_leaves_no_helm_and_no_lock(site, relay, number, level):
    profile = scheduler_only(scheduler("spark", "etl", logLevel=level))
    patching, go_on = threading.Event(), threading.Event()

    def stall(request):
        if request.method == "PATCH" and request.agent != "volchart":
            patching.set()
            go_on.wait(120)

    relay.after = stall
    environment = os.environ | site.through(relay.kubeconfig).volchart.environment()
    arguments = [PROGRAM, "apply", site.write(profile), "--yes", "--no-wait"]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job, and its children, ignore it
    with subprocess.Popen(
        arguments, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        assert patching.wait(120)
        process.send_signal(number)
        said = process.communicate(timeout=120)[1]
    go_on.set()
    assert process.returncode == 128 + number
    assert "Traceback" not in said
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert site.cluster.get(*LOCK) is None
    site.apply(profile)
    assert f"-v={level}" in " ".join(site.container("spark-scheduler", "spark-system")["args"])


def test_a_release_that_plain_helm_holds_pending_is_left_alone_until_it_must_be_dead(site, monkeypatch):
    chart = site.render(TEAM) / "charts/spark-scheduler"
    arguments = [site.helm.program, "upgrade", "spark-scheduler", chart, "-n", "spark-system", "--wait", UNVALIDATED]
    environment = os.environ | {"KUBECONFIG": str(site.cluster.kubeconfig)}
    with bed.Process(arguments, site.volchart.cwd / "helm.log", env=environment):
        bed.wait_for(lambda: site.cluster.list("Secret", labels="status=pending-upgrade"))
        assert codes(site.plan(TEAM, code=1)) == {"release-busy"}
    monkeypatch.setattr("volchart.checks.ownership.HELM_TIMEOUT", timedelta(0))
    assert "was left pending-upgrade" in site.apply(TEAM).out
    assert site.helm.releases()["spark-scheduler"]["status"] == "deployed"


def test_a_killed_rollback_goes_on_to_the_same_revision(site, relay):
    earlier, later = (scheduler_only(scheduler("ray", logLevel=level), name="rays") for level in (1, 2))
    site.apply(earlier)
    assert "has no earlier revision" in site.rollback(earlier, "ray-scheduler", code=1).err
    assert 'did you mean "ray-scheduler"?' in site.rollback(earlier, "ray-schedulr", code=1).err
    site.apply(later)
    assert "does not exist; choose one of 1, 2" in site.rollback(later, "ray-scheduler", "7", code=1).err

    def pending(request):
        return "pending" if "/secrets" in request.path else None

    assert finish_despite_kills(site, relay, pending, "rollback", later, "ray-scheduler") == ["pending"]
    assert not site.plan(earlier)["changed"]
    assert (
        "revision 3 of ray-scheduler was never installed successfully"
        in site.rollback(later, "ray-scheduler", "3", code=1).err
    )
