"""Checks all workloads and pods for `volchart doctor`. To save memory, it keeps only a summary of each object."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from volchart.checks.moved_pods import is_pinned_elsewhere
from volchart.checks.remedies import kubectl
from volchart.checks.rules import RULES, Remedy, Rule
from volchart.diagnose import placement
from volchart.diagnose.live_workloads import workload_findings
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.live.reader import Reader
from volchart.live.work import UNFINISHED_PODS
from volchart.model import kinds
from volchart.model.fields import text_at
from volchart.model.objects import controller_of, is_finished, name_of, namespace_of, title_of, uid_of
from volchart.model.pods import Group, Pod
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.resources import measure
from volchart.model.state import LiveState
from volchart.wording import listed
from volchart.workloads.kinds import KINDS, Kind, kind_of, read_workload
from volchart.workloads.model import ignored_rules, templates_of
from volchart.workloads.written_groups import Members, held_back_members, members_of

# A scheduler that volchart does not recognise has this long to bind a pod or to say why it cannot.
NOTICE_TIME = timedelta(minutes=1)
_FORGOTTEN_AFTER = timedelta(minutes=10)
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
    templates: tuple[Pod, ...] = ()  # those with a node selector or an affinity


@dataclass
class _Survey:
    state: LiveState
    findings: list[Finding] = field(default_factory=list)
    known: dict[str, _Known] = field(default_factory=dict)  # by UID
    members: dict[tuple[str, str], list[Members]] = field(default_factory=dict)  # by a PodGroup's namespace and name
    pods: list[Pod] = field(default_factory=list)

    def note(self, manifest: Manifest) -> None:
        """Checks an object, unless a known controller created it. Such an object only repeats its owner's mistakes."""
        owner = controller_of(manifest)
        workload = None if kind_of(owner) or is_finished(manifest) else read_workload(manifest)
        if workload:
            self.findings += workload_findings(workload, self.state)
            for each in members_of(workload):
                self.members.setdefault((workload.namespace, each.group), []).append(each)
        if manifest["kind"] != "Pod":
            asked = placement.operator_queue(workload) if workload else ""
            specs = (template["spec"] for _, template in (templates_of(workload) if workload else ()))
            choosy = tuple(
                Pod.from_template(each, "", "") for each in specs if each.keys() & {"nodeSelector", "affinity"}
            )
            ignored = ignored_rules(manifest)
            self.known[uid_of(manifest)] = _Known(title_of(manifest), text_at(owner, "uid"), asked, ignored, choosy)

    def held_back(self, group: Manifest) -> Iterator[Finding]:
        for each in held_back_members(group, self.members.get((namespace_of(group), name_of(group)), [])):
            if each.rule not in ignored_rules(group):
                yield replace(each, subject=title_of(group), path=())

    def top_of(self, pod: Manifest) -> _Known:
        top = _Known(title_of(pod), text_at(controller_of(pod), "uid"), "", ignored_rules(pod))
        for _ in range(_MAX_OWNERS):
            top = self.known.get(top.owner, top)
        return top


def survey_work(reader: Reader, state: LiveState) -> tuple[LiveState, list[Finding]]:
    """The state with its pods and PodGroups, and the faults of all work."""
    survey, groups, written = _Survey(state), [], []
    for group in reader.stream(kinds.POD_GROUP) or ():
        groups.append(Group.of(group))
        survey.note(group)
        if not controller_of(group) and not groups[-1].started:
            written.append(group)
    queues = {(each.namespace, each.name): each.queue for each in groups}
    survey.state = replace(state, group_queues=queues, groups=groups)
    # A kind that has two API versions is listed once.
    for kind in {(each.group, each.kind): each for each in KINDS if _is_listed(reader, each)}.values():
        for manifest in reader.stream(kind.api) or ():
            survey.note(manifest)
    pods = reader.stream(kinds.POD, fields=UNFINISHED_PODS)
    found = list(_pod_findings(pods or (), survey))
    survey.findings += (each for group in written for each in survey.held_back(group))
    survey.findings += () if pods is None else _forgotten_groups(written, survey)
    # The pods of a faulty template would repeat its findings.
    judged = {finding.subject for finding in survey.findings if RULES[finding.rule] in _PLACEMENT_RULES}
    findings = survey.findings + [finding for finding in found if finding.subject not in judged]
    return replace(survey.state, pods=None if pods is None else survey.pods), findings


def _forgotten_groups(written: list[Manifest], survey: _Survey) -> Iterator[Finding]:
    """Finds hand-written PodGroups that hold quota and have no pods. A new one counts only if other work is waiting."""
    with_pods = {(pod.namespace, pod.group) for pod in survey.pods}
    contended = {each.queue for each in survey.state.groups if not each.admitted}
    for manifest in written:
        group = Group.of(manifest)
        is_idle = group.admitted and any(group.needs.values()) and (group.namespace, group.name) not in with_pods
        is_old = survey.state.now - datetime.fromisoformat(group.created) >= _FORGOTTEN_AFTER
        if is_idle and (is_old or group.queue in contended) and Rule.HELD_QUOTA.code not in ignored_rules(manifest):
            held = listed(measure(name, amount) for name, amount in sorted(group.needs.items()))
            delete = kubectl("delete", "podgroup", group.name, namespace=group.namespace)
            message = f'it has no pods, but holds {held} of queue "{group.queue}"'
            yield Rule.HELD_QUOTA.about(title_of(manifest), message, Remedy("create its pods, or delete it", (delete,)))


def _is_listed(reader: Reader, kind: Kind) -> bool:
    return kind.kind not in ("Pod", "PodGroup") and kind.kind in reader.kube.kinds(kind.api_version)


def _pod_findings(pods: Iterable[Manifest], survey: _Survey) -> Iterator[Finding]:
    state = survey.state
    seen: set[tuple[placement.Placement, bool]] = set()
    for pod in pods:
        top, brief = survey.top_of(pod), Pod.of(pod, state.group_queues)
        pinned = _pinned_by_template(brief, top, state)
        survey.pods.append(brief._replace(pinned_by_owner=True) if pinned else brief)
        if pinned and pinned.rule not in top.ignored:
            yield pinned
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


def _pinned_by_template(pod: Pod, top: _Known, state: LiveState) -> Finding | None:
    """Reports a template that excludes the pool. Deleting the pod would not help, as the next one would be the same."""
    scheduler = None if pod.node else state.scheduler_of(pod.scheduler, pod.queue or DEFAULT_QUEUE)
    if not scheduler or not is_pinned_elsewhere(pod, scheduler):
        return None
    if not any(is_pinned_elsewhere(each, scheduler) for each in top.templates):
        return None
    message = f'its pods ask for nodes outside the pool of "{scheduler.scheduler_name}" ({scheduler.pool_text})'
    hint = "change their selector or affinity, or send them to the scheduler that has those nodes"
    return Rule.NO_MATCHING_NODE.about(top.title, message, Remedy(hint))
