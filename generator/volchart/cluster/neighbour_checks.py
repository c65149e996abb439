"""How the profile's schedulers and the live ones beside them would disturb and see each other."""

from collections.abc import Iterable, Iterator

from volchart.cluster.live_schedulers import LiveScheduler
from volchart.cluster.outcome import Outcome
from volchart.cluster.plan import Caution, Concern, Note, Obstacle
from volchart.cluster.wording import counted, listed, quoted
from volchart.files.manifests import Manifest
from volchart.profile.isolation import Leak, SchedulerTraits, leaks, overlaps


def neighbour_concerns(outcome: Outcome) -> Iterator[Concern]:
    own = [each for each in outcome.own_schedulers if each.volcano]
    names = {each.name for each in own}
    others = [each for each in outcome.other_schedulers if each.volcano and each.name not in names]
    yield from _leaks(outcome, own, others)
    yield from _overlaps(outcome, own, others)
    for scheduler in own:
        if neighbours := [each for each in own + others if each is not scheduler]:
            yield _visibility(outcome, scheduler, neighbours)


def _traits(schedulers: Iterable[LiveScheduler], queues: dict[str, Manifest]) -> list[SchedulerTraits]:
    return [each.traits(queues.values()) for each in schedulers]


def _leaks(outcome: Outcome, own: list[LiveScheduler], others: list[LiveScheduler]) -> Iterator[Concern]:
    """Only a leak that this change opens, and that a profile can close, stands in the way."""
    mine, theirs = _traits(own, outcome.queues), _traits(others, outcome.queues)
    found = _leaks_between(mine, theirs)
    if not found:
        return
    live = _traits((each for each in outcome.seen.schedulers if each.volcano), outcome.seen.queues)
    names = {each.name for each in mine}
    existing = _leaks_between([each for each in live if each.name in names], [e for e in live if e.name not in names])
    unmanaged = {each.name: each for each in others if not each.profile}
    for key, leak in found.items():
        if leak.cause != "guarantee" and (neighbour := unmanaged.get(leak.scheduler)):
            hint = f"change the config of {neighbour.program}, or adopt it and set `ownership.view: private`"
            yield Caution("leak", leak.message, hint)
        elif leak.cause == "guarantee" and leak.other in unmanaged:
            hint = f'use `deserved` alone, or adopt "{leak.other}" and set `ownership.view: private` on it'
            yield (Caution if key in existing else Obstacle)("leak", leak.message, hint)
        else:
            yield (Caution if key in existing else Obstacle)("leak", leak.message, leak.hint)


def _leaks_between(mine: list[SchedulerTraits], theirs: list[SchedulerTraits]) -> dict[tuple[str, ...], Leak]:
    """Those in which one of `mine` has a part."""
    found: dict[tuple[str, ...], Leak] = {}
    for group in (mine, *([one, other] for one in mine for other in theirs)):
        for leak in leaks(group):
            victim = leak.other if leak.cause == "guarantee" else ""
            found.setdefault((leak.cause, leak.scheduler, leak.queue, victim), leak)
    return found


def _overlaps(outcome: Outcome, own: list[LiveScheduler], others: list[LiveScheduler]) -> Iterator[Concern]:
    """Within a profile, `validate` has said so already."""
    for scheduler in own:
        for other in others:
            for overlap in overlaps([other.traits(), scheduler.traits()]):
                if _shared_nodes(outcome, scheduler, other) or not outcome.seen.nodes:
                    yield Caution("pool-overlap", overlap.message, overlap.hint)


def _shared_nodes(outcome: Outcome, one: LiveScheduler, other: LiveScheduler) -> int:
    return sum(one.in_pool(node.labels) and other.in_pool(node.labels) for node in outcome.seen.nodes)


def _visibility(outcome: Outcome, scheduler: LiveScheduler, neighbours: list[LiveScheduler]) -> Note:
    watchers = [each.name for each in neighbours if not each.private]
    pool = [node.labels for node in outcome.seen.nodes if scheduler.in_pool(node.labels)]
    sharers = [
        f'"{each.name}" ({counted(count, "node")})' if count else f'"{each.name}" (it has no pool)'
        for each in neighbours
        if (count := sum(map(each.in_pool, pool))) or not each.pool
    ]
    queues = f"its queues are seen by {quoted(watchers)}" if watchers else "no other scheduler sees its queues"
    nodes = f"its nodes are seen by {listed(sharers)}" if sharers else "no other Volcano scheduler sees its nodes"
    return Note("visibility", f'scheduler "{scheduler.name}": {queues}, and {nodes}')
