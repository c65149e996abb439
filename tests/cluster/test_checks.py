"""Checks of a plan, over clusters that are plain data."""

from datetime import UTC, datetime

import pytest
from semver import Version

from tests.cluster.site import queue
from volchart.checks.health import crd_trouble
from volchart.checks.run import judge_change
from volchart.deploy.plan.compare import compare
from volchart.deploy.plan.plan import Plan
from volchart.deploy.plan.rights import Right, rights_for
from volchart.model import kinds
from volchart.model.changes import Intent, ReleasePlan, Target
from volchart.model.gitops_owners import gitops_engine
from volchart.model.helm_records import Record
from volchart.model.helm_releases import LiveRelease
from volchart.model.nodes import Node
from volchart.model.objects import ObjectRef
from volchart.model.owners import ReleaseKey, with_helm_metadata
from volchart.model.queues import queues_by_name
from volchart.model.recognition import components_in
from volchart.model.state import LiveState

KEY = ReleaseKey("batch", "volcano-scheduler")
DELETING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


def with_metadata(manifest, **fields):
    return manifest | {"metadata": manifest["metadata"] | fields}


def installed(manifest):
    return with_helm_metadata(with_metadata(manifest, labels={"volchart.io/profile": "prod"}), KEY)


def config_map(text=""):
    metadata = {"name": "config", "namespace": KEY.namespace}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"conf": text}}


def scheduler_deployment(version="1.13.3"):
    container = {
        "name": "scheduler",
        "image": f"volcanosh/vc-scheduler:v{version}",
        "args": ["--scheduler-conf=/etc/volcano/conf", "--node-selector=pool:batch"],
        "volumeMounts": [{"name": "other", "mountPath": "/etc"}, {"name": "config", "mountPath": "/etc/volcano"}],
    }
    volumes = [{"name": name, "configMap": {"name": name}} for name in ("other", "config")]
    spec = {"template": {"spec": {"containers": [container], "volumes": volumes}}}
    metadata = {"name": KEY.name, "namespace": KEY.namespace}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def node(cpu, pool="batch", gpus=0):
    allocatable = {"cpu": cpu, "nvidia.com/gpu": gpus}
    return Node.of({"metadata": {"name": "node", "labels": {"pool": pool}}, "status": {"allocatable": allocatable}})


def plan_of(wanted, live=(), *, nodes=(), namespace=None):
    intent = Intent("apply", "prod", (Target(KEY, "0.1.0", {}, list(wanted)),))
    state = LiveState(
        now=datetime.now(UTC),
        version=Version(1, 32, 0),
        objects={ObjectRef.of(each): each for each in live},
        queues=queues_by_name(each for each in live if each["kind"] == "Queue"),
        namespaces={KEY.namespace: {"metadata": namespace or {}}},
        nodes=nodes,
    )
    return Plan("prod", "", "", findings=tuple(judge_change(state.after(compare(intent, state)))))


def found(findings, code):
    return [each.message for each in findings if each.rule == code]


POOL = (node(8, gpus=1), node(8), node(4), node(64, pool="other"))


def headroom(*queues, version="1.13.3", hierarchy="true", nodes=POOL):
    config = config_map(f"tiers: [{{plugins: [{{name: capacity, enableHierarchy: {hierarchy}}}]}}]")
    planned = plan_of([scheduler_deployment(version), config, *queues], nodes=nodes)
    return found(planned.warnings, "no-headroom")


@pytest.mark.parametrize(
    ("queues", "claim"),
    [
        ([queue("etl", capability={"cpu": "12100m"})], 'the queue "etl" may use 12.1 cpu'),
        ([queue("etl", capability={"nvidia.com/gpu": 1})], 'the queue "etl" may use 1 nvidia.com/gpu'),
        (
            [queue("org", capability={"cpu": 16}), queue("etl", parent="org", capability={"cpu": 16})],
            'the queue "org" may use 16 cpu',
        ),
        ([queue(name, deserved={"cpu": 7}) for name in "ab"], "the top-level queues together deserve 14 cpu"),
    ],
)
def test_queues_that_outgrow_a_pool_without_its_largest_node_are_warned_of(queues, claim):
    lack = 'which the pool of "volcano" lacks if one node fails; Volcano 1.13.3 then schedules nothing'
    assert headroom(*queues) == [f"{claim}, {lack}"]


