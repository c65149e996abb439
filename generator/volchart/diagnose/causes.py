"""The reasons why a gang can be pending, in the order in which its pods would run into them."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta

from volchart.checks.components import unserved_names
from volchart.checks.health import controller_down, fault_of
from volchart.checks.remedies import in_config
from volchart.checks.rules import RULES, Rule
from volchart.diagnose import contention, devices, fit, placement, quota, volumes
from volchart.diagnose.attempt import counted_needs
from volchart.diagnose.lifecycle import as_cause_of, nothing_made, refused_pods
from volchart.diagnose.waiting_gang import TASK_ANNOTATION, WaitingGang, task_of
from volchart.errors import Finding
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.fields import list_at
from volchart.model.labels import GROUP_ANNOTATION, QUEUE_GATE
from volchart.model.objects import annotations_of
from volchart.wording import counted, listed
from volchart.workloads.closed_queues import way_to_open
from volchart.workloads.held_back import held_back
from volchart.workloads.kinds import read_workload

_GATES_FEATURE = "SchedulingGatesQueueAdmission"


def first_cause(gang: WaitingGang) -> Finding:
    return as_cause_of(gang.subject, next(filter(None, (cause(gang) for cause in _CAUSES))))


def _gated(gang: WaitingGang) -> Finding | None:
    # Volcano removes its own gate when the queue has room, so that gate is a symptom and not a cause.
    gates = {gate["name"] for pod in gang.pending for gate in list_at(pod, "spec", "schedulingGates")}
    if foreign := sorted(gate for gate in gates if gate != QUEUE_GATE):
        message = f"its pods are held by the scheduling gate {listed(foreign)}"
        return gang.cause(
            Rule.SUSPENDED, message, "find the controller that set the gate, and see why it has not removed it"
        )
    return None


def _left_behind_volcanos_gate(gang: WaitingGang) -> Finding | None:
    """Any gate that is left after `_gated` is Volcano's, which Volcano removes only if two settings are on."""
    gated = [pod for pod in gang.pending if list_at(pod, "spec", "schedulingGates")]
    if any(annotations_of(pod).get(QUEUE_GATE) != "true" for pod in gated):
        reason = 'they lack the annotation of that name with the value "true"'
    elif gated and gang.scheduler and not gang.scheduler.has_alpha_feature(_GATES_FEATURE):
        reason = f'scheduler "{gang.scheduler_name}" lacks the feature gate {_GATES_FEATURE}'
    else:
        return None
    message = f"its pods are held by the scheduling gate {QUEUE_GATE}, which Volcano leaves in place because {reason}"
    return gang.cause(Rule.SUSPENDED, message, "remove the gate from the pods' `schedulingGates`")


def _no_scheduler(gang: WaitingGang) -> Finding | None:
    state, scheduler = gang.state, gang.scheduler
    if scheduler:
        return fault_of(scheduler, state)
    if gang.pending:
        absent = all(placement.is_unnoticed(pod, state, timedelta(0)) for pod in gang.pending)
    else:
        absent = state.knows_all_components and gang.scheduler_name not in ("", DEFAULT_SCHEDULER)
    return placement.unknown_scheduler(gang.subject, gang.scheduler_name, state) if absent else None


def _wrong_queue(gang: WaitingGang) -> Finding | None:
    pods = placement.Placement(gang.subject, gang.namespace, gang.scheduler_name, gang.group_name, gang.queue_name, "")
    if unreachable := placement.unreachable_queue(pods, gang.state):
        return unreachable
    if gang.queue and not gang.queue.state and (down := controller_down(gang.state)):
        return down
    # Once the PodGroup has passed admission, only a quota plugin looks at the queue's state.
    is_ignored = gang.group and gang.scheduler and gang.scheduler.config and not gang.scheduler.has_quotas
    if gang.queue and gang.queue.state != "Open" and not is_ignored:
        message = f'its queue "{gang.queue_name}" is {gang.queue.state or "not open yet"}, so nothing in it starts'
        hint = f"use another queue, or {way_to_open(gang.state, gang.queue_name)}"
        return gang.cause(Rule.QUEUE_CLOSED, message, hint)
    return None


def _no_group(gang: WaitingGang) -> Finding | None:
    if not gang.uses_volcano or gang.group or (gang.group_name and gang.tree.groups is None):
        return None
    if gang.group_name:
        message = f'its pods name the PodGroup "{gang.group_name}", which does not exist in {gang.namespace}'
        return gang.cause(Rule.MISSING_PODGROUP, message, f"create it, or remove the annotation {GROUP_ANNOTATION}")
    unserved = unserved_names(gang.state)
    known = next((each for each in unserved if each.subject == f"scheduler {gang.given_name}"), None)
    message = f'no PodGroup has been made for its pods, and scheduler "{gang.scheduler_name}" starts no pod without one'
    hint = (
        f'check that the queue "{gang.queue_name}" exists, is open and takes work from {gang.namespace}, and that a '
        f'controller serves "{gang.scheduler_name}"; `volchart doctor` checks the rest'
    )
    return known or controller_down(gang.state, gang.given_name) or gang.cause(Rule.MISSING_PODGROUP, message, hint)


