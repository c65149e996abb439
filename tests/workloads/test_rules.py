import json

import pytest
import yaml

from tests.workloads.samples import (
    GROUP,
    MIN_MEMBER,
    PROFILE,
    QUEUE,
    QUEUE_LABEL,
    deployment,
    flink,
    job,
    manifest,
    pod,
    pod_group,
    pytorch,
    ray_job,
    ray_spec,
    scheduled,
    spark,
    template,
    vcjob,
)

ON_PARENT = {"annotations": {QUEUE: "q1"}}
RAY_LABEL = {"labels": {QUEUE_LABEL: "q1"}}
GOOD = template("volcano", "q1")


def changed(workload, **spec):
    return workload | {"spec": workload["spec"] | spec}


def mpi(**metadata):
    spec = {"mpiReplicaSpecs": {"Launcher": {"template": template()}}}
    return manifest("kubeflow.org/v2beta1", "MPIJob", spec, **metadata)


CLEAN = {
    "work for the default scheduler": deployment(template()),
    "work for a kube-scheduler": deployment(template("binpack")),
    "the primary's work in default": deployment(template("volcano")),
    "the annotation on both parent and template": deployment(GOOD, **ON_PARENT),
    "a routed namespace": deployment(template("volcano", "etl"), namespace="data"),
    "no namespace to judge": deployment(template("spark", "etl")),
    "other systems' queues": job(template(labels={"kueue.x-k8s.io/queue-name": "a", "queue": "b"})),
    "Volcano's other keys": pod(template("volcano", annotations={"volcano.sh/job-name": "a"})),
    "a gang that just fits": vcjob("spark", "etl", replicas=9, minimum=4),
    "a task that overrides the job's scheduler": vcjob("volcano", "adhoc", pods=template("spark")),
    "Spark in a routed namespace": spark("etl", namespace="data"),
    "Spark under YuniKorn": spark("root.a", "yunikorn", **ON_PARENT),
    "Ray with every role": ray_job(GOOD, **RAY_LABEL),
    "Kubeflow": pytorch("q1"),
    "Kubeflow on a secondary": pytorch("adhoc", template("spark")),
    "the MPI operator's own annotation": mpi(**ON_PARENT),
    "Flink with a common template": flink(GOOD),
    "an unknown kind": manifest("example.com/v1", "Deployment", {}, **ON_PARENT),
    "a rule that the workload waives": deployment(
        template("x"), annotations={"volchart.io/ignore": "unknown-scheduler"}
    ),
}

MISPLACED = ["misplaced-queue", "missing-scheduler"]
REPAIRABLE = {
    **{
        f"annotation on a {kind}": (deployment(template(), kind=kind, **ON_PARENT), MISPLACED)
        for kind in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet")
    },
    "annotation on a Job": (job(template(), **ON_PARENT), MISPLACED),
    "annotation on a CronJob": (scheduled(job(template()), **ON_PARENT), MISPLACED),
    "annotation on a vcjob": (vcjob("volcano", **ON_PARENT), ["misplaced-queue"]),
    "annotation on a vcjob's task": (vcjob(pods=GOOD), ["misplaced-queue"]),
    "annotation on a Volcano CronJob": (scheduled(vcjob(), **ON_PARENT), ["misplaced-queue"]),
    "annotation on a PodGroup": (pod_group(None, **ON_PARENT), ["misplaced-queue"]),
    "annotation on Spark": (spark(batch=None, **ON_PARENT), MISPLACED),
    "annotation on Ray": (manifest("ray.io/v1", "RayCluster", ray_spec(), **ON_PARENT), ["misplaced-queue"]),
    "annotation on Kubeflow": (pytorch(**ON_PARENT), ["misplaced-queue"]),
    "annotation on Flink": (flink(**ON_PARENT), MISPLACED),
    "a label for an annotation": (pod(template("volcano", labels={QUEUE: "q1"})), ["misplaced-queue"]),
    "spec.queue in a Deployment": (changed(deployment(template("volcano")), queue="q1"), ["misplaced-queue"]),
    **{
        f"the key {key}": (pod(template("volcano", annotations={key: "q1"})), ["misspelt-queue"])
        for key in (
            QUEUE_LABEL,
            "scheduling.volcano.sh/queue",
            "scheduling.volcano.sh/queueName",
            "scheduling.volcano.sh/queue_name",
            "scheduling.volcano.io/queue-name",
            "scheduler.volcano.sh/queue-name",
            "scheduling.volcnao.sh/queue-name",
            "scheduling.volcano.sh/qeue-name",
            "Scheduling.Volcano.sh/Queue-Name",
        )
    },
    "schedulerName a level up": (changed(deployment(template()), schedulerName="volcano"), ["misspelt-field"]),
    "schedulerName in lower case": (pod(template(schedulername="volcano")), ["misspelt-field"]),
    "a kind in lower case": (deployment(GOOD, kind="deployment"), ["misspelt-field"]),
    "no scheduler": (pod(template(None, "adhoc")), ["missing-scheduler"]),
    "the default scheduler by name": (pod(template("default-scheduler", "q1")), ["missing-scheduler"]),
    "a vcjob left to the primary": (vcjob(None, "adhoc"), ["missing-scheduler"]),
    "a misspelt scheduler": (pod(template("vulcano", "q1")), ["unknown-scheduler"]),
    "another scheduler's queue": (deployment(template("volcano", "adhoc")), ["foreign-queue"]),
    "a secondary's only queue left out": (pod(template("solo")), ["no-queue"]),
    "Spark without its switch": (spark("q1", batch=None), ["missing-scheduler"]),
    "Kubeflow left to the primary": (pytorch("adhoc"), ["missing-scheduler"] * 2),
}

