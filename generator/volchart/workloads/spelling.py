"""Finds fields that were meant to choose a scheduler or a queue, but are misspelt or in the wrong place."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from volchart.checks.rules import Rule
from volchart.errors import Edit, Finding, KeyPath
from volchart.model.fields import dotted, map_at, text_at
from volchart.model.labels import QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.model.state import ClusterState
from volchart.workloads.kinds import kind_of
from volchart.workloads.model import PodRole, Setting, Workload
from volchart.workloads.queue_keys import named_queues

_OTHER_WORDS = {("scheduler", "schedulerName"), ("queuename", "queue")}


def misspelt_fields(workload: Workload) -> Iterator[Finding]:
    kind = kind_of(workload.manifest)
    if kind and kind.kind != workload.kind:
        edit = Edit(("kind",), kind.kind)
        yield Rule.MISSPELT_FIELD.at(edit.path, f'there is no kind "{workload.kind}"', f"write {kind.kind}", (edit,))
    for role in workload.roles:
        for unset in (each.path for each in (role.scheduler, role.queue) if each.path and not each.value):
            yield from _misspellings_along(workload, unset)


def _misspellings_along(workload: Workload, path: KeyPath) -> Iterator[Finding]:
    for depth, part in enumerate(path):
        holder = map_at(workload.manifest, *path[:depth])
        if path[-1] == "schedulerName" and depth < len(path) - 1 and (name := text_at(holder, "schedulerName")):
            stray = (*path[:depth], "schedulerName")
            edit = Edit(path, name, stray, move=True)
            message = f"{dotted(stray)} is not a field, so no pod gets it"
            yield Rule.MISSPELT_FIELD.at(stray, message, f"move it to {dotted(path)}", (edit,))
        if isinstance(part, int) or part in holder or "/" in part:
            continue
        for key in (key for key in holder if _is_misspelling(key, part)):
            wrong = (*path[:depth], key)
            edit = Edit((*path[:depth], part), text_at(holder, key), wrong, move=True)
            yield Rule.MISSPELT_FIELD.at(wrong, f'there is no field "{key}"', f"write {part}", (edit,))


@lru_cache(maxsize=4096)
def _is_misspelling(key: str, right: str) -> bool:
    word = key[:100].lower().replace("_", "").replace("-", "")
    return (word, right) in _OTHER_WORDS or SequenceMatcher(None, word, right.lower()).ratio() >= 0.88


def stray_queues(workload: Workload, state: ClusterState, namespace: str) -> tuple[list[Finding], list[PodRole]]:
    """Findings for queue names that have no effect, and the roles as they would be if those names took effect."""
    roles = list(workload.roles)
    strays = list(_strays(workload))
    asked: dict[int, set[str]] = {}
    for stray, concerned in strays:
        for index in concerned:
            asked.setdefault(index, set()).add(stray.value)
    faults = []
    for stray, concerned in strays:
        actual = {index: _actual_queue(workload.roles[index], state, namespace) for index in concerned}
        unset = [index for index, queue in actual.items() if not queue and not roles[index].group]
        other = next((index for index, queue in actual.items() if queue and queue != stray.value), None)
        if other is not None:
            faults.append(_overruled(stray, workload.roles[other], actual[other]))
        elif unset or not concerned:
            targets = list(dict.fromkeys(workload.roles[index].queue.path for index in unset))
            certain = all(len(asked[index]) == 1 for index in unset) and state.accepts(stray.value, namespace)
            faults.append(_ignored(stray, targets, certain))
            for index in unset:
                roles[index] = replace(roles[index], queue=stray)
    return faults, roles


def _strays(workload: Workload) -> Iterator[tuple[Setting, list[int]]]:
    """Each queue name in a field that Volcano ignores, with the indexes of the roles that it was meant for."""
    roles = list(enumerate(workload.roles))
    meant_for: dict[KeyPath, list[int]] = {}
    for index, role in roles:
        meant_for.setdefault(role.metadata, []).append(index)
    for outer in workload.outer_metadata:
        meant_for[outer] = [index for index, role in roles if role.operator] or [index for index, _ in roles]
    effective = {role.queue.path for role in workload.roles}
    for metadata, indexes in meant_for.items():
        yield from (
            (stray, indexes) for stray in named_queues(workload.manifest, metadata) if stray.path not in effective
        )
    # `spec.queue` is a field of a Volcano Job, which users also write in other kinds.
    if ("spec", "queue") not in effective and (queue := text_at(workload.manifest, "spec", "queue")):
        yield Setting(("spec", "queue"), queue), meant_for.get(("metadata",), [])


def _actual_queue(role: PodRole, state: ClusterState, namespace: str) -> str:
    return state.group_queues.get((namespace, role.group)) or role.queue.value


def _overruled(stray: Setting, role: PodRole, actual: str) -> Finding:
    decider = f'PodGroup "{role.group}"' if role.group else dotted(role.queue.path)
    message = f'{dotted(stray.path)} names queue "{stray.value}", but {decider} decides, and names "{actual}"'
    return Rule.MISPLACED_QUEUE.at(stray.path, message, "make the two agree, or remove the first")


def _ignored(stray: Setting, targets: list[KeyPath], certain: bool) -> Finding:
    key = stray.path[-1]
    misspelt = key not in (QUEUE_ANNOTATION, QUEUE_LABEL, "queue") or any(to[:-1] == stray.path[:-1] for to in targets)
    message = f'Volcano does not read {dotted(stray.path)}, so the pods never reach queue "{stray.value}"'
    hint = (
        f"move it to {' and '.join(map(dotted, targets))}" if targets else "name the queue where the pods are defined"
    )
    # A selector may match on a label, so a label is copied and not moved.
    edits = tuple(Edit(target, stray.value, stray.path, move=stray.path[-2] != "labels") for target in targets)
    rule = Rule.MISSPELT_QUEUE if misspelt else Rule.MISPLACED_QUEUE
    return rule.at(stray.path, message, hint, edits if certain else ())
