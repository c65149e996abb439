"""The start of a plan: what is at risk, what restarts, and what changes for queues and teams."""

from collections import Counter
from collections.abc import Iterator, Sequence

from volchart.checks.rules import RULES
from volchart.deploy.plan.plan import Plan
from volchart.model.changes import ObjectChange
from volchart.review.dangers import queue_fate
from volchart.review.effects import queue_effects, team_effects
from volchart.review.release_changes import restarts
from volchart.review.summary import RESTARTS, TITLES, sentences
from volchart.wording import counted, listed

AT_RISK = "At risk"


def overview(plan: Plan, more_risks: Sequence[str] = ()) -> dict[str, list[str]]:
    """Returns the lines of each section by its title, and leaves out empty sections."""
    changes = [each for release in plan.releases for each in release.objects]
    sections = {
        AT_RISK: [*_findings(plan), *more_risks, *_losses(plan, changes)],
        RESTARTS: list(map(str, restarts(changes))),
        TITLES["queue"]: [*_queue_steps(plan), *sentences(queue_effects(changes))],
        TITLES["team"]: sentences(team_effects(changes)),
    }
    return {title: lines for title, lines in sections.items() if lines}


def _findings(plan: Plan) -> Iterator[str]:
    """Names only the kinds of finding. The findings themselves are at the end of the plan."""
    for noun, findings in (("obstacle", plan.obstacles), ("warning", plan.warnings)):
        for code, count in Counter(each.rule for each in findings).items():
            yield f"{RULES[code].summary} ({counted(count, noun)}, at the end)"


def _losses(plan: Plan, changes: Sequence[ObjectChange]) -> Iterator[str]:
    for release in plan.releases:
        deleted = [each.ref for each in release.objects if each.action == "delete"]
        if release.action == "uninstall":
            objects = f"with {counted(len(deleted), 'object')}" if deleted else "but its objects stay"
            yield f"The release {release.name} is removed, {objects}"
        elif deleted:
            yield f"The release {release.name} deletes {listed(deleted, 3)}"
    if drifted := [each.ref for each in changes if each.drift]:
        yield f"Changes made by hand to {listed(drifted, 3)} are undone"
    for name, fate in plan.disturbed_queues.items():
        sentence = queue_fate(name, fate)
        yield sentence[0].upper() + sentence[1:]


def _queue_steps(plan: Plan) -> Iterator[str]:
    for step in plan.queue_steps:
        if step.action == "drain":
            yield f"Queue {step.name} is draining, and still has {listed(step.work)}"
        else:
            yield f"Queue {step.name} {step.action}s"
    for name in plan.released_queues:
        yield f"Queue {name} stays, without an owner"