@pytest.mark.parametrize(
    ("cpu", "circumstances"), [(12, {}), (16, {"version": "1.14.1"}), (16, {"hierarchy": "false"}), (16, {"nodes": ()})]
)
def test_headroom_is_not_asked_for_where_volcano_would_go_on(cpu, circumstances):
    assert headroom(queue("etl", capability={"cpu": cpu}, deserved={"cpu": cpu}), **circumstances) == []


@pytest.mark.parametrize(
    ("state", "wanted", "stopped"),
    [
        ("Closing", [queue("etl", weight=2)], True),
        ("Closing", [], True),
        ("Closing", [queue("etl", weight=1)], False),
        ("Closed", [queue("etl", weight=2)], False),
    ],
    ids=["changed", "dropped", "unchanged", "closed"],
)
def test_a_closing_queue_stands_in_the_way_only_of_a_write_to_it(state, wanted, stopped):
    live = installed(queue("etl", weight=1)) | {"status": {"state": state}}
    planned = plan_of(map(installed, wanted), [live])
    message = 'the queue "etl" is Closing, and Volcano accepts no change to it'
    assert found(planned.obstacles, "queue-closing") == [message] * stopped


@pytest.mark.parametrize("deleting", [DELETING, {}])
def test_an_object_that_is_being_deleted_stands_in_the_way(deleting):
    planned = plan_of([config_map()], [with_metadata(installed(config_map()), **deleting)])
    messages = found(planned.obstacles, "being-deleted")
    assert messages == ["ConfigMap batch/config is being deleted"] * bool(deleting)


@pytest.mark.parametrize("wanted", [config_map(), queue("etl")], ids=["an object", "only the record"])
def test_a_namespace_that_is_being_deleted_stands_in_the_way_of_what_would_go_there(wanted):
    planned = plan_of([wanted], namespace=DELETING)
    assert found(planned.obstacles, "being-deleted") == ["the namespace batch is being deleted"]
    assert plan_of([wanted]).findings == ()


@pytest.mark.parametrize(("revisions", "needed"), [(9, False), (10, True)])
def test_an_upgrade_with_a_full_history_needs_the_right_to_delete_a_record(revisions, needed):
    upgrade = ReleasePlan(KEY, "upgrade", live=LiveRelease(KEY, (Record({}),) * revisions))
    rights = set(rights_for(None, Plan("prod", "", "", (upgrade,))))
    assert (Right("delete", kinds.SECRET, KEY.namespace) in rights) == needed


INSTANCE = {"labels": {"app.kubernetes.io/instance": "volcano"}}
SYNCED = {"managedFields": [{"manager": "argocd-controller"}]}


@pytest.mark.parametrize(
    ("metadata", "engine"),
    [
        ({"annotations": {"argocd.argoproj.io/tracking-id": "volcano:apps/Deployment:a/b"}}, "Argo CD"),
        ({"labels": {"argocd.argoproj.io/instance": "volcano"}}, "Argo CD"),
        (INSTANCE | SYNCED, "Argo CD"),
        (INSTANCE, ""),
        (INSTANCE | SYNCED | {"annotations": {"meta.helm.sh/release-name": "volcano"}}, ""),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "volcano"}}, "Flux"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "volcano"}}, "Flux"),
        ({}, ""),
    ],
)
def test_argo_cd_and_flux_are_known_by_their_marks(metadata, engine):
    assert gitops_engine({"metadata": metadata}) == engine


def test_a_file_is_read_from_the_deepest_mount_above_it():
    [program] = components_in([scheduler_deployment()])
    assert program.mounted_key("/etc/volcano/conf") == ("config", "conf")
    assert program.mounted_key("/var/conf") is None


@pytest.mark.parametrize(("accepted", "trouble"), [("True", "not established"), ("False", "about the names")])
def test_a_crds_names_are_blamed_only_if_they_were_refused(accepted, trouble):
    conditions = [{"type": "NamesAccepted", "status": accepted, "message": "about the names"}]
    assert crd_trouble({"status": {"conditions": conditions}}) == trouble
