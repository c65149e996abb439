"""The values and claims that a scheduler's teams add to its release."""

from collections.abc import Iterator

from volchart.model.objects import ObjectRef
from volchart.profile.model import Profile
from volchart.profile.queues import Queue, ancestors
from volchart.profile.schedulers import VolcanoScheduler
from volchart.profile.teams import Team
from volchart.releases.components import RBAC
from volchart.releases.values import TeamValues


def team_values(profile: Profile, scheduler: VolcanoScheduler) -> list[TeamValues]:
    queues = {queue.name: queue for queue in scheduler.queues}
    teams = sorted(profile.teams_of(scheduler), key=lambda team: team.name)
    return [_team(profile, scheduler, team, queues) for team in teams]


def _team(profile: Profile, scheduler: VolcanoScheduler, team: Team, queues: dict[str, Queue]) -> TeamValues:
    parents = {each.name for name in team.usable_queues if name in queues for each in ancestors(queues[name], queues)}
    owners = filter(None, map(profile.owner_of, team.shared_queues))
    return TeamValues(
        name=team.name,
        namespaces=sorted(set(team.namespaces)),
        queues=[queue.name for queue in team.queues],
        shared_queues=list(dict.fromkeys(team.shared_queues)),
        parent_queues=sorted(parents - set(team.usable_queues)),
        other_schedulers=sorted({owner.name for owner in owners} - {scheduler.name}),
        capture=team.capture,
        groups=sorted(set(team.groups)),
    )


def team_objects(teams: list[TeamValues], release: str, namespace: str) -> Iterator[ObjectRef]:
    if any(team.groups for team in teams):
        yield ObjectRef(RBAC, "ClusterRole", "", f"{release}-teams")
        yield from (ObjectRef(RBAC, kind, "", f"{release}-observers") for kind in ("ClusterRole", "ClusterRoleBinding"))
    for team in teams:
        name = f"{release}-team-{team.name}"
        yield ObjectRef("", "ConfigMap", namespace, name)
        if team.groups:
            yield from (ObjectRef(RBAC, kind, "", name) for kind in ("ClusterRole", "ClusterRoleBinding"))
            yield from (ObjectRef(RBAC, "RoleBinding", each, name) for each in team.namespaces)
