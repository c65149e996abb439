"""What `plan` finds in the way, in a cluster that runs upstream's Volcano."""

from dataclasses import replace

import pytest

from tests import bed
from tests.cluster.site import Site, codes, deployment, full_stack, job, messages, queue, scheduler, scheduler_only
from volchart.live.state import read_state

RESERVING = {"name": "etl", "guarantee": {"resource": {"cpu": 4}}, "deserved": {"cpu": 4}}
TEAM = scheduler_only(scheduler("spark", "etl"))


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    site = Site.of(cluster, 4, tmp_path_factory.mktemp("profiles"))
    bed.install_upstream(cluster, "1.15.1", helm=site.helm, edit=bed.fail_open)
    cluster.add_node("one", {"pool": "spark"})
    return site


@pytest.fixture
def create(site):
    """Makes objects that last for one test."""
    made = []
    yield lambda manifest, namespace="default": made.append(site.cluster.create(manifest, namespace))
    for each in made:
        kind = f"{each['kind']}.{each['apiVersion'].rpartition('/')[0]}"
        site.cluster.delete(kind, each["metadata"]["name"], each["metadata"].get("namespace"))


@pytest.fixture
def kubernetes(monkeypatch):
    """Makes the cluster report another version: the test bed has one API server."""

    def report(minor):
        def older(*arguments):
            state = read_state(*arguments)
            return replace(state, version=state.version.replace(minor=minor))

        monkeypatch.setattr("volchart.deploy.plan.planning.read_state", older)

    return report


def test_every_obstacle_is_named_at_once_and_no_flag_takes_from_a_live_release(site, relay):
    stored = [
        {
            "op": "add",
            "path": "/spec/versions/-",
            "value": {
                "name": "v0",
                "served": False,
                "storage": False,
                "schema": {"openAPIV3Schema": {"type": "object"}},
            },
        }
    ]
    crd = ("CustomResourceDefinition", "commands.bus.volcano.sh")
    site.cluster.patch(*crd, stored)
    site.cluster.patch(*crd, {"status": {"storedVersions": ["v1alpha1", "v0"]}}, subresource="status")
    profile = full_stack(scheduler("volcano", selectorLabels={"app": "another"}))
    plan = site.plan(profile, "--take-over", "volcano-crds", code=1)
    assert codes(plan) >= {"foreign-object", "stored-version", "builtin-crds", "immutable"}
    crds = messages(plan, "foreign-object")[0]
    assert crds.count(".volcano.sh") == 11
    assert "belong to the Helm release volcano-system/volcano" in crds
    assert "volchart adopt PROFILE --namespace volcano-system --release volcano" in crds
    assert "commands.bus.volcano.sh has objects stored as v0" in messages(plan, "stored-version")[0]
    assert "spec.selector.matchLabels.app from volcano-scheduler to another" in messages(plan, "immutable")[0]

    assert "so nothing was changed" in site.through(relay.kubeconfig).apply(profile, code=1).err
    assert relay.writes == []


def test_a_scheduler_fits_beside_upstream_and_is_told_what_that_sees(site):
    plan = site.plan(TEAM, "--detailed-exitcode", code=3)
    assert plan["newNamespaces"] == ["spark-system"]
    [note] = messages(plan, "visibility", "notes")
    assert note.startswith(
        'scheduler "spark": its queues are seen by "volcano", and its nodes are seen by "volcano" (1 node)'
    )
    assert [message.split()[0] for message in messages(plan, "leak", "warnings")] == ["`proportion`", "`overcommit`"]
    assert "pool-overlap" in codes(plan, "warnings")


def test_a_leak_that_the_profile_opens_is_an_obstacle(site, create):
    [leak] = messages(site.plan(scheduler_only(scheduler("spark", RESERVING)), code=1), "leak")
    assert 'the guarantee of "etl" would also be taken out of the nodes of "volcano"' in leak

    create(queue("theirs", guarantee=RESERVING["guarantee"], deserved=RESERVING["deserved"]))
    [leak] = messages(site.plan(TEAM, code=1), "leak")
    assert 'set `ownership.view: private` on "spark"' in leak
    site.plan(TEAM | {"ownership": {"view": "private"}})


def test_a_live_schedulers_name_lease_and_role_are_not_taken(site, create):
    assert "scheduler-name" in codes(site.plan(scheduler_only(scheduler("volcano", namespace="other")), code=1))
    held = {"holderIdentity": "stranger", "leaseDurationSeconds": 15, "renewTime": "2099-01-01T00:00:00.000000Z"}
    create(
        {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "spark-scheduler"}, "spec": held}
    )
    plan = site.plan(scheduler_only(scheduler("spark", primary=True, namespace="default")), code=1)
    assert codes(plan) == {"second-primary", "foreign-lease"}


