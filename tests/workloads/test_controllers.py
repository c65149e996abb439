"""How controllers start pods, the kinds that start them in sets, and the slips that Volcano passes over in silence."""

import json

import pytest
import yaml

from tests.workloads.samples import GROUP, MIN_MEMBER, QUEUE
from volchart.workloads.annotations import meant_key


def template(scheduler="volcano", cpu=1, **annotations):
    containers = [{"name": "work", "image": "work", "resources": {"requests": {"cpu": cpu}}}]
    return {"metadata": {"annotations": annotations}, "spec": {"schedulerName": scheduler, "containers": containers}}


def manifest(api, kind, annotations=None, **spec):
    metadata = {"name": "work", "annotations": annotations or {}}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}


def gang(kind, members, scheduler="volcano", **spec):
    api = {"Job": "batch/v1", "ReplicationController": "v1"}.get(kind, "apps/v1")
    return manifest(api, kind, {MIN_MEMBER: str(members)}, template=template(scheduler), **spec)


def rolling(members, replicas, **sizes):
    return gang("Deployment", members, replicas=replicas, strategy={"rollingUpdate": sizes})


def staged(first=None, **spec):
    tasks = [
        {"name": "load", "replicas": 2, "template": template()} | (first or {}),
        {"name": "train", "replicas": 1, "template": template(), "dependsOn": {"name": ["load"]}},
    ]
    return manifest("batch.volcano.sh/v1alpha1", "Job", tasks=tasks, **spec)


def mpi(**policy):
    roles = {"Launcher": {"template": template()}, "Worker": {"replicas": 2, "template": template()}}
    spec = {"launcherCreationPolicy": "WaitForWorkersReady", "mpiReplicaSpecs": roles}
    return manifest("kubeflow.org/v2beta1", "MPIJob", runPolicy={"schedulingPolicy": {"queue": "q1"} | policy}, **spec)


def lws(queue, size=2, scheduler="volcano"):
    group = {"size": size, "leaderTemplate": template(scheduler), "workerTemplate": template(scheduler)}
    return manifest("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", {QUEUE: queue}, leaderWorkerTemplate=group)


def job_set(queue, members=2):
    spec = {"parallelism": 2, "template": template(**{QUEUE: queue})}
    job = {"name": "a", "template": {"metadata": {"annotations": {MIN_MEMBER: str(members)}}, "spec": spec}}
    return manifest("jobset.x-k8s.io/v1alpha2", "JobSet", replicatedJobs=[job])


def train_job(own=None, **spec):
    return manifest("trainer.kubeflow.org/v1alpha1", "TrainJob", own) | {"spec": spec}


def serving(queue, **settings):
    role = {"name": "decode", "replicas": 3, "entryTemplate": template(), "workerTemplate": template()}
    roles = {"roles": [role | {"workerReplicas": 2}], **settings}
    return manifest("workload.serving.volcano.sh/v1alpha1", "ModelServing", {QUEUE: queue}, template=roles)


def ascend(queue, members=2):
    spec = {"replicaSpecs": {"Worker": {"replicas": 2, "template": template("")}}, "schedulerName": "volcano"}
    policy = {"schedulingPolicy": {"queue": queue, "minAvailable": members}}
    return manifest("mindxdl.gitee.com/v1", "AscendJob", runPolicy=policy, **spec)


def annotated(**annotations):
    return manifest("apps/v1", "Deployment", template=template(**annotations))


def queue(**spec):
    return manifest("scheduling.volcano.sh/v1beta1", "Queue", **spec)


def labelled(labels, **annotations):
    work = annotated(**annotations)
    work["spec"]["template"]["metadata"]["labels"] = labels
    return work


def pod_group(**spec):
    return manifest("scheduling.volcano.sh/v1beta1", "PodGroup", **spec)


def one_task(task=None, **spec):
    return manifest(
        "batch.volcano.sh/v1alpha1", "Job", tasks=[(task or {"replicas": 2}) | {"template": template()}], **spec
    )


def namespace(**annotations):
    return manifest("v1", "Namespace", annotations)


