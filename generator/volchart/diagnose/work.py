"""Doctor's pass over all workloads and pods. It keeps a line or two about each, never the object."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple

from volchart.checks.rules import RULES, Rule
from volchart.diagnose import placement
from volchart.diagnose.live_workloads import workload_findings
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.live.reader import Reader
from volchart.live.work import UNFINISHED_PODS
from volchart.model import kinds
from volchart.model.fields import text_at
from volchart.model.objects import controller_of, is_finished, name_of, namespace_of, title_of, uid_of
from volchart.model.queues import queue_of
from volchart.model.state import LiveState
from volchart.workloads.kinds import KINDS, Kind, kind_of, read_workload
from volchart.workloads.model import ignored_rules

# A scheduler that volchart does not recognise has this long to bind a pod or to say why it cannot.
NOTICE_TIME = timedelta(minutes=1)
_MAX_OWNERS = 10
_PLACEMENT_RULES = (
    Rule.UNKNOWN_SCHEDULER,
    Rule.UNKNOWN_QUEUE,
    Rule.FOREIGN_QUEUE,
    Rule.NON_LEAF_QUEUE,
    Rule.NO_QUEUE,
    Rule.NAMESPACE_NOT_ALLOWED,
    Rule.MISSING_SCHEDULER,
    Rule.MISPLACED_QUEUE,
)


class _Known(NamedTuple):
    title: str
    owner: str  # a UID
    asked: str  # the queue that an operator is to pass on
    ignored: list[str]


@dataclass
class _Survey:
    state: LiveState
    findings: list[Finding] = field(default_factory=list)
    known: dict[str, _Known] = field(default_factory=dict)  # by UID

    def note(self, manifest: Manifest) -> None:
        """Judges what a person wrote. What a known controller made only repeats its owner's mistakes."""
        owner = controller_of(manifest)
        workload = None if kind_of(owner) or is_finished(manifest) else read_workload(manifest)
        if workload:
            self.findings += workload_findings(workload, self.state)
        if manifest["kind"] != "Pod":
            asked = placement.operator_queue(workload) if workload else ""
            ignored = ignored_rules(manifest)
            self.known[uid_of(manifest)] = _Known(title_of(manifest), text_at(owner, "uid"), asked, ignored)

    def top_of(self, pod: Manifest) -> _Known:
        top = _Known(title_of(pod), text_at(controller_of(pod), "uid"), "", ignored_rules(pod))
        for _ in range(_MAX_OWNERS):
            top = self.known.get(top.owner, top)
        return top


def work_findings(reader: Reader, state: LiveState) -> list[Finding]:
    survey = _Survey(state)
    groups = {}
    for group in reader.stream(kinds.POD_GROUP) or ():
        groups[namespace_of(group), name_of(group)] = queue_of(group)
        survey.note(group)
    survey.state = replace(state, group_queues=groups)
    # A kind that has two versions is one list.
    for kind in {(each.group, each.kind): each for each in KINDS if _is_listed(reader, each)}.values():
        for manifest in reader.stream(kind.api) or ():
            survey.note(manifest)
    found = list(_pod_findings(reader.stream(kinds.POD, fields=UNFINISHED_PODS) or (), survey))
    # The pods of a faulty template would say the same again.
    judged = {finding.subject for finding in survey.findings if RULES[finding.rule] in _PLACEMENT_RULES}
    return survey.findings + [finding for finding in found if finding.subject not in judged]


def _is_listed(reader: Reader, kind: Kind) -> bool:
    return kind.kind not in ("Pod", "PodGroup") and kind.kind in reader.kube.kinds(kind.api_version)


def _pod_findings(pods: Iterable[Manifest], survey: _Survey) -> Iterator[Finding]:
    state = survey.state
    seen: set[tuple[placement.Placement, bool]] = set()
    for pod in pods:
        top = survey.top_of(pod)
        placed = placement.placement_of(pod, top.title, top.asked, survey.state.group_queues)
        unnoticed = placement.is_unnoticed(pod, state, NOTICE_TIME)
        finding = None
        if (placed, unnoticed) not in seen:
            seen.add((placed, unnoticed))
            finding = (
                (placement.unknown_scheduler(top.title, placed.scheduler, state) if unnoticed else None)
                or placement.unreachable_queue(placed, state)
                or placement.foreign_queue(placed, state)
                or placement.mismatch(placed)
            )
        if not finding:
            survey.note(pod)
        elif finding.rule not in top.ignored:
            yield finding
