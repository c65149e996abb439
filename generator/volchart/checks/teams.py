"""Teams that conflict with what the cluster has, or that it cannot support."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.state import PlannedState
from volchart.model.teams import Team
from volchart.wording import quoted


@check(PlannedState)
def team_clashes(state: PlannedState) -> Iterator[Finding]:
    """Compares with the cluster's teams. `validate` has its own check between profiles, which gives line numbers."""
    others = [team for team in state.before.teams.values() if team.profile != state.intent.profile]
    staying = [team for team in others if state.by_name.get(team.scheduler) not in (None, *state.own)]
    names = {team.name: team for team in staying}
    namespaces = {namespace: team for team in staying for namespace in team.namespaces}
    for team in (each for each in state.teams.values() if each.profile == state.intent.profile):
        if rival := names.get(team.name):
            message = f'the profile "{rival.profile}" has a team "{team.name}" already'
            yield Rule.TEAM_CLASH.finding(message, "rename this one, or remove it there first")
        for namespace in team.namespaces:
            if rival := namespaces.get(namespace):
                message = (
                    f'{_title(namespace, team)} belongs to the team "{rival.name}" of the profile "{rival.profile}"'
                )
                yield Rule.TEAM_CLASH.finding(message, "give it to one team")


@check(PlannedState)
def taken_namespaces(state: PlannedState) -> Iterator[Finding]:
    """The change may add either side of the conflict: the team, or the component or route."""
    homes = {each.namespace: each for each in state.components}
    for namespace, team in state.team_by_namespace.items():
        router = state.by_name.get(state.routes.get(namespace, ""))
        if (home := homes.get(namespace)) and state.intent.profile in (team.profile, home.profile):
            message = f"{_title(namespace, team)} holds {home}, whose pods no team may block"
            hint = "give the team another" if team.profile == state.intent.profile else "choose another `namespace`"
            yield Rule.TEAM_CLASH.finding(message, hint)
        elif (
            router
            and router.scheduler_name != team.scheduler
            and state.intent.profile in (team.profile, router.profile)
        ):
            message = f'{_title(namespace, team)} is routed to "{router.scheduler_name}"'
            yield Rule.TEAM_CLASH.finding(message, "remove it from that `route`, or set the team's `scheduler`")


def _title(namespace: str, team: Team) -> str:
    return f'the namespace "{namespace}" of the team "{team.name}"'


@check(PlannedState)
def unplaced_teams(state: PlannedState) -> Iterator[Finding]:
    if names := [team.name for team in state.changed_teams if not team.placed]:
        message = (
            f"this cluster serves no MutatingAdmissionPolicy, so work of {quoted(names)} that names no queue is refused"
        )
        yield Rule.TEAMS_NOT_PLACED.finding(message, "`volchart lint --fix` adds the lines to the teams' manifests")
