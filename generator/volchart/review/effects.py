"""What changed objects mean for queues and teams. It needs no profile, so it serves plans and past revisions too."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from volchart.deploy.plan.field_diff import exact_changes
from volchart.files.manifests import Manifest
from volchart.model.changes import FieldChange, ObjectChange
from volchart.model.fields import map_at
from volchart.model.objects import is_queue
from volchart.model.queues import SPEC_DEFAULTS, Queue
from volchart.model.teams import Team, teams_in
from volchart.review.declarations import Declaration


def queue_effects(changes: Iterable[ObjectChange]) -> Iterator[Declaration]:
    """Describes the queues that are created or changed, with the key names of a profile."""
    for change in sorted((each for each in changes if is_queue(each.ref)), key=lambda each: each.ref.name):
        queue = Queue(change.manifest)
        if change.action == "create":
            spec = {key: value for key, value in queue.spec.items() if value != SPEC_DEFAULTS.get(key)}
            fields = [*exact_changes({}, _place(queue)), *map(_in_profile, exact_changes({}, {"spec": spec}))]
            yield Declaration("queue", queue.name, "add", tuple(fields))
        elif change.action == "update":
            fields = exact_changes(_place(Queue(_with_old_metadata(change))), _place(queue))
            fields += [_in_profile(each) for each in change.fields if each.path[0] == "spec"]
            if fields:
                yield Declaration("queue", queue.name, "change", tuple(fields))


def team_effects(changes: Sequence[ObjectChange]) -> Iterator[Declaration]:
    before = teams_in(_with_old_metadata(each) for each in changes if each.action in ("update", "delete"))
    after = teams_in(each.manifest for each in changes if each.action in ("create", "update"))
    for name in sorted({*before, *after}):
        if name not in after:
            yield Declaration("team", name, "remove")
        elif fields := exact_changes(_settings(before[name]) if name in before else {}, _settings(after[name])):
            yield Declaration("team", name, "change" if name in before else "add", tuple(fields))


def _place(queue: Queue) -> dict[str, Any]:
    return {
        "scheduler": queue.scheduler or None,
        "team": queue.team or None,
        "namespaces": queue.namespaces or None,
        "state": queue.declared_state or None,
    }


def _in_profile(field: FieldChange) -> FieldChange:
    """A profile writes `spec.guarantee.resource.cpu` as `guarantee.cpu`."""
    path = field.path[1:]
    return field._replace(path=("guarantee", *path[2:]) if path[:2] == ("guarantee", "resource") else path)


def _settings(team: Team) -> dict[str, Any]:
    return {
        "scheduler": team.scheduler,
        "namespaces": list(team.namespaces),
        "queues": list(team.queues) or None,
        "sharedQueues": list(team.shared_queues) or None,
        "capture": "all" if team.captures_all else "volcano",
    }


def _with_old_metadata(change: ObjectChange) -> Manifest:
    """The object, with the labels and annotations that it has before the change."""
    metadata = dict(map_at(change.manifest, "metadata"))
    for section in ("labels", "annotations"):
        old = {each.path[2]: each.before for each in change.fields if each.path[:-1] == ("metadata", section)}
        metadata[section] = {key: text for key, text in (map_at(metadata, section) | old).items() if text is not None}
    return change.manifest | {"metadata": metadata}
