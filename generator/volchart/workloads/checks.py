"""Judging one workload, written or live, against the schedulers and queues that there are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from volchart.errors import Edit, suggest
from volchart.profile.queues import DEFAULT_QUEUE
from volchart.workloads.admission import breaches
from volchart.workloads.fields import FieldPath, dotted
from volchart.workloads.layout import Layout
from volchart.workloads.model import (
    DEFAULT_SCHEDULER,
    VOLCANO,
    Fault,
    Gang,
    PodRole,
    Workload,
    ignored_rules,
)
from volchart.workloads.resources import figure, measure
from volchart.workloads.rules import Rule
from volchart.workloads.spelling import ignored_gang_annotations, misspelt_fields, stray_queues


def check_workload(workload: Workload, layout: Layout, namespace: str = "", *, strict: bool = False) -> list[Fault]:
    """`namespace` is for a workload that names none. `strict` also faults work that is content with `default`."""
    namespace = workload.namespace or namespace
    # Anything else would only be an echo of a misspelt field.
    faults = list(misspelt_fields(workload))
    if not faults:
        faults, roles = stray_queues(workload, layout, namespace)
        placements = [_Placement.of(role, layout, namespace) for role in roles]
        faults += [fault for placement in placements for fault in placement.faults(strict)]
        faults += ignored_gang_annotations(workload)
        faults += _split(placements)
        if workload.gang and placements and placements[0].uses_volcano:
            faults += _gang_faults(workload.gang, placements[0])
    ignored = ignored_rules(workload.manifest)
    return list({(fault.rule, fault.path): fault for fault in faults if str(fault.rule) not in ignored}.values())


@dataclass(frozen=True)
class _Placement:
    """Where one role's pods go. The scheduler, the queue and the namespace are empty where they are unknown."""

    role: PodRole
    layout: Layout
    namespace: str
    scheduler: str
    queue: str

    @classmethod
    def of(cls, role: PodRole, layout: Layout, namespace: str) -> "_Placement":
        queue = layout.group_queues.get((namespace, role.group)) or layout.queue_for(role, namespace)
        if queue == DEFAULT_QUEUE and layout.reads_namespaces and namespace not in layout.namespace_queues:
            queue = ""
        scheduler = layout.routes.get(namespace, VOLCANO) if role.operator else layout.scheduler_for(role, namespace)
        owner = layout.schedulers.get(layout.owner_of(queue))
        if not namespace and scheduler == VOLCANO and role.operator and owner and owner.routed_namespaces:
            scheduler = owner.name
        return cls(role, layout, namespace, scheduler, queue)

    @property
    def asks_for_queue(self) -> bool:
        return bool(self.role.queue.value or self.role.group)

    @property
    def uses_volcano(self) -> bool:
        known = self.layout.schedulers.get(self.scheduler)
        return known.volcano if known else self.scheduler in ("", VOLCANO)

    @property
    def _queue_path(self) -> FieldPath:
        return (*self.role.metadata, "annotations") if self.role.group else self.role.queue.path

    def faults(self, strict: bool) -> Iterator[Fault]:
        if self.role.operator and self.role.scheduler.value != VOLCANO:
            edit = Edit(self.role.scheduler.path, VOLCANO)
            message = f"{self.role.operator} uses a queue only when {dotted(edit.path)} is {VOLCANO}"
            yield Fault(Rule.MISSING_SCHEDULER, edit.path, message, f"set it to {VOLCANO}", (edit,))
        wrong_scheduler = self._scheduler_fault()
        if wrong_scheduler:
            yield wrong_scheduler
        if not (self.uses_volcano or self.asks_for_queue) or not self.queue:
            return
        if unusable := self._queue_fault():
            yield unusable
            return
        found = list(breaches(self.layout, "" if wrong_scheduler else self.scheduler, self.queue, self.namespace))
        foreign = next((breach for breach in found if breach.rule is Rule.FOREIGN_QUEUE), None)
        if not self.asks_for_queue and self.queue == DEFAULT_QUEUE and (foreign or strict):
            yield self._no_queue(refused=bool(foreign))
        elif foreign:
            yield self._redirect(foreign.rule if self.role.scheduler.value else Rule.MISSING_SCHEDULER, foreign.message)
        for breach in (breach for breach in found if breach.rule is Rule.NAMESPACE_NOT_ALLOWED):
            allowed = ", ".join(self.layout.queues[self.queue].namespaces)
            hint = f"submit from {allowed}, or add {self.namespace} to that queue's `namespaces` in the profile"
            yield Fault(breach.rule, self._queue_path, breach.message, hint)

    def _scheduler_fault(self) -> Fault | None:
        known = self.layout.schedulers
        if self.scheduler and self.scheduler not in (*known, DEFAULT_SCHEDULER):
            if not self.layout.complete:
                return None
            return self._redirect(Rule.UNKNOWN_SCHEDULER, f'no scheduler is named "{self.scheduler}"')
        if self.uses_volcano or not self.asks_for_queue:
            return None
        if self.scheduler != DEFAULT_SCHEDULER and self.layout.owner_of(self.queue):
            return None  # a breach of ownership
        wish = f'queue "{self.queue}"' if self.queue else f'PodGroup "{self.role.group}"'
        return self._redirect(Rule.MISSING_SCHEDULER, f"the pods go to {self.scheduler}, which ignores {wish}")

    def _queue_fault(self) -> Fault | None:
        layout = self.layout
        if self.queue in layout.parents:
            leaves = [
                name
                for name, queue in layout.queues.items()
                if queue.parent == self.queue and name not in layout.parents
            ]
            hint = f"use a queue without children{': ' if leaves else ''}{', '.join(sorted(leaves)[:5])}"
            return Fault(Rule.NON_LEAF_QUEUE, self._queue_path, f'queue "{self.queue}" is a parent queue', hint)
        if self.queue not in layout.queues and (layout.complete or self.scheduler in layout.schedulers):
            hint = suggest(self.queue, layout.queues.keys() - layout.parents)
            if not hint.startswith("did you mean"):
                hint = f"declare it under a scheduler's `queues` in the profile, or {hint[:200]}"
            return Fault(Rule.UNKNOWN_QUEUE, self._queue_path, f'no queue is named "{self.queue}"', hint)
        return None

    def _redirect(self, rule: Rule, message: str) -> Fault:
        """A fault whose way out is to name the scheduler that serves the queue."""
        layout, path = self.layout, self.role.scheduler.path
        owner = layout.owner_of(self.queue)
        server = owner or (layout.primary if self.asks_for_queue and self.queue in layout.queues else "")
        chosen = layout.schedulers.get(self.scheduler)
        routed = layout.routes.get(self.namespace) == self.scheduler
        # No name leads out of a routed namespace to `volcano`, and an operator writes no other.
        trapped = routed and (server == VOLCANO or bool(self.role.operator))
        if chosen and chosen.volcano and (trapped or not owner):
            own = ", ".join(layout.open_to(self.scheduler, self.namespace)[:5]) or "none is open to this namespace"
            why = f'namespace "{self.namespace}" is routed to "{self.scheduler}", so ' if routed else ""
            return Fault(rule, self._queue_path, message, f'{why}use a queue of "{self.scheduler}": {own}')
        if self.role.operator:
            hint = (
                f"{self.role.operator} always names {VOLCANO}, so add {self.namespace or 'the namespace'} "
                f'to `route.namespaces` of scheduler "{server or layout.primary}" in the profile'
            )
            return Fault(rule, self._queue_path, message, hint)
        if not server:
            names = [name for name, each in layout.schedulers.items() if each.volcano or not self.asks_for_queue]
            choice = suggest(self.scheduler, names) or "name a Volcano scheduler"
            return Fault(rule, path, message, choice if self.role.scheduler.value else f"set {dotted(path)}; {choice}")
        # Whoever chose a kube-scheduler may as well want the queue gone.
        certain = layout.accepts(self.queue, self.namespace) and not (chosen and not chosen.volcano)
        return Fault(rule, path, message, f"set {dotted(path)} to {server}", (Edit(path, server),) if certain else ())

    def _no_queue(self, refused: bool) -> Fault:
        path, choices = self.role.queue.path, self.layout.open_to(self.scheduler, self.namespace)
        message = f'no queue is named, so the work lands in "{DEFAULT_QUEUE}"'
        message += f', which scheduler "{self.scheduler}" does not serve' if refused else ""
        hint = f"set {dotted(path)}" + (f" to {' or '.join(choices[:5])}" if choices else "")
        edits = (Edit(path, choices[0]),) if refused and len(choices) == 1 else ()
        return Fault(Rule.NO_QUEUE, path, message, hint, edits)


