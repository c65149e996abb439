"""Reports work that is submitted to a closed queue, and how to open the queue."""

from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath
from volchart.model.gitops_owners import gitops_engine
from volchart.model.queue_ends import open_command
from volchart.model.queues import Queue, lineage
from volchart.model.state import ClusterState
from volchart.wording import listed


def closed_queue(state: ClusterState, name: str, namespace: str, path: KeyPath) -> Finding | None:
    queue = state.queues.get(name)
    if not queue or not queue.refuses_new_work:
        return None
    others = state.open_to(state.server_of(name), namespace)
    hint = f"use another queue{f' ({listed(others)})' if others else ''}, or {way_to_open(state, name)}"
    return Rule.QUEUE_CLOSED.at(path, f'queue "{name}" is closed, and takes no new work', hint)


def way_to_open(state: ClusterState, name: str) -> str:
    """Advice for opening a queue. It names the highest closed ancestor, since opening only the child does nothing."""
    line = lineage(name, state.queues)
    top: Queue = next((each for each in reversed(line) if each.is_shut or each.refuses_new_work), line[0])
    whom = "it" if top.name == name else f'its ancestor "{top.name}"'
    if top.profile and top.is_shut and gitops_engine(top.manifest):  # Argo CD and Flux cannot open a Queue
        return f'give {whom} `state: open` in the profile "{top.profile}", and run `{open_command(top.name)}`'
    if top.profile:
        return f'give {whom} `state: open` in the profile "{top.profile}"'
    if top.refuses_new_work:
        return f"declare {whom} in a profile, with `state: open`"
    return f"have {whom} opened with `{open_command(top.name)}`"
