"""`usage` on a real API server, whose work is written by hand. `tests/verify` holds it against Volcano's own sums."""

import contextlib
import json
import os
import pty
import re
import subprocess
from decimal import Decimal

import pytest

from tests.bed.cli import PROGRAM
from tests.cluster.site import NO_ADMISSION, Site, full_stack, scheduler, scheduler_only
from tests.diagnose.clinic import Clinic
from tests.volcano.workloads import GROUP, pod, pod_group
from volchart.model.resources import amount, exact_figure, footprint

GPU = "nvidia.com/gpu"
SEARCH = {
    "name": "search",
    "guarantee": {"resource": {"cpu": 1}},
    "deserved": {"cpu": 2},
    "capability": {"cpu": 6, GPU: 2},
}
PROD = full_stack(
    scheduler("volcano", {"name": "org", "capability": {"cpu": 8}}, {"name": "ci", "parent": "org"}),
    scheduler("batch", "adhoc"),
    scheduler("fair", "light", {"name": "heavy", "weight": 3}, plugins=[{"name": "proportion"}]),
    ownership={"dispatch": "queue"},
    admission=NO_ADMISSION,
    teams=[
        {
            "name": "search",
            "scheduler": "batch",
            "namespaces": ["search", "search-dev"],
            "queues": [SEARCH],
            "sharedQueues": ["adhoc"],
            "groups": ["searchers"],
        },
        {
            "name": "guests",
            "scheduler": "batch",
            "namespaces": ["guests"],
            "sharedQueues": ["adhoc"],
            "groups": ["guests"],
        },
    ],
)


def add_work(cluster, name, queue, cpu, node=None, namespace="default", phase=None, extra=None):
    cluster.create(
        pod_group(name, queue, cpu) | {"status": {"phase": phase or ("Running" if node else "Inqueue")}}, namespace
    )
    if phase != "Pending":
        made = pod(
            name, annotations={GROUP: name}, cpu=cpu, schedulerName="volcano", **({"nodeName": node} if node else {})
        )
        resources = made["spec"]["containers"][0]["resources"]
        resources["requests"] |= extra or {}
        resources["limits"] = resources["requests"]
        cluster.create(made, namespace)


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    site = Site.of(cluster, 4, tmp_path_factory.mktemp("profiles"))
    for name in ("volcano", "batch", "fair"):
        cluster.add_node(name, {"pool": name}, resources={GPU: "2"} if name == "batch" else None)
    site.apply(PROD)
    for name in ("search", "search-dev", "guests"):
        cluster.add_namespace(name)
    Clinic(cluster, site.volchart).start_pods()
    for each in cluster.list("Queue"):
        cluster.patch("Queue", each["metadata"]["name"], {"status": {"state": "Open"}}, subresource="status")
    add_work(cluster, "index", "search", 3, "batch", "search", extra={GPU: "1", "memory": "1500Mi"})
    add_work(cluster, "try", "search", 1, "batch", "search-dev")
    add_work(cluster, "notebook", "adhoc", 1, "batch", "search")
    add_work(cluster, "visit", "adhoc", 2, "batch", "guests")
    add_work(cluster, "huge", "search", 7, namespace="search", phase="Pending")
    add_work(cluster, "late", "adhoc", 2, namespace="guests")
    add_work(cluster, "build", "ci", 2, "volcano")
    add_work(cluster, "ending", "ci", 4, "volcano")
    cluster.delete("Pod", "ending", grace=3600)
    add_work(cluster, "done", "ci", 1, "volcano")
    cluster.patch("Pod", "done", {"status": {"phase": "Succeeded"}}, subresource="status")
    add_work(cluster, "lost", "typo", 1)
    add_work(cluster, "small", "light", 3, "fair")
    add_work(cluster, "large", "heavy", 1, "fair")
    cluster.create(pod("web", nodeName="batch"))
    return site


def rows(volchart, *args):
    return {row["name"]: row for row in volchart("usage", "-o", "json", *args).json()["rows"]}


def causes(row):
    return {each["object"]: each["cause"]["rule"] for each in row["longestWaiting"]}


def member(site, group, namespace):
    path = site.cluster.write_kubeconfig(group, site.cluster.token, namespace=namespace)
    config = json.loads(path.read_text())
    config["users"][0]["user"] |= {"as": "member", "as-groups": [group]}
    path.write_text(json.dumps(config))
    return site.volchart.using(kubeconfig=path)


def test_a_queue_has_its_use_beside_what_it_is_entitled_to(site):
    found = rows(site.volchart)
    search = found["search"]
    assert search["used"] == {"cpu": "4", "memory": "1500Mi", GPU: "1", "pods": "2"}
    assert [search[key] for key in ("guarantee", "share", "borrowed")] == [{"cpu": "1"}, {"cpu": "2"}, {"cpu": "2"}]
    assert (search["limit"], search["scheduler"], search["partial"]) == ({"cpu": "6", GPU: "2"}, "batch", False)
    assert found["org"]["used"] == found["ci"]["used"] == {"cpu": "2", "pods": "1"}
    assert list(found).index("ci") == list(found).index("org") + 1
    assert (found["light"]["share"], found["light"]["borrowed"], found["heavy"]["share"]) == (
        {"cpu": "2"},
        {"cpu": "1"},
        {"cpu": "6"},
    )
    in_status = {each["name"]: each for each in site.run("status", PROD, "-o", "json").json()["queues"]}
    assert (in_status["org"]["used"], in_status["search"]["waitingGroups"]) == ({"cpu": "2"}, 1)