def _short_of_pods(gang: WaitingGang) -> Finding | None:
    if not gang.group or len(gang.members) >= gang.minimum:
        return None
    if refused := refused_pods(gang.tree):
        return refused
    if not gang.pending:  # the controller creates pods only after the PodGroup is enqueued
        return None
    if not gang.is_gang:
        return None
    message = f"its PodGroup {gang.group_name} waits for {gang.minimum} pods, but has only {len(gang.members)}"
    workload = read_workload(gang.tree.top)
    if held := next(held_back(workload), None) if workload else None:
        return gang.cause(RULES[held.rule], f"{message}: {held.message}", held.hint)
    return gang.cause(Rule.GANG_INCOMPLETE, message, "lower the minimum, or raise the replicas")


def _short_of_a_task(gang: WaitingGang) -> Finding | None:
    have = Counter(map(task_of, gang.members))
    for task, floor in gang.task_floors.items() if gang.pending else ():
        if have[task] < floor:
            wanted = f'{counted(floor, "pod")} of the task "{task}"'
            message = f"its PodGroup {gang.group_name} waits for {wanted}, but has {have[task]}"
            hint = f"lower `minTaskMember`, or make such pods, with the annotation {TASK_ANNOTATION}"
            return refused_pods(gang.tree) or gang.cause(Rule.GANG_INCOMPLETE, message, hint)
    return None


def _missing_action(gang: WaitingGang) -> Finding | None:
    scheduler = gang.scheduler
    if not (scheduler and scheduler.volcano and scheduler.config and gang.attempt.pods):
        return None
    asks_for_nothing = any(not counted_needs(pod.needs) for pod in gang.attempt.pods)
    action, which = ("backfill", "pods that request nothing") if asks_for_nothing else ("allocate", "pods")
    if action in scheduler.actions:
        return None
    message = f'scheduler "{scheduler.scheduler_name}" lacks the action `{action}`, which gives nodes to {which}'
    return Rule.INCOMPLETE_CONFIG.about(gang.subject, message, in_config(scheduler, "add that action", "actions"))


def _work_in_a_parent(gang: WaitingGang) -> Finding | None:
    scheduler, state = gang.scheduler, gang.state
    if not (scheduler and scheduler.hierarchical):
        return None
    for group in state.groups:
        if group.queue in state.parents and group.queue in state.queues and scheduler.sees(state.queues[group.queue]):
            message = (
                f'PodGroup {group.namespace}/{group.name} is in the queue "{group.queue}", which has children, '
                f'and that stops all work of scheduler "{scheduler.scheduler_name}"'
            )
            hint = f"delete {group.owner or 'that PodGroup'}, or move it to a queue that has no children"
            return gang.cause(Rule.NON_LEAF_QUEUE, message, hint)
    return None


def _unexplained(gang: WaitingGang) -> Finding:
    if not gang.pending and gang.is_admitted:
        return nothing_made(gang.tree, gang.state)
    subject = counted(len(gang.pending), "pod") if gang.pending else f"its PodGroup {gang.group_name}"
    said = f"the scheduler says: {gang.reports[0][:600]}" if gang.reports else "the scheduler has said nothing"
    message = f'scheduler "{gang.scheduler_name}" has not placed {subject}, and {said}'
    if gang.uses_volcano and gang.reports and gang.pool is None:
        hint = f'ask an administrator; as no node is named, the limit of queue "{gang.queue_name}" is the likely cause'
        return gang.cause(Rule.UNEXPLAINED, message, hint)
    return gang.cause(Rule.UNEXPLAINED, message, "run `volchart doctor`, and read the scheduler's log")


_CAUSES: tuple[Callable[[WaitingGang], Finding | None], ...] = (
    _gated,
    _left_behind_volcanos_gate,
    _no_scheduler,
    _wrong_queue,
    _no_group,
    _short_of_pods,
    _short_of_a_task,
    _missing_action,
    _work_in_a_parent,
    # Permanent causes come before those that can go away by themselves.
    fit.no_nodes,
    volumes.missing_claim,
    devices.unmet_claim,
    quota.over_capability,
    fit.stranded,
    fit.no_node_group,
    fit.no_matching_node,
    devices.too_few_cards,
    quota.over_pool,
    fit.pod_too_large,
    fit.too_few_places,
    volumes.driverless_claim,
    volumes.unbindable_claim,
    quota.never_within_limits,
    fit.never_fits,
    contention.other_work,
    # The remaining causes apply if the user may not read the data, or if the simulation found nothing.
    quota.full_by_its_status,
    quota.reported_shortage,
    fit.reported_misfit,
    volumes.suspected_claim,
    _unexplained,
)