CRON_JOB = manifest("batch/v1", "CronJob", {MIN_MEMBER: "2"}, jobTemplate={"spec": {"template": template()}})
CASES = {
    "the default rolling update": (rolling(3, 4), "gang-blocks-update"),
    "a surge that rounds up": (rolling(3, 5), None),
    "an unavailable share that rounds down": (rolling(2, 3, maxSurge=0, maxUnavailable="60%"), "gang-blocks-update"),
    "a whole surge": (rolling(4, 4, maxSurge="100%"), None),
    "a recreated Deployment": (gang("Deployment", 4, replicas=4, strategy={"type": "Recreate"}), None),
    "a gang on another scheduler": (gang("StatefulSet", 2, "default-scheduler", replicas=2), None),
    "an ordered StatefulSet": (gang("StatefulSet", 2, replicas=2), "gang-held-back"),
    "a parallel StatefulSet": (gang("StatefulSet", 2, replicas=2, podManagementPolicy="Parallel"), None),
    "too few completions": (gang("Job", 4, parallelism=4, completions=3), "gang-incomplete"),
    "a ReplicationController": (gang("ReplicationController", 2, replicas=2), "ignored-gang-annotation"),
    "a size on the CronJob itself": (CRON_JOB, "ignored-gang-annotation"),
    "a task that waits": (staged(), "gang-held-back"),
    "a task that waits, with its own minimum": (staged({"minAvailable": 1}), "gang-held-back"),
    "a task outside the gang": (staged(minAvailable=2), None),
    "a late launcher": (mpi(), "gang-held-back"),
    "a late launcher outside the gang": (mpi(minAvailable=2), None),
    "a LeaderWorkerSet": (lws("q1"), None),
    "a LeaderWorkerSet's queue": (lws("q2"), "unknown-queue"),
    "a LeaderWorkerSet's scheduler": (lws("q1", scheduler=""), "missing-scheduler"),
    "a LeaderWorkerSet's group": (lws("q1", size=9), "gang-too-large"),
    "a JobSet": (job_set("q1"), None),
    "a JobSet's queue": (job_set("only"), "foreign-queue"),
    "a JobSet's gang": (job_set("q1", members=4), "gang-incomplete"),
    "a TrainJob that leaves all to its runtime": (train_job(), None),
    "a TrainJob's queue": (train_job(annotations={QUEUE: "q2"}), "unknown-queue"),
    "a TrainJob's own annotation": (train_job({QUEUE: "q1"}), "misplaced-queue"),
    "a ModelServing's gang": (serving("q1"), "gang-too-large"),
    "a ModelServing's smaller gang": (serving("q1", gangPolicy={"minRoleReplicas": {"decode": 2}}), None),
    "an AscendJob": (ascend("q1"), None),
    "an AscendJob's queue": (ascend("eng"), "non-leaf-queue"),
    "an AscendJob's gang": (ascend("q1", members=3), "gang-incomplete"),
    "a topology limit": (staged(minAvailable=2, networkTopology={"mode": "hard"}), "missing-plugin"),
    "a cooldown": (annotated(**{"volcano.sh/cooldown-time": "5m"}), "missing-plugin"),
    "a size that is no number": (gang("Deployment", "100%", replicas=2), "ignored-gang-annotation"),
    "a topology limit on the Deployment itself": (
        manifest("apps/v1", "Deployment", {"volcano.sh/network-topology-mode": "hard"}, template=template()),
        "ignored-gang-annotation",
    ),
    "a label that Volcano reads": (labelled({"volcano.sh/preemptable": "false"}), None),
    "a label that repeats an annotation": (labelled({GROUP: "a"}, **{GROUP: "a"}), None),
    "a PodGroup's scheduler": (pod_group(schedulerName="volcano"), "misspelt-field"),
    "a PodGroup's nested amounts": (pod_group(minResources={"requests": {"cpu": 1}}), "misspelt-field"),
    "a Queue's nested amounts": (queue(capability={"resource": {"cpu": 1}}), "misspelt-field"),
    "a Namespace's queue": (namespace(**{QUEUE: "q1"}), None),
    "a Namespace's unknown queue": (namespace(**{QUEUE: "q2"}), "unknown-queue"),
    "a Namespace's misspelt key": (namespace(**{"volcano.sh/queue-name": "q1"}), "misspelt-queue"),
    "a whole Queue": (queue(weight=2, guarantee={"resource": {"cpu": 1}}, dequeueStrategy="fifo"), None),
    "a Queue's state": (queue(state="Closed"), "misspelt-field"),
    "a Queue's affinity": (queue(affinity={"nodeGroupAffinity": {"required": ["a"]}}), "misspelt-field"),
}


