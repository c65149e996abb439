"""Finds the other work that must end before a gang can start, by simulating the gang without that work."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

from volchart.diagnose.attempt import Attempt, Obstacle, Session, Shortage, attempt_of
from volchart.diagnose.packing import Misfit
from volchart.model.holders import Holder, Ledger
from volchart.model.resources import ZERO

_MOST_COMPETITORS = 30
_MOST_SINGLED_OUT = 12
_LEAST_TRIALS = 18  # enough for a binary search through the work of a large cluster
_EFFORT = 200_000  # the budget for the search: (nodes + queues) * trials


class InTheWay(NamedTuple):
    ending: list[Holder]  # it runs, and will end by itself
    lasting: list[Holder]  # it runs until someone scales it down
    stalled: list[Holder]  # it is pending too, and cannot start
    broken: list[Holder]  # it has nodes, and a container that cannot start


@dataclass(frozen=True)
class Outlook:
    session: Session
    attempt: Attempt

    @cached_property
    def _others(self) -> list[Holder]:
        """All other work, except DaemonSet and static pods. It includes the gang's own pods once the gang runs."""
        own = self.attempt.holder
        found = (each for title, each in self.session.state.holders.items() if title != own.title)
        others = [each for each in found if not any(pod.belongs_to_its_node for pod in each.pods)]
        if own.group and own.group.started and own.bound and not own.never_ends:
            others.append(Holder(own.group._replace(needs={}), own.bound))
        return others

    @cached_property
    def now(self) -> Obstacle | None:
        return self.session.obstacle(self.attempt, self.session.state.ledger)

    @cached_property
    def _empty(self) -> Ledger:
        return self.session.state.ledger.minus(self._others)

    @cached_property
    def permanent(self) -> Obstacle | None:
        """The obstacle that would remain if the cluster had no other work."""
        return self.now and self.session.obstacle(self.attempt, self._empty)

    @cached_property
    def misfit_anywhere(self) -> Misfit | None:
        """The reason why the gang would not fit even with no other work and no network topology limit."""
        return self.session.node_misfit(replace(self.attempt, domains=None), self._empty)

    @cached_property
    def _waiting(self) -> list[Holder]:
        """The other pending PodGroups that share a limit with this gang, oldest first."""
        session, limits = self.session, self.session.limits
        if not limits:
            return []
        everyone = "overcommit" in session.gates or "proportion" in session.quota_plugins
        line = limits.line(self.attempt.holder.queue)
        queues: Collection[str] = limits.queues if everyone else limits.families[line[-1]] if line else ()
        waiting = ((each.group, each) for each in self._others if each.group and each.queue in queues)
        oldest_first = sorted(waiting, key=lambda pair: pair[0].created)
        # A PodGroup keeps the phase Inqueue for a moment after its pods have got their nodes.
        return [each for group, each in oldest_first if not group.started and len(each.bound) < max(1, group.minimum)]

    @cached_property
    def _competitors(self) -> list[Attempt]:
        """The oldest pending gangs, plus one gang of each other shape from the rest of the backlog."""
        later = {_sort(each): each for each in reversed(self._waiting[_MOST_COMPETITORS:])}
        oldest = self._waiting[:_MOST_COMPETITORS]
        known = set(map(_sort, oldest))
        others = [each for sort, each in later.items() if sort not in known]
        return list(map(self._attempt_of, oldest + others[-_MOST_COMPETITORS:]))

    def _attempt_of(self, holder: Holder) -> Attempt:
        return attempt_of(holder, as_gang=bool(self.session.scheduler and "gang" in self.session.scheduler.plugins))

    def endless_competitors(self, gone: list[Holder]) -> list[Holder]:
        """Pending work that could take the room that `gone` frees, and that never ends."""
        session, state = self.session, self.session.state
        waiting = (each for each in self._others if each.pending and each.never_ends and not each.pending[0].gated)
        served = (each for each in waiting if session.schedules(each))
        attempts = list(map(self._attempt_of, islice(served, _MOST_COMPETITORS)))
        held_by_something_else = {each.holder for each in session.able(attempts, state.ledger)}
        then = session.able(attempts, state.ledger.minus(gone))
        return [each.holder for each in then if each.holder not in held_by_something_else]

    @cached_property
    def _stalled(self) -> list[Holder]:
        """The competitors that lack pods, that fit on no node, or that are enqueued and fit but still do not start."""
        session, empty = self.session, self._empty.minus([self.attempt.holder])
        able = {each.holder for each in session.able(self._competitors, session.state.ledger)}

        def is_stalled(competitor: Attempt) -> bool:
            holder = competitor.holder
            if not session.serves(holder.queue) or any(pod.gated for pod in holder.pending):
                return False
            if not competitor.awaits_enqueue and (holder in able or not holder.pending):
                return True
            too_few = holder.group and 0 < len(holder.pods) < holder.group.minimum
            return bool(too_few or session.obstacle(competitor, empty.plus([holder])))

        return [each.holder for each in self._competitors if is_stalled(each)]

    def _starts_without(self, gone: list[Holder]) -> bool:
        """Whether the gang starts after `gone` ends, even if all other pending work runs to its end first."""
        session, ledger = self.session, self.session.state.ledger.minus(gone)
        if self.attempt.awaits_enqueue or "proportion" in session.quota_plugins:
            ledger = self._after_turns(
                {each.holder: each for each in self._competitors if each.holder not in gone}, ledger
            )
        return not session.obstacle(self.attempt, ledger, worst_case=True)

    def _after_turns(self, competitors: dict[Holder, Attempt], ledger: Ledger) -> Ledger:
        session = self.session
        while True:
            entering = {key: each for key, each in competitors.items() if each.awaits_enqueue}
            entering = {key: each for key, each in entering.items() if not session.enqueue_shortage(each, ledger)}
            inside = {key: each.enqueued() for key, each in entering.items()}
            ledger = ledger.minus(entering).plus(each.holder for each in inside.values())
            competitors |= inside
            hopeful = {
                each.holder: key
                for key, each in competitors.items()
                if not (each.awaits_enqueue or key in self._stalled or key.never_ends)
            }
            starting = [
                hopeful[each.holder] for each in session.able(map(competitors.__getitem__, hopeful.values()), ledger)
            ]
            if not starting:
                return ledger
            ledger = ledger.minus(competitors.pop(key).holder for key in starting)

    @cached_property
    def in_the_way(self) -> InTheWay | None:
        """The least work that must end, preferring work that ends by itself. None if no set is sure to be enough."""
        waiting = set(self._waiting)
        running = sorted((each for each in self._others if each.bound and each not in waiting), key=self._rank)
        idle = [each for each in self._stalled if each.group and each.group.admitted]
        broken = [each for each in running if each.is_broken]
        sound = [each for each in running if not each.is_broken]
        ending, lasting = ([each for each in sound if each.never_ends == kind] for kind in (False, True))
        for candidates in (idle, ending, [*ending, *broken, *self._waiting, *lasting]):
            if candidates and self._starts_without(candidates):
                found = self._narrowed(candidates)
                parts = map(set, (ending, lasting, self._waiting, broken))
                return InTheWay(*([each for each in found if each in part] for part in parts))
        return None

    def _narrowed(self, candidates: list[Holder]) -> list[Holder]:
        """In a large cluster the search stops early, and the result then names more work than necessary."""
        trials = count()
        most = max(_LEAST_TRIALS, _EFFORT // (len(self.session.pool) + len(self.session.state.queues)))
        return _fewest(candidates, lambda gone: next(trials) < most and self._starts_without(gone))

    def _rank(self, holder: Holder) -> tuple[object, ...]:
        """A sort key. If quota is short, the gang's own queue comes first. Otherwise the emptiest node comes first."""
        assert self.now
        if isinstance(self.now, Shortage):
            return holder.queue != self.attempt.holder.queue, -holder.used.get(self.now.limit.resource, ZERO)
        node = holder.bound[0].node
        taken = self.session.state.ledger["node"][node].get(self.now.resource, ZERO)
        return taken, node, -holder.used.get(self.now.resource, ZERO)


def _sort(holder: Holder) -> Hashable:
    assert holder.group
    group, shapes = holder.group, frozenset(pod.shape for pod in holder.pending)
    return group.admitted, frozenset(group.needs.items()), group.minimum, len(holder.pods), shapes


def _fewest(candidates: list[Holder], suffice: Callable[[list[Holder]], bool]) -> list[Holder]:
    """A small subset of the candidates that suffices, given that the whole list does. It prefers earlier ones."""
    needed: list[Holder] = []
    while candidates and not (needed and suffice(needed)):
        if len(needed) == _MOST_SINGLED_OUT:
            return needed + candidates
        last = bisect_left(range(len(candidates) - 1), True, key=lambda at: suffice(needed + candidates[: at + 1]))
        needed.append(candidates[last])
        candidates = candidates[:last]
    return needed
