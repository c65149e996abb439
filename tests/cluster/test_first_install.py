"""What a first install leaves out or does side by side, and that the result is the same."""

import threading

import pytest

from tests import bed
from tests.bed.cluster import MUTATING_POLICIES
from tests.charts.tenancy import settle
from tests.cluster.relay import Fault, Relay
from tests.cluster.site import Site, full_stack, queue, scheduler
from volchart.deploy.apply import queue_writing
from volchart.deploy.plan.targets import profile_targets
from volchart.deploy.session import Session
from volchart.helm.adapter import Helm, chart_folder
from volchart.kube.client import connect
from volchart.releases.stack import load_stack

QUEUES = ("ci", "etl", "adhoc")


def profile(*more_queues):
    schedulers = scheduler("volcano", *QUEUES[:1]), scheduler("spark", *QUEUES[1:], *more_queues)
    return full_stack(*schedulers, admission={"failurePolicy": "Ignore"})


def queue_writes(relay):
    return [each.method for each in relay.requests if each.writes and "/queues" in each.path]


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    """Nothing is installed here."""
    return Site.of(cluster, 4, tmp_path_factory.mktemp("profiles"))


@pytest.mark.parametrize("version", ["1.12.4", "1.15.1"])
def test_the_planned_crds_are_those_that_helm_renders(site, helm, version, monkeypatch):
    monkeypatch.setenv("PATH", site.volchart.using(helm).environment()["PATH"])
    crds = load_stack(site.write(full_stack(version=version, exact=True))).releases[0]
    [target] = profile_targets(Session(connect(site.cluster.kubeconfig), Helm()), (crds,), {})
    with chart_folder(target.files) as chart:
        assert target.manifests == Helm().template(crds.name, chart, crds.namespace) != []


def test_a_name_that_is_taken_is_found_among_many_without_asking_for_each(site, relay):
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "s7-scheduler"}}
    site.cluster.create(role)
    many = full_stack(scheduler("volcano"), *(scheduler(f"s{number}") for number in range(9)))
    [obstacle] = site.through(relay.kubeconfig).plan(many, code=1)["obstacles"]
    assert "ClusterRole s7-scheduler" in obstacle["message"]
    asked = [each.path for each in relay.requests if each.method == "GET"]
    assert [path.rpartition("/")[2] for path in asked if "/clusterroles/" in path] == ["s7-scheduler"]
    assert [path for path in asked if "/s7-system/deployments/" in path] == []


def test_without_waiting_only_the_crds_and_the_queues_go_before_the_schedulers(fresh_cluster, tmp_path):
    site, all_three = Site.of(fresh_cluster, 4, tmp_path), threading.Barrier(3, timeout=120)

    def meet(request):
        if request.writes and request.method == "POST" and "/secrets" in request.path and queue_writes(relay):
            assert len(queue_writes(relay)) == len(QUEUES)
            all_three.wait()  # the first write of each of three Helms

    with Relay(fresh_cluster) as relay:
        relay.before = meet
        site.through(relay.kubeconfig).apply(profile())
        # The API server would delay each POST by two seconds.
        assert (queue_writes(relay), all_three.broken) == (["PATCH"] * len(QUEUES), False)
        assert not site.plan(profile())["changed"]

        relay.before, relay.requests[:] = lambda _: None, []
        site.through(relay.kubeconfig).apply(profile("later"))
        assert queue_writes(relay) == ["POST"]


def test_the_right_to_create_queues_is_enough(fresh_cluster, tmp_path):
    site = Site.of(fresh_cluster, 3, tmp_path)
    denied = Fault(403, {"message": 'queues is forbidden: User "installer" cannot patch resource "queues"'})
    with Relay(fresh_cluster) as relay:
        relay.before = lambda request: denied if request.method == "PATCH" and "/queues/" in request.path else None
        site.through(relay.kubeconfig).apply(full_stack(scheduler("volcano", "ci")))
    assert site.queue_labels("ci")["volchart.io/scheduler"] == "volcano"


def test_a_failed_install_reports_those_that_ran_beside_it(fresh_cluster, tmp_path):
    site, all_three = Site.of(fresh_cluster, 4, tmp_path), threading.Barrier(3, timeout=120)

    def refuse_two(request):
        if request.writes and request.method == "POST" and "/secrets" in request.path and queue_writes(relay):
            all_three.wait()
            return None if b"v1.spark-scheduler." in request.body else Fault(400, {"message": "not today"})
        return None

    with Relay(fresh_cluster) as relay:
        relay.before = refuse_two
        said = site.through(relay.kubeconfig).apply(profile(), code=1).err
    assert "installing volcano-scheduler in volcano-system\n  failed: " in said
    assert "installing spark-scheduler in spark-system\n  revision 1\nerror: volcano-control-plane: " in said
    site.apply(profile())
    assert set(site.revisions().values()) == {1}


def test_a_queue_waits_until_a_mutating_policy_knows_its_new_crd(start_cluster, tmp_path, monkeypatch):
    site = Site.of(start_cluster(flags=MUTATING_POLICIES), 4, tmp_path)
    charts = site.render(full_stack(admission={"enabled": False, "policies": {"mutating": True}}))
    helm = bed.Helm().on(site.cluster)
    helm.install_output(charts, only=["volcano-control-plane"])
    settle(site.cluster)
    helm.install_output(charts, only=["volcano-crds"])
    monkeypatch.setattr(queue_writing, "SETTLE_SECONDS", 0)  # any other refusal would now be final
    queue_writing.write_queue(connect(site.cluster.kubeconfig), "etl", lambda _: queue("etl"), 0, crd_is_new=True)
    assert site.cluster.get("Queue", "etl")["spec"]["reclaimable"] is True
