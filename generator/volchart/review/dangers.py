"""What is dangerous about a change. This reuses the rules of `validate`, `plan` and `gitops`, and adds none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from semver import Version

from volchart.checks.acknowledging import unacknowledged
from volchart.checks.api_server import immutable_changes
from volchart.checks.crds import lossy_crd_changes
from volchart.checks.name_handover import name_handovers
from volchart.checks.ownership import stale_releases
from volchart.checks.queue_changes import disturbed_queues, released_queues
from volchart.checks.rules import Rule
from volchart.checks.versions import downgrade
from volchart.errors import Finding
from volchart.gitops.fleet import Cluster, acknowledged_by_all
from volchart.gitops.hazards import find_hazards
from volchart.gitops.inventory import inventory_of
from volchart.gitops.settings import EngineName, Settings
from volchart.model import kinds
from volchart.model.changes import Change, Intent, ReleasePlan
from volchart.model.helm_records import Record
from volchart.model.helm_releases import LiveRelease
from volchart.model.labels import PROFILE_LABEL
from volchart.model.queues import queues_by_name
from volchart.model.state import LiveState, PlannedState
from volchart.releases.stack import Stack
from volchart.releases.state import state_of
from volchart.review.release_changes import ReleaseChange
from volchart.review.rendering import Rendered
from volchart.review.sides import Sides

_QUEUE = {"apiVersion": kinds.QUEUE.api_version, "kind": kinds.QUEUE.name}
_PROFILE = "all"  # a cluster's profiles change together, as if they were one


def find_dangers(
    sides: Sides, rendered: Rendered, releases: Sequence[ReleaseChange], engine: EngineName | None
) -> list[Finding]:
    """Without an engine, this assumes that `apply` carries out the change."""
    state = _planned_state(sides, rendered, releases)
    found = [
        *name_handovers(state.before, state),
        *immutable_changes(state),
        *lossy_crd_changes(state),
        *downgrade(state),
        *(_engine_hazards(sides, engine) if engine else _apply_hazards(state)),
        *_disturbed_work(state, "plan --gitops" if engine else "plan"),
    ]
    # Each profile's `acknowledge` has already filtered its own warnings, but not those about the whole cluster.
    return list(dict.fromkeys([*unacknowledged(found, acknowledged_by_all(sides.new)), *_new_warnings(sides)]))


def _planned_state(sides: Sides, rendered: Rendered, releases: Sequence[ReleaseChange]) -> PlannedState:
    """A plan for a cluster that runs exactly the old profiles. The checks here ignore its time and version."""
    old, new = (state_of([stack.loaded for stack in stacks]) for stacks in (sides.old, sides.new))
    record = Record({"metadata": {"labels": {"version": "1", "status": "deployed", PROFILE_LABEL: _PROFILE}}})
    before = LiveState(
        components=old.components,
        queues=queues_by_name(_QUEUE | queue.manifest for queue in old.queues.values()),
        releases={key: LiveRelease(key, (record,)) for key in rendered.old},
        objects={ref: each for target in rendered.old.values() for ref, each in target.objects.items()},
        now=datetime.min,
        version=Version(0),
    )
    change = Change(
        Intent("apply", _PROFILE, tuple(rendered.new.values())),
        tuple(ReleasePlan(each.key, each.action, each.objects) for each in releases if each.action != "uninstall"),
        released_queues=tuple(sorted(old.queues.keys() - new.queues.keys())),
    )
    return PlannedState(components=new.components, queues=new.queues, before=before, change=change, own=new.components)


def _apply_hazards(state: PlannedState) -> Iterator[Finding]:
    for finding in (*stale_releases(state), *released_queues(state)):
        yield replace(finding, message=f"with `volchart apply`, {finding.message}")


def _engine_hazards(sides: Sides, engine: EngineName) -> Iterator[Finding]:
    if not sides.old:
        return
    settings = Settings(engine, repo_url="https://git.example.com/followed.git")  # any URL means that Git is followed
    old = inventory_of(_cluster(sides.old), settings, None)
    new = inventory_of(_cluster(sides.new), settings, old) if sides.new else None
    reported_already = (Rule.IMMUTABLE.code, Rule.NAME_HANDOVER.code)
    yield from (
        each for each in find_hazards(old, new, is_followed=settings.is_followed) if each.rule not in reported_already
    )


def _cluster(stacks: Sequence[Stack]) -> Cluster:
    return Cluster(None, releases=tuple(release for stack in stacks for release in stack.releases))


def _disturbed_work(state: PlannedState, plan: str) -> Iterator[Finding]:
    for name, fate in disturbed_queues(state).items():
        hint = f"`volchart {plan}` shows whether the queue has unfinished work"
        yield Rule.LIVE_WORK.finding(queue_fate(name, fate), hint, blocking=False)


def queue_fate(name: str, fate: str) -> str:
    return f'the queue "{name}" would {fate.rstrip(",")}'


def _new_warnings(sides: Sides) -> Iterator[Finding]:
    def identity(finding: Finding) -> object:
        """Avoids the message where possible, because it can contain a line number that has changed."""
        return (finding.rule, finding.subject, finding.factors) if finding.subject else finding.message

    known = {identity(each) for stack in sides.old for each in stack.warnings}
    for warning in (each for stack in sides.new for each in stack.warnings if identity(each) not in known):
        # The message of a warning at a key may not name that key, as in "does nothing".
        yield replace(warning, message=f"{warning.location}: {warning.message}") if warning.location.file else warning
