"""Linting workload files, and working out their repaired text."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from volchart.checks.rules import Rule
from volchart.errors import NOWHERE, Edit, Finding, InputError, KeyPath, Location
from volchart.files.editing import apply_repairs
from volchart.files.loader import decode
from volchart.files.manifests import Manifest
from volchart.files.source import Source, SourceMap, encode_like
from volchart.model.fields import dotted, text_at
from volchart.model.labels import GROUP_ANNOTATION
from volchart.model.objects import name_of, namespace_of, title_of
from volchart.model.queues import Queue, queue_of
from volchart.model.state import ClusterState
from volchart.workloads.checks import check_workload
from volchart.workloads.inputs import Input
from volchart.workloads.kinds import kind_of, read_workload
from volchart.workloads.limits import parse_within_limits
from volchart.workloads.model import group_of, ignored_rules
from volchart.workloads.namespaces import namespace_queue_faults
from volchart.workloads.unknown_fields import unknown_fields
from volchart.workloads.unknown_kinds import scheduling_field
from volchart.workloads.written_groups import Members, held_back_members, members_of

# One repair can uncover the next: a misspelt field, then a misplaced queue, then its scheduler.
_MAX_ROUNDS = 5
_CONTEXT_KIND = re.compile(r"""kind["']?\s*:\s*["']?(Queue|PodGroup|Namespace)\b""")
_JOINS_A_GROUP = re.compile(re.escape(GROUP_ANNOTATION))
_LEFT_ALONE = "--fix cannot do this without changing something else, such as text that a YAML anchor shares"


@dataclass(frozen=True)
class LintOptions:
    namespace: str = ""  # for workloads that name none
    strict: bool = False
    ignore: frozenset[str] = frozenset()
    fix: bool = False


@dataclass
class Report:
    workloads: int = 0
    findings: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)  # with their line numbers before the fix
    repaired: dict[Input, bytes] = field(default_factory=dict)  # nothing is written yet
    empty: list[str] = field(default_factory=list)
    profiles: list[str] = field(default_factory=list)  # files that are volchart profiles, and so have no workloads
    passed_over: list[Finding] = field(default_factory=list)  # unknown kinds that name a queue or a scheduler


class _Context(NamedTuple):
    state: ClusterState
    members: dict[tuple[str, str], list[Members]]  # by a PodGroup's namespace and name


def lint(inputs: Sequence[Input], state: ClusterState, options: LintOptions) -> Report:
    state = _with_context(state, inputs, options.namespace)
    report, members = Report(), _group_members(inputs, options.namespace)
    for each in inputs:
        try:
            _lint_file(each, _Context(state, members), options, report)
        except InputError as error:
            report.findings += [
                replace(problem, rule=Rule.UNREADABLE_FILE.code)
                for problem in error.problems
                if Rule.UNREADABLE_FILE.code not in options.ignore
            ]
    return report


def _with_context(state: ClusterState, inputs: Sequence[Input], namespace: str) -> ClusterState:
    """Adds the Queues, PodGroups and Namespaces that the files themselves declare."""
    queues, groups, namespaces = dict(state.queues), dict(state.group_queues), dict(state.namespaces)
    for _, manifest in _objects_in(inputs, _CONTEXT_KIND):
        if _is_queue(manifest):
            queues.setdefault(name_of(manifest), Queue(manifest))
        elif (group_of(manifest), text_at(manifest, "kind")) == ("scheduling.volcano.sh", "PodGroup"):
            groups[namespace_of(manifest) or namespace, name_of(manifest)] = queue_of(manifest)
        elif _is_namespace(manifest):
            namespaces[name_of(manifest)] = manifest
    return replace(state, queues=queues, group_queues=groups, namespaces=namespaces)


def _group_members(inputs: Sequence[Input], namespace: str) -> dict[tuple[str, str], list[Members]]:
    found: dict[tuple[str, str], list[Members]] = {}
    for _, manifest in _objects_in(inputs, _JOINS_A_GROUP):
        for members in members_of(workload) if (workload := read_workload(manifest)) else ():
            found.setdefault((namespace_of(manifest) or namespace, members.group), []).append(members)
    return found


