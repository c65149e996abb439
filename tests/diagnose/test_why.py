"""Why, on a real API server whose state is written by hand. `test_with_volcano.py` has the real programs."""

import pytest

from tests import bed
from tests.diagnose.clinic import Clinic, claim, let_user_read, mounting, owned_by, queue, storage_class
from tests.workloads.samples import GROUP, QUEUE, deployment, job, manifest, pod, pod_group, template, vcjob

QUEUE_GATE = "scheduling.volcano.sh/queue-allocation-gate"
TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}


@pytest.fixture(scope="module")
def clinic(cluster, tmp_path_factory):
    def without_spare_crds(objects):
        bed.fail_open(objects)
        needed = ("queues.scheduling", "podgroups.scheduling", "jobs.batch")
        objects[:] = [
            each
            for each in objects
            if "group" not in each.get("spec", {}) or each["metadata"]["name"].startswith(needed)
        ]

    bed.install_upstream(cluster, "1.12.4", edit=without_spare_crds)
    for name, state, used, spec in [
        ("default", "Open", 0, {}),
        ("small", "Open", 3, {"capability": {"cpu": "4"}}),
        ("shut", "Closed", 0, {}),
    ]:
        cluster.create(queue(name, **spec))
        status = {"state": state, "allocated": {"cpu": str(used)}}
        cluster.patch("Queue", name, {"status": status}, subresource="status")
    cluster.add_node("plain", {"cores": "8"}, cpu=8)
    cluster.add_node("tainted", {"cores": "16"}, cpu=16, taints=[TAINT])
    cluster.create(pod(template(cpu=6, nodeName="plain"), "resident"))
    cluster.create(storage_class("nfs", "example.com/nfs"))
    for name in ("nfs", "classless"):
        cluster.create(claim(name, name))
    clinic = Clinic(cluster, bed.Volchart(tmp_path_factory.mktemp("work")).using(cluster=cluster))
    clinic.start_pods()
    return clinic


def waiting(clinic, name, in_queue="default", *, cpu=1, members=1, said="", **spec):
    """A pod whose PodGroup has been let in."""
    clinic.cluster.create(pod_group(in_queue, name, members=members) | {"status": {"phase": "Inqueue"}})
    clinic.cluster.create(pod(template("volcano", cpu=cpu, annotations={GROUP: name}, **spec), name))
    if said:
        conditions = [{"type": "PodScheduled", "status": "False", "message": said}]
        clinic.cluster.patch("Pod", name, {"status": {"conditions": conditions}}, subresource="status")
    return f"pod/{name}"


