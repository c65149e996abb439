"""Rules for the teams of one profile. Conflicts between two teams are found in `releases.collisions`."""

from collections.abc import Iterator
from itertools import count

from volchart.checks.rules import Rule
from volchart.errors import MOST_GUESSES, Finding, KeyPath, closest, error, suggest
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.model.schedulers import plugins_of
from volchart.profile.model import Profile
from volchart.profile.queues import Queue, allowed_namespaces, ancestors, declared_state
from volchart.profile.scheduler_config import scheduler_config
from volchart.profile.schedulers import VolcanoScheduler
from volchart.profile.teams import Team

_EVERYONE = ("system:unauthenticated", "system:authenticated", "system:serviceaccounts")


def check_teams(profile: Profile) -> Iterator[Finding]:
    if profile.teams and profile.has("teams"):
        yield from _TeamRules(profile).findings()


class _TeamRules:
    """Indexes the profile once, so that the checks take linear time in the number of teams."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.schedulers = {each.name: each for each in profile.volcano_schedulers}
        self.queues = {queue.name: queue for each in self.schedulers.values() for queue in each.queues}
        self.parents = {ROOT_QUEUE, *(queue.parent for queue in self.queues.values())}
        self.team_of = {queue.name: team.name for team in profile.teams for queue in team.queues}
        self.first_come_first_served = {
            name
            for name, each in self.schedulers.items()
            if len(profile.teams_of(each)) > 1 and "proportion" not in plugins_of(scheduler_config(each))
        }
        self.guesses = count()
        self.allowed: dict[str, set[str]] = {}

    def findings(self) -> Iterator[Finding]:
        for index, team in enumerate(self.profile.teams):
            at = ("teams", index)
            yield from _lists(team, at)
            if scheduler := self.schedulers.get(self.profile.scheduler_name_of(team) or ""):
                yield from self._own_queues(team, at)
                yield from self._shared_queues(team, scheduler, at)
                yield from self._unbounded(team, scheduler, at)
                if self.profile.ownership_of(scheduler).enforce == "none":
                    message = f'the team "{team.name}" is not confined, because "{scheduler.name}" has `enforce: none`'
                    yield Rule.NOT_ENFORCED.at(at, message, "set `ownership.enforce` to deny or warn")
            else:
                yield self._no_scheduler(team, (*at, "scheduler"))
        for index, each in enumerate(self.profile.all_schedulers):
            for number, queue in enumerate(each.queues if isinstance(each, VolcanoScheduler) else ()):
                yield from self._under_a_team(queue, ("schedulers", index, "queues", number, "parent"))

    def _no_scheduler(self, team: Team, at: KeyPath) -> Finding:
        known = self.schedulers if next(self.guesses) < MOST_GUESSES else ()
        choices = suggest(team.scheduler or "", known) or "name a Volcano scheduler that is in `schedulers`"
        if not team.scheduler:
            return error(at, "is required, as this profile has no primary scheduler", choices)
        if any(each.name == team.scheduler for each in self.profile.all_schedulers):
            return error(at, f'"{team.scheduler}" is not a Volcano scheduler, so it has no queues', choices)
        return error(at, f'this profile has no scheduler "{team.scheduler}"', choices)

    def _own_queues(self, team: Team, at: KeyPath) -> Iterator[Finding]:
        if not team.usable_queues:
            yield error((*at, "queues"), "a team needs a queue", f"add `queues: [{{name: {team.name}}}]`")
        elif team.queues and team.queues[0].name in self.parents and team.queues[0].name != ROOT_QUEUE:
            message = (
                f'the first queue is the team\'s default, but "{team.queues[0].name}" is a parent and takes no work'
            )
            yield error((*at, "queues", 0), message, "list one of its children first")
        usable = [self.queues[name] for name in team.usable_queues if name in self.queues and name not in self.parents]
        still_open = [each.name for each in usable if not declared_state(each, self.queues).endswith("closed")]
        if still_open and usable[0].name == team.usable_queues[0] != still_open[0]:
            message = f'the team\'s default queue "{usable[0].name}" is closed, so work that names no queue is refused'
            yield Rule.CLOSED_DEFAULT.at(at, message, f'list "{still_open[0]}" first')
        for number, queue in enumerate(team.queues):
            if queue.given("namespaces"):
                hint = "remove it; to share a queue, declare it on a scheduler and list it in `sharedQueues`"
                yield error(
                    (*at, "queues", number, "namespaces"), "a team's queue always has the team's namespaces", hint
                )
            if queue.name == DEFAULT_QUEUE:
                hint = "choose another name, or list it in `sharedQueues`"
                yield error((*at, "queues", number, "name"), 'no team may own "default"', hint)

    def _unbounded(self, team: Team, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
        if not team.queues or scheduler.name not in self.first_come_first_served:
            return
        default, reclaims = team.queues[0], any(each.endswith("reclaim") for each in scheduler.actions)
        line = (default, *ancestors(default, self.queues))
        if not any(each.capability or (each.deserved and reclaims) for each in line):
            message = f'"{default.name}" can fill the pool of "{scheduler.name}", and other teams then get nothing'
            yield Rule.UNBOUNDED_TEAM.at(
                (*at, "queues", 0), message, "give it a `capability`, or `deserved` with the action reclaim"
            )

    def _under_a_team(self, queue: Queue, at: KeyPath) -> Iterator[Finding]:
        if (team := self.team_of.get(queue.parent)) and team != self.team_of.get(queue.name):
            hint = "declare this queue in that team, or choose another parent"
            yield error(at, f'the parent "{queue.parent}" belongs to the team "{team}"', hint)

    def _shared_queues(self, team: Team, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
        for number, name in enumerate(team.shared_queues):
            where = (*at, "sharedQueues", number)
            if self.team_of.get(name) == team.name:
                yield error(where, f'"{name}" is the team\'s own queue', "remove it here")
            elif name in self.team_of:
                message = f'"{name}" belongs to the team "{self.team_of[name]}", and other teams may not use it'
                yield error(where, message, "to share it, declare it on a scheduler")
            elif name in self.parents:
                yield error(where, f'"{name}" is a parent queue, which takes no work', "list its children")
            elif name not in self.queues and name != DEFAULT_QUEUE:
                yield self._unknown_queue(name, where)
            elif (allowed := self._allowed(name)) and (barred := sorted(set(team.namespaces) - allowed)):
                message = f'"{name}" takes no work from the namespace "{barred[0]}"'
                yield error(where, message, "add the team's namespaces to that queue's `namespaces`")
        if team.shared_queues and not team.queues and self.profile.owner_of(team.shared_queues[0]) is not scheduler:
            message = f'the team\'s default queue "{team.shared_queues[0]}" does not belong to "{scheduler.name}"'
            yield error((*at, "sharedQueues", 0), message, "list a queue of that scheduler first, or set `scheduler`")

    def _allowed(self, name: str) -> set[str]:
        if name not in self.allowed:
            self.allowed[name] = set(allowed_namespaces(self.queues[name], self.queues) if name in self.queues else ())
        return self.allowed[name]

    def _unknown_queue(self, name: str, at: KeyPath) -> Finding:
        """A scheduler-only profile gets only a warning, because its cluster can have queues that it does not list."""
        match = closest(name, self.queues) if next(self.guesses) < MOST_GUESSES else None
        whole = self.profile.type == "full-stack"
        otherwise = "declare it on a scheduler" if whole else "check that the cluster has it"
        hint = f'did you mean "{match}"?' if match else otherwise
        return (error if whole else Rule.UNDECLARED_QUEUE.at)(at, f'this profile has no queue "{name}"', hint)


def _lists(team: Team, at: KeyPath) -> Iterator[Finding]:
    for number, namespace in enumerate(team.namespaces):
        if namespace.startswith("kube-"):
            message = f'the namespace "{namespace}" belongs to Kubernetes, and must always be able to start pods'
            yield error((*at, "namespaces", number), message, "give the team another namespace")
    for number, group in enumerate(team.groups):
        if group in _EVERYONE:
            message = f'"{group}" would let everyone run work in the team\'s namespaces'
            yield error((*at, "groups", number), message, "name the team's own group")
