"""Checks a workload against the policies of its namespace's team, and against the policies of dedicated pools."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding
from volchart.files.manifests import Manifest
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.fields import dotted, list_at, text_at
from volchart.model.labels import DEDICATED, QUEUE_ANNOTATION
from volchart.model.objects import controller_of, is_finished, namespace_of, title_of, uid_of
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.state import ClusterState, PlannedState
from volchart.model.teams import Team
from volchart.wording import listed
from volchart.workloads.admission import breaches, scheduler_for
from volchart.workloads.kinds import kind_of, read_workload
from volchart.workloads.model import PodRole, Workload, group_of, setting
from volchart.workloads.operators import with_volcano_support

# The policies check the templates of these controllers, and admit their pods unchecked.
_COPYING_CONTROLLERS = ("ReplicaSet", "StatefulSet", "DaemonSet", "Job", "ReplicationController", "Node")


def placed_in_team(
    workload: Workload, roles: Sequence[PodRole], state: ClusterState, namespace: str
) -> tuple[list[Finding], list[PodRole]]:
    """The findings of the team's policies, and the roles as they are after the team's defaults have been applied."""
    if not (team := state.team_by_namespace.get(namespace)):
        return [], list(roles)
    if team.captures_all:
        # KubeRay takes its PodGroup's queue from a label, and never from the pods' templates.
        roles = with_volcano_support(workload.manifest, roles)
    faults, placed = [], []
    for role in roles:
        edits = _missing_settings(workload, role, team, state)
        if edits and not _policy_places(workload, role, team, state):
            faults.append(_other_scheduler(team, scheduler_for(role, workload.namespace, state), edits))
        # The mutating policy changes an operator's pods, and leaves the operator's own object as it is.
        elif edits and not (team.placed and (kind := kind_of(workload.manifest)) and not kind.policed):
            faults.append(_unplaced(team, edits))
        values = {edit.path: edit.value for edit in edits}
        # A scheduler that an operator sets has no field of its own, and its path may be that of the queue.
        settings = {key: getattr(role, key) for key in (("queue",) if role.operator else ("queue", "scheduler"))}
        role = replace(role, **{key: it._replace(value=values.get(it.path, it.value)) for key, it in settings.items()})
        faults += _bypasses(workload, role, team, state)
        placed.append(role)
    return faults, placed


def _is_captured(workload: Workload, team: Team) -> bool:
    return team.captures_all and workload.kind != "DaemonSet"


def _leads_to_volcano(name: str, state: ClusterState) -> bool:
    return state.by_name[name].volcano if name in state.by_name else name in ("", VOLCANO)


def _is_volcano_kind(workload: Workload) -> bool:
    return group_of(workload.manifest).endswith(".volcano.sh")


def _policy_places(workload: Workload, role: PodRole, team: Team, state: ClusterState) -> bool:
    """Whether the mutating policy sets the queue of these pods.

    It does so for pods that name the team's scheduler or the primary, and for plain pods if the team captures all pods.
    """
    name = scheduler_for(role, workload.namespace, state)
    if name == DEFAULT_SCHEDULER:
        return not _is_volcano_kind(workload)
    known = filter(None, map(state.by_name.get, (team.scheduler, state.primary)))
    return name in ("", VOLCANO) or any(name in each.scheduler_names for each in known)


def _missing_settings(workload: Workload, role: PodRole, team: Team, state: ClusterState) -> list[Edit]:
    name = scheduler_for(role, workload.namespace, state)
    captured = name == DEFAULT_SCHEDULER and _is_captured(workload, team)
    if not (captured or _leads_to_volcano(name, state) or _is_volcano_kind(workload)):
        return []
    # The CRDs write `default` where no queue is given.
    unset = ("", DEFAULT_QUEUE) if _is_volcano_kind(workload) else ("",)
    may_use_default = DEFAULT_QUEUE in team.usable_queues and not any(breaches(state, name, DEFAULT_QUEUE, ""))
    needs_queue = not role.group and role.queue.value in unset and (captured or not may_use_default)
    edits = [Edit(role.queue.path, team.default_queue)] if needs_queue else []
    scheduler = state.by_name.get(team.scheduler)
    can_choose = role.scheduler.path and not role.operator
    if scheduler and can_choose and (captured or (needs_queue and name not in scheduler.scheduler_names)):
        owner = state.by_name.get(state.server_of(role.queue.value)) if role.queue.value and not needs_queue else None
        edits.append(Edit(role.scheduler.path, (owner or scheduler).name_for_work))
    return edits


def _unplaced(team: Team, edits: list[Edit]) -> Finding:
    message = f'it is not in a queue of the team "{team.name}", unless a MutatingAdmissionPolicy sets one on creation'
    return Rule.UNPLACED_WORK.at(edits[0].path, message, _to_set(edits), tuple(edits))


def _other_scheduler(team: Team, scheduler: str, edits: list[Edit]) -> Finding:
    message = f'it names {scheduler}, so nothing puts it in a queue of the team "{team.name}"'
    return Rule.OUTSIDE_TEAM.at(edits[0].path, message, _to_set(edits), tuple(edits))


def _to_set(edits: list[Edit]) -> str:
    return f"set {listed(f'{dotted(edit.path)} to {edit.value}' for edit in edits)}"


def _bypasses(workload: Workload, role: PodRole, team: Team, state: ClusterState) -> Iterator[Finding]:
    name = scheduler_for(role, workload.namespace, state)
    # Volcano's controller may rewrite a PodGroup from this annotation, even on a pod that is tied to it already.
    queue = setting(workload.manifest, (*role.metadata, "annotations", QUEUE_ANNOTATION)) if role.group else role.queue
    theirs, queues = f'the team "{team.name}"', listed(team.usable_queues)
    is_queued = _leads_to_volcano(name, state)
    if not is_queued and _is_captured(workload, team):
        message = f"every pod of {theirs} goes through its queues ({queues}), which {name} ignores"
        yield Rule.OUTSIDE_TEAM.at(role.scheduler.path, message, f"remove {dotted(role.scheduler.path)}")
    elif (is_queued or _is_volcano_kind(workload)) and queue.value not in ("", *team.usable_queues):
        message = f'{theirs} may use its queues ({queues}), and not "{queue.value}"'
        hint = f'set {dotted(queue.path)} to a queue of the team, or add "{queue.value}" to the team\'s `sharedQueues`'
        yield Rule.OUTSIDE_TEAM.at(queue.path, message, hint)
    node_name = (*role.metadata[:-1], "spec", "nodeName")
    is_bound = workload.kind == "Pod" and uid_of(workload.manifest)
    if _is_captured(workload, team) and text_at(workload.manifest, *node_name) and not is_bound:
        message = f"every pod of {theirs} goes through its queues ({queues}), which nodeName bypasses"
        yield Rule.OUTSIDE_TEAM.at(node_name, message, "remove it, and choose nodes with a nodeSelector")


def forbidden_tolerations(
    workload: Workload, roles: Sequence[PodRole], state: ClusterState, namespace: str
) -> Iterator[Finding]:
    if workload.kind == "DaemonSet" or namespace in {"kube-system", *(each.namespace for each in state.components)}:
        return
    for role in roles if any(each.dedicated for each in state.schedulers) else ():
        path, name = (*role.metadata[:-1], "spec", "tolerations"), scheduler_for(role, namespace, state)
        tolerates = any(text_at(each, "key") == DEDICATED for each in list_at(workload.manifest, *path))
        if tolerates and not any(each.dedicated for each in state.answering.get(name, ())):
            message = f"the taint {DEDICATED} reserves nodes for their own scheduler, and {name} has no dedicated pool"
            yield Rule.SQUATTER.at(path, message, "remove that toleration, or name the pool's scheduler")


def earlier_work(manifest: Manifest, state: PlannedState, teams: Collection[str]) -> Finding | None:
    """Reports a live object that is outside its team's queues, if a person or an operator created the object."""
    team, owner = state.team_by_namespace.get(namespace_of(manifest)), controller_of(manifest)
    if not team or team.name not in teams or is_finished(manifest) or not (workload := read_workload(manifest)):
        return None
    is_pod = workload.kind == "Pod"
    if owner and (not is_pod or owner["kind"] in _COPYING_CONTROLLERS):
        return None
    if not (faults := placed_in_team(workload, workload.roles, state, workload.namespace)[0]):
        return None
    subject = f'{title_of(manifest)} is from before the team "{team.name}", and'
    enforced = state.by_name[team.scheduler].enforce == "deny"
    if is_pod and owner and (enforced or team.placed):
        maker, force = f"{owner['kind']} {owner['name']}", f"--force-queue {team.default_queue}"
        message = f"{subject} a pod that {maker} makes in its place would be refused, or separated from its PodGroup"
        hint = f"let it finish, move it to {team.default_queue} first, or pass {force}"
        return Rule.EARLIER_WORK.finding(message, hint, blocking=not state.forces(team.default_queue))
    by_hand = (f"to move it, {each.hint}" for each in faults if not each.edits)
    hint = (
        f"it can still scale down, finish and be deleted; {next(by_hand, '`volchart lint --fix` moves its manifest')}"
    )
    return Rule.EARLIER_WORK.finding(f"{subject} stays outside its queues", hint, blocking=False)
