"""Changes that would leave a queue more open, or more closed, than its profile says."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.labels import NAMESPACES_ANNOTATION, STATE_ANNOTATION
from volchart.model.queue_ends import declared, open_command, to_open
from volchart.model.queues import lineage
from volchart.model.state import PlannedState
from volchart.wording import quoted


@check(PlannedState)
def closed_parents(state: PlannedState) -> Iterator[Finding]:
    live, opened = state.before.queues, to_open(state)
    for name in declared(state, "open"):
        ancestors = (live[each.name] for each in lineage(name, state.queues)[1:] if each.name in live)
        if shut := [each for each in ancestors if each.is_shut and each.name not in opened]:
            message = f'the queue "{name}" cannot be open while its ancestor "{shut[-1].name}" is {shut[-1].state}'
            hint = f'give "{shut[-1].name}" `state: open` too{_by_hand(state, shut[-1].name)}'
            yield Rule.CLOSED_PARENT.finding(message, hint)


@check(PlannedState)
def staying_closed(state: PlannedState) -> Iterator[Finding]:
    opened = to_open(state)
    for name in declared(state, ""):
        live = state.before.queues.get(name)
        if live and live.declared_state == "closed" and live.is_shut and name not in opened:
            message = f'the queue "{name}" loses `state: closed`, but stays {live.state}'
            yield Rule.STAYS_CLOSED.finding(message, f"to open it, set `state: open`{_by_hand(state, name)}")
    wanted = declared(state, "open") if state.intent.command == "gitops" else []
    for live in (state.before.queues[name] for name in opened if name in wanted):
        if not (live.closed_by_parent and live.parent in opened):
            message = f'the queue "{live.name}" has `state: open`, but stays {live.state}, as no chart can open a Queue'
            yield Rule.STAYS_CLOSED.finding(message, f"run `{open_command(live.name)}`")


def _by_hand(state: PlannedState, name: str) -> str:
    return f", and run `{open_command(name)}`" if state.intent.command == "gitops" else ""


@check(PlannedState)
def undeclared_restricted_queues(state: PlannedState) -> Iterator[Finding]:
    """After `apply`, any of the profile's policies guards such a queue. Under GitOps, only its scheduler's does."""
    guards = {each.scheduler_name for each in state.own_schedulers if each.enforce in ("deny", "warn")}
    released = (state.queues[name] for name in state.change.released_queues)
    abandoned = (state.queues[name] for name in state.change.abandoned_queues)
    is_guarded = {each.name: bool(guards) for each in released if each.restricted}
    is_guarded |= {each.name: each.scheduler in guards for each in abandoned if each.restricted}
    if names := [name for name, guarded in is_guarded.items() if guarded]:
        message = f"{quoted(names)} will go on refusing the work that was refused before"
        hint = f"`kubectl annotate queue NAME {NAMESPACES_ANNOTATION}- {STATE_ANNOTATION}-` lifts that"
        yield Rule.QUEUE_RELEASED.finding(message, hint)
    if names := [name for name, guarded in is_guarded.items() if not guarded]:
        cause = "no scheduler of this profile enforces a policy"
        hint = "delete the queue, or set `ownership.enforce` to deny or warn"
        if state.intent.command == "gitops":
            cause = "its own scheduler would enforce no policy"
            hint = "delete the queue, or keep that scheduler with `ownership.enforce` at deny or warn"
        yield Rule.QUEUE_UNGUARDED.finding(f"{quoted(names)} would be open to every namespace, as {cause}", hint)
