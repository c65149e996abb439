"""`apply` takes trees of queues to other trees under Volcano's own webhook."""

import random

import pytest

from tests.cluster.killing import run_until
from tests.cluster.relay import Relay
from tests.cluster.site import Site, full_stack, messages, queue, scheduler
from tests.queue_trees import CHANGES, Forest, three_levels, unlike
from tests.volcano.stack import running_stack

ROUNDS = 2


@pytest.fixture(scope="module")
def site(version, tmp_path_factory):
    """Only admission and the controller run. The schedulers have no part in this."""
    folder = tmp_path_factory.mktemp("trees")
    with running_stack(folder) as stack:
        site = Site.of(stack.cluster, 4, folder)
        site.run("apply", profile(version), "--yes")
        yield site


def profile(version, volcanos=(), sparks=()):
    schedulers = scheduler("volcano", *volcanos, replicas=0), scheduler("spark", "etl", *sparks, replicas=0)
    return full_stack(*schedulers, version=version, exact=True, ownership={"view": "private"})


def test_random_trees_become_random_others_at_the_first_try_or_are_refused_unwritten(site, version):
    chance = random.Random(version)
    forest = Forest(chance, 16, whole_capabilities=version.startswith(("1.13", "1.14.0", "1.14.1")))
    with Relay(site.cluster) as relay:
        watched = site.through(relay.kubeconfig)
        for kind in CHANGES * ROUNDS:
            forest.change(kind)
            volcanos, sparks = map(forest.entries, ("volcano", "spark"))
            if kind == "shrunk":
                # A leaf that is dropped stays in the cluster, where its old amounts may no longer fit.
                rest = (volcanos[1:], sparks) if volcanos else (volcanos, sparks[1:])
                relay.requests.clear()
                result = watched.apply(profile(version, *rest), code=None)
                assert (relay.writes if result.code else unlike(site.cluster, [*rest[0], *rest[1]])) == [], result.text
            site.apply(profile(version, volcanos, sparks))
            assert unlike(site.cluster, volcanos + sparks) == []


def test_a_run_that_is_killed_after_each_write_to_a_queue_finishes(site, version):
    site.apply(profile(version, three_levels(1, 1, 2, cpu=1, memory=2)))
    wanted = three_levels(1, 1, 2, cpu=2, memory=1)
    arguments, kills = ["apply", site.write(profile(version, wanted)), "--yes", "--no-wait"], 0
    with Relay(site.cluster) as relay:
        while run_until(relay, site.volchart, arguments, lambda each: each.method == "PUT" and "/queues/" in each.path):
            kills += 1
            assert kills < 4 * len(wanted)
    assert kills > len(wanted)
    assert unlike(site.cluster, wanted) == []
    assert not site.plan(profile(version, wanted))["changed"]


def test_what_no_order_can_write_is_refused_by_plan_as_by_the_webhook(site, version):
    top = {"name": "busy", "deserved": {"cpu": 1}}
    site.apply(profile(version, [top]))
    child = {"name": "child", "parent": "busy", "deserved": {"example.com/gpu": 0}}
    if not version.startswith(("1.12", "1.13")):
        plan = site.plan(profile(version, [top, child]), code=1)
        assert "in any order of writes" in messages(plan, "queue-refused")[0]
        assert site.cluster.refusal(queue("child", parent="busy", deserved=child["deserved"]))

    site.cluster.patch("Queue", "busy", {"status": {"allocated": {"pods": "1"}}}, subresource="status")
    plan = site.plan(profile(version, [top, {"name": "child", "parent": "busy"}]), "--force-queue=busy", code=1)
    assert "in which pods are running" in messages(plan, "queue-refused")[0]
    assert "has allocated Pods" in site.cluster.refusal(queue("child", parent="busy"))