@pytest.mark.parametrize(("work", "rule"), CASES.values(), ids=CASES)
def test_the_verdict(lint, work, rule):
    report = lint("-", stdin=json.dumps(work))
    assert {each["rule"] for each in report["findings"]} == {rule} - {None}
    assert (report["workloads"], report["passedOver"]) == (work["kind"] not in ("Queue", "Namespace"), [])


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("volcano.sh/preemptible", "volcano.sh/preemptable"),
        ("scheduling.volcano.sh/preemptable", "volcano.sh/preemptable"),
        ("volcano.sh/group-min-member", MIN_MEMBER),
        ("scheduling.volcano.sh/group-min-members", MIN_MEMBER),
        ("scheduling.volcano.io/groupMinMember", MIN_MEMBER),
        ("scheduling.k8s.io/groupname", GROUP),
        ("volcano.sh/task-topology-antiaffinity", "volcano.sh/task-topology-anti-affinity"),
        ("sla-waiting-time", ""),
        ("volcano.sh/vgpu-node", ""),
        ("volcano.sh/job-name", ""),
        ("volcano.sh/task-index", ""),
        ("scheduling.volcano.sh/group-min-resources", ""),
        ("scheduling.x-k8s.io/pod-group", ""),
        ("example.com/preemptible", ""),
    ],
)
def test_a_slip_is_told_from_another_key(key, meant):
    assert meant_key(key) == meant


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (annotated(**{"volcano.sh/preemptible": "false"}), annotated(**{"volcano.sh/preemptable": "false"})),
        (annotated(**{"scheduling.volcano.sh/group-name": "a"}), annotated(**{GROUP: "a"})),
        (queue(guarantee={"cpu": "2"}), queue(guarantee={"resource": {"cpu": "2"}})),
        (pod_group(minAvailable=2), pod_group(minMember=2)),
        (one_task(minMember=1), one_task(minAvailable=1)),
        (one_task({"replica": 2}, priorityClass="high"), one_task(priorityClassName="high")),
        (labelled({GROUP: "a"}), labelled({GROUP: "a"}, **{GROUP: "a"})),
        (
            labelled({"volcano.sh/preemptible": "false"}),
            labelled({"volcano.sh/preemptible": "false"}, **{"volcano.sh/preemptable": "false"}),
        ),
        (
            manifest("apps/v1", "Deployment", {GROUP: "a", "team": "x"}, template=template()),
            manifest("apps/v1", "Deployment", {"team": "x"}, template=template(**{GROUP: "a"})),
        ),
        (queue(capabilty={"cpu": 2}), queue(capability={"cpu": 2})),
    ],
)
def test_fix_mends_the_slip(fixed, wrong, right):
    assert yaml.safe_load(fixed(yaml.safe_dump(wrong))) == right


def test_fix_does_not_rename_a_field_to_one_that_only_looks_alike(fixed):
    text = yaml.safe_dump(one_task(minResources={"cpu": 1}))
    assert fixed(text, left=["misspelt-field"]) == text


@pytest.mark.parametrize("text", [yaml.safe_dump(pod_group(queue="q2")), json.dumps({"schedulerName": "volcano"})])
def test_a_manifest_inside_a_string_of_an_unknown_kind_is_named(lint, text):
    (entry,) = lint("-", stdin=json.dumps(manifest("example.com/v1", "Workflow", step=text)))["passedOver"]
    assert entry["field"] == "spec.step"


def ordered_job_set(**settings):
    job = {"name": "a", "replicas": 2, "template": {"spec": {"template": template(**{GROUP: "work"})}}}
    return manifest("jobset.x-k8s.io/v1alpha2", "JobSet", replicatedJobs=[job, job | {"name": "b"}], **settings)


@pytest.mark.parametrize(
    ("member", "rules"),
    [
        (manifest("apps/v1", "StatefulSet", replicas=3, template=template(**{GROUP: "work"})), ["gang-held-back"]),
        (manifest("apps/v1", "StatefulSet", replicas=2, template=template(**{GROUP: "work"})), []),
        (ordered_job_set(startupPolicy={"startupPolicyOrder": "InOrder"}), ["gang-held-back"]),
        (ordered_job_set(), []),
    ],
)
def test_a_written_podgroup_is_held_to_its_members_in_other_files(lint, tmp_path, member, rules):
    (tmp_path / "member.json").write_text(json.dumps(member))
    group = manifest("scheduling.volcano.sh/v1beta1", "PodGroup", minMember=3, queue="q1")
    assert [each["rule"] for each in lint("member.json", "-", stdin=json.dumps(group))["findings"]] == rules


def test_an_unknown_kind_is_named_only_if_it_mentions_a_queue_or_scheduler(lint, volchart):
    rollout = manifest("example.com/v1", "Rollout", steps=[{"template": template()}])
    text = yaml.safe_dump_all([manifest("v1", "Service", ports=[{"name": "queue"}]), rollout])
    (entry,) = lint("-", stdin=text)["passedOver"]
    assert (entry["workload"], entry["field"]) == ("Rollout work", "spec.steps[0].template.spec.schedulerName")
    assert (
        f"<stdin>:{entry['line']}: passed over Rollout work" in volchart("lint", "volchart.yaml", "-", stdin=text).err
    )
