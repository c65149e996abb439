"""Predicts whether Volcano's webhook accepts one write of a Queue, given the current tree of queues."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from semver import Version

from volchart.catalog.versions import EARLY_1_14, SINCE_1_14_2
from volchart.checks.queue_specs import spec_faults
from volchart.model.fields import text_at
from volchart.model.queues import ROOT_QUEUE, Queue, lineage
from volchart.model.resources import ZERO, Amounts, times, total

_SHARES = ("deserved", "guarantee")  # a parent's must cover the sum of its children's
_ALWAYS_COUNTED = ("cpu", "memory")  # any other resource must be named by the parent, even for an amount of zero


class TreeRules(NamedTuple):
    version: Version | None = None  # of admission
    max_depth: int | None = None

    @property
    def looks_at_parent_alone(self) -> bool:
        """Volcano 1.14.0 and 1.14.1 treat a capability that the parent does not set as zero."""
        return bool(self.version and EARLY_1_14.has(self.version))


class QueueTree:
    """Sums and capabilities are checked for every version. Up to 1.13 the webhook skips them, but a scheduler stops."""

    def __init__(self, queues: Iterable[Queue], rules: TreeRules) -> None:
        self.queues: dict[str, Queue] = {}
        self._rules = rules
        self._children: dict[str, dict[str, Queue]] = defaultdict(dict)
        # Running totals by parent and field, so that checking a write does not visit every sibling.
        self._sums: dict[tuple[str, str], Amounts] = defaultdict(dict)
        self._mentions: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for queue in queues:
            self.write(queue)

    def write(self, queue: Queue) -> None:
        if old := self.queues.get(queue.name):
            del self._children[old.parent][old.name]
            self._count(old, -1)
        self.queues[queue.name] = self._children[queue.parent][queue.name] = queue
        self._count(queue, 1)

    def _count(self, queue: Queue, sign: int) -> None:
        for field in _SHARES:
            key, share = (queue.parent, field), queue.quota[field]
            self._mentions[key].update(dict.fromkeys(share, sign))
            sums = total([self._sums[key], times(share, sign)])
            self._sums[key] = {name: number for name, number in sums.items() if self._mentions[key][name]}

    def refusal(self, queue: Queue) -> str:
        """Empty if the write would be accepted."""
        return next(self._faults(queue), "")

    def _faults(self, queue: Queue) -> Iterator[str]:
        old = self.queues.get(queue.name)
        if self._rules.version:
            yield from (f"Volcano refuses its {min(each.factors)}" for each in spec_faults(queue, self._rules.version))
        yield from self._path_faults(queue)
        ancestors = lineage(queue.parent, self.queues)
        if not old or old.parent != queue.parent:
            yield from self._place_faults(queue, ancestors)
        elif old.quota == queue.quota:
            return
        if ancestors:
            yield from self._capability_faults(queue, ancestors)
            yield from self._sibling_faults(queue, old, ancestors[0])
        yield from self._descendant_faults(queue, [queue])
        for field in _SHARES:
            yield from self._sum_faults(queue, field, self._sums[queue.name, field])

    def _path_faults(self, queue: Queue) -> Iterator[str]:
        if path := _drf_path(queue):
            for other in self.queues.values():
                if other.name != queue.name and _drf_path(other).startswith(f"{path}/"):
                    yield f'its hierarchy annotation would be above that of "{other.name}"'

    def _place_faults(self, queue: Queue, ancestors: list[Queue]) -> Iterator[str]:
        version, deepest = self._rules
        if queue.parent != ROOT_QUEUE and not ancestors:
            yield f'its parent "{queue.parent}" does not exist'
        if any(each.name == queue.name for each in ancestors):
            yield f'its parent "{queue.parent}" is below it'
        if version and deepest and SINCE_1_14_2.has(version) and len(ancestors) >= deepest:
            yield f"it would be more than {deepest} levels deep"

    def _capability_faults(self, queue: Queue, ancestors: list[Queue]) -> Iterator[str]:
        own = queue.quota["capability"]
        if self._rules.looks_at_parent_alone:
            found = [(name, ancestors[0]) for name in _excess(own, ancestors[0].quota["capability"])]
        else:
            limiters = {name: each for each in reversed(ancestors) for name in _limits(each)}
            found = [(name, each) for name, each in limiters.items() if own.get(name, ZERO) > _limits(each)[name]]
        for name, limiter in found:
            yield f'the capability for {name} of "{queue.name}" would be above that of "{limiter.name}"'

    def _descendant_faults(self, queue: Queue, line: list[Queue]) -> Iterator[str]:
        """`line` lists the queues from this one up to the one that is being written."""
        for child in self._children[queue.name].values():
            if child.name not in (each.name for each in line):  # a cycle in the cluster
                yield from self._capability_faults(child, line[-1:])
                if not self._rules.looks_at_parent_alone and _limits(line[-1]):
                    yield from self._descendant_faults(child, [child, *line])

    def _sibling_faults(self, queue: Queue, old: Queue | None, parent: Queue) -> Iterator[str]:
        for field in _SHARES:
            key, before = (parent.name, field), old.quota[field] if old and old.parent == parent.name else {}
            rest = total([self._sums[key], times(before, -1)])
            others = {name: number for name, number in rest.items() if self._mentions[key][name] > (name in before)}
            yield from self._sum_faults(parent, field, total([others, queue.quota[field]]))

    def _sum_faults(self, parent: Queue, field: str, sums: Amounts) -> Iterator[str]:
        limits = parent.quota[field]
        if not limits and self._rules.looks_at_parent_alone:
            limits = parent.quota["capability"] or sums
        for name in _excess(sums, limits):
            yield f'the `{field}` of "{parent.name}" would not cover its children\'s for {name}'


def _excess(wanted: Amounts, limits: Amounts) -> list[str]:
    return [
        name
        for name, number in wanted.items()
        if number > limits.get(name, ZERO) or (name not in limits and name not in _ALWAYS_COUNTED)
    ]


def _limits(queue: Queue) -> Amounts:
    return {name: limit for name, limit in queue.quota["capability"].items() if limit}


def _drf_path(queue: Queue) -> str:
    path = text_at(queue.manifest, "metadata", "annotations", "volcano.sh/hierarchy")
    return path if not path or path.startswith(ROOT_QUEUE) else f"{ROOT_QUEUE}/{path}"
