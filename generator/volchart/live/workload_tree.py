"""Following one workload to everything that it created: other workloads, pods, PodGroups and their events."""

from collections.abc import Collection
from dataclasses import dataclass

from volchart.errors import VolchartError, suggest
from volchart.files.manifests import Manifest
from volchart.live.reader import Reader
from volchart.model import kinds
from volchart.model.fields import list_at, text_at
from volchart.model.objects import controller_of, name_of, namespace_of, uid_of
from volchart.model.queues import pod_group_of
from volchart.workloads.kinds import KINDS, Kind

# The kinds in the chain of owners between a workload and its pods, from the top down.
_BETWEEN = {
    ("apps", "Deployment"): [kinds.REPLICA_SET],
    ("batch", "CronJob"): [kinds.JOB],
    ("batch.volcano.sh", "CronJob"): [kinds.VOLCANO_JOB],
    ("flow.volcano.sh", "JobFlow"): [kinds.VOLCANO_JOB],
    ("ray.io", "RayJob"): [kinds.Kind("ray.io/v1", "RayCluster", "rayclusters"), kinds.JOB],
    ("ray.io", "RayService"): [kinds.Kind("ray.io/v1", "RayCluster", "rayclusters")],
    ("kubeflow.org", "MPIJob"): [kinds.JOB],
    ("jobset.x-k8s.io", "JobSet"): [kinds.JOB],
    ("trainer.kubeflow.org", "TrainJob"): [kinds.Kind("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets"), kinds.JOB],
    ("leaderworkerset.x-k8s.io", "LeaderWorkerSet"): [kinds.STATEFUL_SET],
    ("flink.apache.org", "FlinkDeployment"): [kinds.DEPLOYMENT, kinds.REPLICA_SET],
    ("sparkoperator.k8s.io", "ScheduledSparkApplication"): [
        kinds.Kind("sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications")
    ],
}


@dataclass(frozen=True)
class WorkloadTree:
    top: Manifest
    between: list[Manifest]
    pods: list[Manifest]  # the pods that the workload created
    groups: dict[str, Manifest] | None  # None if PodGroups could not be read
    members: dict[str, list[Manifest]]  # each PodGroup's pods, whoever created them
    warnings: list[Manifest]  # events, the newest first


def kinds_named(word: str) -> list[Kind]:
    """Accept what kubectl does: `deploy`, `jobs`, `job.batch.volcano.sh`. A bare `job` can be either Job."""
    names: dict[str, list[Kind]] = {}
    for kind in KINDS:
        for name in {kind.kind.lower(), kind.plural, *kind.short_names}:
            for spelling in {name, f"{name}.{kind.group}".removesuffix(".")}:
                names.setdefault(spelling, []).append(kind)
    if word.lower() not in names:
        hint = suggest(word, {kind.kind.lower() for kind in KINDS} | {"vcjob"})
        raise VolchartError(f'"{word}" is not a kind of workload that volchart knows', hint)
    return names[word.lower()]


def find_workload(reader: Reader, candidates: list[Kind], name: str, namespace: str) -> tuple[Kind, Manifest]:
    answers = [(kind, reader.get(kind.api, name, namespace)) for kind in candidates]
    found = [(kind, manifest) for kind, manifest in answers if manifest]
    if len(found) > 1:
        choices = " or ".join(f"{kind.api.resource}/{name}" for kind, _ in found)
        raise VolchartError(f'two kinds of {candidates[0].kind} are named "{name}" in {namespace}', f"write {choices}")
    if found:
        return found[0]
    if refused := next((kind for kind, manifest in answers if manifest is None), None):
        raise VolchartError(
            f"you may not read {refused.api.resource} in {namespace}", "check -n, or ask for that right"
        )
    others = [other for kind in candidates for other in reader.named(kind.api, namespace, metadata_only=True) or ()]
    hint = suggest(name, others, "check the name, and the namespace with -n")
    raise VolchartError(f'there is no {candidates[0].kind} "{name}" in the namespace {namespace}', hint)


def read_workload_tree(reader: Reader, kind: Kind, top: Manifest) -> WorkloadTree:
    namespace = namespace_of(top)
    uids = {uid_of(top)}
    between = []
    for inner in _BETWEEN.get((kind.group, kind.kind), ()):
        between += [
            each for each in reader.stream(inner, namespace) or () if _is_owned(each, uids) or _is_group_of(each, top)
        ]
        uids.update(map(uid_of, between))
    pods, members = _pods_of(reader, top, uids)
    uids.update(map(uid_of, pods))
    every = reader.stream(kinds.POD_GROUP, namespace)
    ours = (each for each in every or () if name_of(each) in members or uid_of(each) in uids or _is_owned(each, uids))
    groups = None if every is None else {name_of(each): each for each in ours}
    uids.update(map(uid_of, (groups or {}).values()))
    unread_groups = members.keys() if groups is None else ()
    return WorkloadTree(top, between, pods, groups, members, _warnings(reader, namespace, uids, unread_groups))


def _pods_of(reader: Reader, top: Manifest, owners: set[str]) -> tuple[list[Manifest], dict[str, list[Manifest]]]:
    """The pods that `owners` own, and all the members of those pods' PodGroups."""
    namespace, is_pod = namespace_of(top), top["kind"] == "Pod"
    listed = reader.stream(kinds.POD, namespace)
    if listed is None and not is_pod:
        raise VolchartError(f"you may not list pods in {namespace}", "ask for the `view` role there")
    pods, others = [top] if is_pod else [], []
    for pod in listed or ():
        if _is_owned(pod, owners) or (top["kind"] == "PodGroup" and pod_group_of(pod) == name_of(top)):
            pods.append(pod)
        elif uid_of(pod) not in owners and (pod_group_of(pod) or controller_of(pod).get("kind") == "Pod"):
            others.append(pod)
    first = set(map(uid_of, pods))
    pods += [pod for pod in others if _is_owned(pod, first)]  # Spark's executors belong to the driver's pod
    members: dict[str, list[Manifest]] = {pod_group_of(pod): [] for pod in pods}
    for pod in (*pods, *(each for each in others if pod_group_of(each) and not _is_owned(each, first))):
        members.get(pod_group_of(pod), []).append(pod)
    return pods, members


def _warnings(reader: Reader, namespace: str, uids: set[str], groups: Collection[str]) -> list[Manifest]:
    """Match events by UID, to skip those of an earlier object of that name. An unreadable PodGroup matches by name."""

    def is_ours(about: Manifest) -> bool:
        return about.get("uid") in uids or (about.get("kind") == "PodGroup" and about.get("name") in groups)

    events = (
        each
        for each in reader.stream(kinds.EVENT, namespace) or ()
        if is_ours(each["involvedObject"])
        if each.get("message") and (each.get("type") == "Warning" or each.get("reason") == "Unschedulable")
    )
    return sorted(
        events, key=lambda each: each.get("lastTimestamp") or each["metadata"]["creationTimestamp"], reverse=True
    )


def _is_group_of(manifest: Manifest, top: Manifest) -> bool:
    """A LeaderWorkerSet's workers are in StatefulSets that belong to its leader pods."""
    named = text_at(manifest, "metadata", "labels", "leaderworkerset.sigs.k8s.io/name")
    return top["kind"] == "LeaderWorkerSet" and named == name_of(top)


def _is_owned(manifest: Manifest, uids: set[str]) -> bool:
    return any(owner["uid"] in uids for owner in list_at(manifest, "metadata", "ownerReferences"))
