"""The two failures of upstream's chart, with nothing but Helm: a second release, and an uninstall."""

from tests.bed import fail_open, install_upstream, official_manifest
from tests.profiles import rendered, scheduler, stack_of
from tests.volcano.workloads import vcjob
from volchart.releases.stack import load_stack

KINDS = """
    CustomResourceDefinition Deployment ConfigMap Secret Service ServiceAccount ClusterRole ClusterRoleBinding
    MutatingWebhookConfiguration ValidatingWebhookConfiguration
"""


def marks(cluster, kinds, field):
    return {
        (kind, item["metadata"].get("namespace"), item["metadata"]["name"]): item["metadata"][field]
        for kind in kinds.split()
        for item in cluster.list(kind)
        if item["metadata"].get("namespace") != "kube-system"
    }


def test_a_scheduler_installs_beside_upstreams_release_and_changes_nothing_of_it(helm, fresh_cluster, tmp_path):
    helm = helm.on(fresh_cluster)
    install_upstream(fresh_cluster, "1.14.1", helm=helm, edit=fail_open)
    before = marks(fresh_cluster, KINDS, "resourceVersion")
    added = stack_of(
        tmp_path, version="1.14.1", type="scheduler-only", schedulers=[scheduler("volcano-spark", "spark")]
    )

    chart = rendered(added, tmp_path) / "charts/volcano-spark-scheduler"
    helm("install", "volcano-spark-scheduler", chart, "--namespace", "volcano-spark-system", "--create-namespace")

    assert before.items() < marks(fresh_cluster, KINDS, "resourceVersion").items()
    assert {name: each["status"] for name, each in helm.releases().items()} == {
        "volcano": "deployed",
        "volcano-spark-scheduler": "deployed",
    }
    assert fresh_cluster.get("Queue", "spark")["metadata"]["labels"]["volchart.io/scheduler"] == "volcano-spark"


def test_uninstalling_everything_keeps_crds_queues_and_jobs_for_the_next_install(helm, fresh_cluster, tmp_path):
    helm, kept = helm.on(fresh_cluster), "CustomResourceDefinition Queue vcjob"
    # No admission program runs here, so its webhooks must let requests through.
    keys = {"crds": {"source": str(official_manifest("1.15.1"))}, "admission": {"failurePolicy": "Ignore"}}
    output = rendered(stack_of(tmp_path, extends="full-stack", **keys), tmp_path)
    helm.install_output(output)
    fresh_cluster.create(vcjob("job", "spark", "etl"))
    before = marks(fresh_cluster, kept, "uid")
    assert len(before) == 11 + 1 + 1

    helm.uninstall_output(output)
    assert helm.releases() == {}
    assert marks(fresh_cluster, "Deployment MutatingWebhookConfiguration ValidatingWebhookConfiguration", "uid") == {}
    assert marks(fresh_cluster, kept, "uid") == before

    helm.install_output(output)
    assert list(helm.releases()) == sorted(release.name for release in load_stack("full-stack").releases)
    assert marks(fresh_cluster, kept, "uid") == before
