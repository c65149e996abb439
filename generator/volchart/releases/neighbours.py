"""How the schedulers of one cluster's profiles disturb each other, each finding at its line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from volchart.catalog.versions import SINCE_1_13
from volchart.errors import Finding, Location, Severity
from volchart.profile.isolation import Leak, SchedulerTraits, leaks, overlaps, traits_of
from volchart.profile.load import LoadedProfile
from volchart.profile.schedulers import KubeScheduler, VolcanoScheduler

# What a scheduler-only profile is installed beside, until `plan` can look.
_ASSUMED = SchedulerTraits("volcano", plugins=frozenset({"capacity"}))


class _Member(NamedTuple):
    loaded: LoadedProfile
    position: int
    scheduler: VolcanoScheduler | KubeScheduler
    traits: SchedulerTraits

    def where(self, *keys: str | int) -> Location:
        return self.loaded.where("schedulers", self.position, *keys)


def disturbances(profiles: Sequence[LoadedProfile]) -> Iterator[Finding]:
    members = {
        scheduler.name: _Member(loaded, index, scheduler, traits_of(loaded.profile, scheduler))
        for loaded in profiles
        for index, scheduler in enumerate(loaded.profile.all_schedulers)
    }
    traits = [member.traits for member in members.values()]
    certain = list(leaks(traits))
    yield from (_leak(members[leak.scheduler], leak, "error") for leak in certain)
    joins_another = all(each.profile.type == "scheduler-only" and not each.profile.primary_name for each in profiles)
    if joins_another and not certain and _ASSUMED.name not in members:
        yield from (_leak(members[leak.scheduler], leak, "warning") for leak in leaks([*traits, _ASSUMED]))
    for overlap in overlaps(traits):
        yield Finding(members[overlap.scheduler].where("nodePool"), overlap.message, overlap.hint, "warning")
    yield from _shared_view([member for member in members.values() if member.traits.volcano])


def _leak(member: _Member, leak: Leak, severity: Severity) -> Finding:
    scheduler = member.scheduler
    assert isinstance(scheduler, VolcanoScheduler)
    if leak.cause == "guarantee":
        location = member.where("queues", [queue.name for queue in scheduler.queues].index(leak.queue), "guarantee")
    elif leak.cause == "hierarchy" and not (scheduler.tiers or scheduler.plugins):
        location = member.where("queues")
    else:
        location = member.where("tiers" if scheduler.tiers else "plugins")
    return Finding(location, leak.message, leak.hint, severity)


def _shared_view(volcanoes: list[_Member]) -> Iterator[Finding]:
    exposed = [member for member in volcanoes if not member.traits.private]
    for member in exposed if len(volcanoes) > 1 else ():
        scheduler, go_private = member.scheduler, f'set `ownership.view: private` on "{member.scheduler.name}"'
        assert isinstance(scheduler, VolcanoScheduler)
        if (scheduler.node_pool and scheduler.node_pool.autoscaled) or "enqueue" not in scheduler.actions:
            key = "nodePool" if "enqueue" in scheduler.actions else "actions"
            message = f'"{scheduler.name}" would also enqueue other schedulers\' jobs, and so make their pods early'
            yield Finding(member.where(key), message, go_private, "warning")
    old = [member for member in exposed if member.traits.version and not SINCE_1_13.has(member.traits.version)]
    if len(old) > 1:
        message = "in Volcano 1.12, schedulers that share a view keep overwriting each other's totals on the root queue"
        hint = "use 1.13 or later, or `ownership.view: private`"
        yield Finding(old[1].loaded.where("volcano", "version"), message, hint, "warning")
