"""Real `helmfile sync`, on an empty cluster."""

import re

from tests import bed
from tests.gitops.delivery import JOB, deployments, empty_cluster, lasting, publish, stack_profile
from tests.gitops.repos import of_kind
from tests.publish.profiles import PRIMARY, SPARK, STACK_CHARTS, edit, installable, scheduler_only
from tests.publish.registries import PASSWORD, USER, Registry, path_with


def shell(helm, cluster):
    return {"PATH": path_with(helm, "helmfile", "kubectl"), "KUBECONFIG": str(cluster.kubeconfig)}


def helmfile(helm, cluster, file, *args, **options):
    return bed.run(bed.tool("helmfile"), "--file", file, *args, env=shell(helm, cluster), **options)


def assert_running(helm, cluster):
    releases = helm.on(cluster).releases()
    assert {name: each["status"] for name, each in releases.items()} == dict.fromkeys(STACK_CHARTS, "deployed")
    assert [each["status"].get("readyReplicas") for each in cluster.list("Deployment")] == [1] * 4
    assert cluster.get("Queue", "etl")


def test_sync_installs_from_the_repository_moves_a_queue_and_takes_up_shared_charts(volchart, tmp_path):
    helm, profile = bed.Helm(3), installable(tmp_path / "prod.yaml", exact_crds=False)
    generate = ("gitops", profile, "--engine=helmfile", "--out=my repo", "--output=json")
    volchart(*generate)
    with empty_cluster() as cluster:
        helmfile(helm, cluster, file := tmp_path / "my repo/helmfile.yaml", "sync")
        assert_running(helm, cluster)
        cluster.create(JOB)
        before = lasting(cluster)

        edit(profile, schedulers=[PRIMARY | {"queues": [{"name": "etl"}]}, SPARK | {"queues": []}])
        (warning,) = volchart(*generate).json()["warnings"]
        annotate, label, _for_helm_4, replace = warning["hint"].split("`")[1::2]
        sync = "helmfile sync --selector=name=volcano-scheduler --selector=name=spark-scheduler"
        bed.run("sh", "-ec", "\n".join([annotate, label, sync, replace]), env=shell(helm, cluster), cwd=file.parent)
        labels = cluster.get("Queue", "etl")["metadata"]["labels"]
        assert (labels["volchart.io/scheduler"], labels.get("volchart.io/secondary")) == ("volcano", None)

        running = deployments(cluster)
        assert volchart(*generate, "--shared-charts").json()["warnings"] == []
        helmfile(helm, cluster, file, "sync")
        assert helm.on(cluster).releases()["spark-scheduler"]["chart"].startswith("volcano-scheduler-1.15.1-c")
        assert (lasting(cluster), deployments(cluster)) == (before, running)

        helmfile(helm, cluster, file, "destroy")
        assert cluster.list("Deployment") == []
        assert lasting(cluster) == before


def test_sync_installs_from_a_private_registry_into_the_named_cluster(volchart, private_registry, tmp_path):
    helm, profile, url = bed.Helm(4), stack_profile(tmp_path / "prod.yaml"), private_registry.url("charts")
    publish(volchart, profile, url)
    flags = ("--engine=helmfile", "--out=repo", "--registry", url, "--plain-http")
    assert "publish" not in volchart("gitops", f"--cluster=eu={profile}", *flags).err
    with empty_cluster() as cluster:
        login = ("--plain-http", "--username", USER, "--password-stdin")
        helm("registry", "login", private_registry.host, *login, stdin=PASSWORD)
        helmfile(helm, cluster, tmp_path / "repo/clusters/eu/helmfile.yaml", "sync", "--kube-context=test")
        assert_running(helm, cluster)


def test_helmfile_logs_in_with_the_variables_that_the_readme_names(volchart, helm, tmp_path):
    profile = scheduler_only(tmp_path / "team.yaml", initialChartVersion="1.0.0+build.7")
    with Registry(tmp_path / "registry", password=True, tls=True) as registry:
        url, login = registry.url("a/b"), ("--username", USER, "--password-stdin")
        volchart.using(helm)("publish", profile, url, "--ca-file", registry.ca_file, *login, stdin=PASSWORD)
        volchart("gitops", profile, "--engine=helmfile", "--out=repo", "--registry", url)
        names = re.findall(r"VOLCHART_[A-Z]+", (tmp_path / "repo/README.md").read_text())
        env = dict(zip(names, (USER, PASSWORD), strict=True))
        env |= {"PATH": path_with(helm), "SSL_CERT_FILE": str(registry.ca_file)}
        rendered = bed.run(bed.tool("helmfile"), "template", cwd=tmp_path / "repo", env=env).out
    assert "etl" in of_kind(bed.documents(rendered), "Queue")


def test_sync_brings_up_real_volcano(volchart, tmp_path):
    with empty_cluster(real_volcano=True) as cluster:
        volchart("gitops", stack_profile(tmp_path / "prod.yaml", real_volcano=True), "--engine=helmfile", "--out=repo")
        first = helmfile(bed.Helm(4), cluster, tmp_path / "repo/helmfile.yaml", "sync", code=None)
        if first.code:
            assert "failed to get parent queue" in first.err
            helmfile(bed.Helm(4), cluster, tmp_path / "repo/helmfile.yaml", "sync")
        assert cluster.get("Queue", "vision")
        assert_running(bed.Helm(4), cluster)
        bed.wait_for(lambda: cluster.get("Queue", "etl").get("status", {}).get("state") == "Open", "the queue to open")
