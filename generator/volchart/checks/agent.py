"""Checks of the colocation agent, which needs privileged access to its nodes."""

from collections.abc import Iterator
from itertools import combinations

from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.component_kinds import AGENT
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.objects import labels_of
from volchart.model.state import ClusterState, PlannedState

_POD_SECURITY = "pod-security.kubernetes.io/enforce"


@check(ClusterState)
def agents_shut_out(state: ClusterState) -> Iterator[Finding]:
    for agent in state.of_kind(AGENT):
        if (level := labels_of(state.namespaces.get(agent.namespace)).get(_POD_SECURITY)) not in (None, "privileged"):
            message = f"the namespace {agent.namespace} enforces Pod Security `{level}`, so it refuses the agent's pods"
            allow = kubectl("label", "namespace", agent.namespace, f"{_POD_SECURITY}=privileged", "--overwrite")
            remedy = Remedy("give the agent a namespace of its own that admits privileged pods", (allow,))
            yield Rule.AGENT_SHUT_OUT.about(agent.ref, message, remedy)


@check(ClusterState)
def second_agents(state: ClusterState) -> Iterator[Finding]:
    for other, own in combinations(sorted(state.of_kind(AGENT), key=lambda each: bool(each.profile)), 2):
        theirs, ours = (map_at(each.pod, "nodeSelector") for each in (other, own))
        # Two agents that volchart installed are reported as a conflict between releases.
        if own.profile and not other.profile and all(theirs.get(key, value) == value for key, value in ours.items()):
            message = f"{other} is a colocation agent too, and a node takes only one"
            hint = "remove that one, or give each a `nodeSelector` with different values of one label"
            yield Rule.SECOND_AGENT.about(own.ref, message, in_profile(own, hint, "nodeSelector"))


@check(PlannedState)
def host_access(state: PlannedState) -> Iterator[Finding]:
    running = {each.ref for each in state.before.of_kind(AGENT)}
    for agent in (each for each in state.of_kind(AGENT) if each.ref not in running):
        paths = {each["name"]: text_at(each, "hostPath", "path") for each in list_at(agent.pod, "volumes")}
        mounts = [each for each in list_at(agent.container, "volumeMounts") if paths.get(each["name"])]
        writes = ", ".join(paths[each["name"]] for each in mounts if not each.get("readOnly"))
        reads = ", ".join(paths[each["name"]] for each in mounts if each.get("readOnly"))
        message = f"the colocation agent uses each node's network, may write to its {writes}, and reads its {reads}"
        yield Rule.HOST_ACCESS.finding(message)
