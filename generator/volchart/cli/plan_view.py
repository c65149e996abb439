"""A plan as text: the changes on stdout; notes, warnings and obstacles on stderr."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from volchart.checks.rules import RULES
from volchart.cli import console
from volchart.deploy.plan.object_lines import Detail, release_lines
from volchart.deploy.plan.plan import Plan
from volchart.errors import Finding
from volchart.model.changes import ReleasePlan
from volchart.review.plan_overview import AT_RISK, overview
from volchart.review.summary import NO_RESTARTS, RESTARTS
from volchart.wording import printable

_MOST_OF_A_KIND = 25
_MOST_IN_A_SECTION = 15
_COLORS = {"install": "green", "upgrade": "yellow", "repair": "yellow", "uninstall": "red"}
_OBJECT_VERBS = {"create": "to create", "update": "to change", "delete": "to delete"}


def print_plan(plan: Plan, *, full: bool, notes: bool = True) -> None:
    print_overview(plan, full=full)
    print_releases(plan, full=full)
    print_ending(plan, full=full, notes=notes)


def print_overview(plan: Plan, *, full: bool, more_risks: Sequence[str] = ()) -> None:
    place = f"{plan.context} ({plan.server})" if plan.context else plan.server
    console.paragraph(f"Profile {plan.profile} in {place}")
    sections = overview(plan, more_risks)
    print_sections(sections, full=full)
    # "No pods restart" would mislead for an uninstall, which stops pods, and means nothing for a first install.
    actions = {release.action for release in plan.releases}
    if RESTARTS not in sections and actions & {"upgrade", "repair"} and "uninstall" not in actions:
        console.out(f"\n{NO_RESTARTS}")


def print_sections(sections: Mapping[str, Sequence[str]], *, full: bool) -> None:
    for title, lines in sections.items():
        console.heading(f"\n{title}:", "red" if title == AT_RISK else None)
        shown = lines if full else lines[:_MOST_IN_A_SECTION]
        for line in shown:
            console.paragraph(line, 2)
        if len(shown) < len(lines):
            console.out(f"  and {len(lines) - len(shown)} more, which --full lists")


def print_releases(plan: Plan, *, full: bool) -> None:
    if plan.changed:
        console.out()
    for namespace in plan.namespaces:
        console.out(f"+ Namespace {namespace}", "green")
    for release in plan.releases:
        _print_release(release, Detail.FULL if full else Detail.BRIEF)


def print_ending(plan: Plan, *, full: bool, notes: bool = True, also_deleted: int = 0) -> None:
    if plan.changed:
        console.out()
    for note in plan.notes if notes else ():
        console.note(printable(str(note)))
    if plan.releases:
        for line in _counts(plan, also_deleted, full):
            console.paragraph(line, bold=True)
    shown: Counter[str] = Counter()
    for warning in plan.warnings:
        code = RULES[warning.rule].plan_code
        shown[code] += 1
        if full or shown[code] <= _MOST_OF_A_KIND:
            console.warn(_with_commands(warning, code))
    for code, count in shown.items():
        if count > _MOST_OF_A_KIND and not full:
            console.warn(f'{count - _MOST_OF_A_KIND} more of the kind "{code}"; --full lists all')
    for obstacle in plan.obstacles:
        console.error(_with_commands(obstacle))


def _with_commands(finding: Finding, code: str = "") -> str:
    lines = [f"{finding} [{code}]" if code else str(finding), *(f"    $ {command}" for command in finding.commands)]
    return "\n".join(map(printable, lines))


def _counts(plan: Plan, also_deleted: int, full: bool) -> Iterable[str]:
    if not plan.changed:
        yield "No changes."
        return
    objects = Counter[str](each.action for release in plan.releases for each in release.objects)
    objects["delete"] += also_deleted
    if parts := [f"{objects[action]} {verb}" for action, verb in _OBJECT_VERBS.items() if objects[action]]:
        yield f"Objects: {', '.join(parts)}." + ("" if full else " --full shows every field.")
    releases = Counter[str](release.action for release in plan.releases)
    parts = [f"{releases[action]} to {action}" for action in _COLORS if releases[action]]
    parts += [f"{releases['none']} unchanged"] if releases["none"] else []
    yield f"Releases: {', '.join(parts)}."


def _print_release(release: ReleasePlan, detail: Detail) -> None:
    if release.action == "none":
        console.paragraph(f"{release.name} in {release.namespace}: unchanged")
        return
    action = f"{release.action} ({release.reason})" if release.reason else release.action
    console.paragraph(f"{release.name} in {release.namespace}: {action}", color=_COLORS[release.action], bold=True)
    for text, color in release_lines(release.objects, detail):
        console.paragraph(text, color=color)
