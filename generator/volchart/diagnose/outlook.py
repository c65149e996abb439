"""Which other work must go before a gang can start. Each answer is checked by trying the gang without that work."""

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

_MOST_RIVALS = 30
_MOST_SINGLED_OUT = 12
_LEAST_TRIALS = 18  # enough to halve the work of a large cluster down to one
_EFFORT = 200_000  # nodes and queues, times trials


class InTheWay(NamedTuple):
    ending: list[Holder]  # it runs, and will end by itself
    lasting: list[Holder]  # it runs until someone scales it down
    stalled: list[Holder]  # it waits too, and would still wait
    broken: list[Holder]  # it has nodes, and a container that cannot start


@dataclass(frozen=True)
class Outlook:
    session: Session
    attempt: Attempt

    @cached_property
    def _others(self) -> list[Holder]:
        """Without the pods that belong to their nodes. Once a gang runs, its own running pods are among them."""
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
    def for_good(self) -> Obstacle | None:
        """What would stop it with no other work in the cluster."""
        return self.now and self.session.obstacle(self.attempt, self._empty)

    @cached_property
    def misfit_anywhere(self) -> Misfit | None:
        """With no other work, and no network topology to keep to."""
        return self.session.on_the_nodes(replace(self.attempt, domains=None), self._empty)

    @cached_property
    def _waiting(self) -> list[Holder]:
        """The other PodGroups that have not started and draw on a limit that this gang does, the oldest first."""
        session, limits = self.session, self.session.limits
        if not limits:
            return []
        everyone = "overcommit" in session.gates or "proportion" in session.quota_plugins
        line = limits.line(self.attempt.holder.queue)
        queues: Collection[str] = limits.queues if everyone else limits.families[line[-1]] if line else ()
        waiting = ((each.group, each) for each in self._others if each.group and each.queue in queues)
        return [each for group, each in sorted(waiting, key=lambda pair: pair[0].created) if not group.started]

    @cached_property
    def _rivals(self) -> list[Attempt]:
        """The oldest, and from a long backlog one of each other sort."""
        later = {_sort(each): each for each in reversed(self._waiting[_MOST_RIVALS:])}
        oldest = self._waiting[:_MOST_RIVALS]
        known = set(map(_sort, oldest))
        others = [each for sort, each in later.items() if sort not in known]
        return list(map(self._attempt_of, oldest + others[-_MOST_RIVALS:]))

    def _attempt_of(self, holder: Holder) -> Attempt:
        return attempt_of(holder, as_gang=bool(self.session.scheduler and "gang" in self.session.scheduler.plugins))

    def endless_rivals(self, gone: list[Holder]) -> list[Holder]:
        """Work that waits for the same room, and would keep it."""
        session, state = self.session, self.session.state
        waiting = (each for each in self._others if each.pending and each.never_ends and not each.pending[0].gated)
        served = (each for each in waiting if session.schedules(each))
        attempts = list(map(self._attempt_of, islice(served, _MOST_RIVALS)))
        held_by_something_else = {each.holder for each in session.able(attempts, state.ledger)}
        then = session.able(attempts, state.ledger.minus(gone))
        return [each.holder for each in then if each.holder not in held_by_something_else]

    @cached_property
    def _hopeless(self) -> list[Holder]:
        """Those that lack pods, that fit nowhere, or that were let in and fit and yet do not start."""
        session, empty = self.session, self._empty.minus([self.attempt.holder])
        able = {each.holder for each in session.able(self._rivals, session.state.ledger)}

        def is_hopeless(rival: Attempt) -> bool:
            holder = rival.holder
            if not session.serves(holder.queue) or any(pod.gated for pod in holder.pending):
                return False
            if not rival.at_the_door and (holder in able or not holder.pending):
                return True
            too_few = holder.group and 0 < len(holder.pods) < holder.group.minimum
            return bool(too_few or session.obstacle(rival, empty.plus([holder])))

        return [each.holder for each in self._rivals if is_hopeless(each)]

    def _starts_without(self, gone: list[Holder]) -> bool:
        """Assumes the worst: that all other waiting work has its turn first. What can start then runs and ends."""
        session, ledger = self.session, self.session.state.ledger.minus(gone)
        if self.attempt.at_the_door or "proportion" in session.quota_plugins:
            ledger = self._after_turns({each.holder: each for each in self._rivals if each.holder not in gone}, ledger)
        return not session.obstacle(self.attempt, ledger, unlucky=True)

    def _after_turns(self, rivals: dict[Holder, Attempt], ledger: Ledger) -> Ledger:
        session = self.session
        while True:
            entering = {key: each for key, each in rivals.items() if each.at_the_door}
            entering = {key: each for key, each in entering.items() if not session.at_the_door(each, ledger)}
            inside = {key: each.let_in() for key, each in entering.items()}
            ledger = ledger.minus(entering).plus(each.holder for each in inside.values())
            rivals |= inside
            hopeful = {
                each.holder: key
                for key, each in rivals.items()
                if not (each.at_the_door or key in self._hopeless or key.never_ends)
            }
            starting = [
                hopeful[each.holder] for each in session.able(map(rivals.__getitem__, hopeful.values()), ledger)
            ]
            if not starting:
                return ledger
            ledger = ledger.minus(rivals.pop(key).holder for key in starting)

    @cached_property
    def in_the_way(self) -> InTheWay | None:
        """As little as will do, and for choice what ends by itself. None if nothing was found that is sure to do."""
        waiting = set(self._waiting)
        running = sorted((each for each in self._others if each.bound and each not in waiting), key=self._rank)
        idle = [each for each in self._hopeless if each.group and each.group.admitted]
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
        """In a large cluster the search is cut short, and then names more than it must."""
        trials = count()
        most = max(_LEAST_TRIALS, _EFFORT // (len(self.session.pool) + len(self.session.state.queues)))
        return _fewest(candidates, lambda gone: next(trials) < most and self._starts_without(gone))

    def _rank(self, holder: Holder) -> tuple[object, ...]:
        """Work of its own queue first where a quota is short. Else a node at a time, the emptiest first."""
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
    """A part of the candidates that suffices, as all of them do. Earlier ones are preferred."""
    needed: list[Holder] = []
    while candidates and not (needed and suffice(needed)):
        if len(needed) == _MOST_SINGLED_OUT:
            return needed + candidates
        last = bisect_left(range(len(candidates) - 1), True, key=lambda at: suffice(needed + candidates[: at + 1]))
        needed.append(candidates[last])
        candidates = candidates[:last]
    return needed
