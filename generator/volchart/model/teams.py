"""A team, whether a profile declares it or a cluster has it."""

from collections.abc import Iterable
from dataclasses import dataclass

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, text_at, true_at
from volchart.model.labels import TEAM_ANNOTATION, TEAM_LABEL
from volchart.model.objects import json_annotation, labels_of
from volchart.model.owners import profile_of


@dataclass(frozen=True)
class Team:
    name: str
    profile: str
    scheduler: str
    namespaces: tuple[str, ...]
    queues: tuple[str, ...]  # its own
    shared_queues: tuple[str, ...]
    captures_all: bool
    placed: bool  # whether a policy is known to give its work a queue

    @property
    def usable_queues(self) -> tuple[str, ...]:
        return *self.queues, *self.shared_queues

    @property
    def default_queue(self) -> str:
        return self.usable_queues[0]


def teams_in(manifests: Iterable[Manifest]) -> dict[str, Team]:
    """From the ConfigMaps that describe them."""
    found = (_team(each, spec) for each in manifests if (spec := json_annotation(each, TEAM_ANNOTATION)))
    return {team.name: team for team in found if team.usable_queues}


def _team(config_map: Manifest, spec: Manifest) -> Team:
    return Team(
        name=labels_of(config_map).get(TEAM_LABEL, ""),
        profile=profile_of(config_map),
        scheduler=text_at(spec, "scheduler"),
        namespaces=tuple(list_at(spec, "namespaces")),
        queues=tuple(list_at(spec, "queues")),
        shared_queues=tuple(list_at(spec, "sharedQueues")),
        captures_all=text_at(spec, "capture") == "all",
        placed=true_at(spec, "placed"),
    )
