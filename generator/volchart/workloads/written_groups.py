"""Checks hand-written PodGroups against the workloads whose pods join them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.fields import count_at, list_at, text_at
from volchart.model.objects import title_of
from volchart.wording import listed
from volchart.workloads.model import Workload


class Members(NamedTuple):
    """The pods that one role adds to a PodGroup."""

    group: str
    title: str
    pods: int
    at_once: int  # how many of them are made before any runs
    held_by: str  # the setting that delays the other pods


def members_of(workload: Workload) -> Iterator[Members]:
    for index, role in enumerate(workload.roles):
        if role.group:
            at_once, held_by = _start(workload, index)
            yield Members(role.group, title_of(workload.manifest), role.replicas, at_once, held_by)


def _start(workload: Workload, index: int) -> tuple[int, str]:
    manifest, pods = workload.manifest, workload.roles[index].replicas
    if workload.kind == "StatefulSet" and text_at(manifest, "spec", "podManagementPolicy") != "Parallel":
        return min(1, pods), "`podManagementPolicy: OrderedReady`"
    if workload.kind == "JobSet" and list_at(manifest, "spec", "replicatedJobs", index, "dependsOn"):
        return 0, "`dependsOn`"
    if index and text_at(manifest, "spec", "startupPolicy", "startupPolicyOrder") == "InOrder":
        return 0, "`startupPolicyOrder: InOrder`"
    if index and text_at(manifest, "spec", "startupPolicy") == "LeaderReady":
        return 0, "`startupPolicy: LeaderReady`"
    return pods, ""


def held_back_members(group: Manifest, members: Sequence[Members]) -> Iterator[Finding]:
    """Reports only if the known members add up to the whole gang, since other members may be defined elsewhere."""
    path = ("spec", "minMember")
    at_once, needed = sum(each.at_once for each in members), count_at(group, *path)
    if at_once < needed <= sum(each.pods for each in members):
        causes = listed(dict.fromkeys(f"{each.held_by} of {each.title}" for each in members if each.held_by))
        message = f"the gang waits for {needed} pods, but because of {causes} only {at_once} can start first"
        yield Rule.GANG_HELD_BACK.at(path, message, f"let the pods start together, or lower the minimum to {at_once}")
