"""Probes are the real jobs and pods that test a scheduler. This chooses them, submits them and checks the result."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from volchart.checks.remedies import kubectl_on
from volchart.checks.rules import Rule
from volchart.deploy.apply.waiting import webhook_is_down
from volchart.diagnose.why import explain
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import ForbiddenError, KubeError
from volchart.live.workload_tree import kinds_named
from volchart.model import kinds
from volchart.model.component_kinds import AGENT_SCHEDULER
from volchart.model.fields import text_at
from volchart.model.nodes import Node
from volchart.model.objects import condition, labels_of, name_of, namespace_of
from volchart.model.queues import pod_group_of, queue_of
from volchart.model.schedulers import Scheduler
from volchart.verify.manifests import GANG_SIZE, LABEL
from volchart.verify.results import Result
from volchart.verify.subject import Seat, Subject
from volchart.verify.trials import try_create
from volchart.wording import listed, quoted

_MOST_SEATS = 6
_POLL_SECONDS = 0.5
_NO_ROOM = {rule.code for rule in (Rule.QUEUE_FULL, Rule.NODES_FULL, Rule.FOREIGN_PODS, Rule.OUTGROWN_POOL)}
_VITAL_RIGHTS = (("create", "", "pods", "binding"), ("update", kinds.POD_GROUP.group, "podgroups", ""))
_TRY_LATER = "run it again when there is room"


class Probe(NamedTuple):
    subject: Subject
    check: str
    seat: Seat
    manifest: Manifest
    given_name: str
    pods: int = 1
    fits_nowhere: bool = False  # it only tests that the scheduler responds, so that no real pod is evicted for it

    @property
    def name(self) -> str:
        return name_of(self.manifest)

    def __str__(self) -> str:
        work = f"a Volcano Job of {self.pods} pods" if self.pods > 1 else "a pod"
        queue = f', in the queue "{self.seat.queue}"' if self.seat.queue else ""
        return f'{work} in {self.seat.namespace} that names "{self.given_name}"{queue}'


def choose_probes(kube: Kube, subject: Subject, prefix: str) -> list[Probe] | Result:
    """Returns probes for the first queue and namespace that admission accepts, or else a Result that says why not."""
    if subject.declared.volcano and not subject.queues:
        return Result(subject.name, "gang", "skipped", "it has no queue that takes work")
    refusals = []
    for seat in subject.seats[:_MOST_SEATS]:
        probes = list(_probes(subject, seat, prefix))
        answers = [(probe, try_create(kube, probe.manifest, dry_run=True)) for probe in probes]
        if not (refused := [_refused(probe, answer) for probe, answer in answers if isinstance(answer, KubeError)]):
            return probes
        if any(isinstance(answer, KubeError) and webhook_is_down(answer) for _, answer in answers):
            return refused[0]  # trying another namespace could hide that the webhook is down
        refusals += refused
    message = "no namespace exists that may submit work to it"
    return (
        refusals[0] if refusals else Result(subject.name, "gang", "failed", message, "create one, or name one with -n")
    )


def _probes(subject: Subject, seat: Seat, prefix: str) -> Iterator[Probe]:
    """Tests both a job and plain pods, because different controllers create their PodGroups."""
    make, declared, (queue, namespace) = subject.maker, subject.declared, seat
    if subject.would_evict:
        pod = make.pod(prefix, namespace, subject.name, queue, nodeSelector={LABEL: "no-node"})
        yield Probe(subject, "pod", seat, pod, subject.name, fits_nowhere=True)
        return
    if declared.volcano:
        gang = make.gang(f"{prefix}-gang", namespace, declared.name_for_work, queue)
        yield Probe(subject, "gang", seat, gang, declared.name_for_work, GANG_SIZE)
    for number, name in enumerate(declared.scheduler_names):
        yield Probe(
            subject, "pod", seat, make.pod(f"{prefix}-{number}", namespace, name, queue, **_own_pool(declared)), name
        )


def _own_pool(scheduler: Scheduler) -> Manifest:
    """An agent scheduler's pods must select its pool themselves."""
    if scheduler.kind is not AGENT_SCHEDULER or not scheduler.pool:
        return {}
    rule = {"key": min(scheduler.pool)[0], "operator": "In", "values": sorted(value for _, value in scheduler.pool)}
    required = {"nodeSelectorTerms": [{"matchExpressions": [rule]}]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}}


def _refused(probe: Probe, refusal: KubeError) -> Result:
    message = f"{probe} is refused: {refusal.reason}"
    return Result(
        probe.subject.name, probe.check, "failed", message, "fix what the refusal names, or run `volchart doctor`"
    )


def run_probes(kube: Kube, probes: list[Probe], timeout: float, progress: Callable[[str], None]) -> list[Result]:
    def submit(probe: Probe) -> Result | None:
        answer = try_create(kube, probe.manifest, dry_run=False)
        return _refused(probe, answer) if isinstance(answer, KubeError) else None

    refusals = list(map(submit, probes))  # one by one, so that no request is in flight during a cleanup after Ctrl-C
    made = [probe for probe, refusal in zip(probes, refusals, strict=True) if not refusal]
    progress(f"waiting up to {timeout:g} seconds for the pods to be bound")
    deadline = time.monotonic() + timeout
    while True:
        pods = _pods_by_probe(kube, made)
        if all(_is_done(probe, pods[probe.name]) for probe in made) or time.monotonic() > deadline:
            break
        time.sleep(_POLL_SECONDS)
    answering = {probe.subject.name for probe in made if any(map(_is_answered, pods[probe.name]))}
    results = in_parallel(
        lambda probe: _result_of(kube, probe, pods[probe.name], probe.subject.name in answering), made
    )
    return [*filter(None, refusals), *results]


