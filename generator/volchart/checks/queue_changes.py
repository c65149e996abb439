"""Changes to queues that would strand work."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.components import VOLCANO
from volchart.model.objects import ObjectRef, is_queue
from volchart.model.owners import release_of
from volchart.model.pods import Work
from volchart.model.queue_ends import to_open
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.model.state import PlannedState
from volchart.wording import counted, listed, quoted


def disturbed_queues(state: PlannedState) -> dict[str, str]:
    """The queues whose work the change would disturb, each with a phrase that says what happens to the queue."""
    before, found = state.before, {}
    kept = {each.ref.name for each in state.change.objects("keep") if is_queue(each.ref)}
    old_primary = next((each.scheduler_name for each in before.schedulers if each.primary and each.replicas), "")
    for name, live in before.queues.items():
        old, new = live.scheduler or old_primary or state.primary, state.server_of(name)
        if name == ROOT_QUEUE:
            continue
        if state.intent.command == "uninstall":
            if name in kept or old != new:
                found[name] = "lose its scheduler"
        elif name in state.change.released_queues and name != DEFAULT_QUEUE:
            if release_of(live.manifest) in before.releases:
                found[name] = "be dropped"
        elif name in state.change.abandoned_queues:
            found[name] = "be dropped"
        elif old != new and ObjectRef.of(live.manifest) not in state.intent.options.adopting:
            source = f' from "{old}"' if old else ""
            found[name] = f'move{source} to "{new}"' if new else "lose its scheduler"
        elif name in state.parents and name not in before.parents:
            found[name] = "become a parent, in which work stops all scheduling,"
        elif lost := _lost_names(state, name):
            found[name] = f"no longer serve the scheduler name {quoted(lost)}"
    return found


def _lost_names(state: PlannedState, queue: str) -> list[str]:
    old, new = (each.by_name.get(each.server_of(queue)) for each in (state.before, state))
    return [name for name in old.scheduler_names if name not in new.scheduler_names] if old and new else []


def _left_behind(state: PlannedState, queue: str) -> list[Work]:
    """The work that cannot follow its queue, because the queue's next scheduler does not answer to its name."""
    server = state.by_name.get(state.server_of(queue))
    is_leaf = queue not in state.parents or queue in state.before.parents
    is_dropped = queue in state.change.released_queues or queue in state.change.abandoned_queues
    if not server or not is_leaf or is_dropped or state.intent.command == "uninstall":
        return state.work[queue]
    if state.before.server_of(queue) == server.scheduler_name:
        return [work for work in state.work[queue] if work.schedulers.intersection(_lost_names(state, queue))]
    return [work for work in state.work[queue] if not work.schedulers.issubset(server.scheduler_names)]


@check(PlannedState)
def live_work(state: PlannedState) -> Iterator[Finding]:
    for name, fate in disturbed_queues(state).items():
        if name not in state.work:
            continue
        stranded = _left_behind(state, name)
        message = f'the queue "{name}" would {fate} while it has live work: {listed((w.title for w in stranded), 10)}'
        if not stranded:
            yield from _move_note(state, name, fate)
        elif state.intent.command == "uninstall":
            hint = "running pods go on, and pending ones wait for the next apply"
            yield Rule.LIVE_WORK.finding(message, hint, blocking=False)
        else:
            yield Rule.LIVE_WORK.finding(message, _hint(state, name, stranded), blocking=not state.forces(name))


def _hint(state: PlannedState, queue: str, stranded: list[Work]) -> str:
    harm = "its waiting and restarted pods never start, and keep their share of the quota"
    if not (steps := _steps_to_follow(state, queue, stranded)):
        return "" if state.forces(queue) else f"let that finish or delete it, or pass --force-queue {queue}"
    if state.forces(queue):
        return f"{harm}; to make it follow its queue, {steps}"
    return f"let that finish or delete it, or {steps}; with --force-queue {queue}, {harm}"


def _steps_to_follow(state: PlannedState, queue: str, stranded: list[Work]) -> str:
    """How to make the queue's next scheduler answer to the scheduler names in this work."""
    server = state.by_name.get(state.server_of(queue))
    if not server or queue in state.change.released_queues:
        return ""
    names = {name for work in stranded for name in work.schedulers}.difference(server.scheduler_names)
    if not (aliases := sorted(names - {VOLCANO})):
        return "set `ownership.dispatch: queue`" if names else ""
    step = f'add {listed(aliases)} to the `aliases` of "{server.scheduler_name}"'
    if VOLCANO not in names and all(each.private for each in state.before.volcano_schedulers):
        return step
    return f"first roll out `ownership.dispatch: queue` alone, and then {step}"


def _move_note(state: PlannedState, queue: str, fate: str) -> Iterator[Finding]:
    pods = state.pods_by_queue.get(queue, [])
    running = sum(bool(pod.node) for pod in pods)
    if state.before.server_of(queue) != state.server_of(queue):
        message = (
            f'the queue "{queue}" will {fate} with its work: {counted(running, "running pod")} will finish in place '
            f"and still count against its quota, and {counted(len(pods) - running, 'waiting pod')} and all later ones "
            "will start on the new pool"
        )
        yield Rule.QUEUE_MOVE.finding(message)


@check(PlannedState)
def closing_queues(state: PlannedState) -> Iterator[Finding]:
    written = {each.ref.name for each in state.change.objects("update") if is_queue(each.ref)}
    for name in sorted(written.union(state.change.released_queues) & state.before.queues.keys()):
        if state.before.queues[name].state == "Closing" and name not in to_open(state):
            message = f'the queue "{name}" is Closing, and Volcano accepts no change to it'
            yield Rule.QUEUE_CLOSING.finding(message, "wait until it is Closed, or give it `state: open`")


@check(PlannedState)
def released_queues(state: PlannedState) -> Iterator[Finding]:
    if names := state.change.released_queues:
        message = f"no longer declared, {quoted(names)} will stay in the cluster, served by the primary"
        yield Rule.QUEUE_RELEASED.finding(message, "`kubectl delete queue NAME` removes one")
