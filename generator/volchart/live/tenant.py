"""Reading what a team's member may see: some queues by name, and the work of some namespaces."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from volchart.kube.client import in_parallel
from volchart.live.reader import Reader
from volchart.live.state import with_pods, with_queue
from volchart.model import kinds
from volchart.model.queues import Queue, queues_by_name
from volchart.model.state import LiveState
from volchart.model.teams import Team


def with_own_queues(reader: Reader, state: LiveState) -> LiveState:
    if state.knows_all_queues:
        return state
    found = in_parallel(lambda name: reader.get(kinds.QUEUE, name), sorted(reader.kube.readable_names(kinds.QUEUE)))
    state = replace(state, queues=queues_by_name(filter(None, found)), knows_all_queues=True)
    for name in {queue.scheduler: queue.name for queue in state.queues.values()}.values():
        state = with_queue(reader, state, name)  # adds its scheduler
    return replace(state, knows_all_queues=False)


def with_own_teams(state: LiveState, declared: Mapping[str, Team]) -> LiveState:
    """A member may not read the team's ConfigMap, so work out the teams from the profile and the readable queues."""
    if state.teams:
        return state
    owned: dict[str, list[Queue]] = {}
    for queue in (each for each in state.queues.values() if each.team):
        owned.setdefault(queue.team, []).append(queue)
    teams = {name: team for name, team in declared.items() if state.queues.keys() >= set(team.usable_queues)}
    for name, queues in owned.items():
        first, own = queues[0], tuple(each.name for each in queues)
        teams[name] = Team(
            name, first.profile, first.scheduler, tuple(first.namespaces), own, (), captures_all=False, placed=False
        )
    return replace(state, teams=teams)


def with_pods_of(reader: Reader, state: LiveState, namespaces: Iterable[str]) -> tuple[LiveState, frozenset[str]]:
    """Return the state with these namespaces' pods, and the namespaces that could be read."""
    names = sorted(set(namespaces))
    answers = in_parallel(lambda name: with_pods(reader, state, name), names)
    read = {name: part for name, part in zip(names, answers, strict=True) if part.pods is not None}
    pods = [pod for part in read.values() for pod in part.pods or ()]
    groups = [group for part in read.values() for group in part.groups]
    return replace(state, pods=pods, groups=groups), frozenset(read)
