"""Linting workload files, and working out their repaired text."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from volchart.errors import Edit, InputError, Location
from volchart.files.editing import apply_repairs
from volchart.files.loader import decode
from volchart.files.source import Source, encode_like
from volchart.profile.queues import DEFAULT_QUEUE
from volchart.workloads.checks import check_workload
from volchart.workloads.fields import FieldPath, dotted, text_at
from volchart.workloads.inputs import Input
from volchart.workloads.kinds import read_workload
from volchart.workloads.layout import Layout, namespace_queues, queue_facts
from volchart.workloads.limits import parse_within_limits
from volchart.workloads.model import Fault, group_of, name_of, title_of
from volchart.workloads.rules import Rule

# One repair can uncover the next: a misspelt field, then a misplaced queue, then its scheduler.
_MAX_ROUNDS = 5
_CONTEXT_KIND = re.compile(r"""kind["']?\s*:\s*["']?(Queue|PodGroup|Namespace)\b""")
_LEFT_ALONE = "--fix cannot do this without changing something else, such as text that a YAML anchor shares"


@dataclass(frozen=True)
class LintOptions:
    namespace: str = ""  # for workloads that name none
    strict: bool = False
    ignore: frozenset[Rule] = frozenset()
    fix: bool = False


@dataclass(frozen=True)
class Finding:
    rule: Rule
    location: Location
    workload: str
    message: str
    hint: str
    fixable: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "rule": str(self.rule),
            "severity": self.rule.severity,
            "file": self.location.file,
            "line": self.location.line,
            "field": self.location.key,
            "workload": self.workload,
            "message": self.message,
            "hint": self.hint,
            "fixable": self.fixable,
        }


@dataclass
class Report:
    workloads: int = 0
    findings: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)  # with the lines that they had before
    repaired: dict[Input, bytes] = field(default_factory=dict)  # nothing is written yet
    empty: list[str] = field(default_factory=list)
    profiles: list[str] = field(default_factory=list)  # volchart's own, which hold no workload


def lint(inputs: Sequence[Input], layout: Layout, options: LintOptions) -> Report:
    layout = _with_context(layout, inputs, options.namespace)
    report = Report()
    for each in inputs:
        try:
            _lint_file(each, layout, options, report)
        except InputError as error:
            report.findings += [
                Finding(Rule.UNREADABLE_FILE, problem.location, "", problem.message, problem.hint)
                for problem in error.problems
                if Rule.UNREADABLE_FILE not in options.ignore
            ]
    return report


def _with_context(layout: Layout, inputs: Sequence[Input], namespace: str) -> Layout:
    """Adds the Queues, PodGroups and Namespaces that the files themselves declare."""
    queues, groups, namespaces = dict(layout.queues), dict(layout.group_queues), dict(layout.namespace_queues)
    for each in inputs:
        with contextlib.suppress(InputError):  # reported when the file has its turn
            text = decode(each.read(), each.name)
            for _, manifest in parse_within_limits(text, each.name).objects() if _CONTEXT_KIND.search(text) else ():
                kind = (group_of(manifest), text_at(manifest, "kind"))
                if kind == ("scheduling.volcano.sh", "Queue"):
                    queues.setdefault(name_of(manifest), queue_facts(manifest))
                elif kind == ("scheduling.volcano.sh", "PodGroup"):
                    place = (text_at(manifest, "metadata", "namespace") or namespace, name_of(manifest))
                    groups[place] = text_at(manifest, "spec", "queue") or DEFAULT_QUEUE
                elif kind == ("", "Namespace"):
                    namespaces |= namespace_queues([manifest])
    return replace(layout, queues=queues, group_queues=groups, namespace_queues=namespaces)


def _lint_file(file: Input, layout: Layout, options: LintOptions, report: Report) -> None:
    data = file.read()
    source = parse_within_limits(decode(data, file.name), file.name)
    if not any(source.documents):
        report.empty.append(file.name)
    if any(text_at(document, "apiVersion").startswith("volchart/") for document in source.documents):
        report.profiles.append(file.name)
    judged = list(_judge(source, layout, options))
    report.workloads += len(judged)
    found = [each for faults in judged for each in faults]
    for _ in range(_MAX_ROUNDS if options.fix else 0):
        text = source.text
        source = apply_repairs(source, [_rooted(root, fault) for root, fault, _ in found if fault.edits])
        if source.text == text:
            break
        before, found = found, [each for faults in _judge(source, layout, options) for each in faults]
        left = {(root, fault.rule, fault.path) for root, fault, _ in found}
        report.fixed += [
            finding for root, fault, finding in before if fault.edits and (root, fault.rule, fault.path) not in left
        ]
        report.repaired[file] = encode_like(source.text, data)
    findings = sorted((finding for _, _, finding in found), key=lambda finding: finding.location.line)
    report.findings += [
        replace(each, hint=f"{each.hint}; {_LEFT_ALONE}", fixable=False) if options.fix and each.fixable else each
        for each in findings
    ]


def _judge(source: Source, layout: Layout, options: LintOptions) -> Iterator[list[tuple[FieldPath, Fault, Finding]]]:
    """For each workload, its faults: with its path in the file, and as they are reported."""
    for root, manifest in source.objects():
        if not (workload := read_workload(manifest)):
            continue
        found = []
        for fault in check_workload(workload, layout, options.namespace, strict=options.strict):
            if fault.rule not in options.ignore:
                place = Location(source.file, source.line_of(manifest, fault.path), dotted(fault.path))
                finding = Finding(fault.rule, place, title_of(manifest), fault.message, fault.hint, bool(fault.edits))
                found.append((root, fault, finding))
        yield found


def _rooted(root: FieldPath, fault: Fault) -> list[Edit]:
    return [edit._replace(path=root + edit.path, source=edit.source and root + edit.source) for edit in fault.edits]
