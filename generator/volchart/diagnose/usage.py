"""Reads the data for `volchart usage`: who uses which resources, and which gangs are pending and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from volchart.diagnose.causes import first_cause
from volchart.diagnose.usage_rows import ROWS, Row, Scope
from volchart.diagnose.waiting_gang import WaitingGang, waiting_gangs
from volchart.errors import Finding, VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.live.reader import Reader
from volchart.live.state import read_state, with_nodes, with_pods
from volchart.live.tenant import with_own_queues, with_own_teams, with_pods_of
from volchart.live.workload_tree import WorkloadTree
from volchart.model import kinds
from volchart.model.pods import Pod
from volchart.model.state import LiveState
from volchart.model.tallies import Gang
from volchart.releases.stack import Stack
from volchart.releases.state import state_of
from volchart.wording import listed

EXPLAINED = 3  # gangs per row; each costs a few requests, and newer gangs mostly have the same cause
_MOST_SORTS = 20


@dataclass(frozen=True)
class Usage:
    by: str
    now: datetime
    rows: list[Row]
    causes: dict[str, Finding | None]  # by a gang's title; None if it has started meanwhile
    notes: list[str]


def read_usage(kube: Kube, by: str, stack: Stack | None = None, namespaces: Sequence[str] = ()) -> Usage:
    """`namespaces` are extra namespaces to read, for a user who may not list pods in the whole cluster."""
    reader = Reader(kube)
    state = read_state(reader, with_own_queues, with_nodes, with_pods)
    if not state.schedulers and not kube.serves(kinds.QUEUE):
        raise VolchartError(f"{kube.target} has no Volcano and no scheduler of volchart's", "check the context")
    if by == "pool" and (state.pods is None or state.nodes is None or not state.knows_all_components):
        hint = "`--by queue`, `team` and `namespace` work with a team member's rights"
        raise VolchartError("`--by pool` needs to list the cluster's nodes, pods and Deployments", hint)
    state = with_own_teams(state, state_of([stack.loaded]).teams if stack and not state.knows_all_components else {})
    scope, notes = Scope(stack.profile.name if stack else ""), []
    if stack and state.knows_all_components and all(each.profile != scope.profile for each in state.schedulers):
        notes.append(f'no scheduler of the profile "{scope.profile}" runs here; check the context, or name no profile')
    if state.pods is None:
        known = [name for team in state.teams.values() for name in team.namespaces]
        known += [name for queue in state.queues.values() for name in queue.namespaces]
        state, read = with_pods_of(reader, state, [kube.namespace, *namespaces, *known])
        if refused := set(namespaces) - read or (not read and {kube.namespace}):
            raise VolchartError(
                f"you may not list pods in {listed(sorted(refused))}", "name a namespace of your team with -n"
            )
        scope = scope._replace(namespaces=read)
        state = replace(state, teams={name: team for name, team in state.teams.items() if read & set(team.namespaces)})
        notes.append(f"you may not list the pods of all namespaces, so only work in {listed(sorted(read))} is counted")
    if any(each.startswith(kinds.POD_GROUP.resource) for each in reader.unread) and scope.namespaces is None:
        notes.append("you may not list PodGroups, so work is counted in a queue only if its pods name one")
    rows = list(ROWS[by](state, scope))
    longest = {str(gang): gang for row in rows for gang in row.tally.gangs[:EXPLAINED]}
    whole = state if scope.namespaces is None else replace(state, pods=None)  # a partial pod list would mislead
    causes = in_parallel(lambda gang: _cause(reader, whole, gang), longest.values())
    return Usage(by, state.now, rows, dict(zip(longest, causes, strict=True)), notes)


def _cause(reader: Reader, state: LiveState, gang: Gang) -> Finding | None:
    """The cause that `why` would give. It reads one pod of each shape, so that a large gang takes few requests."""
    namespace = gang.place.namespace
    samples: dict[str, Manifest | None] = {}

    def sample(pod: Pod) -> Manifest | None:
        sort = repr((bool(pod.node), pod.scheduler, pod.needs, pod.constraints))
        if sort not in samples and len(samples) < _MOST_SORTS:
            samples[sort] = reader.get(kinds.POD, pod.name, namespace)
        return samples.get(sort, next(iter(samples.values())))

    pods = list(filter(None, map(sample, sorted(gang.members, key=lambda pod: bool(pod.node)))))
    group = reader.get(kinds.POD_GROUP, gang.group, namespace) if gang.group else {}
    if not (top := group or next(iter(pods), None)):
        return None
    groups = None if group is None else {gang.group: group} if group else {}
    tree = WorkloadTree(top, [], pods, groups, {gang.group: pods}, [])
    waiting = next(waiting_gangs(tree), None)
    return first_cause(WaitingGang(tree, state, waiting[1], waiting[0], looks_ahead=False)) if waiting else None
