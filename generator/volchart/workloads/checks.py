"""Checks one workload, from a file or a cluster, against the known schedulers and queues."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding, KeyPath, suggest
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.fields import dotted
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.resources import figure, measure
from volchart.model.state import ClusterState
from volchart.workloads.admission import breaches, queue_for, scheduler_for
from volchart.workloads.annotations import ignored_labels, missing_plugins, misspelt_annotations
from volchart.workloads.closed_queues import closed_queue
from volchart.workloads.gang_annotations import ignored_gang_annotations
from volchart.workloads.held_back import held_back
from volchart.workloads.model import Gang, PodRole, Workload, ignored_rules
from volchart.workloads.spelling import misspelt_fields, stray_queues
from volchart.workloads.teams import forbidden_tolerations, placed_in_team


def check_workload(
    workload: Workload, state: ClusterState, namespace: str = "", *, strict: bool = False
) -> list[Finding]:
    """`namespace` applies if the workload names none. `strict` also reports work that names no queue."""
    namespace = workload.namespace or namespace
    # A misspelt field causes other findings, so it is reported alone.
    faults = list(misspelt_fields(workload))
    if not faults:
        faults, roles = stray_queues(workload, state, namespace)
        team_faults, roles = placed_in_team(workload, roles, state, namespace)
        placements = [_Placement.of(role, state, namespace) for role in roles]
        faults += [*team_faults, *forbidden_tolerations(workload, roles, state, namespace)]
        faults += [fault for placement in placements for fault in placement.faults(strict)]
        faults += ignored_gang_annotations(workload)
        faults += _split(placements)
        faults += misspelt_annotations(workload)
        if on_volcano := next((each for each in placements if each.uses_volcano), None):
            server = on_volcano.scheduler or state.server_of(on_volcano.queue)
            faults += [
                *held_back(workload),
                *ignored_labels(workload),
                *missing_plugins(workload, state.by_name.get(server)),
            ]
        if workload.gang and placements and placements[0].uses_volcano:
            faults += _gang_faults(workload.gang, placements[0])
    ignored = ignored_rules(workload.manifest)
    # A queue that the team may not use is reported once, and not again for the queue's `namespaces`.
    outside = {fault.path for fault in faults if fault.rule == Rule.OUTSIDE_TEAM.code}
    faults = [each for each in faults if each.path not in outside or each.rule != Rule.NAMESPACE_NOT_ALLOWED.code]
    return list({(fault.rule, fault.path): fault for fault in faults if fault.rule not in ignored}.values())


@dataclass(frozen=True)
class _Placement:
    """Where one role's pods go. The scheduler, the queue and the namespace are empty where they are unknown."""

    role: PodRole
    state: ClusterState
    namespace: str
    scheduler: str
    queue: str

    @classmethod
    def of(cls, role: PodRole, state: ClusterState, namespace: str) -> "_Placement":
        queue = state.group_queues.get((namespace, role.group)) or queue_for(role, namespace, state)
        if (
            queue == DEFAULT_QUEUE
            and state.reads_namespaces
            and role.takes_namespace_queue
            and namespace not in state.namespaces
        ):
            queue = ""
        scheduler = state.routes.get(namespace, VOLCANO) if role.operator else scheduler_for(role, namespace, state)
        owner = state.by_name.get(state.owner_of(queue))
        if not namespace and scheduler == VOLCANO and role.operator and owner and owner.routed_namespaces:
            scheduler = owner.scheduler_name
        return cls(role, state, namespace, state.resolve(scheduler, queue), queue)

    @property
    def asks_for_queue(self) -> bool:
        return bool(self.role.queue.value or self.role.group)

    @property
    def uses_volcano(self) -> bool:
        known = self.state.by_name.get(self.scheduler)
        return known.volcano if known else self.scheduler in ("", VOLCANO)

    @property
    def _knows_all(self) -> bool:
        return self.state.knows_all_components and self.state.knows_all_queues

    @property
    def _queue_path(self) -> KeyPath:
        return (*self.role.metadata, "annotations") if self.role.group else self.role.queue.path

    def faults(self, strict: bool) -> Iterator[Finding]:
        if self.role.operator and self.role.scheduler.value != VOLCANO:
            edit = Edit(self.role.scheduler.path, VOLCANO)
            message = f"{self.role.operator} uses a queue only when {dotted(edit.path)} is {VOLCANO}"
            yield Rule.MISSING_SCHEDULER.at(edit.path, message, f"set it to {VOLCANO}", (edit,))
        wrong_scheduler = self._scheduler_fault()
        if wrong_scheduler:
            yield wrong_scheduler
        if not (self.uses_volcano or self.asks_for_queue) or not self.queue:
            return
        if unusable := self._queue_fault():
            yield unusable
            return
        if closed := closed_queue(self.state, self.queue, self.namespace, self._queue_path):
            yield closed
        found = list(breaches(self.state, "" if wrong_scheduler else self.scheduler, self.queue, self.namespace))
        foreign = next((breach for breach in found if breach.rule == Rule.FOREIGN_QUEUE.code), None)
        if not self.asks_for_queue and self.queue == DEFAULT_QUEUE and (foreign or strict):
            yield self._no_queue(refused=bool(foreign))
        elif foreign:
            yield self._redirect(
                Rule.FOREIGN_QUEUE if self.role.scheduler.value else Rule.MISSING_SCHEDULER, foreign.message
            )
        for breach in (breach for breach in found if breach.rule == Rule.NAMESPACE_NOT_ALLOWED.code):
            allowed = " or ".join(self.state.queues[self.queue].namespaces)
            hint = f"submit from {allowed}, or add {self.namespace} to that queue's `namespaces` in the profile"
            yield Rule.NAMESPACE_NOT_ALLOWED.at(self._queue_path, breach.message, hint)

    def _scheduler_fault(self) -> Finding | None:
        known = self.state.by_name
        if self.scheduler and self.scheduler not in (*known, DEFAULT_SCHEDULER):
            if not self._knows_all:
                return None
            return self._redirect(Rule.UNKNOWN_SCHEDULER, f'no scheduler is named "{self.scheduler}"')
        if self.uses_volcano or not self.asks_for_queue:
            return None
        if self.scheduler != DEFAULT_SCHEDULER and self.state.owner_of(self.queue):
            return None  # reported as a foreign queue
        wish = f'queue "{self.queue}"' if self.queue else f'PodGroup "{self.role.group}"'
        return self._redirect(Rule.MISSING_SCHEDULER, f"the pods go to {self.scheduler}, which ignores {wish}")

    def _queue_fault(self) -> Finding | None:
        state = self.state
        if self.queue in state.parents:
            leaves = [
                name for name, queue in state.queues.items() if queue.parent == self.queue and name not in state.parents
            ]
            hint = f"use a queue without children{': ' if leaves else ''}{', '.join(sorted(leaves)[:5])}"
            return Rule.NON_LEAF_QUEUE.at(self._queue_path, f'queue "{self.queue}" is a parent queue', hint)
        if self.queue not in state.queues and (self._knows_all or self.scheduler in state.by_name):
            hint = suggest(self.queue, state.queues.keys() - state.parents)
            if not hint.startswith("did you mean"):
                hint = f"declare it under a scheduler's `queues` in the profile, or {hint[:200]}"
            return Rule.UNKNOWN_QUEUE.at(self._queue_path, f'no queue is named "{self.queue}"', hint)
        return None

    def _redirect(self, rule: Rule, message: str) -> Finding:
        """A finding that is fixed by naming the scheduler that serves the queue."""
        state, path = self.state, self.role.scheduler.path
        owner = state.owner_of(self.queue)
        server = owner or (state.primary if self.asks_for_queue and self.queue in state.queues else "")
        chosen = state.by_name.get(self.scheduler)
        routed = state.routes.get(self.namespace) == self.scheduler
        # The route rewrites the name `volcano`, and an operator writes only that name, so the queue must change.
        trapped = routed and (server == VOLCANO or bool(self.role.operator))
        if chosen and chosen.volcano and (trapped or not owner):
            own = ", ".join(state.open_to(self.scheduler, self.namespace)[:5]) or "none is open to this namespace"
            why = f'namespace "{self.namespace}" is routed to "{self.scheduler}", so ' if routed else ""
            return rule.at(self._queue_path, message, f'{why}use a queue of "{self.scheduler}": {own}')
        if self.role.operator:
            hint = (
                f"{self.role.operator} always names {VOLCANO}, so add {self.namespace or 'the namespace'} "
                f'to `route.namespaces` of scheduler "{server or state.primary}" in the profile, '
                "or set `ownership.dispatch: queue`"
            )
            return rule.at(self._queue_path, message, hint)
        if not server:
            names = [name for name, each in state.by_name.items() if each.volcano or not self.asks_for_queue]
            choice = suggest(self.scheduler, names) or "name a Volcano scheduler"
            return rule.at(path, message, choice if self.role.scheduler.value else f"set {dotted(path)}; {choice}")
        # A user who chose a kube-scheduler may prefer to remove the queue, so --fix leaves that case alone.
        certain = state.accepts(self.queue, self.namespace) and not (chosen and not chosen.volcano)
        name = state.by_name[server].name_for_work if server in state.by_name else server
        return rule.at(path, message, f"set {dotted(path)} to {name}", (Edit(path, name),) if certain else ())

    def _no_queue(self, refused: bool) -> Finding:
        path, choices = self.role.queue.path, self.state.open_to(self.scheduler, self.namespace)
        message = f'no queue is named, so the work goes to "{DEFAULT_QUEUE}"'
        message += f', which scheduler "{self.scheduler}" does not serve' if refused else ""
        hint = f"set {dotted(path)}" + (f" to {' or '.join(choices[:5])}" if choices else "")
        edits = (Edit(path, choices[0]),) if refused and len(choices) == 1 else ()
        return Rule.NO_QUEUE.at(path, message, hint, edits)


