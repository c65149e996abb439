"""Runs that are cut off while they change names, trees, teams and the states of queues, or install side by side."""

import os
import signal
import subprocess
import threading
from itertools import combinations

import pytest

from tests.bed.cli import PROGRAM
from tests.checks.test_queue_order import faults
from tests.cluster.site import EXHAUSTIVE, LOCK, NO_ADMISSION, Site, full_stack, scheduler, scheduler_only
from tests.cluster.test_interruptions import finish_despite_kills, step_of
from tests.queue_trees import three_levels
from volchart.model.queues import queues_by_name
from volchart.model.recognition import components_in
from volchart.model.schedulers import Scheduler

TEAM = {"name": "search", "namespaces": ["search"], "queues": [{"name": "search"}], "groups": ["engineers"]}
PRIVATE = {"view": "private"}
STEPS = {
    "makes the primary private": ("PATCH", "/deployments/volcano-scheduler", b""),
    "shares its name": ("PATCH", "/deployments/spark-scheduler", b""),
    "hides a child": ("PUT", "/queues/", b"in.transit"),
    "lowers a queue on the way": ("PUT", "/queues/org0-0?", b'"1Gi"'),
    "moves a parent": ("PUT", "/queues/org0?", b'"spark"'),
    "gives a team its rights": ("POST", "/namespaces/search/rolebindings", b""),
    "installs side by side": ("POST", "/flink-system/deployments", b""),
    "releases a queue": ("PUT", "/queues/dropped", b""),
    "closes a queue": ("POST", "/commands", b""),
}


@pytest.fixture(scope="module")
def site(start_cluster, tmp_path_factory):
    site = Site.of(start_cluster(), 4, tmp_path_factory.mktemp("profiles"))
    site.apply(full_stack(scheduler("volcano", "old", "dropped"), scheduler("spark", "etl"), admission=NO_ADMISSION))
    return site


def harms(cluster):
    queues = queues_by_name(cluster.list("Queue"))
    yield from faults(queues)
    seen = (each for each in queues.values() if each.parent in queues and each.scheduler != "in.transit")
    yield from (f"{each.name} is seen alone" for each in seen if each.view != queues[each.parent].view)
    schedulers = [each for each in components_in(cluster.list("Deployment")) if isinstance(each, Scheduler)]
    yield from (
        f"{one} competes with {other}" for one, other in combinations(schedulers, 2) if one.clashing_names(other)
    )


def test_a_run_that_is_killed_at_each_step_does_no_harm_and_finishes(site, relay):
    def after(*volcanos, sparks=(), new=()):
        queues = ({"name": "old", "state": "closed"} if new else "old", *volcanos)
        schedulers = (scheduler("volcano", *queues), scheduler("spark", "etl", *sparks), *new)
        teams = [TEAM] if new else []
        return full_stack(*schedulers, admission=NO_ADMISSION, ownership={"dispatch": "queue"}, teams=teams)

    def step(request):
        harmed.extend(harms(site.cluster))
        named = (
            name
            for name, (method, path, words) in STEPS.items()
            if request.method == method and path in request.path and words in request.body and name not in reached
        )
        reached.update([name := next(named, None)])
        return name or (step_of(request) if EXHAUSTIVE else None)

    harmed, reached, cluster = [], set(), site.cluster
    sharing = after("dropped", *three_levels(1, 1, 1, cpu=1, memory=2))
    finish_despite_kills(site, relay, step, "apply", sharing)
    cluster.patch("Queue", "old", {"status": {"state": "Open"}}, subresource="status")
    kept = site.uids()
    moved = after(
        sparks=three_levels(1, 1, 1, cpu=2, memory=1), new=[scheduler(name, name) for name in ("flink", "ray")]
    )
    finish_despite_kills(site, relay, step, "apply", moved)

    assert (harmed, reached - {None}) == ([], set(STEPS))
    assert [each["action"] for each in cluster.list("Command")] == ["CloseQueue"]
    cluster.patch("Queue", "old", {"status": {"state": "Closed"}}, subresource="status")
    assert not site.plan(moved)["changed"]
    assert {release["status"] for release in site.helm.releases().values()} == {"deployed"}
    assert site.uids().items() > kept.items()
    assert site.queue_labels("dropped") == {}


def test_new_schedulers_are_installed_side_by_side_and_a_signal_ends_every_helm(site, relay):
    profile = scheduler_only(*(scheduler(name, name, ownership=PRIVATE) for name in ("one", "two")))
    both, go_on = threading.Barrier(3, timeout=120), threading.Event()

    def stall(request):
        if request.writes and "/deployments" in request.path:
            both.wait()
            go_on.wait(120)

    relay.after = stall
    environment = os.environ | site.through(relay.kubeconfig).volchart.environment()
    arguments = [PROGRAM, "apply", site.write(profile), "--yes", "--no-wait"]
    with subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, start_new_session=True) as process:
        both.wait()
        process.terminate()
        said = process.communicate(timeout=60)[1]
    go_on.set()
    assert (process.returncode, b"Traceback" in said) == (128 + signal.SIGTERM, False)
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert site.cluster.get(*LOCK) is None
    site.apply(profile)
    assert not site.plan(profile)["changed"]
