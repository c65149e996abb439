"""What each revision of a release changed, from Helm's records alone."""

from collections.abc import Iterator, Sequence
from typing import Any

from volchart.files.manifests import Manifest
from volchart.model.helm_records import Record
from volchart.model.objects import ObjectRef, is_queue
from volchart.review.declarations import Declaration, masked_changes
from volchart.review.effects import queue_effects, team_effects
from volchart.review.release_changes import object_changes, restarts
from volchart.review.summary import object_steps, plain, sentences
from volchart.wording import counted

_REPORTED_FROM_OBJECTS = ("queues", "teams")


def revision_changes(record: Record, records: Sequence[Record]) -> list[str]:
    """Compares with the last successful revision before this one, because a failed one may have changed nothing."""
    earlier = [each for each in records if each.revision < record.revision and each.came_up]
    if earlier:
        return list(_changes(earlier[-1], record)) or ["changes no object"]
    if records[0].revision == 1:
        return [f"installs {counted(len(record.manifests), 'object')}"]
    return ["cannot be compared, as Helm no longer keeps the revision before it"]


def _changes(old: Record, new: Record) -> Iterator[str]:
    changes = object_changes(_objects(old), _objects(new))
    before, after = (each.chart_metadata.get("appVersion") for each in (old, new))
    if before != after:
        yield f"the app version goes from {before} to {after}"
    removed = (
        Declaration("queue", each.ref.name, "remove")
        for each in changes
        if is_queue(each.ref) and each.action == "keep"
    )
    yield from (f"queue {line}" for line in sentences([*queue_effects(changes), *removed]))
    yield from (f"team {line}" for line in sentences(team_effects(changes)))
    yield from (f"restarts {ref}" for ref in restarts(changes))
    settings = Declaration("profile", new.name, "change", masked_changes(_values(old), _values(new)))
    yield from sentences([settings], named=False)
    yield from map(plain, object_steps([each for each in changes if not is_queue(each.ref)]))


def _objects(record: Record) -> dict[ObjectRef, Manifest]:
    return {ObjectRef.of(each): each for each in record.manifests}


def _values(record: Record) -> dict[str, Any]:
    values = (record.chart.get("values") or {}) | record.values
    return {key: value for key, value in values.items() if key not in _REPORTED_FROM_OBJECTS}
