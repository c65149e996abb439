"""How schedulers in one cluster disturb each other. The same rules judge profiles and live neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

from semver import Version

from volchart.catalog.versions import SINCE_1_14_2
from volchart.profile.model import Profile
from volchart.profile.scheduler_config import QUOTA_PLUGINS, plugins_of, scheduler_config
from volchart.profile.schedulers import KubeScheduler, VolcanoScheduler


@dataclass(frozen=True)
class SchedulerTraits:
    name: str
    volcano: bool = True  # False for a kube-scheduler, which has a pool and nothing else here
    private: bool = False
    plugins: frozenset[str] = frozenset()
    hierarchical: bool = False
    guarantees: tuple[str, ...] = ()  # its queues that have one
    pool: frozenset[tuple[str, str]] = frozenset()  # label and value; a node needs any one. Empty: every node
    version: Version | None = None


class Leak(NamedTuple):
    cause: Literal["proportion", "overcommit", "hierarchy", "guarantee"]
    scheduler: str  # whose setting it is
    other: str
    queue: str  # for a guarantee
    message: str
    hint: str


class Overlap(NamedTuple):
    scheduler: str
    other: str
    message: str
    hint: str


def traits_of(profile: Profile, scheduler: VolcanoScheduler | KubeScheduler) -> SchedulerTraits:
    nodes = scheduler.node_pool
    pool = frozenset((nodes.label, value) for value in nodes.values) if nodes else frozenset()
    if isinstance(scheduler, KubeScheduler):
        return SchedulerTraits(scheduler.name, volcano=False, pool=pool)
    plugins = plugins_of(scheduler_config(scheduler))
    return SchedulerTraits(
        scheduler.name,
        private=profile.ownership_of(scheduler).view == "private",
        plugins=frozenset(plugins),
        hierarchical=bool(plugins.get("capacity", {}).get("enableHierarchy")),
        guarantees=tuple(queue.name for queue in scheduler.queues if queue.guaranteed),
        pool=pool,
        version=profile.volcano_version,
    )


def leaks(schedulers: Sequence[SchedulerTraits]) -> Iterator[Leak]:
    """Settings through which one Volcano scheduler's work or reservations shrink another's quota."""
    volcanoes = [each for each in schedulers if each.volcano]
    exposed = [each for each in volcanoes if not each.private]
    for each in exposed:
        if other := next((neighbour.name for neighbour in volcanoes if neighbour.name != each.name), None):
            yield from _own_leaks(each, other)
    for each in volcanoes:
        if not each.guarantees:
            continue
        victims = [other.name for other in exposed if other.name != each.name and other.plugins & set(QUOTA_PLUGINS)]
        names = ", ".join(f'"{name}"' for name in victims[:3]) + (" and others" if len(victims) > 3 else "")
        for queue in each.guarantees if victims else ():
            message = f'the guarantee of "{queue}" would also be taken out of the nodes of {names}'
            hint = f"set `ownership.view: private` on {names}, or use `deserved` alone"
            yield Leak("guarantee", each.name, victims[0], queue, message, hint)


def _own_leaks(each: SchedulerTraits, other: str) -> Iterator[Leak]:
    go_private = f'set `ownership.view: private` on "{each.name}"'
    if "proportion" in each.plugins:
        message = f'`proportion` would share out the nodes of "{each.name}" among the queues of "{other}" too'
        yield Leak("proportion", each.name, other, "", message, f"{go_private}, or use `capacity`")
    if "overcommit" in each.plugins:
        message = f'`overcommit` would count the backlog of "{other}" against the nodes of "{each.name}"'
        yield Leak("overcommit", each.name, other, "", message, f"{go_private}, or remove that plugin")
    if each.hierarchical and each.version and not SINCE_1_14_2.has(each.version):
        message = f'in Volcano {each.version} a queue hierarchy counts the pods of "{other}" against "{each.name}"'
        hint = "use Volcano 1.14.2 or later, flatten the queues, or make it a primary with `ownership.view: private`"
        yield Leak("hierarchy", each.name, other, "", message, hint)


def overlaps(schedulers: Sequence[SchedulerTraits]) -> Iterator[Overlap]:
    """Schedulers that may hand out the same node, each named once. Only different values of one label rule it out."""
    labels = {each.name: {label for label, _ in each.pool} for each in schedulers}
    reported = set()
    for first, second in combinations(schedulers, 2):
        if second.name in reported:
            continue
        same_label = len(labels[first.name]) == 1 and labels[first.name] == labels[second.name]
        # A kube-scheduler without a pool stands in for the default scheduler, which is on every node anyway.
        stand_in = not (first.volcano or first.pool) or not (second.volcano or second.pool)
        if first.name != second.name and not stand_in and not (same_label and first.pool.isdisjoint(second.pool)):
            reported.add(second.name)
            message = f'the node pools of "{second.name}" and "{first.name}" may overlap, so both may fill one node'
            yield Overlap(
                second.name, first.name, message, "give each a `nodePool`, with different values of one label"
            )
