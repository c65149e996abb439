"""Argo CD's own controllers deliver the generated releases, in a network that has only loopback."""

import json

import pytest

from tests import bed
from tests.bed.network import private_network
from tests.gitops.argocd import charts_url, need_argocd, running_argocd
from tests.gitops.delivery import JOB, arguments_of, deployments, empty_cluster, lasting, publish, stack_profile
from tests.gitops.earlier import unpack_0_1_1
from tests.gitops.git import commit, git_server, new_checkout
from tests.publish.profiles import PRIMARY, SPARK, STACK_CHARTS, edit, installable
from tests.publish.registries import Registry
from volchart.gitops import argocd


@pytest.fixture(autouse=True)
def network():
    need_argocd()
    with private_network():
        yield


@pytest.fixture
def checkout(tmp_path):
    return new_checkout(tmp_path / "git/deploy")


@pytest.fixture
def repo_url(checkout):
    with git_server(checkout.parent) as host:
        yield f"--repo-url=http://{host}/deploy/.git"


@pytest.fixture
def registry(tmp_path):
    with Registry(tmp_path / "registry", password=True) as running:
        yield running


def became(item, condition):
    return next(each for each in item["status"]["conditions"] if each["type"] == condition)["lastTransitionTime"]


@pytest.mark.parametrize("source", ["git-with-real-volcano", "registry"])
def test_a_cluster_is_bootstrapped_broken_mended_and_rearranged(
    volchart, checkout, repo_url, registry, tmp_path, monkeypatch, source
):
    from_git, out, parent = source != "registry", checkout / "batch jobs", "volchart-prod"
    profile = stack_profile(tmp_path / "prod.yaml", real_volcano=from_git)
    research = [{"name": "research", "weight": 2}]
    edit(profile, schedulers=[PRIMARY | {"queues": research}, SPARK | {"queues": [{"name": "etl"}, {"name": "old"}]}])
    with empty_cluster(real_volcano=from_git) as cluster, running_argocd(cluster, tmp_path / "argocd") as argo:

        def push():
            flags = [] if from_git else ["--registry", charts_url(registry), "--plain-http"]
            if flags:
                volchart("bump", profile)
                publish(volchart, profile, charts_url(registry))
            volchart("gitops", profile, "--engine=argocd", "--out", out, repo_url, *flags)
            head = commit(checkout)
            argo.look_now()
            return head

        head = push()
        argo.bootstrap(out)
        argo.wait_until_settled(parent, head)
        made = {name: item["metadata"]["creationTimestamp"] for name, item in argo.applications().items()}
        assert made.keys() == {parent, *STACK_CHARTS}
        crds = [each for each in cluster.list("crd") if each["spec"]["group"].endswith("volcano.sh")]
        assert max(became(each, "Established") for each in crds) <= made["volcano-control-plane"]
        admission = cluster.get("Deployment", "volcano-admission", "volcano-system")
        assert became(admission, "Available") <= min(made["volcano-scheduler"], made["spark-scheduler"])
        cluster.create(JOB)
        before = lasting(cluster)
        assert {"nightly", "etl", "old", "jobs.batch.volcano.sh"} <= before.keys()

        # The control plane is the hard case: the parent waits for it. The tries are as many as ever, but closer.
        monkeypatch.setitem(argocd._RETRY_OF_A_VERSION, "backoff", {"duration": "2s", "factor": 1, "maxDuration": "2s"})
        edit(profile, controller={"selectorLabels": {"app": "another"}})
        push()
        argo.wait_for(
            lambda: "immutable" in argo.status("volcano-control-plane").get("operationState", {}).get("message", ""),
            "the broken version to fail",
        )
        edit(profile, controller={"logLevel": 5})
        argo.wait_until_settled(parent, push())
        assert "-v=5" in " ".join(arguments_of(cluster, "volcano-controllers", "volcano-system"))

        edit(
            profile,
            schedulers=[PRIMARY | {"queues": [*research, {"name": "etl"}]}, SPARK | {"queues": [{"name": "a"}]}],
        )
        argo.wait_until_settled(parent, push(), out_of_sync=["spark-scheduler"])
        labels = cluster.get("Queue", "etl")["metadata"]["labels"]
        assert (labels["volchart.io/scheduler"], labels.get("volchart.io/secondary")) == ("volcano", None)

        edit(profile, schedulers=[PRIMARY | {"queues": [*research, {"name": "etl"}]}])
        argo.wait_until_settled(parent, push())
        assert "spark-scheduler" not in argo.applications()
        for kind in ("Deployment", "ConfigMap", "ServiceAccount", "ClusterRole", "ValidatingAdmissionPolicy"):
            assert cluster.list(kind, labels="app.kubernetes.io/instance=spark-scheduler") == []

        # Argo CD corrects a field that the chart sets, and leaves one that it does not.
        cluster.patch("Queue", "research", {"spec": {"weight": 7, "capability": {"cpu": "3"}}})
        argo.wait_for(lambda: cluster.get("Queue", "research")["spec"]["weight"] == 2, "the weight to be corrected")
        assert cluster.get("Queue", "research")["spec"]["capability"] == {"cpu": "3"}
        assert before.items() <= lasting(cluster).items()


