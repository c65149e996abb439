"""The rows of `volchart usage`: what each queue, team, namespace or pool uses, and what it is entitled to."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from volchart.model.fields import count_at
from volchart.model.queues import ROOT_QUEUE, Queue, lineage
from volchart.model.resources import ZERO, Amounts, total
from volchart.model.state import LiveState
from volchart.model.tallies import Tally, tally_by, tally_by_queue


@dataclass(frozen=True)
class Row:
    name: str
    tally: Tally
    scheduler: str = ""
    guarantee: Amounts = field(default_factory=dict)
    share: Amounts = field(default_factory=dict)
    limit: Amounts = field(default_factory=dict)
    borrowed: Amounts = field(default_factory=dict)
    outside: Amounts = field(default_factory=dict)  # the part of a team's use that is not in its own queues
    parent: str = ""
    partial: bool = False  # it may have work in namespaces that could not be read


class Scope(NamedTuple):
    profile: str = ""  # empty for the whole cluster
    namespaces: frozenset[str] | None = None  # those that could be read; None if all could

    def has_queue(self, name: str, state: LiveState) -> bool:
        owner = state.queues.get(name)
        server = state.by_name.get(state.server_of(name))
        return self.profile in ("", owner and owner.profile, server and server.profile)

    def misses(self, namespaces: list[str] | tuple[str, ...]) -> bool:
        """An empty list stands for every namespace."""
        return self.namespaces is not None and not (namespaces and self.namespaces.issuperset(namespaces))


def queue_rows(state: LiveState, scope: Scope) -> Iterator[Row]:
    """Each parent comes just before its children."""
    tallies = tally_by_queue(state)
    shares = _shares(state, tallies)
    names = (state.queues.keys() | tallies.keys()) - {ROOT_QUEUE}
    for name in sorted(names, key=lambda each: [up.name for up in lineage(each, state.queues)][::-1] or [each]):
        if scope.has_queue(name, state):
            queue = state.queues.get(name, Queue({}))
            share, used = shares.get(name, {}), tallies[name].used
            yield Row(
                name,
                tallies[name],
                state.server_of(name),
                queue.guarantee,
                share,
                queue.capability,
                borrowed={key: used[key] - due for key, due in share.items() if used.get(key, ZERO) > due},
                parent="" if queue.parent == ROOT_QUEUE else queue.parent,
                partial=scope.misses(queue.namespaces),
            )


def _shares(state: LiveState, tallies: Mapping[str, Tally]) -> dict[str, Amounts]:
    """`proportion` ignores `deserved`, and divides the pool by weight among the queues that have work."""
    shares = {name: queue.deserved for name, queue in state.queues.items()}
    for scheduler in (each for each in state.volcano_schedulers if "proportion" in each.plugins):
        size = total(node.allocatable for node in state.pool_of(scheduler) if node.ready)
        seen = (each for each in state.queues.values() if scheduler.sees(each) and each.name not in state.parents)
        weights = {each.name: count_at(each.spec, "weight") or 1 for each in seen if each.name in tallies}
        for name, queue in state.queues.items():
            if state.server_of(name) == scheduler.scheduler_name:
                wanted = (
                    total([tallies[name].used, *(gang.needs for gang in tallies[name].gangs)])
                    if name in weights
                    else {}
                )
                due = {
                    key: size[key] * weights[name] / sum(weights.values())
                    for key in size.keys() & wanted.keys() - {"pods"}
                }
                shares[name] = {key: round(min(part, queue.capability.get(key, part)), 3) for key, part in due.items()}
    return shares


def team_rows(state: LiveState, scope: Scope) -> Iterator[Row]:
    """A team's usage is what its namespaces run in any queue. Its entitlement is the sum of its own queues'."""
    teams = state.team_by_namespace
    tallies = tally_by(
        state, lambda at: [teams[at.namespace].name] if at.uses_volcano and at.namespace in teams else []
    )
    outside = tally_by(
        state,
        lambda at: (
            [team.name] if at.uses_volcano and (team := teams.get(at.namespace)) and at.queue not in team.queues else []
        ),
    )
    queues = {row.name: row for row in queue_rows(state, Scope())}
    for name, team in sorted(state.teams.items()):
        if scope.profile in ("", team.profile):
            own = [queues[each] for each in team.queues if each in queues and queues[each].parent not in team.queues]
            limits = total(row.limit for row in own)
            yield Row(
                name,
                tallies[name],
                team.scheduler,
                total(row.guarantee for row in own),
                total(row.share for row in own),
                {key: most for key, most in limits.items() if all(key in row.limit for row in own)},
                total(row.borrowed for row in own),
                outside[name].used,
                partial=scope.misses(team.namespaces),
            )


def namespace_rows(state: LiveState, scope: Scope) -> Iterator[Row]:
    tallies = tally_by(state, lambda at: [at.namespace] if at.uses_volcano and scope.has_queue(at.queue, state) else [])
    return (Row(name, tallies[name]) for name in sorted(tallies))


def pool_rows(state: LiveState, scope: Scope) -> Iterator[Row]:
    """A pool's usage counts every pod on its nodes, including terminating pods and those of other schedulers."""
    tallies = tally_by(state, lambda at: [at.scheduler])
    queues = [row for row in queue_rows(state, Scope()) if not row.parent]
    for scheduler in sorted(state.schedulers, key=lambda each: each.scheduler_name):
        if scope.profile in ("", scheduler.profile):
            name, nodes = scheduler.scheduler_name, state.pool_of(scheduler)
            own = [row for row in queues if row.scheduler == name]
            yield Row(
                name,
                Tally(total(state.used_by_node.get(node.name, {}) for node in nodes), tallies[name].gangs),
                name,
                total(row.guarantee for row in own),
                limit={
                    key: size for key, size in total(node.allocatable for node in nodes if node.ready).items() if size
                },
            )


ROWS: dict[str, Callable[[LiveState, Scope], Iterator[Row]]] = {
    "queue": queue_rows,
    "team": team_rows,
    "namespace": namespace_rows,
    "pool": pool_rows,
}
