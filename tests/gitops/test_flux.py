"""Flux's own controllers deliver the generated releases. kubectl stands in for kustomize-controller."""

import base64
import json

import pytest

from tests import bed
from tests.gitops.delivery import JOB, arguments_of, deployments, empty_cluster, lasting, publish, stack_profile
from tests.gitops.earlier import unpack_0_1_1
from tests.gitops.flux import NAMESPACE, need_flux, running_flux
from tests.gitops.git import commit, git_server, new_checkout
from tests.publish.profiles import PRIMARY, SPARK, STACK_CHARTS, edit, installable
from tests.publish.registries import PASSWORD, USER, make_keys


@pytest.fixture(autouse=True)
def flux_programs():
    need_flux()


def secret(name, texts, kind="Opaque"):
    metadata = {"name": name, "namespace": NAMESPACE}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": kind, "stringData": texts}


def registry_login(registry):
    auths = {registry.host: {"auth": base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()}}
    return secret("login", {".dockerconfigjson": json.dumps({"auths": auths})}, "kubernetes.io/dockerconfigjson")


def revisions(cluster):
    return {name: int(each["revision"]) for name, each in bed.Helm(4).on(cluster).releases().items()}


def apply_folder(cluster, folder):
    cluster.kubectl("apply", "--server-side", "--kustomize", folder)


@pytest.mark.parametrize("real_volcano", [False, True], ids=["idle-pods", "real-volcano"])
def test_flux_delivers_signed_charts_and_deleting_the_releases_keeps_crds_queues_and_jobs(
    volchart, private_registry, tmp_path, real_volcano
):
    with empty_cluster(real_volcano=real_volcano) as cluster, running_flux(cluster, tmp_path / "flux") as flux:
        profile = stack_profile(tmp_path / "prod.yaml", real_volcano=real_volcano)
        url, (key, public) = private_registry.url(f"charts{real_volcano:d}"), make_keys(tmp_path, "team")
        cluster.create(registry_login(private_registry))
        cluster.create(secret("key", {"cosign.pub": public.read_text()}))

        def deliver(*flags, layout=()):
            publish(volchart, profile, url, *flags, *layout)
            access = ("--plain-http", "--registry-secret=login", "--verify-secret=key", *layout)
            volchart("gitops", profile, "--engine=flux", "--out=repo", "--registry", url, *access)
            apply_folder(cluster, tmp_path / "repo/flux")

        deliver("--sign-key", key)
        flux.wait_until_ready(STACK_CHARTS)
        installed = revisions(cluster)
        assert set(installed) == set(STACK_CHARTS)

        edit(profile, "spark", logLevel=5)
        volchart("bump", profile)
        deliver()
        flux.wait_for(
            lambda: flux.ready_condition("OCIRepository", "spark-scheduler").get("reason") == "VerificationError",
            "the unsigned chart to be refused",
        )
        deliver("--sign-key", key)
        flux.look_now("OCIRepository", "spark-scheduler", "signed")
        flux.wait_for(
            lambda: "-v=5" in " ".join(arguments_of(cluster, "spark-scheduler", "spark-system")), "an upgrade"
        )
        flux.wait_until_ready(STACK_CHARTS)
        assert revisions(cluster) == installed | {"spark-scheduler": installed["spark-scheduler"] + 1}

        cluster.create(JOB)
        before = lasting(cluster)
        assert {"nightly", "etl", "jobs.batch.volcano.sh"} <= before.keys()
        running = deployments(cluster)
        deliver("--sign-key", key, layout=["--shared-charts"])
        flux.wait_until_ready(STACK_CHARTS)
        assert all("-1.15.1-c" in each["chart"] for each in bed.Helm(4).on(cluster).releases().values())
        assert deployments(cluster) == running

        for name in STACK_CHARTS:
            cluster.delete("HelmRelease", name, NAMESPACE)
        flux.wait_for(lambda: not cluster.list("HelmRelease") and not cluster.list("Deployment"), "the uninstalls")
        assert revisions(cluster) == {}
        assert lasting(cluster) == before