FOR_A_PERSON = {
    "a queue that is not declared": (pod(template("volcano", "q2")), ["unknown-queue"]),
    "a misplaced queue that is not declared": (
        deployment(template("volcano"), annotations={QUEUE: "q2"}),
        ["misplaced-queue", "unknown-queue"],
    ),
    "two queues": (deployment(template("volcano", "eng-dev"), **ON_PARENT), ["misplaced-queue"]),
    "a parent queue": (vcjob("volcano", "eng"), ["non-leaf-queue"]),
    "root": (pod_group("root"), ["non-leaf-queue"]),
    "a secondary's work with no queue": (deployment(template("spark")), ["no-queue"]),
    "a secondary's work in default": (vcjob("spark", "default"), ["foreign-queue"]),
    "the primary's queue in a routed namespace": (pod(GOOD, namespace="data"), ["foreign-queue"]),
    "a kube-scheduler with a queue": (pod(template("binpack", "q1")), ["foreign-queue"]),
    "an unknown scheduler with no queue": (pod(template("binpak")), ["unknown-scheduler"]),
    "a PodGroup with no Volcano": (pod(template(annotations={GROUP: "group"})), ["missing-scheduler"]),
    "a namespace that may not submit": (vcjob("spark", "etl", namespace="web"), ["namespace-not-allowed"]),
    "a PodGroup from such a namespace": (pod_group("etl", namespace="web"), ["namespace-not-allowed"]),
    "Spark outside the route": (spark("adhoc", namespace="web"), ["foreign-queue"]),
    "a large vcjob": (vcjob("spark", "etl", replicas=5), ["gang-too-large"]),
    "a large pod": (pod(template("volcano", "q1", cpu="8001m")), ["gang-too-large"]),
    "a large Deployment": (
        deployment(GOOD, replicas=9, annotations={MIN_MEMBER: "9"}),
        ["gang-blocks-update", "gang-too-large"],
    ),
    "a gang above the parent's capability": (vcjob("volcano", "eng-dev", replicas=11), ["gang-too-large"]),
    "a large Spark": (spark("etl", executors=4), ["gang-too-large"]),
    "a large Ray": (manifest("ray.io/v1", "RayCluster", ray_spec(8), **RAY_LABEL), ["gang-too-large"]),
    "a large Kubeflow job": (pytorch("q1", workers=8), ["gang-too-large"]),
    "a large PodGroup": (pod_group("q1", cpu=9), ["gang-too-large"]),
    "a gang of more pods than there are": (deployment(GOOD, annotations={MIN_MEMBER: "3"}), ["gang-incomplete"]),
    "the gang's size on the template": (
        deployment(template("volcano", annotations={MIN_MEMBER: "2"})),
        ["ignored-gang-annotation"],
    ),
}


def rules(report):
    return sorted(finding["rule"] for finding in report["findings"])


@pytest.mark.parametrize("workload", CLEAN.values(), ids=CLEAN)
def test_sound_work_has_no_finding(lint, workload):
    assert rules(lint("-", stdin=json.dumps(workload))) == []


@pytest.mark.parametrize(("workload", "expected"), REPAIRABLE.values(), ids=REPAIRABLE)
def test_a_fault_with_one_repair_is_found_and_fixed(lint, fixed, workload, expected):
    report = lint("-", stdin=json.dumps(workload))
    assert rules(report) == expected
    assert all(finding["fixable"] for finding in report["findings"])
    assert json.loads(fixed(json.dumps(workload))) == yaml.safe_load(fixed(yaml.safe_dump(workload))) != workload


