"""Waiting and `status`, with pods that are only marked as running."""

from datetime import UTC, datetime

import pytest

from tests import bed
from tests.cluster.site import (
    QUEUE_ANNOTATION,
    Site,
    codes,
    full_stack,
    job,
    messages,
    pod_spec,
    queue,
    scheduler,
    scheduler_only,
)
from tests.volcano.workloads import pod_group

QUEUES = ({"name": "org", "capability": {"cpu": 8}}, {"name": "ci", "parent": "org"})
PROD = full_stack(scheduler("volcano", *QUEUES))
BINPACK = scheduler_only(
    {"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3", "leaderElection": False}, name="extra"
)


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    with bed.Kubelet(cluster, pretend=True, hold=lambda pod: pod["metadata"]["name"].startswith("stuck-")):
        yield Site.of(cluster, 4, tmp_path_factory.mktemp("profiles"))


def test_schedulers_wait_for_admission_and_the_stage_that_fails_is_named(site):
    assert codes(site.plan(scheduler_only(scheduler("spark")), code=1)) == {"no-crds"}
    silent = full_stack()
    site.apply(silent)
    bed.wait_for(
        lambda: all(each["health"] == "healthy" for each in site.run("status", silent, "-o", "json").json()["releases"])
    )

    failure = site.run("apply", PROD, "--yes", "--timeout", "3", code=1).err
    assert "volcano-control-plane: waited 3 seconds for admission to answer" in failure
    assert "failed calling webhook" in failure
    assert "volcano-scheduler" not in site.revisions()
    assert 'the queue "org" cannot be written while admission does not answer' in site.apply(PROD, code=1).err
    site.uninstall(silent)


def test_status_gives_health_leaders_and_the_use_of_queues_summed_from_pods(site):
    cluster = site.cluster
    site.apply(PROD)
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    held = {"holderIdentity": "volcano-scheduler-abc_1234", "leaseDurationSeconds": 600, "renewTime": now}
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "volcano-scheduler"}}
    cluster.create(lease | {"spec": held}, "volcano-system")
    for name, fields in (("a", {"nodeName": "one"}), ("b", {"nodeName": "one"}), ("waiting", {})):
        metadata = {"name": name, "annotations": {QUEUE_ANNOTATION: "ci"}}
        cluster.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec("volcano", "1500m", **fields)}
        )
    lenient = [{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}]
    cluster.patch("ValidatingWebhookConfiguration", "volcano-admission-service-podgroups-validate", lenient)
    bed.wait_for(lambda: not cluster.refusal(pod_group("backlog", "ci", 5)), "the webhook to fail open")
    cluster.create(pod_group("backlog", "ci", 5))

    bed.wait_for(lambda: site.run("status", PROD, "-o", "json").json()["healthy"], "every Deployment to be ready")
    rows = [line.split() for line in site.run("status", PROD).out.splitlines()]
    assert ["volcano-control-plane", "volcano-system", "healthy", "2/2", "1", "0.1.0", "volchart"] in rows
    assert ["volcano", "volcano", "primary", "shared", "volcano-scheduler-abc"] in rows
    assert ["ci", "volcano", "prod", "-", "2", "1", "1", "cpu=3"] in rows
    assert ["org", "volcano", "prod", "-", "2", "1", "1", "cpu=3/8"] in rows

    cluster.delete("ValidatingAdmissionPolicyBinding", "volcano-scheduler-ownership")
    assert "ValidatingAdmissionPolicyBinding volcano-scheduler-ownership is missing" in site.run("status", PROD).err


def test_status_needs_no_helm_record_and_apply_leaves_argo_cds_objects_alone(site):
    [release] = site.run("status", BINPACK, "-o", "json").json()["releases"]
    assert release["health"] == "missing"
    site.run("status", BINPACK, "--check", code=1)
    site.cluster.add_namespace("binpack-system")
    chart = site.render(BINPACK) / "charts/binpack-scheduler"
    for manifest in site.helm.template("binpack-scheduler", chart, "binpack-system"):
        manifest["metadata"].setdefault("annotations", {})["argocd.argoproj.io/tracking-id"] = "binpack-scheduler"
        site.cluster.apply(manifest, manager="argocd-controller")

    def healthy():
        status = site.run("status", BINPACK, "-o", "json").json()
        return status["healthy"] and status["releases"][0]

    release = bed.wait_for(healthy, "the Deployment to be ready")
    site.run("status", BINPACK, "--check")
    assert (release["managedBy"], release["revision"], release["version"]) == ("Argo CD", None, "0.1.0")
    assert "belong to Argo CD; stop Argo CD managing it" in messages(site.plan(BINPACK, code=1), "foreign-object")[0]

    # As Flux leaves them when it keeps Helm's records in a namespace of its own.
    helms = {"meta.helm.sh/release-name": "binpack-scheduler", "meta.helm.sh/release-namespace": "binpack-system"}
    marks = {
        "annotations": helms | {"argocd.argoproj.io/tracking-id": None},
        "labels": {"helm.toolkit.fluxcd.io/name": "binpack"},
    }
    site.cluster.patch("Deployment", "binpack-scheduler", {"metadata": marks}, "binpack-system")
    assert "binpack-scheduler belongs to Flux" in messages(site.plan(BINPACK, code=1), "foreign-object")[1]


def test_status_fails_on_a_pending_release_only_with_check(site):
    profile = scheduler_only(BINPACK["schedulers"][0] | {"name": "late"}, name="late")
    site.apply(profile)
    bed.wait_for(lambda: site.run("status", profile, "--check", code=None).code == 0, "the release to be healthy")
    pending = {"metadata": {"labels": {"status": "pending-install"}}}
    site.cluster.patch("Secret", "sh.helm.release.v1.late-scheduler.v1", pending, "late-system")
    assert "revision 1 is pending-install" in site.run("status", profile).err
    site.run("status", profile, "--check", code=1)
    site.uninstall(profile)


def test_a_pod_that_does_not_start_is_reported_with_its_reason(site):
    stuck = scheduler_only(BINPACK["schedulers"][0] | {"name": "stuck"}, name="stuck")
    site.apply(stuck)
    [pod] = bed.wait_for(lambda: site.cluster.list("Pod", "stuck-system"), "the pod")
    state = {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}
    status = {
        "name": pod["spec"]["containers"][0]["name"],
        "state": state,
        "ready": False,
        "restartCount": 0,
        "image": "",
        "imageID": "",
    }
    site.cluster.patch(
        "Pod",
        pod["metadata"]["name"],
        {"status": {"containerStatuses": [status]}},
        "stuck-system",
        subresource="status",
    )
    assert "is in ImagePullBackOff: no such image" in site.run("apply", stuck, "--timeout", "1", code=1).err
    assert "is in ImagePullBackOff: no such image" in site.run("status", stuck).err


def test_work_in_undeclared_queues_counts_when_the_primary_changes_or_goes(site):
    site.apply(PROD)
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
        for each in site.cluster.list(kind):
            site.cluster.delete(kind, each["metadata"]["name"])
    bed.wait_for(lambda: not site.cluster.refusal(queue("default")), "the webhooks to be gone")
    site.cluster.create(queue("default"))
    site.cluster.create(job("nightly"))
    renamed = site.plan(full_stack(scheduler("batch", primary=True)), "--prune", code=1)
    moving = 'the queue "default" would move from "volcano" to "batch" while it has live work: Job default/nightly'
    assert moving in str(messages(renamed, "live-work"))
    assert 'the queue "default" would lose its scheduler' in site.run("uninstall", PROD, code=1).err