def _split(placements: Sequence[_Placement]) -> Iterator[Fault]:
    queued = next((each for each in placements if each.uses_volcano and each.role.queue.value), None)
    for each in placements:
        if queued and each.scheduler == DEFAULT_SCHEDULER and not (each.asks_for_queue or each.role.scheduler.value):
            message = f'the {each.role.name} pods go to {DEFAULT_SCHEDULER}, outside queue "{queued.queue}"'
            hint = f"set {dotted(each.role.scheduler.path)} to {queued.scheduler}, and name the queue there too"
            yield Fault(Rule.SPLIT_WORKLOAD, each.role.scheduler.path, message, hint)


def _gang_faults(gang: Gang, placement: _Placement) -> Iterator[Fault]:
    if gang.pods and gang.members > gang.pods:
        message = f"the gang waits for {gang.members} pods, but the workload makes only {gang.pods}"
        yield Fault(Rule.GANG_INCOMPLETE, gang.path, message, "lower the minimum, or raise the replicas")
    layout = placement.layout
    server = placement.scheduler or layout.owner_of(placement.queue) or layout.primary
    for queue in layout.limiting(placement.queue, server):
        for name, need in sorted(gang.needs.items()):
            if need > queue.capability.get(name, need):
                subject = f"the gang of {gang.members} pods" if gang.members > 1 else "one pod"
                limit = figure(name, queue.capability[name])
                message = (
                    f'{subject} needs {measure(name, need)}, but the capability of queue "{queue.name}" is {limit}'
                )
                hint = f'ask for less, or raise `capability.{name}` of queue "{queue.name}"'
                yield Fault(Rule.GANG_TOO_LARGE, gang.path, message, hint)
                return
