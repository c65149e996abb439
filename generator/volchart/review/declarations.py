"""A change in the profile's own terms. It compares whole models, so a new key of a profile needs no code here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from volchart.deploy.plan.field_diff import exact_changes
from volchart.deploy.plan.masking import masked
from volchart.model.changes import FieldChange
from volchart.model.objects import ObjectRef
from volchart.profile.model import Profile
from volchart.profile.queues import allowed_namespaces
from volchart.profile.schedulers import AnyScheduler, VolcanoScheduler

Topic = Literal["queue", "team", "scheduler", "profile"]
TOPICS: tuple[Topic, ...] = ("queue", "team", "scheduler", "profile")

_Settings = dict[str, Any]
# These keys only say where something is written, or are reported for each scheduler, queue and team.
_NOT_COMPARED: dict[str, Any] = {
    **dict.fromkeys(("api_version", "extends", "teams_from", "initial_chart_version"), True),
    **dict.fromkeys(("schedulers", "teams", "ownership"), True),
    "crds": {"source"},
}


@dataclass(frozen=True)
class Declaration:
    """A queue, team, scheduler or profile that differs. A move is a change of its field `scheduler`."""

    topic: Topic
    name: str
    action: Literal["add", "change", "remove"]
    fields: tuple[FieldChange, ...] = ()  # with credentials masked

    def to_json(self) -> dict[str, Any]:
        fields = [{"field": each.field, "before": each.before, "after": each.after} for each in self.fields]
        return {"kind": self.topic, "name": self.name, "action": self.action, "fields": fields}


def changed_declarations(old: Sequence[Profile], new: Sequence[Profile]) -> list[Declaration]:
    before, after, briefly = _declared(old), _declared(new), _declared(new, brief=True)
    gone, come = (
        {each.name for each in one} - {each.name for each in other} for one, other in ((old, new), (new, old))
    )
    if len(gone) == len(come) == 1:  # renamed
        before["profile", come.pop()] = before.pop(("profile", gone.pop()))
    found = []
    for key in sorted({*before, *after}, key=lambda key: (TOPICS.index(key[0]), key[1])):
        if key not in after:
            found.append(Declaration(*key, "remove"))
        elif key not in before:
            found.append(Declaration(*key, "add", masked_changes({}, briefly[key])))
        elif fields := masked_changes(before[key], after[key]):
            found.append(Declaration(*key, "change", fields))
    return found


def masked_changes(before: _Settings, after: _Settings) -> tuple[FieldChange, ...]:
    return tuple(masked(ObjectRef("", "", "", ""), each) for each in exact_changes(before, after))


def _declared(profiles: Sequence[Profile], *, brief: bool = False) -> dict[tuple[Topic, str], _Settings]:
    """With `brief`, settings that have their default value are left out."""
    return {(topic, name): settings for each in profiles for topic, name, settings in _entries(each, brief)}


def _entries(profile: Profile, brief: bool) -> Iterator[tuple[Topic, str, _Settings]]:
    # A component's unset key comes from `defaults`, so the model's own default value would be wrong here.
    yield (
        "profile",
        profile.name,
        _dump(profile, _NOT_COMPARED | {"name": True} if brief else _NOT_COMPARED, exclude_unset=True),
    )
    for scheduler in profile.all_schedulers:
        yield "scheduler", scheduler.name, _scheduler(profile, scheduler, brief)
    teams = {queue.name: team.name for team in profile.teams for queue in team.queues}
    for scheduler in profile.volcano_schedulers:
        tree = {queue.name: queue for queue in scheduler.queues}
        for queue in scheduler.queues:
            place = {"scheduler": scheduler.name, "team": teams.get(queue.name)}
            settings = _dump(queue, {"name"}, exclude_defaults=brief)
            yield "queue", queue.name, place | settings | {"namespaces": allowed_namespaces(queue, tree) or None}
    for team in profile.teams:
        settings = {"scheduler": profile.scheduler_name_of(team)} | _dump(
            team, {"name", "scheduler"}, exclude_defaults=brief
        )
        in_effect = {"namespaces": sorted(set(team.namespaces)), "queues": [each.name for each in team.queues] or None}
        yield "team", team.name, settings | in_effect


def _scheduler(profile: Profile, scheduler: AnyScheduler, brief: bool) -> _Settings:
    settings = _dump(scheduler, {"name", "queues", "aliases", "engine"}, exclude_unset=True)
    settings["namespace"] = profile.namespace_of(scheduler)
    if not brief or not isinstance(scheduler, VolcanoScheduler):
        settings["engine"] = scheduler.engine
    if isinstance(scheduler, VolcanoScheduler):
        primary = scheduler.name == profile.primary_name
        settings |= {
            "primary": (primary or None) if brief else primary,
            "aliases": scheduler.aliases or None,
            "ownership": _dump(profile.ownership_of(scheduler), set(), exclude_defaults=brief),
        }
    return settings


def _dump(model: BaseModel, without: Any, **options: bool) -> _Settings:
    return model.model_dump(mode="json", by_alias=True, exclude=without, **options)  # type: ignore[arg-type]
