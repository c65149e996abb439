"""Finds gangs that wait for pods which their controller creates only after the gang has started."""

import re
from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath
from volchart.files.manifests import Manifest
from volchart.model.fields import count_at, dotted, list_at, text_at
from volchart.model.labels import MIN_MEMBER_ANNOTATION
from volchart.wording import counted, quoted
from volchart.workloads.model import Gang, Workload, group_of
from volchart.workloads.roles import job_parallelism

_SIZE = re.compile(r"(\d{1,9})(%?)")


def held_back(workload: Workload) -> Iterator[Finding]:
    manifest, gang = workload.manifest, workload.gang
    if workload.kind == "JobSet":
        yield from _job_set(workload)
    if not gang or gang.members < 2 or (gang.pods and gang.members > gang.pods):
        return
    if workload.kind == "StatefulSet":
        yield from _one_by_one(manifest, gang)
    elif workload.kind == "Deployment":
        yield from _rolling_update(manifest, gang)
    elif workload.kind == "MPIJob":
        yield from _late_launcher(manifest, gang)
    elif group_of(manifest).endswith(".volcano.sh") and gang.path[-1] == "minAvailable":
        yield from _dependent_tasks(manifest, gang)


def _one_by_one(manifest: Manifest, gang: Gang) -> Iterator[Finding]:
    path = ("spec", "podManagementPolicy")
    if text_at(manifest, *path) != "Parallel":
        message = f"the gang waits for {gang.members} pods, but a StatefulSet creates a pod only when the last is ready"
        hint = f"set {dotted(path)} to Parallel; an existing StatefulSet must be deleted and created again"
        yield Rule.GANG_HELD_BACK.at(path, message, hint)


def _rolling_update(manifest: Manifest, gang: Gang) -> Iterator[Finding]:
    """The new ReplicaSet is a separate gang. Until it runs, it gets only `maxSurge` plus `maxUnavailable` pods."""
    strategy = ("spec", "strategy")
    if text_at(manifest, *strategy, "type") == "Recreate" or not gang.pods:
        return
    surge = _pods(manifest, (*strategy, "rollingUpdate", "maxSurge"), gang.pods, round_up=True)
    unavailable = _pods(manifest, (*strategy, "rollingUpdate", "maxUnavailable"), gang.pods, round_up=False)
    if surge is not None and unavailable is not None and (started := max(1, surge + unavailable)) < gang.members:
        message = (
            f"a rolling update starts {counted(started, 'new pod')} and waits for the gang, "
            f"which needs {gang.members}, so no update ever finishes"
        )
        hint = "set spec.strategy.rollingUpdate.maxSurge to 100%, or spec.strategy.type to Recreate"
        yield Rule.GANG_BLOCKS_UPDATE.at(strategy, message, hint)


def _pods(manifest: Manifest, path: KeyPath, replicas: int, *, round_up: bool) -> int | None:
    if not (size := _SIZE.fullmatch(text_at(manifest, *path) or "25%")):
        return None
    return (int(size[1]) * replicas + 99 * round_up) // 100 if size[2] else int(size[1])


def _late_launcher(manifest: Manifest, gang: Gang) -> Iterator[Finding]:
    path = ("spec", "launcherCreationPolicy")
    workers = count_at(manifest, "spec", "mpiReplicaSpecs", "Worker", "replicas", default=1)
    if text_at(manifest, *path) == "WaitForWorkersReady" and gang.members > workers:
        message = "the gang waits for the launcher, which is created only after the workers are ready"
        yield Rule.GANG_HELD_BACK.at(path, message, f"remove {dotted(path)}, or set {dotted(gang.path)} to {workers}")


def _dependent_tasks(manifest: Manifest, gang: Gang) -> Iterator[Finding]:
    tasks = list_at(manifest, *gang.path[:-1], "tasks")
    late = {index: task for index, task in enumerate(tasks) if list_at(task, "dependsOn", "name")}
    floors = [count_at(task, "minAvailable", default=count_at(task, "replicas")) for task in tasks]
    first = sum(floor for index, floor in enumerate(floors) if index not in late)
    at_once = sum(count_at(task, "replicas") for index, task in enumerate(tasks) if index not in late)
    # Volcano also enforces each task's minimum, unless the job's minimum is below their sum.
    if late and first and (gang.members > at_once or gang.members >= sum(floors) > first):
        names = quoted(text_at(task, "name") or str(index) for index, task in late.items())
        message = f"the gang waits for the pods of {names}, which `dependsOn` holds back until the others run"
        path = (*gang.path[:-1], "tasks", next(iter(late)), "dependsOn")
        yield Rule.GANG_HELD_BACK.at(path, message, f"set {dotted(gang.path)} to {first}, or remove `dependsOn`")


def _job_set(workload: Workload) -> Iterator[Finding]:
    for owner, role in zip(workload.pod_owners, workload.roles, strict=True):
        path = (*owner, "annotations", MIN_MEMBER_ANNOTATION)
        pods = job_parallelism(workload.manifest, owner[:-1])
        if not role.group and (members := count_at(workload.manifest, *path)) > pods > 0:
            message = f"the gang waits for {members} pods, but each Job is a gang of its own with only {pods}"
            yield Rule.GANG_INCOMPLETE.at(path, message, "lower the minimum, or raise that Job's parallelism")