def _pods_by_probe(kube: Kube, probes: list[Probe]) -> dict[str, list[Manifest]]:
    found = defaultdict(list)
    for namespace in {probe.seat.namespace for probe in probes}:
        for pod in kube.list(kinds.POD, namespace, labels=LABEL):
            found[labels_of(pod)[LABEL]].append(pod)
    return found


def _is_answered(pod: Manifest) -> bool:
    """Reads the pod's condition, which only its own scheduler writes. Any scheduler may write to its PodGroup."""
    return condition(pod, "PodScheduled").get("reason") != "SchedulingGated" and bool(condition(pod, "PodScheduled"))


def _is_done(probe: Probe, pods: list[Manifest]) -> bool:
    if probe.fits_nowhere:
        return any(map(_is_answered, pods))
    return sum(bool(pod["spec"].get("nodeName")) for pod in pods) >= probe.pods


def _result_of(kube: Kube, probe: Probe, pods: list[Manifest], answers: bool) -> Result:
    name, live = probe.subject.name, probe.subject.live
    if _is_done(probe, pods) and not probe.fits_nowhere:
        return _check_placement(kube, probe, pods)
    if denied := _denied_rights(kube, probe.subject):
        message = f"{probe} is not bound, as the scheduler's ServiceAccount may not {listed(denied)}"
        return Result(name, probe.check, "failed", message, f"to restore its roles, {probe.subject.deliverer.advice}")
    if _is_done(probe, pods):
        message = "it answers, but its pool is full, and real work might be evicted for a gang"
        return Result(name, probe.check, "full", message, _TRY_LATER, Rule.NODES_FULL.code)
    kind = "vcjob" if probe.pods > 1 else "pod"
    cause = explain(kube, kinds_named(kind), probe.name, probe.seat.namespace).cause
    if not cause or cause.rule == Rule.CONTAINER_WAITING.code:
        return Result(name, probe.check, "failed", f"{probe} was bound only after the time was up", "raise --timeout")
    lacks_room = cause.rule in _NO_ROOM or (cause.rule == Rule.EMPTY_POOL.code and live.autoscaled)
    if not answers and (
        lacks_room
        or cause.rule == Rule.UNEXPLAINED.code
        or (probe.fits_nowhere and cause.rule == Rule.NO_MATCHING_NODE.code)
    ):
        hint = "a working scheduler reports on a pod even if there is no room for it; read its log"
        return Result(
            name,
            probe.check,
            "failed",
            f"the scheduler has not looked at {probe}",
            hint,
            commands=(kubectl_on(live, "logs"),),
        )
    return Result.of(name, probe.check, _for_probe(probe, cause), "full" if lacks_room else "failed")


def _for_probe(probe: Probe, cause: Finding) -> Finding:
    """Replaces any advice about the test pods themselves, because they are about to be deleted."""
    hints = {
        Rule.NO_MATCHING_NODE.code: "fix the nodes, declare their taints in `nodePool.taints`, or pass --tolerate",
        **dict.fromkeys((Rule.QUEUE_FULL.code, Rule.NODES_FULL.code), _TRY_LATER),
    }
    commands = tuple(each for each in cause.commands if probe.name not in each)
    return replace(
        cause,
        message=f"{probe} is not bound: {cause.message}",
        hint=hints.get(cause.rule, cause.hint),
        commands=commands,
    )


def _check_placement(kube: Kube, probe: Probe, pods: list[Manifest]) -> Result:
    declared, hint = probe.subject.declared, "see which scheduler bound it; `volchart doctor` finds those that compete"
    names = sorted({text_at(pod, "spec", "nodeName") for pod in pods} - {""})
    nodes = [Node.of(node) for name in names if (node := kube.get(kinds.NODE, name))]
    if outside := [node.name for node in nodes if not declared.in_pool(node)]:
        message = f"{probe} is bound to {listed(outside)}, outside the pool {declared.pool_text}"
        return Result(probe.subject.name, probe.check, "failed", message, hint)
    group_name = pod_group_of(pods[0]) if probe.seat.queue else None
    group = kube.get(kinds.POD_GROUP, group_name, namespace_of(pods[0])) if group_name else None
    if probe.seat.queue and (not group or queue_of(group) != probe.seat.queue):
        message = f"{probe} is bound, but counts against {quoted([queue_of(group)]) if group else 'no queue'}"
        return Result(probe.subject.name, probe.check, "failed", message, hint)
    return Result(probe.subject.name, probe.check, "passed", f"{probe} is bound to {listed(names)}")


def _denied_rights(kube: Kube, subject: Subject) -> list[str]:
    """The vital rights that the scheduler lacks. It is empty if the user may not create a SubjectAccessReview."""
    namespace, account = subject.live.namespace, subject.live.pod.get("serviceAccountName", "default")
    groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{namespace}"]
    denied = []
    for verb, group, resource, part in _VITAL_RIGHTS if subject.live.volcano else _VITAL_RIGHTS[:1]:
        asked = {"verb": verb, "group": group, "resource": resource, "subresource": part}
        spec = {"user": f"system:serviceaccount:{namespace}:{account}", "groups": groups, "resourceAttributes": asked}
        with suppress(ForbiddenError):
            review = kube.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
            if not review["status"]["allowed"]:
                denied.append(f"{verb} {resource}/{part}".rstrip("/"))
    return denied
