"""Why one workload is pending."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

from volchart.diagnose import lifecycle, placement
from volchart.diagnose.access import Reader
from volchart.diagnose.case import Case, waiting_gangs
from volchart.diagnose.causes import first_cause
from volchart.diagnose.family import Family, find_workload, observe_family
from volchart.diagnose.findings import Finding
from volchart.diagnose.install import Install, observe_install
from volchart.diagnose.live_workloads import workload_findings
from volchart.diagnose.surroundings import Surroundings, observe_surroundings
from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.workloads.admission import is_finished
from volchart.workloads.fields import text_at
from volchart.workloads.kinds import Kind, read_workload
from volchart.workloads.model import ignored_rules, title_of
from volchart.workloads.rules import Rule

State = Literal["pending", "running", "finished", "idle"]

_SAME_FAULT = {Rule.HIDDEN_QUEUE: Rule.FOREIGN_QUEUE}
_WAITS_FOR_A_TRIGGER = ("CronJob", "ScheduledSparkApplication", "JobTemplate")


@dataclass(frozen=True)
class Explanation:
    workload: str
    state: State
    cause: Finding | None
    findings: list[Finding]  # other faults, which do not hold it up
    pods: dict[str, int]  # by phase
    pod_groups: list[str]
    queues: list[str]
    schedulers: list[str]
    reports: list[str]  # in the scheduler's own words
    unread: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "workload": self.workload,
            "state": self.state,
            "cause": self.cause and self.cause.to_json(),
            "findings": [finding.to_json() for finding in self.findings],
            "pods": self.pods,
            "podGroups": self.pod_groups,
            "queues": self.queues,
            "schedulers": self.schedulers,
            "reports": self.reports,
            "unread": self.unread,
        }


def explain(kube: Kube, candidates: list[Kind], name: str, namespace: str) -> Explanation:
    reader = Reader(kube)
    kind, top = find_workload(reader, candidates, name, namespace)
    family, install = observe_family(reader, kind, top), observe_install(reader)
    case = None
    if not is_finished(top) and (gang := next(waiting_gangs(family), None)):
        case = Case(family, install, Surroundings(), gang[1], gang[0])
        surroundings = observe_surroundings(reader, namespace, case.templates)
        case = replace(case, install=_with_queue(reader, install, case.queue_name), surroundings=surroundings)
    state, cause = _verdict(family, install, case)
    told = {cause.rule, _SAME_FAULT.get(cause.rule)} if cause else set()
    groups = family.groups or {}
    queues = {text_at(group, "spec", "queue") for group in groups.values()} | {case.queue_name if case else ""}
    schedulers = {text_at(pod, "spec", "schedulerName") for pod in family.pods} | {case.scheduler_name if case else ""}
    return Explanation(
        title_of(top),
        state,
        cause,
        [each for each in _other_faults(family, install) if each.rule not in told],
        dict(Counter(text_at(pod, "status", "phase") for pod in family.pods)),
        sorted(groups or filter(None, family.members)),
        sorted(queues - {""}),
        sorted(schedulers - {""}),
        case.reports[:3] if case else [],
        reader.unread,
    )


def _with_queue(reader: Reader, install: Install, name: str) -> Install:
    """A tenant who may not list queues may still be allowed to read their own."""
    queue = reader.get(kinds.QUEUE, name) if name and install.queues is None else None
    return install if queue is None else replace(install, queues={name: queue} if queue else {})


def _verdict(family: Family, install: Install, case: Case | None) -> tuple[State, Finding | None]:
    if is_finished(family.top):
        return "finished", None
    if cause := lifecycle.suspension(family) if not case or not case.pending else None:
        return "idle", cause
    cause = first_cause(case) if case else lifecycle.refused_pods(family) or lifecycle.waiting_container(family)
    if cause:
        return "pending", cause
    if not all(map(is_finished, family.pods)):
        return "running", None
    if family.top["kind"] in _WAITS_FOR_A_TRIGGER or family.pods:
        return "idle", None
    return "pending", lifecycle.nothing_made(family, install)


def _other_faults(family: Family, install: Install) -> list[Finding]:
    """Work can run well, and in the wrong queue."""
    namespace = family.top["metadata"]["namespace"]
    groups = {(namespace, name): text_at(group, "spec", "queue") for name, group in (family.groups or {}).items()}
    workload = read_workload(family.top)
    assert workload  # only known kinds are looked up
    found = workload_findings(workload, install, replace(install.layout, group_queues=groups))
    asked = placement.operator_queue(workload)
    for pods in sorted({placement.placement_of(pod, title_of(family.top), asked, groups) for pod in family.pods}):
        found += filter(None, [placement.foreign_queue(pods, install) or placement.mismatch(pods)])
    first_of_each: dict[Rule, Finding] = {}
    for finding in found:
        first_of_each.setdefault(finding.rule, finding)
    return [each for each in first_of_each.values() if str(each.rule) not in ignored_rules(family.top)]