@pytest.mark.parametrize(("workload", "expected"), FOR_A_PERSON.values(), ids=FOR_A_PERSON)
def test_a_fault_that_needs_a_choice_is_found_and_left(fixed, workload, expected):
    text = json.dumps(workload)
    assert fixed(text, left=expected) == text


def test_every_pod_role_of_ray_and_flink_is_judged(lint):
    workloads = [ray_job(template(), **RAY_LABEL), flink(None, GOOD, template()), flink(None, template(), GOOD)]
    assert [(each["rule"], each["field"]) for each in lint("-", stdin=json.dumps(workloads))["findings"]] == [
        ("split-workload", "spec.submitterPodTemplate.spec.schedulerName"),
        ("split-workload", "spec.taskManager.podTemplate.spec.schedulerName"),
        ("split-workload", "spec.jobManager.podTemplate.spec.schedulerName"),
    ]


def test_a_repair_never_moves_another_role_off_its_scheduler(fixed):
    text = json.dumps(flink(GOOD, None, template(None, "adhoc")))
    spec = json.loads(fixed(text))["spec"]
    assert spec["podTemplate"]["spec"]["schedulerName"] == "volcano"
    assert spec["taskManager"]["podTemplate"]["spec"]["schedulerName"] == "spark"


def test_strict_flags_work_that_names_no_queue(lint):
    assert rules(lint("-", "--strict", stdin=json.dumps(vcjob("volcano")))) == ["no-queue"]
    assert rules(lint("-", "--strict", stdin=json.dumps([vcjob("volcano", "default"), pod(template())]))) == []


def test_a_gang_finding_gives_the_numbers(lint):
    (finding,) = lint("-", stdin=json.dumps(spark("q1", executors=7)).replace("1g", "3g"))["findings"]
    assert finding["message"] == 'the gang of 8 pods needs 21.5Gi memory, but the capability of queue "q1" is 16Gi'


def test_queues_and_podgroups_in_other_files_count(lint, tmp_path):
    member = pod(template("volcano", annotations={GROUP: "group"}))
    queue = manifest("scheduling.volcano.sh/v1beta1", "Queue", {}, "extra")
    (tmp_path / "a.json").write_text(json.dumps([member, pod(template("volcano", "extra"))]))
    (tmp_path / "b.json").write_text(json.dumps([pod_group("adhoc"), queue]))
    assert rules(lint("a.json")) == ["unknown-queue"]
    assert rules(lint("a.json", "b.json")) == ["foreign-queue"]


def test_the_namespace_option_stands_in_for_a_missing_one(lint):
    assert rules(lint("-", "-n", "web", stdin=json.dumps(vcjob("spark", "etl")))) == ["namespace-not-allowed"]
    assert rules(lint("-", "-n", "web", stdin=json.dumps(vcjob("spark", "etl", namespace="data")))) == []


def test_a_scheduler_only_profile_judges_only_what_touches_it(lint, tmp_path):
    alone = yaml.safe_load(PROFILE) | {"name": "ml", "type": "scheduler-only"}
    del alone["crds"]
    alone["schedulers"] = [{"name": "ml", "queues": [{"name": "train"}]}]
    (tmp_path / "ml.yaml").write_text(json.dumps(alone))
    ours = json.dumps(pod(template("ml", "train")))
    assert rules(lint("-", stdin=ours)) == ["unknown-queue", "unknown-scheduler"]
    assert rules(lint("-", "--with", "ml.yaml", stdin=ours)) == []
    (tmp_path / "volchart.yaml").write_text(json.dumps(alone))
    assert rules(lint("-", stdin=json.dumps([pod(GOOD), pod(template("volcano", "train"))]))) == ["foreign-queue"]


def test_volcanos_own_examples_give_no_finding(lint, shared, tmp_path):
    examples = shared / "workloads"
    documents = [each for file in examples.iterdir() for each in yaml.safe_load_all(file.read_text()) if each]
    queues = [{"name": each["metadata"]["name"]} for each in documents if each["kind"] == "Queue"]
    profile = yaml.safe_load(PROFILE) | {"schedulers": [{"name": "volcano", "queues": queues}]}
    (tmp_path / "volchart.yaml").write_text(json.dumps(profile))
    report = lint(examples)
    assert (report["findings"], report["workloads"]) == ([], 18)
