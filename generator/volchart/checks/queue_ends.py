"""Changes after which a queue would not be as open, or as shut, as its profile means."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.labels import NAMESPACES_ANNOTATION, STATE_ANNOTATION
from volchart.model.queue_ends import declared, to_open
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
            yield Rule.CLOSED_PARENT.finding(message, f'give "{shut[-1].name}" `state: open` too')


@check(PlannedState)
def staying_closed(state: PlannedState) -> Iterator[Finding]:
    opened = to_open(state)
    for name in declared(state, ""):
        live = state.before.queues.get(name)
        if live and live.declared_state == "closed" and live.is_shut and name not in opened:
            message = f'the queue "{name}" loses `state: closed`, but stays {live.state}'
            yield Rule.STAYS_CLOSED.finding(message, "to open it, set `state: open`")


@check(PlannedState)
def restricted_leavers(state: PlannedState) -> Iterator[Finding]:
    if not (names := [name for name in state.change.released_queues if state.queues[name].restricted]):
        return
    if any(each.enforce in ("deny", "warn") for each in state.own_schedulers):
        message = f"{quoted(names)} will go on refusing the work that was refused before"
        hint = f"`kubectl annotate queue NAME {NAMESPACES_ANNOTATION}- {STATE_ANNOTATION}-` lifts that"
        yield Rule.QUEUE_RELEASED.finding(message, hint)
    else:
        message = f"{quoted(names)} would be open to every namespace, as no scheduler of this profile enforces a policy"
        yield Rule.QUEUE_UNGUARDED.finding(message, "delete the queue, or set `ownership.enforce` to deny or warn")
