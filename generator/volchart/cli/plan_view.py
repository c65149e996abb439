"""A plan as text: the changes on stdout; notes, warnings and obstacles on stderr."""

import difflib
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from volchart.checks.rules import RULES
from volchart.cli import console
from volchart.deploy.plan.plan import Plan
from volchart.errors import Finding
from volchart.model.changes import FieldChange, ObjectChange, ReleasePlan
from volchart.wording import listed

_MOST_CRD_FIELDS = 5
_MOST_OF_A_KIND = 25
_WIDEST = 200
_SIGNS = {"create": ("+", "green"), "update": ("~", "yellow"), "delete": ("-", "red"), "keep": ("=", None)}
_COLORS = {"install": "green", "upgrade": "yellow", "repair": "yellow", "uninstall": "red"}
_LINE_COLORS = {"+": "green", "-": "red"}


def print_plan(plan: Plan, *, notes: bool = True) -> None:
    place = f"{plan.context} ({plan.server})" if plan.context else plan.server
    console.out(f"Profile {plan.profile} in {place}")
    for namespace in plan.namespaces:
        console.out(f"+ Namespace {namespace}", "green")
    for release in plan.releases:
        _print_release(release)
    for queue in plan.released_queues:
        console.out(f"= Queue {queue} stays, without an owner")
    for step in plan.queue_steps:
        if step.action == "drain":
            console.out(f"= Queue {step.name} is draining; an apply closes it after {listed(step.work)}")
        else:
            console.out(f"~ Queue {step.name} {step.action}s", "yellow")
    if plan.releases:
        console.out(_summary(plan))
    for note in plan.notes if notes else ():
        console.note(str(note))
    shown: Counter[str] = Counter()
    for warning in plan.warnings:
        shown[RULES[warning.rule].plan_code] += 1
        if shown[RULES[warning.rule].plan_code] <= _MOST_OF_A_KIND:
            console.warn(_with_commands(warning, RULES[warning.rule].plan_code))
    for code, count in shown.items():
        if count > _MOST_OF_A_KIND:
            console.warn(f'{count - _MOST_OF_A_KIND} more of the kind "{code}"; `plan -o json` lists all')
    for obstacle in plan.obstacles:
        console.error(_with_commands(obstacle))


def _with_commands(finding: Finding, code: str = "") -> str:
    return "\n".join(
        [f"{finding} [{code}]" if code else str(finding), *(f"    $ {command}" for command in finding.commands)]
    )


def _summary(plan: Plan) -> str:
    counts = Counter(release.action for release in plan.releases)
    parts = [
        f"{counts[action]} to {action}" for action in ("install", "upgrade", "repair", "uninstall") if counts[action]
    ]
    parts += [f"{counts['none']} unchanged"] if counts["none"] else []
    return f"Releases: {', '.join(parts)}." if plan.changed else "No changes."


def _print_release(release: ReleasePlan) -> None:
    if release.action == "none":
        console.out(f"{release.name} in {release.namespace}: unchanged")
        return
    action = f"{release.action} ({release.reason})" if release.reason else release.action
    console.out(f"{release.name} in {release.namespace}: {action}", _COLORS[release.action])
    for change in release.objects:
        _print_object(change)


def _print_object(change: ObjectChange) -> None:
    sign, color = _SIGNS[change.action]
    remark = " stays" if change.action == "keep" else " (drift: it was deleted)" * (change.drift and not change.fields)
    console.out(f"  {sign} {change.ref}{remark}", color)
    fields = change.fields[:_MOST_CRD_FIELDS] if change.ref.kind == "CustomResourceDefinition" else change.fields
    for field in fields:
        console.out(f"      {field.field}{' (drift)' if field.drift else ''}")
        for line in _lines(field):
            console.out(
                f"        {line if len(line) <= _WIDEST else line[:_WIDEST] + '...'}", _LINE_COLORS.get(line[0])
            )
    if len(fields) < len(change.fields):
        console.out(f"      and {len(change.fields) - len(fields)} more fields, which -o json lists")


def _lines(field: FieldChange) -> Iterator[str]:
    before, after = _as_lines(field.before), _as_lines(field.after)
    if before == after:
        yield "~ (hidden)"
    for line in list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]:
        if not line.startswith("@@"):
            yield f"{line[0]} {line[1:]}"


def _as_lines(value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str) and "\n" in value:
        return value.splitlines()
    return [_inline(item) for item in value] if isinstance(value, list) else [_inline(value)]


def _inline(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() and value else json.dumps(value, ensure_ascii=False)
