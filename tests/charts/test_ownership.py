"""The ownership policies on a real API server, and the same verdicts from `lint`'s rules."""

import copy

import pytest

from tests.any_crds import install_any_crds
from tests.bed import ApiError, Helm, documents, shared, wait_for
from tests.profiles import of_kind, scheduler, stack_of, templated
from tests.volcano.workloads import GROUP, QUEUE, batch_job, deployment, pod, pod_group, queue, vcjob
from volchart.releases.state import state_of
from volchart.workloads.admission import offences

VOLCANO_QUEUE = "volcano.sh/queue-name"
SCHEDULERS = [
    scheduler("volcano", "general", "test"),
    scheduler("spark", "etl", {"name": "secret", "namespaces": ["routed"]}, route={"namespaces": ["routed"]}),
    scheduler("flink", "stream"),
    scheduler("lenient", "trial", ownership={"enforce": "warn"}),
    scheduler("free", "open", ownership={"enforce": "none"}),
]
ADMIT, WARN, DENY = "admit", "warn", "deny"


def plain(scheduler=None, queue=None):
    return pod("x", annotations={QUEUE: queue} if queue else {}, **({"schedulerName": scheduler} if scheduler else {}))


def grouped(scheduler, annotations=(), labels=()):
    made = pod("x", annotations={GROUP: "group", **dict(annotations)}, schedulerName=scheduler)
    made["metadata"]["labels"] |= dict(labels)
    return made


def workload(kind, scheduler, queue):
    made = deployment("x", scheduler, queue) | {"kind": kind}
    if kind == "DaemonSet":
        del made["spec"]["replicas"]
    if kind == "ReplicationController":
        made["apiVersion"], made["spec"]["selector"] = "v1", {"app": "x"}
    return made


def scheduled(job):
    return job | {"kind": "CronJob", "spec": {"schedule": "@daily", "jobTemplate": {"spec": job["spec"]}}}


