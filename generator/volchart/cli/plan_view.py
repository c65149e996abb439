"""A plan as text: the changes on stdout; notes, warnings and obstacles on stderr."""

from collections import Counter

from volchart.checks.rules import RULES
from volchart.cli import console
from volchart.deploy.plan.object_lines import object_lines
from volchart.deploy.plan.plan import Plan
from volchart.errors import Finding
from volchart.model.changes import ReleasePlan
from volchart.wording import listed

_MOST_OF_A_KIND = 25
_COLORS = {"install": "green", "upgrade": "yellow", "repair": "yellow", "uninstall": "red"}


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
            console.out(f"= Queue {step.name} is draining, and still has {listed(step.work)}")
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
        for text, color in object_lines(change):
            console.out(text, color)