def _split(placements: Sequence[_Placement]) -> Iterator[Finding]:
    queued = next((each for each in placements if each.uses_volcano and each.role.queue.value), None)
    for each in placements:
        if queued and each.scheduler == DEFAULT_SCHEDULER and not (each.asks_for_queue or each.role.scheduler.value):
            message = f'the {each.role.name} pods go to {DEFAULT_SCHEDULER}, outside queue "{queued.queue}"'
            known = queued.state.by_name.get(queued.scheduler)
            name = known.name_for_work if known else queued.scheduler
            hint = f"set {dotted(each.role.scheduler.path)} to {name}, and name the queue there too"
            yield Rule.SPLIT_WORKLOAD.at(each.role.scheduler.path, message, hint)


def _gang_faults(gang: Gang, placement: _Placement) -> Iterator[Finding]:
    if gang.pods and gang.members > gang.pods:
        message = f"the gang waits for {gang.members} pods, but the workload makes only {gang.pods}"
        yield Rule.GANG_INCOMPLETE.at(gang.path, message, f"lower the minimum, or raise {gang.sized_by}")
    state = placement.state
    server = placement.scheduler or state.owner_of(placement.queue) or state.primary
    for queue in state.limiting(placement.queue, server):
        for name, need in sorted(gang.needs.items()):
            if need > queue.capability.get(name, need):
                subject = f"the gang of {gang.members} pods" if gang.members > 1 else "one pod"
                limit = figure(name, queue.capability[name])
                message = (
                    f'{subject} needs {measure(name, need)}, but the capability of queue "{queue.name}" is {limit}'
                )
                hint = f'ask for less, or raise `capability.{name}` of queue "{queue.name}"'
                yield Rule.GANG_TOO_LARGE.at(gang.path, message, hint)
                return
