"""Why one workload is pending."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from volchart.checks.rules import Rule
from volchart.diagnose import lifecycle, placement
from volchart.diagnose.causes import first_cause
from volchart.diagnose.live_workloads import refused_group, workload_findings
from volchart.diagnose.waiting_gang import WaitingGang, waiting_gangs
from volchart.errors import Finding
from volchart.kube.client import Kube
from volchart.live.reader import Reader
from volchart.live.state import read_state, with_namespace_queues, with_nodes, with_pods, with_queue, with_storage
from volchart.live.surroundings import read_surroundings
from volchart.live.workload_tree import WorkloadTree, find_workload, read_workload_tree
from volchart.model import kinds
from volchart.model.fields import text_at
from volchart.model.objects import is_finished, namespace_of, title_of
from volchart.model.pods import Pod
from volchart.model.queues import queue_of
from volchart.model.state import LiveState
from volchart.model.storage import claim_names
from volchart.workloads.kinds import Kind, read_workload
from volchart.workloads.model import ignored_rules

State = Literal["pending", "running", "finished", "idle"]

_SAME_FAULT = {Rule.HIDDEN_QUEUE.code: Rule.FOREIGN_QUEUE.code}
_WAITS_FOR_A_TRIGGER = ("CronJob", "ScheduledSparkApplication", "JobTemplate")


@dataclass(frozen=True)
class Explanation:
    workload: str
    state: State
    cause: Finding | None
    findings: list[Finding]  # other faults, which do not block the workload
    pods: dict[str, int]  # by phase
    pod_groups: list[str]
    queues: list[str]
    schedulers: list[str]
    reports: list[str]  # in the scheduler's own words
    unread: list[str]
    in_the_way: list[str]  # all the PodGroups and pods that must go before it can start


def explain(kube: Kube, candidates: list[Kind], name: str, namespace: str) -> Explanation:
    reader = Reader(kube)
    kind, top = find_workload(reader, candidates, name, namespace)
    tree, state = read_workload_tree(reader, kind, top), read_state(reader, with_nodes, with_namespace_queues)
    gang = None
    if not is_finished(top) and (first := next(waiting_gangs(tree), None)):
        gang = WaitingGang(tree, state, first[1], first[0])
        surroundings = read_surroundings(reader, namespace, gang.group, gang.templates)
        gang = replace(gang, state=_with_details(reader, gang), surroundings=surroundings)
    phase, cause = _verdict(reader, tree, state, gang)
    told = {cause.rule, _SAME_FAULT.get(cause.rule)} if cause else set()
    groups = tree.groups or {}
    queues = {text_at(group, "spec", "queue") for group in groups.values()} | {gang.queue_name if gang else ""}
    pods = (Pod.of(pod, {(namespace, name): queue_of(group) for name, group in groups.items()}) for pod in tree.pods)
    views = {queue: with_queue(reader, state, queue) for queue in queues if queue}
    schedulers = {views.get(pod.queue, state).resolve(pod.scheduler, pod.queue) for pod in pods}
    schedulers.add(gang.scheduler_name if gang else "")
    return Explanation(
        title_of(top),
        phase,
        cause,
        [each for each in _other_faults(tree, state) if each.rule not in told],
        dict(Counter(text_at(pod, "status", "phase") for pod in tree.pods)),
        sorted(groups or filter(None, tree.members)),
        sorted(queues - {""}),
        sorted(schedulers - {""}),
        gang.reports[:3] if gang else [],
        reader.unread,
        sorted(title for title in cause.factors if title in gang.state.holders) if cause and gang else [],
    )


def _with_details(reader: Reader, gang: WaitingGang) -> LiveState:
    """Reads what else decides whether the pods can start: all other pods, the volumes and the queue."""
    state = with_pods(reader, gang.state)
    if any(map(claim_names, gang.templates)):
        state = with_storage(reader, state)
        state = replace(state, storage=replace(state.storage, claims=reader.named(kinds.PVC, gang.namespace)))
    return with_queue(reader, state, gang.queue_name) if gang.queue_name else state


def _verdict(
    reader: Reader, tree: WorkloadTree, state: LiveState, gang: WaitingGang | None
) -> tuple[State, Finding | None]:
    if cause := lifecycle.aborted(tree):
        return "idle", cause
    if is_finished(tree.top):
        return "finished", None
    if cause := lifecycle.suspension(tree) if not gang or not gang.pending else None:
        return "idle", cause
    cause = first_cause(gang) if gang else lifecycle.refused_pods(tree) or lifecycle.waiting_container(tree)
    if cause:
        return "pending", cause
    if not all(map(is_finished, tree.pods)):
        return "running", None
    if cause := lifecycle.missing_job_template(reader, tree.top):
        return "pending", cause
    if tree.top["kind"] in _WAITS_FOR_A_TRIGGER or tree.pods:
        return "idle", None
    return "pending", refused_group(tree.top, state) or lifecycle.nothing_made(tree, state)


def _other_faults(tree: WorkloadTree, state: LiveState) -> list[Finding]:
    """Faults that do not block the workload, such as running in the wrong queue."""
    namespace = namespace_of(tree.top)
    groups = {(namespace, name): text_at(group, "spec", "queue") for name, group in (tree.groups or {}).items()}
    workload = read_workload(tree.top)
    assert workload  # only known kinds are looked up
    found = workload_findings(workload, replace(state, group_queues=groups))
    asked = placement.operator_queue(workload)
    for pods in sorted({placement.placement_of(pod, title_of(tree.top), asked, groups) for pod in tree.pods}):
        found += filter(None, [placement.foreign_queue(pods, state) or placement.mismatch(pods)])
    first_of_each: dict[str, Finding] = {}
    for finding in found:
        first_of_each.setdefault(finding.rule, finding)
    return [each for each in first_of_each.values() if each.rule not in ignored_rules(tree.top)]