def test_flux_follows_charts_in_git_and_moves_a_queue_without_deleting_it(volchart, tmp_path):
    profile, checkout = stack_profile(tmp_path / "prod.yaml"), new_checkout(tmp_path / "git/deploy")
    out = checkout / "platform/batch jobs"
    with (
        empty_cluster() as cluster,
        running_flux(cluster, tmp_path / "flux") as flux,
        git_server(checkout.parent) as host,
    ):
        generate = ("gitops", profile, "--engine=flux", "--out", out, f"--repo-url=http://{host}/deploy/.git")
        volchart(*generate)
        commit(checkout)
        for folder in ("bootstrap", "flux"):
            apply_folder(cluster, out / folder)
        flux.wait_until_ready(STACK_CHARTS)
        before, controller = lasting(cluster), cluster.get("Deployment", "volcano-controllers", "volcano-system")

        edit(profile, schedulers=[PRIMARY | {"queues": [{"name": "etl", "weight": 2}]}, SPARK | {"queues": []}])
        volchart(*generate)
        head = commit(checkout)[:12]
        apply_folder(cluster, out / "flux")
        flux.look_now("GitRepository", "volchart-prod", "moved")
        flux.wait_for(
            lambda: all(head in flux.ready_condition("HelmRelease", name).get("message", "") for name in STACK_CHARTS),
            "the new commit",
        )
        flux.wait_until_ready(STACK_CHARTS)
        labels = cluster.get("Queue", "etl")["metadata"]["labels"]
        assert (labels["volchart.io/scheduler"], labels.get("volchart.io/secondary")) == ("volcano", None)
        assert lasting(cluster) == before
        assert cluster.get("Deployment", "volcano-controllers", "volcano-system")["spec"] == controller["spec"]

        # Flux corrects a field that the chart sets, and leaves one that it does not.
        cluster.patch("Queue", "etl", {"spec": {"weight": 7, "capability": {"cpu": "3"}}})
        flux.look_now("HelmRelease", "volcano-scheduler", "drifted")
        flux.wait_for(lambda: cluster.get("Queue", "etl")["spec"]["weight"] == 2, "the weight to be corrected")
        assert cluster.get("Queue", "etl")["spec"]["capability"] == {"cpu": "3"}


def test_what_0_1_1_wrote_moves_to_shared_charts_and_back_with_nothing_uninstalled(
    volchart, private_registry, tmp_path
):
    earlier, env = unpack_0_1_1(tmp_path / "earlier")
    profile, checkout = installable(tmp_path / "prod.yaml", exact_crds=False), new_checkout(tmp_path / "git/deploy")
    folder, url = checkout / "clusters/eu", private_registry.url("shared")
    with (
        empty_cluster() as cluster,
        running_flux(cluster, tmp_path / "flux") as flux,
        git_server(checkout.parent) as host,
    ):
        generate = ("gitops", f"--cluster=eu={profile}", "--engine=flux", "--out", checkout)
        generate += (f"--repo-url=http://{host}/deploy/.git",)
        bed.run(*earlier, *generate, env=env)
        commit(checkout)
        for name in ("bootstrap", "flux"):
            apply_folder(cluster, folder / name)
        flux.wait_until_ready(STACK_CHARTS)
        cluster.create(JOB)
        cluster.create(registry_login(private_registry))
        before, running = lasting(cluster), deployments(cluster)
        assert len(running) == 4

        def deliver(*flags):
            """Each of these changes upgrades every release, and a reinstalled one would start again at 1."""
            installed = revisions(cluster)
            volchart(*generate, *flags)
            head = commit(checkout)
            flux.look_now("GitRepository", "volchart", head)
            apply_folder(cluster, folder / "flux")
            flux.wait_for(
                lambda: all(revisions(cluster).get(name, 0) > number for name, number in installed.items()), "upgrades"
            )
            flux.wait_until_ready(STACK_CHARTS)
            assert (lasting(cluster), deployments(cluster)) == (before, running)
            return cluster.get("Deployment", "spark-scheduler", "spark-system")

        own = deliver()
        shared = deliver("--shared-charts")
        assert shared["metadata"]["labels"]["helm.sh/chart"].startswith("volcano-scheduler-1.15.1-c")
        assert shared["spec"] == own["spec"]

        edit(profile, "spark", queues=[{"name": "etl", "capability": {"cpu": 9}}])
        publish(volchart, profile, url, "--shared-charts")
        deliver("--shared-charts", "--registry", url, "--plain-http", "--registry-secret=login")
        assert str(cluster.get("Queue", "etl")["spec"]["capability"]["cpu"]) == "9"
        assert deliver()["metadata"]["labels"]["helm.sh/chart"].startswith("spark-scheduler-0.1.0")
