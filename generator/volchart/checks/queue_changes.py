"""Changes to queues that would strand work."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.objects import ObjectRef, is_queue
from volchart.model.owners import release_of
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.model.state import PlannedState
from volchart.wording import listed, quoted


def disturbed_queues(state: PlannedState) -> dict[str, str]:
    """The queues that should have no live work, each with what would happen to it."""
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
        elif old != new and ObjectRef.of(live.manifest) not in state.intent.options.adopting:
            source = f' from "{old}"' if old else ""
            found[name] = f'move{source} to "{new}"' if new else "lose its scheduler"
        elif name in state.parents and name not in before.parents:
            found[name] = "become a parent, in which work stops all scheduling,"
    return found


@check(PlannedState)
def live_work(state: PlannedState) -> Iterator[Finding]:
    for name, fate in disturbed_queues(state).items():
        if name not in state.work:
            continue
        message = f'the queue "{name}" would {fate} while it has live work: {listed(state.work[name], 10)}'
        if state.intent.command == "uninstall":
            hint = "running pods go on, and pending ones wait for the next apply"
            yield Rule.LIVE_WORK.finding(message, hint, blocking=False)
        elif name in state.intent.options.force_queues:
            yield Rule.LIVE_WORK.finding(message, blocking=False)
        else:
            yield Rule.LIVE_WORK.finding(message, f"let that finish or delete it, or pass --force-queue {name}")


@check(PlannedState)
def closing_queues(state: PlannedState) -> Iterator[Finding]:
    written = {each.ref.name for each in state.change.objects("update") if is_queue(each.ref)}
    for name in sorted(written.union(state.change.released_queues) & state.before.queues.keys()):
        if state.before.queues[name].state == "Closing":
            message = f'the queue "{name}" is Closing, and Volcano takes no change to it'
            yield Rule.QUEUE_CLOSING.finding(message, "wait until it is Closed, or open it again")


@check(PlannedState)
def released_queues(state: PlannedState) -> Iterator[Finding]:
    if names := state.change.released_queues:
        message = f"no longer declared, {quoted(names)} will stay in the cluster, served by the primary"
        yield Rule.QUEUE_RELEASED.finding(message, "`kubectl delete queue NAME` removes one")