def _objects_in(inputs: Sequence[Input], sign: re.Pattern[str]) -> Iterator[tuple[KeyPath, SourceMap]]:
    """The objects of the files whose text matches `sign`. Other files are not parsed."""
    for each in inputs:
        with contextlib.suppress(InputError):  # reported later, when the file is linted
            text = decode(each.read(), each.name)
            yield from parse_within_limits(text, each.name).objects() if sign.search(text) else ()


def _lint_file(file: Input, context: _Context, options: LintOptions, report: Report) -> None:
    data = file.read()
    source = parse_within_limits(decode(data, file.name), file.name)
    if not any(source.documents):
        report.empty.append(file.name)
    if any(text_at(document, "apiVersion").startswith("volchart/") for document in source.documents):
        report.profiles.append(file.name)
    report.workloads += sum(bool(kind_of(manifest)) for _, manifest in source.objects())
    report.passed_over += _passed_over(source)
    found = list(_check_objects(source, context, options))
    for _ in range(_MAX_ROUNDS if options.fix else 0):
        text = source.text
        source = apply_repairs(source, [_rooted(root, fault) for root, fault in found if fault.edits])
        if source.text == text:
            break
        before, found = found, list(_check_objects(source, context, options))
        left = {(root, fault.rule, fault.path) for root, fault in found}
        report.fixed += [fault for root, fault in before if fault.edits and (root, fault.rule, fault.path) not in left]
        report.repaired[file] = encode_like(source.text, data)
    findings = sorted((finding for _, finding in found), key=lambda finding: finding.location.line)
    report.findings += [
        replace(each, hint=f"{each.hint}; {_LEFT_ALONE}", edits=()) if options.fix and each.edits else each
        for each in findings
    ]


def _check_objects(source: Source, context: _Context, options: LintOptions) -> Iterator[tuple[KeyPath, Finding]]:
    """Each fault, with the path of its object in the file."""
    state = context.state
    for root, manifest in source.objects():
        faults = []
        if workload := read_workload(manifest):
            faults = check_workload(workload, state, options.namespace, strict=options.strict)
        if workload and workload.kind == "PodGroup":
            members = context.members.get((workload.namespace or options.namespace, name_of(manifest)), [])
            faults += held_back_members(manifest, members)
        elif _is_namespace(manifest):
            faults += namespace_queue_faults(manifest, state)
        reported = {each.path for each in faults}
        faults += (each for each in unknown_fields(manifest, state.control_plane_version) if each.path not in reported)
        ignored = {*options.ignore, *ignored_rules(manifest)}
        yield from ((root, _located(each, source, manifest)) for each in faults if each.rule not in ignored)


def _passed_over(source: Source) -> Iterator[Finding]:
    for _, manifest in source.objects():
        if not kind_of(manifest) and not _is_queue(manifest) and (path := scheduling_field(manifest)):
            message = f"volchart does not know this kind, so it has not checked {dotted(path)}"
            yield _located(Finding(NOWHERE, message, severity="note", path=path), source, manifest)


def _is_queue(manifest: Manifest) -> bool:
    return (group_of(manifest), text_at(manifest, "kind")) == ("scheduling.volcano.sh", "Queue")


def _is_namespace(manifest: Manifest) -> bool:
    return (group_of(manifest), text_at(manifest, "kind")) == ("", "Namespace")


def _located(finding: Finding, source: Source, manifest: SourceMap) -> Finding:
    place = Location(source.file, source.line_of(manifest, finding.path), dotted(finding.path))
    return replace(finding, location=place, subject=title_of(manifest))


def _rooted(root: KeyPath, fault: Finding) -> list[Edit]:
    return [edit._replace(path=root + edit.path, source=edit.source and root + edit.source) for edit in fault.edits]