def more_cores_than(count):
    term = {"matchExpressions": [{"key": "cores", "operator": "Gt", "values": [str(count)]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}


CAUSES = [
    ("suspended", "example.com/gate", {"schedulingGates": [{"name": "example.com/gate"}]}),
    ("suspended", "lack the annotation", {"schedulingGates": [{"name": QUEUE_GATE}]}),
    ("unknown-queue", 'did you mean "small"?', {"in_queue": "smal"}),
    ("queue-closed", "is Closed", {"in_queue": "shut"}),
    ("gang-incomplete", "waits for 2 pods, but has only 1", {"members": 2}),
    ("volume-not-ready", '"absent" does not exist', mounting("absent")),
    ("volume-not-ready", 'StorageClass "classless" does not exist', mounting("classless")),
    ("volume-without-driver", "--ignored-provisioners=example.com/nfs", mounting("nfs")),
    ("gang-too-large", "can never have more than 4: that is its capability", {"in_queue": "small", "cpu": 5}),
    ("gang-too-large", 'no capability for cpu, and scheduler "volcano" has 24 cpu on 2 ready nodes', {"cpu": 25}),
    ("queue-full", "uses 3 of its capability of 4", {"in_queue": "small", "cpu": 2}),
    ("no-matching-node", "1 outside its node affinity and 1 with the taint gpu=yes", {"affinity": more_cores_than(8)}),
    ("pod-too-large", "needs 9 cpu", {"cpu": 9}),
    ("nodes-full", "needs 3 cpu, and the most left on any of the 2 nodes", {"cpu": 3}),
    (
        "no-matching-node",
        "anti-affinity",
        {"said": "0/2 nodes are unavailable: 2 didn't match pod anti-affinity rules"},
    ),
    ("unexplained", "the scheduler says: no reason", {"said": "no reason"}),
]


@pytest.mark.parametrize(("number", "case"), list(enumerate(CAUSES)), ids=[case[0] for case in CAUSES])
def test_the_first_cause_is_named_with_its_figures(clinic, number, case):
    rule, words, settings = case
    cause = clinic.why(waiting(clinic, f"case-{number}", **settings))["cause"]
    assert cause["rule"] == rule
    assert words in f"{cause['message']} {cause['hint']}"


def test_a_deployment_is_followed_to_its_pods_and_a_misplaced_annotation_is_told_too(clinic):
    cluster = clinic.cluster
    top = cluster.create(deployment(template("volcano"), "web", annotations={QUEUE: "small"}))
    assert clinic.why("deploy/web")["cause"]["rule"] == "pods-not-created"
    replicas = cluster.create(deployment(template("volcano"), "web", kind="ReplicaSet", ownerReferences=owned_by(top)))
    cluster.create(pod(template("volcano", nodeName="tainted"), "web-1", ownerReferences=owned_by(replicas)))
    status = {"name": "work", "image": "work", "state": {"waiting": {"reason": "ImagePullBackOff"}}}
    cluster.patch("Pod", "web-1", {"status": {"containerStatuses": [status]}}, subresource="status")
    assert "ImagePullBackOff [container-waiting]" in clinic.volchart("why", "Deployment/web").out
    cluster.patch("Pod", "web-1", {"status": {"phase": "Running", "containerStatuses": None}}, subresource="status")
    answer = clinic.why("deployments.apps/web")
    assert (answer["state"], answer["cause"], answer["pods"]) == ("running", None, {"Running": 1})
    assert [each["rule"] for each in answer["findings"]] == ["misplaced-queue"]


def test_an_executor_without_a_podgroup_is_found_through_its_driver(clinic):
    cluster = clinic.cluster
    top = cluster.create(job(template(), "spark"))
    driver = cluster.create(pod(template(cpu=0, nodeName="tainted"), "driver", ownerReferences=owned_by(top)))
    cluster.patch("Pod", "driver", {"status": {"phase": "Running"}}, subresource="status")
    cluster.create(pod(template(cpu=9), "executor", ownerReferences=owned_by(driver)))
    answer = clinic.why("job/spark")
    assert (answer["pods"], answer["cause"]["rule"]) == ({"Running": 1, "Pending": 1}, "pod-too-large")


def test_a_warning_without_a_message_is_passed_over(clinic):
    silent = {"apiVersion": "v1", "kind": "Event", "type": "Warning", "reason": "FailedCreate"}
    for workload, rule in [
        (job(template(), "silent"), "pods-not-created"),
        (pod(template(cpu=0, nodeName="tainted"), "silent"), "container-waiting"),
    ]:
        made = clinic.cluster.create(workload)
        about = {key: made["metadata"][key] for key in ("name", "namespace", "uid")}
        clinic.cluster.create(silent | {"metadata": {"name": rule}, "involvedObject": about})
        cause = clinic.why(f"{made['kind']}/silent")["cause"]
        assert (cause["rule"], "None" in cause["message"]) == (rule, False)


def test_the_events_of_an_earlier_pod_of_the_same_name_are_not_quoted(clinic):
    workload = waiting(clinic, "reborn")
    earlier = {"kind": "Pod", "name": "reborn", "namespace": "default", "uid": "gone"}
    event = {"apiVersion": "v1", "kind": "Event", "type": "Warning", "reason": "FailedScheduling"}
    now = earlier | {"uid": clinic.cluster.get("Pod", "reborn")["metadata"]["uid"]}
    for name, about in (("old", earlier), ("new", now)):
        clinic.cluster.create(event | {"metadata": {"name": name}, "involvedObject": about, "message": f"{name} words"})
    assert clinic.why(workload)["reports"] == ["new words"]


def test_a_paused_deployment_is_not_blamed_on_its_controller(clinic):
    paused = deployment(template("volcano"), "paused")
    clinic.cluster.create(paused | {"spec": paused["spec"] | {"paused": True}})
    answer = clinic.why("deploy/paused")
    assert (answer["state"], answer["cause"]["hint"]) == ("idle", "set `paused: false`")


def test_an_aborted_volcano_job_can_be_resumed(clinic):
    clinic.cluster.create(vcjob("volcano", "default", "halted"))
    clinic.cluster.patch("vcjob", "halted", {"status": {"state": {"phase": "Aborted"}}}, subresource="status")
    answer = clinic.why("vcjob/halted")
    assert (answer["state"], answer["cause"]["rule"]) == ("idle", "suspended")
    assert "vcctl job resume --name halted --namespace default" in answer["cause"]["hint"]


def test_a_rule_that_the_workload_waives_is_not_told(clinic):
    clinic.cluster.create(pod_group("default", "astray"))
    clinic.cluster.create(pod(template("volcano", "small", annotations={GROUP: "astray"}), "astray"))
    assert "queue-mismatch" in [each["rule"] for each in clinic.why("pod/astray")["findings"]]
    waived = {"volchart.io/ignore": "misplaced-queue, queue-mismatch"}
    clinic.cluster.patch("Pod", "astray", {"metadata": {"annotations": waived}})
    assert clinic.why("pod/astray")["findings"] == []


def test_a_scheduler_name_that_no_controller_serves(clinic):
    container = {
        "name": "a",
        "image": "volcanosh/vc-scheduler:v1.12.4",
        "args": ["--scheduler-name=two", "--leader-elect=false"],
    }
    clinic.cluster.create(pod(template("two"), "unserved"))
    assert clinic.why("po/unserved")["cause"]["rule"] == "unknown-scheduler"
    clinic.cluster.create(deployment(template(containers=[container]), "two"))
    assert clinic.why("po/unserved")["cause"]["rule"] == "component-down"
    clinic.start_pods()
    cause = clinic.why("po/unserved")["cause"]
    assert cause["rule"] == "scheduler-not-served"
    clinic.run(*cause["commands"])
    assert clinic.why("po/unserved")["cause"]["rule"] == "missing-podgroup"


def test_a_volcano_job_is_explained_before_it_has_pods(clinic):
    top = clinic.cluster.create(vcjob("volcano", "small", "train"))
    clinic.cluster.create(pod_group("small", "train-1", cpu=2, members=2, ownerReferences=owned_by(top)))
    assert clinic.volchart("why", "job/train").out.startswith(
        'Job default/train is pending: its gang of 2 pods needs 2 cpu, but queue "small" uses 3 of its capability of 4'
    )
    clinic.cluster.create(job(template(), "train"))
    assert "write jobs.batch/train or jobs.batch.volcano.sh/train" in clinic.volchart("why", "job/train", code=1).err


def test_a_tenant_gets_what_can_be_known_and_a_list_of_the_rest(clinic):
    cluster = clinic.cluster
    tenant = Clinic(cluster, clinic.volchart.using(kubeconfig=cluster.user_kubeconfig))
    workload = waiting(clinic, "tenant", "small", cpu=2, said="pod group is not ready")
    assert "you may not read pods in default" in tenant.volchart("why", workload, code=1).err
    let_user_read(cluster, "pods", "podgroups")
    bed.wait_for(lambda: tenant.volchart("why", workload, code=None).code == 0, "the new rights")
    answer = tenant.why(workload)
    assert (answer["cause"]["rule"], answer["queues"]) == ("unexplained", ["small"])
    assert {"nodes", "queues.scheduling.volcano.sh", "events in default"} <= set(answer["unread"])
    let_user_read(cluster, "queues", namespace=None, verbs=["get"])
    bed.wait_for(lambda: tenant.why(workload)["cause"]["rule"] == "queue-full", "the queue to be read", timeout=10)


@pytest.mark.parametrize(
    ("workload", "code", "words"),
    [
        ("web", 2, "is not KIND/NAME"),
        ("deplyment/web", 1, 'did you mean "deployment"?'),
        ("pod/residnt", 1, 'did you mean "resident"?'),
        ("rayjob/a b", 1, 'there is no RayJob "a b" in the namespace default'),
        ("pod/..", 2, "is not KIND/NAME"),
    ],
)
def test_a_wrong_argument_gets_the_way_out(clinic, workload, code, words):
    assert words in clinic.volchart("why", workload, code=code).err


def test_the_kind_and_the_name_may_be_two_arguments(clinic):
    assert clinic.volchart("why", "pod", "resident").out == clinic.volchart("why", "pod/resident").out
    assert "is not KIND/NAME" in clinic.volchart("why", "pod/resident", "other", code=2).err


def test_a_leader_worker_set_is_followed_through_its_leader_to_its_workers(clinic):
    cluster, group = clinic.cluster, "leaderworkerset.x-k8s.io"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    names = {"kind": "LeaderWorkerSet", "plural": "leaderworkersets"}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": versions}
    cluster.create(manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec, f"leaderworkersets.{group}"))
    cluster.wait_for_crds()
    pods = template("volcano", annotations={GROUP: "serve"}, nodeSelector={"cores": "64"})
    spec = {"leaderWorkerTemplate": {"size": 2, "workerTemplate": pods}}
    owner = cluster.create(manifest(f"{group}/v1", "LeaderWorkerSet", spec, "serve"))
    cluster.create(pod_group("default", "serve", members=2) | {"status": {"phase": "Inqueue"}})
    for name in ("serve", "serve-0"):
        about = {"labels": {"leaderworkerset.sigs.k8s.io/name": "serve"}, "ownerReferences": owned_by(owner)}
        stateful_set = cluster.create(deployment(pods, name, kind="StatefulSet", **about))
        owner = cluster.create(pod(pods, f"{name}-0", ownerReferences=owned_by(stateful_set)))
    answer = clinic.why("lws/serve")
    assert (answer["cause"]["rule"], answer["pods"]) == ("no-matching-node", {"Pending": 2})