def test_waiting_work_has_the_cause_that_why_gives(site):
    found = rows(site.volchart)
    assert causes(found["search"]) == {"PodGroup search/huge": "gang-too-large"}
    assert causes(found["typo"]) == {"PodGroup default/lost": "unknown-queue"}
    adhoc = found["adhoc"]
    assert (adhoc["waiting"], adhoc["waitingPods"], adhoc["wanted"]["cpu"]) == (1, 1, "2")
    assert adhoc["waitingSince"] == site.cluster.get("Pod", "late", "guests")["metadata"]["creationTimestamp"]
    why = site.volchart("why", "podgroup/late", "-n", "guests", "-o", "json").json()["cause"]
    assert adhoc["longestWaiting"][0]["cause"] == {key: why[key] for key in ("rule", "message", "hint")}
    assert found["ci"]["waiting"] == 0


def test_by_team_namespace_and_pool(site):
    teams = rows(site.volchart, "--by", "team")
    assert [teams["search"][key]["cpu"] for key in ("used", "outside", "limit", "borrowed")] == ["5", "1", "6", "2"]
    assert (teams["guests"]["used"]["cpu"], teams["guests"]["limit"], teams["guests"]["waiting"]) == ("2", {}, 1)
    namespaces = rows(site.volchart, "--by", "namespace")
    assert {name: row["used"]["cpu"] for name, row in namespaces.items()} == {
        "default": "6",
        "guests": "2",
        "search": "4",
        "search-dev": "1",
    }
    pools = rows(site.volchart, "--by", "pool")
    assert [pools["batch"][key]["cpu"] for key in ("used", "limit", "guarantee")] == ["8", "8", "1"]
    assert (pools["batch"]["waiting"], pools["volcano"]["used"]["cpu"]) == (2, "6")


@pytest.mark.parametrize("by", ["queue", "team", "namespace", "pool"])
def test_a_profile_limits_the_rows_to_its_own(site, by):
    assert rows(site.volchart, site.write(scheduler_only(scheduler("spark", "etl"))), "--by", by) == {}
    assert rows(site.volchart, site.write(PROD), "--by", by).keys() == rows(site.volchart, "--by", by).keys()


def test_a_profile_of_another_cluster_is_pointed_out(site):
    assert 'no scheduler of the profile "full-stack" runs here' in site.volchart("usage", "full-stack").err
    assert "runs here" not in site.volchart("usage", site.write(PROD)).err


def test_a_member_sees_their_team_as_an_administrator_does(site):
    searcher = member(site, "searchers", "default")
    found = rows(searcher)
    assert {name: (row["used"]["cpu"], row["partial"]) for name, row in found.items()} == {
        "search": ("4", False),
        "adhoc": ("1", True),
    }
    assert found["search"] == rows(site.volchart)["search"]
    assert rows(searcher, "--by", "team") == {"search": rows(site.volchart, "--by", "team")["search"]}
    assert list(rows(searcher, "--by", "namespace")) == ["search", "search-dev"]
    assert "only work in search and search-dev is counted" in searcher("usage").err
    assert "needs to list the cluster's nodes" in searcher("usage", "--by", "pool", code=1).err


def test_a_team_without_queues_of_its_own_is_found_by_its_namespace_or_its_profile(site):
    guest = member(site, "guests", "default")
    assert "name a namespace of your team with -n" in guest("usage", code=1).err
    assert "you may not list pods in search" in guest("usage", "-n", "guests", "-n", "search", code=1).err
    assert rows(guest, "-n", "guests")["adhoc"]["used"]["cpu"] == "2"
    assert rows(guest, site.write(PROD), "--by", "team")["guests"]["waiting"] == 1


def test_a_terminal_gets_bars_within_80_columns_and_a_pipe_gets_none(site):
    piped = site.volchart("usage").out
    assert ["search", "cpu", "4", "1", "2", "6", "2"] in [line.split() for line in piped.splitlines()]
    assert piped.isascii()
    screen, device = pty.openpty()
    environment = os.environ | site.volchart.environment({"COLUMNS": "80", "NO_COLOR": "1", "PYTHONUTF8": "1"})
    with subprocess.Popen([PROGRAM, "usage"], stdout=device, env=environment):
        os.close(device)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal tells that the program has ended
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    lines = re.sub(r"\x1b\[\d+m", "", shown.decode()).splitlines()
    assert max(map(len, lines)) <= 80
    assert any(re.fullmatch(r"search +cpu .* █+▒+·+", line) for line in lines), lines


@pytest.mark.parametrize(("new", "infeasible", "counted"), [(1, False, 2), (3, False, 3), (3, True, 2)])
def test_a_pod_that_is_being_resized_counts_at_its_larger_size(new, infeasible, counted):
    conditions = [{"type": "PodResizePending", "reason": "Infeasible"}] * infeasible
    status = {
        "containerStatuses": [{"name": "work", "resources": {"requests": {"cpu": "2"}}}],
        "conditions": conditions,
    }
    assert footprint(pod("a", cpu=new) | {"status": status})["cpu"] == counted


@pytest.mark.parametrize("number", ["0", "0.001", "100", "1025", "1572864000", str(2**50)])
def test_json_figures_lose_nothing(number):
    assert (
        amount(exact_figure("memory", Decimal(number)))
        == amount(exact_figure("cpu", Decimal(number)))
        == Decimal(number)
    )
