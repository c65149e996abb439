"""Real `helmfile sync`, on an empty cluster."""

import shlex

from tests import bed
from tests.gitops.delivery import JOB, empty_cluster, lasting, publish, stack_profile
from tests.publish.profiles import PRIMARY, SPARK, STACK_CHARTS, edit
from tests.publish.registries import PASSWORD, USER, path_with


def helmfile(helm, cluster, file, *args, env=None):
    env = {"PATH": path_with(helm), "KUBECONFIG": str(cluster.kubeconfig), **(env or {})}
    return bed.run(bed.tool("helmfile"), "--file", file, *args, env=env)


def assert_running(helm, cluster):
    releases = helm.on(cluster).releases()
    assert {name: each["status"] for name, each in releases.items()} == dict.fromkeys(STACK_CHARTS, "deployed")
    assert [each["status"].get("readyReplicas") for each in cluster.list("Deployment")] == [1] * 4
    assert cluster.get("Queue", "etl")


def test_sync_installs_from_the_repository_and_a_queue_moves_as_the_warning_says(volchart, tmp_path):
    helm, profile = bed.Helm(3), stack_profile(tmp_path / "prod.yaml")
    generate = ("gitops", profile, "--engine=helmfile", "--out=my repo", "--output=json")
    volchart(*generate)
    with empty_cluster() as cluster:
        helmfile(helm, cluster, file := tmp_path / "my repo/helmfile.yaml", "sync")
        assert_running(helm, cluster)
        cluster.create(JOB)
        before = lasting(cluster)

        edit(profile, schedulers=[PRIMARY | {"queues": [{"name": "etl"}]}, SPARK | {"queues": []}])
        (warning,) = volchart(*generate).json()["warnings"]
        for command in warning["hint"].split("`")[1::2]:
            cluster.kubectl(*shlex.split(command)[1:])
        helmfile(helm, cluster, file, "sync", "--selector=name=volcano-scheduler", "--selector=name=spark-scheduler")
        labels = cluster.get("Queue", "etl")["metadata"]["labels"]
        assert (labels["volchart.io/scheduler"], labels.get("volchart.io/secondary")) == ("volcano", None)

        helmfile(helm, cluster, file, "destroy")
        assert cluster.list("Deployment") == []
        assert lasting(cluster) == before


def test_sync_installs_from_a_private_registry_into_the_named_cluster(volchart, private_registry, tmp_path):
    helm, profile, url = bed.Helm(4), stack_profile(tmp_path / "prod.yaml"), private_registry.url("charts")
    publish(volchart, profile, url)
    flags = ("--engine=helmfile", "--out=repo", "--registry", url, "--plain-http")
    assert "publish" not in volchart("gitops", f"--cluster=eu={profile}", *flags).err
    with empty_cluster() as cluster:
        login = {"VOLCHART_USERNAME": USER, "VOLCHART_PASSWORD": PASSWORD}
        helmfile(helm, cluster, tmp_path / "repo/clusters/eu/helmfile.yaml", "sync", "--kube-context=test", env=login)
        assert_running(helm, cluster)


def test_sync_brings_up_real_volcano(volchart, tmp_path):
    with empty_cluster(real_volcano=True) as cluster:
        volchart("gitops", stack_profile(tmp_path / "prod.yaml", real_volcano=True), "--engine=helmfile", "--out=repo")
        helmfile(bed.Helm(4), cluster, tmp_path / "repo/helmfile.yaml", "sync")
        assert_running(bed.Helm(4), cluster)
        bed.wait_for(lambda: cluster.get("Queue", "etl").get("status", {}).get("state") == "Open", "the queue to open")
