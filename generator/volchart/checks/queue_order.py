"""Finds an order in which to write Queues, so that Volcano's webhook accepts every step from one tree to another.

Each queue is written in its final form as soon as the webhook would accept that. The remaining queues first get their
lowered amounts, from the leaves upwards, and then their raised amounts, from the top down. A queue that cannot move to
its new parent directly waits under `root`. At every step, each amount has either its old or its new value.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from volchart.catalog.versions import SINCE_1_14
from volchart.catalog.webhooks import QUEUE_VALIDATION
from volchart.checks.queue_admission import QueueTree, TreeRules
from volchart.checks.queue_specs import max_depth, refused_queues
from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.changes import ReleasePlan
from volchart.model.component_kinds import ADMISSION
from volchart.model.fields import map_at
from volchart.model.objects import is_queue
from volchart.model.queues import QUOTA_PATHS, ROOT_QUEUE, Queue, lineage, queues_by_name
from volchart.model.state import ClusterState, PlannedState

_MOST_SWEEPS = 8  # more could save an interim write, but the time would grow quadratically with the queues


class QueueWrite(NamedTuple):
    name: str
    interim: Mapping[str, Any] | None = None  # a temporary parent and amounts; None for the final write

    def applied_to(self, live: Manifest) -> Manifest:
        """The live Queue after this interim write, which changes only the parent and the amounts."""
        spec = map_at(live, "spec") | dict(self.interim or {})
        return live | {"spec": {key: value for key, value in spec.items() if value is not None}}

    def result(self, live: Mapping[str, Queue], wanted: Mapping[str, Queue]) -> Queue:
        return Queue(self.applied_to(live[self.name].manifest)) if self.interim else wanted[self.name]


class Order(NamedTuple):
    writes: list[QueueWrite]
    refusals: dict[str, str]  # by queue; if there are any, the writes are only the final ones, parents first


def write_order(
    live: Mapping[str, Queue], wanted: Mapping[str, Queue], rules: TreeRules, later: Mapping[str, Queue]
) -> Order:
    """`later` has the queues that other releases write afterwards. Their amounts may have to be lowered now."""
    goal = {**live, **later, **wanted}
    downwards = sorted(wanted, key=lambda name: len(lineage(name, goal)))
    search = _Search(QueueTree(live.values(), rules), {name: wanted[name] for name in downwards}, [])
    search.sweep()
    if search.pending:
        search.make_room(later)
        search.sweep()
    refusals = {name: search.refusal(queue) for name, queue in search.pending.items()}
    return Order(list(map(QueueWrite, downwards)) if refusals else search.writes, refusals)


@dataclass
class _Search:
    tree: QueueTree
    pending: dict[str, Queue]  # parents first
    writes: list[QueueWrite]

    def refusal(self, queue: Queue) -> str:
        parent, present = self.pending.get(queue.parent), self.tree.queues.get(queue.parent)
        if parent and present and parent.view != present.view:  # a private scheduler must never see a child alone
            return f'its parent "{queue.parent}" has not reached its scheduler'
        return self.tree.refusal(queue)

    def sweep(self) -> None:
        """Goes down and up the tree, for as long as a pass brings any queue to its final form."""
        for number in range(_MOST_SWEEPS):
            names = list(reversed(self.pending) if number % 2 else self.pending)
            if not sum(map(self._finish, names)):
                return

    def _finish(self, name: str) -> bool:
        if name not in self.pending or self.refusal(self.pending[name]):
            return False
        self.tree.write(self.pending.pop(name))
        self.writes.append(QueueWrite(name))
        return True

    def make_room(self, later: Mapping[str, Queue]) -> None:
        queues = self.tree.queues
        crowded = {self._top(name) for queue in self.pending.values() for name in (queue.name, queue.parent)}
        goals = {name: queue for name, queue in later.items() if self._top(name) in crowded} | self.pending
        for name in sorted(filter(queues.__contains__, goals), key=lambda name: -len(lineage(name, queues))):
            if not self._finish(name):
                self._step_towards(goals[name])

    def _top(self, name: str) -> str:
        return next((each.name for each in reversed(lineage(name, self.tree.queues))), name)

    def _step_towards(self, goal: Queue) -> None:
        present = self.tree.queues[goal.name]
        lower = _lower_amounts(present, goal)
        choices = [(present.parent, lower)] if present.parent == goal.parent else []
        for parent, quota in (*choices, (ROOT_QUEUE, lower), (ROOT_QUEUE, _lower_amounts(goal, goal))):
            write = QueueWrite(goal.name, {"parent": parent, **quota})
            step = Queue(write.applied_to(present.manifest))
            if (step.parent, step.quota) == (present.parent, present.quota):
                return
            if not self.tree.refusal(step):
                self.tree.write(step)
                self.writes.append(write)
                return


def _lower_amounts(old: Queue, new: Queue) -> dict[str, Any]:
    """The lower of the old and new amounts, as spec fields. A resource that either queue lacks is left out."""
    parts: dict[str, Any] = {}
    for field, path in QUOTA_PATHS.items():
        lower = {
            name: map_at((old if old.quota[field][name] < number else new).spec, *path)[name]
            for name, number in new.quota[field].items()
            if name in old.quota[field]
        }
        parts[field] = ({"resource": lower} if field == "guarantee" else lower) if lower else None
    return parts


def tree_rules(state: ClusterState) -> TreeRules:
    return TreeRules(state.control_plane_version, max_depth(state))


def written_queues(releases: Iterable[ReleasePlan]) -> list[Manifest]:
    return [
        release.target.objects[each.ref]
        for release in releases
        for each in release.objects
        if release.target and is_queue(each.ref) and each.action != "keep"
    ]


@check(PlannedState)
def unreachable_trees(state: PlannedState) -> Iterator[Finding]:
    version = state.control_plane_version
    if state.intent.command == "gitops" or not version or not _is_validated(state) or not SINCE_1_14.has(version):
        return
    refusals = _refusals(state.before.queues, state.change.releases, tree_rules(state))
    if refusals and _faults(state) <= _faults(state.before):  # `refused_queues` reports a new fault
        name, reason = next(iter(refusals.items()))
        message = f'Volcano would refuse the queue "{name}" in any order of writes: {reason}'
        yield Rule.QUEUE_REFUSED.finding(message, "change the queues of that tree, in the same run, so that it fits")


def _refusals(live: Mapping[str, Queue], releases: Sequence[ReleasePlan], rules: TreeRules) -> dict[str, str]:
    queues, later = dict(live), queues_by_name(written_queues(releases))
    for wanted in filter(None, (queues_by_name(written_queues([each])) for each in releases)):
        for name in wanted:
            del later[name]
        order = write_order(queues, wanted, rules, later)
        if order.refusals:
            return order.refusals
        for write in order.writes:
            queues[write.name] = write.result(queues, wanted)
    return {}


def _faults(state: ClusterState) -> set[tuple[str, frozenset[str]]]:
    return {(each.subject, each.factors) for each in refused_queues(state)}


def _is_validated(state: ClusterState) -> bool:
    return any(each.serves(QUEUE_VALIDATION) for each in state.of_kind(ADMISSION))


@check(PlannedState)
def busy_parents(state: PlannedState) -> Iterator[Finding]:
    """Covers only the queues that `live_work` does not refuse, such as those named by --force-queue."""
    if not _is_validated(state):
        return
    for name in sorted((state.parents - state.before.parents) & state.before.queues.keys()):
        if state.before.queues[name].allocated.get("pods") and (state.forces(name) or name not in state.work):
            message = f'Volcano would refuse a child of the queue "{name}", in which pods are running'
            yield Rule.QUEUE_REFUSED.finding(message, "let them finish or delete them, or choose another parent")