def test_a_fleet_that_0_1_1_wrote_moves_to_shared_charts_with_nothing_uninstalled(
    volchart, checkout, repo_url, registry, tmp_path
):
    earlier, env = unpack_0_1_1(tmp_path / "earlier")
    profile, parent = installable(tmp_path / "prod.yaml", exact_crds=False), "volchart-eu"
    generate = ("gitops", f"--cluster=eu={profile}", "--engine=argocd", "--out", checkout, repo_url)
    with empty_cluster() as cluster, running_argocd(cluster, tmp_path / "argocd") as argo:
        argo.add_cluster("eu")
        bed.run(*earlier, *generate, env=env)
        head = commit(checkout)
        argo.bootstrap(checkout)

        def has_come_up():
            crds = argo.status("eu.volcano-crds").get("health", {}).get("status")
            return crds == "Healthy" and "eu.spark-scheduler" in argo.applications()

        # Its CRDs' Application can miss that they are ready, and waits for the next poll.
        argo.wait_for(lambda: has_come_up() or argo.look_now(), "the CRDs and the last wave")
        argo.wait_until_settled(parent, head)
        cluster.create(JOB)
        before, running = lasting(cluster), deployments(cluster)
        assert len(running) == 4

        def deliver(*flags):
            volchart(*generate, *flags)
            head = commit(checkout)
            argo.bootstrap(checkout)
            argo.look_now()
            argo.wait_until_settled(parent, head)
            assert (lasting(cluster), deployments(cluster)) == (before, running)
            return cluster.get("Deployment", "spark-scheduler", "spark-system")

        own = deliver()
        shared = deliver("--shared-charts")
        assert shared["metadata"]["labels"]["helm.sh/chart"].startswith("volcano-scheduler-1.15.1-c")
        assert shared["spec"] == own["spec"]

        edit(profile, "spark", queues=[{"name": "etl", "capability": {"cpu": 9}}])
        publish(volchart, profile, charts_url(registry), "--shared-charts")
        deliver("--shared-charts", "--registry", charts_url(registry), "--plain-http")
        assert str(cluster.get("Queue", "etl")["spec"]["capability"]["cpu"]) == "9"


OLD, NEW = ({"repoURL": "a.example.com/b", "chart": "c", "targetRevision": each} for each in ("1.0.0", "1.0.1"))
DROPPED = {"kind": "Queue", "status": "OutOfSync", "requiresPruning": True}
CHANGED = {"kind": "Deployment", "status": "OutOfSync"}


@pytest.mark.parametrize(
    ("is_ours", "compared", "sync", "more", "health"),
    [
        (True, NEW, "Synced", {}, "Healthy"),
        (True, OLD, "Synced", {}, "Progressing"),
        (True, NEW, "OutOfSync", {"resources": [DROPPED]}, "Healthy"),
        (True, NEW, "OutOfSync", {"resources": [DROPPED, CHANGED]}, "Progressing"),
        (False, NEW, "OutOfSync", {"resources": [CHANGED]}, "Healthy"),
        (True, NEW, "OutOfSync", {"resources": [CHANGED], "operationState": {"retryCount": 1}}, "Degraded"),
        (True, NEW, "Unknown", {"conditions": [{"type": "ComparisonError", "message": "no such chart"}]}, "Degraded"),
        (True, OLD, "Unknown", {"conditions": [{"type": "InvalidSpecError", "message": "not allowed"}]}, "Degraded"),
    ],
)
def test_the_health_check_waits_for_delivery_and_gives_up_on_a_failure(
    volchart, tmp_path, is_ours, compared, sync, more, health
):
    profile = installable(tmp_path / "prod.yaml", exact_crds=False)
    volchart("gitops", profile, "--engine=argocd", "--out=repo", "--repo-url=https://git.example.com/a.git")
    application = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "a", "labels": {"volchart.io/profile" if is_ours else "team": "prod"}},
        "spec": {"source": NEW},
        "status": {"health": {"status": "Healthy"}, "sync": {"status": sync, "comparedTo": {"source": compared}}}
        | more,
    }
    (file := tmp_path / "application.json").write_text(json.dumps(application))
    settings = f"--argocd-cm-path={tmp_path / 'repo/bootstrap/argocd-cm.patch.yaml'}"
    said = bed.run(bed.argocd_file("argocd"), "admin", "settings", "resource-overrides", "health", file, settings)
    assert f"STATUS: {health}" in said.out
