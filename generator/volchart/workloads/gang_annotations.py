"""Finds gang annotations that Volcano ignores, because of their place, their key or their value."""

import re
from collections.abc import Iterator
from itertools import product, zip_longest

from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding, KeyPath
from volchart.model.fields import dotted, map_at, text_at
from volchart.model.labels import GROUP_ANNOTATION, MIN_MEMBER_ANNOTATION
from volchart.model.objects import controller_of
from volchart.workloads.annotations import FALSE_GROUP_ANNOTATION, POD_GANG_ANNOTATIONS
from volchart.workloads.model import PodRole, Workload


def ignored_gang_annotations(workload: Workload) -> Iterator[Finding]:
    manifest = workload.manifest
    for role in workload.roles:
        place = (*role.metadata, "annotations")
        annotations = map_at(manifest, *place)
        if FALSE_GROUP_ANNOTATION in annotations and GROUP_ANNOTATION not in annotations:
            path = (*place, FALSE_GROUP_ANNOTATION)
            edit = Edit((*place, GROUP_ANNOTATION), text_at(manifest, *path), path, move=True)
            message, hint = f"{FALSE_GROUP_ANNOTATION} ties no pod to a PodGroup", f"write {GROUP_ANNOTATION}"
            yield Rule.IGNORED_GANG_ANNOTATION.at(path, message, hint, (edit,))
    for role, owner in zip_longest(workload.roles, workload.pod_owners):
        yield from _stray_gang_sizes(workload, role, owner)
        if owner:
            yield from _invalid_gang_size(workload, owner)
            yield from _pod_annotations_on_owner(workload, role, owner)


def _invalid_gang_size(workload: Workload, owner: KeyPath) -> Iterator[Finding]:
    path = (*owner, "annotations", MIN_MEMBER_ANNOTATION)
    if (value := text_at(workload.manifest, *path)) and not re.fullmatch(r"\+?[0-9]+", value):
        message = f'{MIN_MEMBER_ANNOTATION} is "{value[:40]}", which is not a number, so the pods start one by one'
        yield Rule.IGNORED_GANG_ANNOTATION.at(path, message, 'write the number of pods, such as "4"')


def _pod_annotations_on_owner(workload: Workload, role: PodRole, owner: KeyPath) -> Iterator[Finding]:
    manifest = workload.manifest
    for place, key in product(dict.fromkeys([owner, *workload.outer_metadata]), POD_GANG_ANNOTATIONS):
        path, target = (*place, "annotations", key), (*role.metadata, "annotations", key)
        if (value := text_at(manifest, *path)) and not text_at(manifest, *target):
            # With several roles, it is not certain which pods were meant.
            edits = (Edit(target, value, path, move=True),) if len(workload.roles) == 1 else ()
            message = f"Volcano reads {key} from pods, and not from a {workload.kind}"
            yield Rule.IGNORED_GANG_ANNOTATION.at(path, message, f"move it to {dotted(target[:-1])}", edits)


def _stray_gang_sizes(workload: Workload, role: PodRole, owner: KeyPath | None) -> Iterator[Finding]:
    manifest, key = workload.manifest, ("annotations", MIN_MEMBER_ANNOTATION)
    # An operator may copy its own annotations to the Deployments or Jobs that it makes.
    only_ours = owner or workload.kind in ("Pod", "ReplicationController")
    read = [owner] if owner else [] if only_ours else workload.outer_metadata
    if any(text_at(manifest, *place, *key) for place in read) or controller_of(manifest):
        return
    for place in (role.metadata, *workload.outer_metadata):
        if text_at(manifest, *place, *key):
            source = "pods" if place == role.metadata else f"a {workload.kind}"
            message = f"Volcano does not read {MIN_MEMBER_ANNOTATION} from {source}, so the pods start one by one"
            where = dotted((*owner, "annotations")) if owner else "the metadata of a Deployment, StatefulSet or Job"
            yield Rule.IGNORED_GANG_ANNOTATION.at((*place, *key), message, f"move it to {where}")