def job_template(scheduler, queue):
    return vcjob("x", scheduler, queue) | {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobTemplate"}


def job(scheduler, queue, *task_schedulers):
    made = vcjob("x", scheduler, queue)
    made["spec"] = {key: value for key, value in made["spec"].items() if value is not None}
    for number, name in enumerate(task_schedulers):
        task = copy.deepcopy(made["spec"]["tasks"][0]) | {"name": f"task{number}"}
        task["template"]["spec"]["schedulerName"] = name
        made["spec"]["tasks"].append(task)
    return made


def annotated_outside(made, queue):
    made["metadata"]["annotations"] = {QUEUE: queue}
    return made


def within(namespace, made):
    made["metadata"]["namespace"] = namespace
    return made


CASES = {
    "pod of the default scheduler": (plain(), ADMIT),
    "pod of the default scheduler naming an owned queue": (plain(None, "etl"), WARN),
    "pod of the default scheduler naming an unknown queue": (plain(None, "unknown"), WARN),
    "pod of a kube-scheduler": (plain("binpack"), ADMIT),
    "pod of a kube-scheduler naming an owned queue": (plain("binpack", "etl"), DENY),
    "pod in its scheduler's queue": (plain("spark", "etl"), ADMIT),
    "pod in a neighbour's queue": (plain("spark", "stream"), DENY),
    "pod of a secondary naming no queue": (plain("spark"), DENY),
    "pod of a secondary in an undeclared queue": (plain("spark", "unknown"), DENY),
    "pod of a secondary in the primary's queue": (plain("spark", "general"), DENY),
    "pod of the primary naming no queue": (plain("volcano"), ADMIT),
    "pod of the primary in a hand-made queue": (plain("volcano", "unknown"), ADMIT),
    "pod of the primary in a secondary's queue": (plain("volcano", "etl"), DENY),
    "Spark pod, which names only its PodGroup": (grouped("spark"), ADMIT),
    "Spark pod with an annotation that Volcano ignores": (grouped("spark", {QUEUE: "stream"}), ADMIT),
    "Ray pod in its scheduler's queue": (grouped("spark", labels={VOLCANO_QUEUE: "etl"}), ADMIT),
    "Ray pod in a neighbour's queue": (grouped("volcano", labels={VOLCANO_QUEUE: "etl"}), DENY),
    "Ray pod that a route will take": (within("routed", grouped("volcano", labels={VOLCANO_QUEUE: "etl"})), ADMIT),
    "a Volcano job's pod": (grouped("flink", {VOLCANO_QUEUE: "stream"}), ADMIT),
    "a Volcano job's pod in a neighbour's queue": (grouped("flink", {VOLCANO_QUEUE: "etl"}), DENY),
    **{
        f"{kind} in {queue}": (workload(kind, "spark", queue), verdict)
        for kind in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController")
        for queue, verdict in (("etl", ADMIT), ("stream", DENY))
    },
    **{
        f"{kind} in {queue}": (make("spark", queue), verdict)
        for kind, make in {
            "Job": lambda *names: batch_job("x", *names),
            "CronJob": lambda *names: scheduled(batch_job("x", *names)),
            "Volcano job": job,
            "Volcano CronJob": lambda *names: scheduled(job(*names)),
            "JobTemplate": job_template,
        }.items()
        for queue, verdict in (("etl", ADMIT), ("stream", DENY))
    },
    "Volcano job of a secondary naming no queue": (job("spark", None), DENY),
    "Volcano job naming nothing": (job(None, None), ADMIT),
    "Volcano job naming only the primary's queue": (job(None, "general"), ADMIT),
    "Volcano job naming only a secondary's queue": (job(None, "etl"), DENY),
    "task with its job's scheduler": (job("spark", "etl", "spark"), ADMIT),
    "task with a neighbour's scheduler": (job("spark", "etl", "flink"), DENY),
    "task with a secondary's scheduler in default": (job("volcano", None, "flink"), DENY),
    "task left to the default scheduler": (job("spark", "etl", "default-scheduler"), WARN),
    "Volcano job that a route will take": (within("routed", job("volcano", "etl")), ADMIT),
    "routed Deployment in the primary's queue": (within("routed", deployment("x", "volcano", "general")), DENY),
    "pod from a namespace that may submit": (within("routed", plain("spark", "secret")), ADMIT),
    "pod from a namespace that may not": (plain("spark", "secret"), DENY),
    "Volcano job from a namespace that may not": (job("spark", "secret"), DENY),
    "PodGroup from a namespace that may submit": (within("routed", pod_group("x", "secret")), ADMIT),
    "PodGroup from a namespace that may not": (pod_group("x", "secret"), DENY),
    "PodGroup in an open queue": (pod_group("x", "etl"), ADMIT),
    "pod in the queue of a scheduler that warns": (plain("volcano", "trial"), WARN),
    "pod of a scheduler that warns, in default": (plain("lenient"), WARN),
    "pod of a scheduler that warns, in a guarded queue": (plain("lenient", "etl"), DENY),
    "pod in the queue of a scheduler that does not enforce": (plain("volcano", "open"), ADMIT),
    "annotation on the Deployment itself": (annotated_outside(workload("Deployment", "", ""), "etl"), WARN),
    "hand-made queue on the Deployment itself": (annotated_outside(deployment("x", "volcano", ""), "q1"), WARN),
    "annotation on a CronJob itself": (annotated_outside(scheduled(batch_job("x", "volcano", "")), "general"), WARN),
    "annotation on both the Deployment and its pods": (
        annotated_outside(deployment("x", "spark", "etl"), "etl"),
        ADMIT,
    ),
}


def policies(stack, folder):
    objects = templated(Helm(), stack, folder)
    return of_kind(objects, "ValidatingAdmissionPolicy") + of_kind(objects, "ValidatingAdmissionPolicyBinding")


def judge(cluster, made):
    """The verdict, and the server's words."""
    if refusal := cluster.refusal(made):
        assert "ValidatingAdmissionPolicy" in refusal
        return DENY, refusal
    return (WARN, cluster.warnings) if "ValidatingAdmissionPolicy" in cluster.warnings else (ADMIT, "")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return stack_of(tmp_path_factory.mktemp("profile"), schedulers=SCHEDULERS)


@pytest.fixture(scope="module")
def cluster(start_cluster, stack, tmp_path_factory):
    cluster = start_cluster()
    install_any_crds(cluster, "1.15.1")
    for namespace in ("routed", "annotated"):
        cluster.add_namespace(namespace)
    for offender in (
        deployment("old", "spark", "stream"),
        vcjob("old", "spark", "stream"),
        batch_job("old", "spark", ""),
    ):
        offender["metadata"]["finalizers"] = ["example.com/hold"]
        cluster.create(offender)
    cluster.create(queue("old-child", parent="etl"))
    for item in policies(stack, tmp_path_factory.mktemp("charts")):
        # The charts let a request through if their CEL fails. Here that must show.
        cluster.apply(
            item | {"spec": item["spec"] | {"failurePolicy": "Fail"}} if "variables" in item["spec"] else item
        )
    # Policies take effect in the order written, and the three of spark come last.
    probes = (
        plain(None, "etl"),
        deployment("x", "default-scheduler", "etl"),
        plain("spark"),
        queue("child", parent="etl"),
    )
    wait_for(lambda: ADMIT not in [judge(cluster, probe)[0] for probe in probes], "the policies")
    return cluster


@pytest.mark.parametrize("case", CASES)
def test_a_workload_gets_its_verdict(cluster, case):
    made, expected = CASES[case]
    verdict, words = judge(cluster, made)
    assert verdict == expected, words
    assert "error" not in words
    assert "failed expression" not in words


@pytest.mark.parametrize("case", CASES)
def test_plan_and_lint_foresee_each_denial(stack, case):
    made, expected = CASES[case]
    state = state_of([stack.loaded])
    denying = [each.scheduler_name for each in state.schedulers if each.enforce == DENY]
    found = offences(within(made["metadata"].get("namespace", "default"), copy.deepcopy(made)), state, denying)
    assert bool(found) == (expected == DENY)


def test_volcanos_examples_are_admitted(cluster):
    examples = [each for file in sorted(shared("workloads").iterdir()) for each in documents(file.read_text())]
    workloads = [each for each in examples if each["kind"] not in ("SparkApplication", "Queue", "PodGroup")]
    assert len(workloads) > 10
    for example in workloads:
        path = cluster.resource(f"{example['kind']}.{example['apiVersion'].rpartition('/')[0]}").path("default")
        cluster.request("POST", path, example, dryRun="All")
        assert "ValidatingAdmissionPolicy" not in cluster.warnings


@pytest.mark.parametrize(
    ("made", "words"),
    [
        (plain("volcano", "etl"), "queue etl belongs to the scheduler spark, not to volcano; set schedulerName: spark"),
        (plain(None, "general"), "ignores the queue general; to use it, set schedulerName: volcano"),
        (plain(None, "etl"), "ignores the queue etl; to use it, set schedulerName to the name of its scheduler"),
        (deployment("x", "default-scheduler", "etl"), "ignores the queue etl; to use it, set schedulerName: spark"),
        (plain("spark"), "name one of its own (etl, secret) in the pod's annotation " + QUEUE),
        (job("spark", None), "name one of its own (etl, secret) in the job's spec.queue"),
        (
            plain("spark", "secret"),
            "of the scheduler spark takes no work from the namespace default; submit from routed",
        ),
        (
            annotated_outside(workload("Deployment", "", ""), "etl"),
            "on a Deployment itself; move it to the pod template",
        ),
    ],
)
def test_the_server_names_the_owner_and_the_way_out(cluster, made, words):
    assert words in judge(cluster, made)[1]


def test_an_existing_offender_can_scale_down_and_be_mended_but_not_move_to_another_wrong_queue(cluster):
    def move(queue):
        change = {"spec": {"template": {"metadata": {"annotations": {QUEUE: queue}}}}}
        return cluster.patch("Deployment", "old", change, dry_run=True)

    assert cluster.patch("Deployment", "old", {"spec": {"replicas": 0}})["spec"]["replicas"] == 0
    assert move("etl")["spec"]["template"]["metadata"]["annotations"] == {QUEUE: "etl"}
    with pytest.raises(ApiError, match="queue general"):
        move("general")


@pytest.mark.parametrize("kind", ["Job.batch", "vcjob"])
def test_an_existing_offender_can_finish_and_be_deleted(cluster, kind):
    status = {"state": {"phase": "Completed"}} if kind == "vcjob" else {"succeeded": 1}
    cluster.patch(kind, "old", {"status": status}, subresource="status")
    cluster.delete(kind, "old")
    cluster.patch(kind, "old", {"metadata": {"finalizers": None}})
    assert cluster.get(kind, "old") is None


def test_a_child_of_a_secondarys_queue_must_carry_its_labels(cluster):
    child = queue("child", parent="etl")
    assert "label it volchart.io/scheduler=spark and volchart.io/secondary=true" in cluster.refusal(child)
    assert cluster.refusal(queue("child", parent="general")) is None
    child["metadata"]["labels"] = {"volchart.io/scheduler": "spark", "volchart.io/secondary": "true"}
    cluster.create(child)
    with pytest.raises(ApiError, match="belongs to the scheduler spark"):
        cluster.patch("Queue", "child", {"metadata": {"labels": None}})
    moved = cluster.patch("Queue", "child", {"metadata": {"labels": {"volchart.io/scheduler": "flink"}}})
    assert moved["metadata"]["labels"]["volchart.io/scheduler"] == "flink"
    assert cluster.patch("Queue", "old-child", {"spec": {"weight": 2}})["spec"]["weight"] == 2


def test_a_namespace_names_the_queue_only_where_volcano_honours_that(cluster, tmp_path):
    cluster.patch("Namespace", "annotated", {"metadata": {"annotations": {QUEUE: "nightly"}}})
    assert judge(cluster, within("annotated", plain("spark")))[0] == DENY
    keys = {
        "admission": {"webhooks": ["/podgroups/mutate"]},
        "schedulers": [scheduler("night", "nightly", primary=False)],
    }
    for item in policies(stack_of(tmp_path, **keys), tmp_path):
        cluster.apply(item)
    wait_for(lambda: judge(cluster, plain("night"))[0] == DENY, "the policy")
    assert judge(cluster, within("annotated", plain("night")))[0] == ADMIT
    # Volcano's controller rewrites their PodGroups from their pods, back to `default`.
    replica = plain("night")
    replica["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "x", "uid": "1"}]
    for made in (replica, *(workload(kind, "night", "") for kind in ("Deployment", "ReplicaSet", "StatefulSet"))):
        assert "Volcano ignores a namespace's queue" in judge(cluster, within("annotated", made))[1]
    assert judge(cluster, within("annotated", batch_job("x", "night", "")))[0] == ADMIT
    assert "belongs to the scheduler night" in judge(cluster, within("annotated", plain("volcano")))[1]


def test_adding_a_scheduler_changes_no_other_schedulers_chart(tmp_path):
    before = templated(Helm(), stack_of(tmp_path, schedulers=SCHEDULERS[:2]), tmp_path)
    after = templated(Helm(), stack_of(tmp_path, schedulers=SCHEDULERS[2::-1]), tmp_path)
    assert [name for name in after if after[name] != before.get(name)] == ["volcano-control-plane", "flink-scheduler"]
    assert len(of_kind(before, "ValidatingAdmissionPolicy")) == 7
