"""The steps that open and close Queues, so that each gets the state that its profile declares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from volchart.model.objects import is_queue
from volchart.model.queues import Queue, lineage
from volchart.model.state import PlannedState


@dataclass(frozen=True)
class QueueStep:
    """With the action `drain`, nothing is done yet: the queue should be closed, but still has work."""

    name: str
    action: Literal["open", "close", "drain"]
    family: tuple[str, ...] = ()  # the queue and its descendants, which Volcano closes with it
    work: tuple[str, ...] = field(default=(), compare=False)

    def to_json(self) -> dict[str, object]:
        return {"name": self.name, "action": self.action, "work": list(self.work)}


def open_command(name: str) -> str:
    return f"vcctl queue operate --action open --name {name}"


def families(names: Iterable[str], queues: Mapping[str, Queue]) -> dict[str, tuple[str, ...]]:
    """Each of these queues with its descendants."""
    found: dict[str, list[str]] = {name: [] for name in names}
    for member in queues if found else ():
        for each in (each for each in lineage(member, queues) if each.name in found):
            found[each.name].append(member)
    return {name: tuple(members) for name, members in found.items()}


def declared(state: PlannedState, wanted: str) -> list[str]:
    """The change's own queues that have this `state`, parents first."""
    own = (ref.name for ref in state.intent.objects if is_queue(ref))
    names = [name for name in own if state.queues[name].declared_state == wanted]
    return sorted(names, key=lambda name: len(lineage(name, state.queues)))


def to_open(state: PlannedState) -> list[str]:
    """The queues to open, parents first. Opening a parent also opens the children that were closed with it.

    GitOps tools cannot open a Queue, so their users must open these by hand.
    """
    found: list[str] = []
    wanted, shut = declared(state, "open"), [each for each in state.before.queues.values() if each.is_shut]
    for queue in sorted(shut, key=lambda each: len(lineage(each.name, state.before.queues))):
        if queue.name in wanted or (queue.closed_by_parent and queue.parent in found):
            found.append(queue.name)
    return found


def to_close(state: PlannedState) -> dict[str, tuple[str, ...]]:
    """The queues to close, with their descendants. Children go first, so that reopening a parent leaves them closed."""
    live, opened = state.before.queues, to_open(state)
    names = reversed(declared(state, "closed"))
    return families(
        (name for name in names if name not in live or live[name].state == "Open" or name in opened), state.queues
    )


def queue_steps(state: PlannedState, work: Mapping[str, Sequence[str]]) -> tuple[QueueStep, ...]:
    steps = [QueueStep(name, "open") for name in to_open(state)]
    for name, family in to_close(state).items():
        left = tuple(title for member in family for title in work.get(member, ()))
        steps.append(QueueStep(name, "drain" if left else "close", family, left))
    return tuple(steps)
