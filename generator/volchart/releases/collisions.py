"""Checking that no two releases share a name, an object, a selector, a queue or a team."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from volchart.errors import Finding, Location
from volchart.profile.load import LoadedProfile
from volchart.profile.schedulers import VolcanoScheduler
from volchart.releases.model import PodClaim, Release

_RENAME = "give one of them another `name`, `namespace` or `fullnameOverride`"


class _Claim(NamedTuple):
    what: str
    owner: str
    location: Location
    hint: str


def collisions(profiles: Sequence[LoadedProfile], releases: Sequence[Release]) -> Iterator[Finding]:
    """Check all the profiles of one cluster, and all their releases, together."""
    yield from _claimed_twice(claim for loaded in profiles for claim in _declared(loaded))
    yield from _team_namespaces(profiles, releases)
    # Releases with the same name collide in every object, and the duplicate name is already reported.
    distinct = list({release.name: release for release in reversed(releases)}.values())[::-1]
    # One wrong name makes a dozen objects collide, so report only the first for each location.
    yield from {each.location: each for each in reversed(list(_claimed_twice(_rendered(distinct))))}.values()
    yield from _selectors(distinct)


def _declared(loaded: LoadedProfile) -> Iterator[_Claim]:
    profile, owner = loaded.profile, f'the profile "{loaded.profile.name}"'
    yield _Claim(f'the name "{profile.name}"', "a profile", loaded.where("name"), "give each profile its own name")
    for section, what in (("crds", "the CRD release"), ("controller", "the control plane")):
        if profile.has(section):
            yield _Claim(
                what, owner, loaded.where("type"), "a cluster has one; make the other a scheduler-only profile"
            )
    for index, scheduler in enumerate(profile.all_schedulers):
        at = ("schedulers", index)
        yield _Claim(f'the scheduler name "{scheduler.name}"', owner, loaded.where(*at, "name"), "rename one of them")
        if isinstance(scheduler, VolcanoScheduler):
            yield from _declared_by(loaded, scheduler, index)
    for index, team in enumerate(profile.teams):
        yield _Claim(f'the team name "{team.name}"', owner, loaded.where("teams", index, "name"), "rename one of them")
        for namespace, where in _namespaces_of(loaded, index).items():
            yield _Claim(f'the namespace "{namespace}"', f'the team "{team.name}"', where, "give it to one team")


def _namespaces_of(loaded: LoadedProfile, team: int) -> dict[str, Location]:
    names = loaded.profile.teams[team].namespaces
    return {name: loaded.where("teams", team, "namespaces", number) for number, name in enumerate(names)}


def _team_namespaces(profiles: Sequence[LoadedProfile], releases: Sequence[Release]) -> Iterator[Finding]:
    """A team's namespace may contain no release, and may be routed only to the team's scheduler."""
    homes = {release.namespace: release.name for release in releases}
    routes = {
        namespace: scheduler.name
        for loaded in profiles
        for scheduler in loaded.profile.volcano_schedulers
        for namespace in (scheduler.route.namespaces if scheduler.route else [])
    }
    for loaded in profiles:
        for index, team in enumerate(loaded.profile.teams):
            for name, where in _namespaces_of(loaded, index).items():
                if name in homes:
                    message = f'the namespace "{name}" holds the release "{homes[name]}", whose pods no team may block'
                    yield Finding(where, message, "give the team another namespace")
                elif name in routes and routes[name] != loaded.profile.scheduler_name_of(team):
                    message = f'the namespace "{name}" is routed to "{routes[name]}", not to the team\'s scheduler'
                    yield Finding(where, message, "remove it from that `route`, or set the team's `scheduler`")


def _declared_by(loaded: LoadedProfile, scheduler: VolcanoScheduler, index: int) -> Iterator[_Claim]:
    owner, at = f'the scheduler "{scheduler.name}"', ("schedulers", index)
    for number, queue in enumerate(scheduler.queues):
        path = (*at, "queues", number, "name")
        match loaded.profile.as_written(path):
            case ("teams", int(team), *_):
                claimant = f'the team "{loaded.profile.teams[team].name}"'
            case _:
                claimant = owner
        hint = "a queue has one owner, so keep only one of the two entries, or rename one"
        yield _Claim(f'the queue "{queue.name}"', claimant, loaded.where(*path), hint)
    for namespace in dict.fromkeys(scheduler.route.namespaces if scheduler.route else []):
        where = loaded.where(*at, "route", "namespaces")
        yield _Claim(f'the route from "{namespace}"', owner, where, "route a namespace to one scheduler")


def _rendered(releases: Iterable[Release]) -> Iterator[_Claim]:
    for release in releases:
        owner = f'the release "{release.name}"'
        for ref in dict.fromkeys(release.claims.objects):  # two teams with the same name are already reported
            if ref.kind != "Queue":
                yield _Claim(f"the {ref}", owner, release.origin, _RENAME)


def _claimed_twice(claims: Iterable[_Claim]) -> Iterator[Finding]:
    firsts: dict[str, _Claim] = {}
    for claim in claims:
        if (first := firsts.setdefault(claim.what, claim)) is not claim:
            message = f"{claim.what} is claimed by {claim.owner} here, and by {first.owner} at {_line(first.location)}"
            yield Finding(claim.location, message, claim.hint)


def _line(location: Location) -> str:
    return str(Location(location.file, location.line))


def _selectors(releases: Iterable[Release]) -> Iterator[Finding]:
    pods = [(release, pod) for release in releases for pod in release.claims.pods]
    by_label: dict[tuple[str, str, str], list[tuple[Release, PodClaim]]] = defaultdict(list)
    for release, pod in pods:
        for key, value in pod.labels.items():
            by_label[release.namespace, key, value].append((release, pod))
    reported = set()
    for release, pod in pods:
        for other_release, other in by_label[release.namespace, *next(iter(pod.selector.items()))]:
            pair = frozenset((id(pod), id(other)))
            if other is not pod and pod.selector.items() <= other.labels.items() and pair not in reported:
                reported.add(pair)
                selector = ",".join(f"{key}={value}" for key, value in pod.selector.items())
                message = (
                    f'the selector {selector} of {pod.deployment} in the release "{release.name}" also matches the '
                    f'pods of {other.deployment} in "{other_release.name}" at {_line(other_release.origin)}'
                )
                yield Finding(release.origin, message, "give each its own `selectorLabels`, or its own namespace")
