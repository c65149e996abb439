"""Teams that do not fit the cluster."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.state import PlannedState
from volchart.wording import quoted


@check(PlannedState)
def team_clashes(state: PlannedState) -> Iterator[Finding]:
    """Between profiles that `validate` is given together, the collision check finds these with their lines."""
    others = [team for team in state.before.teams.values() if team.profile != state.intent.profile]
    staying = [team for team in others if state.by_name.get(team.scheduler) not in (None, *state.own)]
    names = {team.name: team for team in staying}
    namespaces = {namespace: team for team in staying for namespace in team.namespaces}
    homes = {each.namespace: each for each in state.components}
    for team in (each for each in state.teams.values() if each.profile == state.intent.profile):
        if rival := names.get(team.name):
            message = f'the profile "{rival.profile}" has a team "{team.name}" already'
            yield Rule.TEAM_CLASH.finding(message, "rename this one, or remove it there first")
        for namespace in team.namespaces:
            mine = f'the namespace "{namespace}" of the team "{team.name}"'
            if rival := namespaces.get(namespace):
                message = f'{mine} belongs to the team "{rival.name}" of the profile "{rival.profile}"'
                yield Rule.TEAM_CLASH.finding(message, "give it to one team")
            elif namespace in homes:
                message = f"{mine} holds {homes[namespace]}, whose pods no team may block"
                yield Rule.TEAM_CLASH.finding(message, "give the team another")
            elif state.routes.get(namespace, team.scheduler) != team.scheduler:
                message = f'{mine} is routed to "{state.routes[namespace]}"'
                yield Rule.TEAM_CLASH.finding(message, "remove it from that `route`, or set the team's `scheduler`")


@check(PlannedState)
def unplaced_teams(state: PlannedState) -> Iterator[Finding]:
    if names := [team.name for team in state.changed_teams if not team.placed]:
        message = (
            f"this cluster serves no MutatingAdmissionPolicy, so work of {quoted(names)} that names no queue is refused"
        )
        yield Rule.TEAMS_NOT_PLACED.finding(message, "`volchart lint --fix` adds the lines to the teams' manifests")
