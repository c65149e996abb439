"""Chooses the live queues to import into a profile, and the scheduler that gets each one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from volchart.adopt.queue_entries import Entry, entry_faults, entry_of, fault
from volchart.errors import Finding, VolchartError, suggest
from volchart.model.gitops_owners import gitops_engine
from volchart.model.owners import release_of
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE, Queue, lineage
from volchart.model.state import ClusterState, LiveState
from volchart.profile.model import Profile
from volchart.profile.queues import Queue as DeclaredQueue
from volchart.profile.scheduler_config import scheduler_config
from volchart.profile.schedulers import VolcanoScheduler
from volchart.wording import quoted


class Imported(NamedTuple):
    scheduler: str
    entry: Entry
    moves: bool  # another scheduler serves it now, so `apply` must be told to move it

    @property
    def name(self) -> str:
        return str(self.entry["name"])


@dataclass
class QueueChoice:
    imported: list[Imported] = field(default_factory=list)  # tree by tree, parents first
    skipped: dict[str, str] = field(default_factory=dict)  # the reason for each queue that is left out
    faults: list[Finding] = field(default_factory=list)


def choose_queues(profile: Profile, state: LiveState, names: Sequence[str] = (), scheduler: str = "") -> QueueChoice:
    """With no `names`, choose every queue that this profile can own."""
    own = [each.name for each in profile.volcano_schedulers]
    if scheduler and scheduler not in own:
        raise VolchartError(f'the profile has no Volcano scheduler "{scheduler}"', suggest(scheduler, own))
    named_by_work = defaultdict(set)
    for pod in state.pods or ():
        named_by_work[pod.queue].add(pod.scheduler)
    chooser = _Chooser(profile, state, named_by_work, frozenset(names), scheduler)
    for name in chooser.names:
        if name == ROOT_QUEUE:
            chooser.choice.faults.append(fault(name, "belongs to Volcano and cannot be declared", "leave it out"))
        elif name not in state.queues:
            hint = suggest(name, state.queues.keys() - {ROOT_QUEUE})[:200]
            chooser.choice.faults.append(fault(name, "does not exist in the cluster", hint))
    for tree in _trees(state):
        chooser.take(tree)
    chooser.choice.faults += _new_hierarchies(profile, state, chooser.choice.imported)
    return chooser.choice


def _trees(state: ClusterState) -> list[list[Queue]]:
    lines = (lineage(name, state.queues) for name in state.queues if name != ROOT_QUEUE)
    trees = defaultdict(list)
    for line in sorted(lines, key=lambda line: [each.name for each in reversed(line)]):
        trees[line[-1].name].append(line[0])
    return list(trees.values())


@dataclass
class _Chooser:
    profile: Profile
    state: ClusterState
    named_by_work: Mapping[str, Collection[str]]  # the scheduler names of each queue's pods
    names: frozenset[str]
    scheduler: str
    choice: QueueChoice = field(default_factory=QueueChoice)

    def __post_init__(self) -> None:
        self.own = {each.name: each for each in self.profile.volcano_schedulers}
        self.declared = {queue.name: name for name, each in self.own.items() for queue in each.queues}

    def take(self, tree: list[Queue]) -> None:
        """Import the requested queues of one tree. All queues of a tree must have the same scheduler."""
        asked = [each for each in tree if each.name in self.names or not (self.names or self._is_untouched(each))]
        for queue in (each for each in asked if each.name in self.declared and self.names):
            self.choice.skipped[queue.name] = "is declared already"
        if not (asked := [each for each in asked if self._is_free(each, needed=bool(self.names))]):
            return
        homes = self._homes(tree)
        if len(homes) > 1:
            message = (
                f"its tree or its work is shared by the schedulers {quoted(sorted(homes))}, but it can have only one"
            )
            hint = "move that work, or choose one with --scheduler"
            self.choice.faults.append(fault(asked[0].name, message, hint))
            return
        (home,) = homes
        if home not in self.own:
            reason = f'is served by "{home}", which is not in this profile' if home else "has no scheduler"
            for queue in asked:
                self._leave(queue, reason, "to move it here, pass --scheduler", needed=bool(self.names))
            return
        # The primary also serves undeclared children. Any other scheduler must declare the whole tree.
        needed = {each.name for queue in asked for each in lineage(queue.name, self.state.queues)}
        for queue in (each for each in tree if each.name in needed or home != self.profile.primary_name):
            if self._is_free(queue, needed=True):
                entry = entry_of(queue, self._common_labels(self.own[home]))
                self.choice.faults += entry_faults(queue, entry)
                self.choice.imported.append(Imported(home, entry, self.state.server_of(queue.name) not in ("", home)))

    def _is_untouched(self, queue: Queue) -> bool:
        """Whether this is the queue `default`, unchanged since a scheduler created it. A profile need not list it."""
        return queue.name == DEFAULT_QUEUE and not any(
            value for key, value in entry_of(queue, {}).items() if key != "name"
        )

    def _is_free(self, queue: Queue, *, needed: bool) -> bool:
        if queue.name in self.declared:
            return False
        if queue.profile == self.profile.name:
            return True
        release = release_of(queue.manifest)
        owner = gitops_engine(queue.manifest) or (release and f"the Helm release {release}")
        if owner := f'the profile "{queue.profile}"' if queue.profile else owner:
            hint = f"declare it by hand, remove it there, and apply with --take-over {queue.name}"
            self._leave(queue, f"belongs to {owner}", hint, needed=needed)
        return not owner

    def _leave(self, queue: Queue, reason: str, hint: str, *, needed: bool) -> None:
        if needed:
            self.choice.faults.append(fault(queue.name, reason, hint))
        else:
            self.choice.skipped[queue.name] = reason

    def _homes(self, tree: list[Queue]) -> set[str]:
        """The schedulers that the tree belongs to, going by the profile, then by labels, then by its pods."""
        primary = self.profile.primary_name or self.state.primary
        if tree[0].name == DEFAULT_QUEUE:
            return {primary}
        declared = {self.declared[each.name] for each in tree if each.name in self.declared}
        if self.scheduler:
            return declared | {self.scheduler}
        labelled = {each.scheduler for each in tree if each.scheduler in self.own.keys() | self.state.by_name.keys()}
        working = {self._answering(name) for each in tree for name in self.named_by_work.get(each.name, ())}
        return declared or labelled or working - {""} or {primary}

    def _answering(self, name: str) -> str:
        """The scheduler that serves this `schedulerName`. If several do, only the primary sees undeclared queues."""
        found = [each for each in self.state.volcano_schedulers if name in each.scheduler_names]
        return max(found, key=lambda each: each.primary).scheduler_name if found else ""

    def _common_labels(self, scheduler: VolcanoScheduler) -> dict[str, str]:
        return self.profile.defaults.common_labels | scheduler.common_labels


def _new_hierarchies(profile: Profile, state: ClusterState, imported: Sequence[Imported]) -> Iterator[Finding]:
    """Refuse an import that would turn on the hierarchy, as the default plugins do once a queue has a parent."""
    for scheduler in profile.volcano_schedulers:
        children = [each.name for each in imported if each.scheduler == scheduler.name and "parent" in each.entry]
        live = state.by_name.get(scheduler.name)
        if not children or (live and live.hierarchical):
            continue
        child = DeclaredQueue.model_construct(name=children[0], parent=state.queues[children[0]].parent)
        if scheduler_config(scheduler.model_copy(update={"queues": [child]})) != scheduler_config(scheduler):
            hint = (
                f'first give "{scheduler.name}" `plugins: [{{name: capacity, enableHierarchy: true}}]` '
                "(or `false`, to keep it flat), or name only the queues without a parent"
            )
            for name in children:
                message = f'its parent "{state.queues[name].parent}" would turn on a hierarchy in "{scheduler.name}"'
                yield fault(name, message, hint, "parent")