def test_offenders_are_listed_before_deny_is_turned_on(site, create):
    create(deployment("trespasser", "volcano", "etl"))
    create(deployment("fine", "spark", "etl"))
    create(job("astray", "spark", "default"))
    offenders = messages(site.plan(TEAM), "offender", "warnings")
    assert sorted(each.partition(" would")[0] for each in offenders) == [
        "Deployment default/trespasser",
        "Job default/astray",
    ]
    assert "offender" not in codes(site.plan(TEAM | {"ownership": {"enforce": "warn"}}), "warnings")


def test_a_queue_is_not_parted_from_its_undeclared_child_nor_made_a_parent_under_work(site, create):
    create(queue("etl"))
    create(job("nightly", "volcano", "etl"))
    nested = scheduler_only(scheduler("spark", "etl", {"name": "daily", "parent": "etl"}))
    assert codes(site.plan(nested, "--take-over", "etl", code=1)) == {"live-work"}
    create(queue("child", parent="etl"))
    assert "queue-family" in codes(site.plan(TEAM, "--take-over", "etl", code=1))


def test_what_the_cluster_lacks_or_would_refuse_is_found_before_any_write(site):
    mount = {"extraVolumeMounts": [{"name": "data", "mountPath": "/data"}]}
    volume = {"extraVolumes": [{"name": "data", "hostPath": {"path": "/a/../b"}}]}
    settings = {"serviceMonitor": {"enabled": True}, "route": {"namespaces": ["data"]}, "placement": "control-plane"}
    plan = site.plan(scheduler_only(scheduler("ray", **settings, **mount, **volume)), "--take-over", "ry", code=1)
    policy, monitor = messages(plan, "kind-not-served")
    assert "no MutatingAdmissionPolicy" in policy
    assert "install the Prometheus operator" in monitor
    assert "must not contain '..'" in messages(plan, "refused")[0]
    assert "no node has node-role.kubernetes.io/control-plane" in messages(plan, "placement", "warnings")[0]
    assert codes(plan, "warnings") >= {"empty-pool", "unknown-name"}


def test_a_long_refusal_is_reported_with_the_cause_at_its_end(site):
    volumes = [{"name": f"v{number}", "hostPath": {"path": f"/{'a' * 200}/../{number}"}} for number in range(10)]
    [refusal] = messages(site.plan(scheduler_only(scheduler("ray", extraVolumes=volumes)), code=1), "refused")
    assert "/../9\": must not contain '..'" in refusal


def test_alerts_without_the_operators_crds_are_an_obstacle(site):
    plan = site.plan(scheduler_only(scheduler("ray", serviceMonitor=False)) | {"monitoring": {"alerts": True}}, code=1)
    (message,) = messages(plan, "kind-not-served")
    assert "no PrometheusRule" in message
    assert "set `monitoring.operator: false`" in message


def test_kubernetes_too_old_is_an_obstacle_and_too_new_a_warning(site, kubernetes):
    binpack = {"name": "binpack", "engine": "kube-scheduler", "version": "1.30.0"}
    plan = site.plan(scheduler_only(scheduler("spark"), binpack, version="1.12.4"))
    assert "tested on Kubernetes 1.21 to 1.32" in messages(plan, "kubernetes-untested", "warnings")[0]
    control_plane, kube_scheduler = messages(plan, "version-skew", "warnings")
    assert '"spark" (profile team) runs 1.12.4' in control_plane
    assert "is kube-scheduler 1.30.0" in kube_scheduler

    kubernetes(28)
    [old] = messages(site.plan(TEAM | {"ownership": {"view": "private"}}, code=1), "kubernetes-too-old")
    assert "needs Kubernetes 1.29" in old


def test_missing_rights_are_named_together(site, create):
    user = site.through(site.cluster.user_kubeconfig)
    [reading] = messages(user.plan(TEAM, code=1), "missing-rights")
    assert all(word in reading for word in ("secrets", "deployments.apps", "queues.scheduling.volcano.sh"))

    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "reader"}}
    create(
        rbac | {"kind": "ClusterRole", "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]}
    )
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "reader"}
    create(rbac | {"kind": "ClusterRoleBinding", "roleRef": role, "subjects": [{"kind": "User", "name": "user"}]})
    plan = user.plan(TEAM, code=1)
    assert codes(plan) == {"missing-rights"}
    cluster_wide, _, own_namespace = messages(plan, "missing-rights")
    assert "clusterroles.rbac.authorization.k8s.io" in cluster_wide
    assert own_namespace.startswith("in the namespace spark-system, you may not create")


def test_apply_needs_a_yes_and_a_chosen_source_of_crds(site, relay):
    watched = site.through(relay.kubeconfig)
    assert "pass --yes" in watched.run("apply", TEAM, code=1).err
    assert "no-crd-source" in codes(watched.plan(full_stack() | {"crds": {}}, code=1), "warnings")
    assert "crds pull" in watched.apply(full_stack() | {"crds": {}}, code=1).err
    assert relay.writes == []
