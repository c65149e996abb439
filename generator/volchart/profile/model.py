"""The model of a whole profile, and the values that are derived from several of its sections."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import Field
from semver import Version

from volchart.catalog.versions import treated_like
from volchart.catalog.webhooks import POD_MUTATION, PODGROUP_MUTATION
from volchart.checks.acknowledging import codes_of
from volchart.errors import KeyPath
from volchart.model.queues import DEFAULT_QUEUE
from volchart.profile.agent import Agent
from volchart.profile.control_plane import Admission, Controller
from volchart.profile.defaults import Defaults
from volchart.profile.fields import Model, Namespace, ProfileName, VersionText, shorthand
from volchart.profile.monitoring import Monitoring
from volchart.profile.pods import Component, Platform
from volchart.profile.schedulers import (
    AnyScheduler,
    Ownership,
    Scheduler,
    SchedulerBase,
    VolcanoScheduler,
)
from volchart.profile.teams import MAX_TEAMS, Team

ProfileType = Literal["crds-only", "control-plane", "scheduler-only", "full-stack"]

API_VERSION = "volchart/v1"
BUILTIN_CRDS = "builtin"
MAX_SCHEDULERS = 1000

# The sections that only some types of profile have.
SECTIONS: dict[str, tuple[ProfileType, ...]] = {
    "crds": ("crds-only", "full-stack"),
    "controller": ("control-plane", "full-stack"),
    "admission": ("control-plane", "full-stack"),
    "agent": ("control-plane", "full-stack"),
    "schedulers": ("scheduler-only", "full-stack"),
    "ownership": ("scheduler-only", "full-stack"),
    "teams": ("scheduler-only", "full-stack"),
    "defaults": ("control-plane", "scheduler-only", "full-stack"),
    "monitoring": ("control-plane", "scheduler-only", "full-stack"),
    "platform": ("control-plane", "scheduler-only", "full-stack"),
}

_parsed_version = lru_cache(Version.parse)  # every lookup in the catalog asks for it


class Volcano(Model):
    version: VersionText = Field(
        description="The Volcano version, such as 1.15.1 or v1.15.1. Versions 1.12 to 1.15 are supported, and 1.16 is "
        "a preview."
    )
    like: str | None = Field(
        default=None,
        description="If `version` is newer than volchart knows, the known minor version to treat it as, such as "
        "`1.16`.",
    )
    namespace: Namespace = Field(
        default="volcano-system",
        description="The namespace of the CRD release, the control plane and the primary scheduler.",
    )


class Crds(Model):
    source: str | None = Field(
        default=None,
        min_length=1,
        description="`builtin`, or the path of a manifest or folder with Volcano's CRDs. A path is relative to the "
        "profile that sets it.",
    )
    skip: list[str] = Field(
        default=[], description="The full names of CRDs to leave out, because something else installs them."
    )


def _positions(names: Iterable[str]) -> dict[str, int]:
    """The index of each name's first occurrence."""
    return {name: index for index, name in reversed(list(enumerate(names)))}


class Profile(Model):
    """A profile describes Volcano and its schedulers in one cluster, or the part of them that you manage."""

    api_version: Literal["volchart/v1"] = Field(description="The version of the profile format.")
    name: ProfileName = Field(
        description="The name that identifies the profile in a cluster and in a registry. It is never inherited."
    )
    type: ProfileType = Field(description="Which parts of Volcano the profile installs.")
    extends: str | None = Field(
        default=None,
        description="A profile to inherit settings from. Give a relative path, or the name of a bundled profile.",
    )
    initial_chart_version: VersionText = Field(
        default="0.1.0", description="The version that each chart has until `volchart bump` changes it."
    )
    volcano: Volcano | None = Field(
        default=None,
        description="Volcano's version and namespace. This is required unless the profile has only kube-schedulers.",
    )
    crds: Crds = Field(default_factory=Crds, description="Where the CRDs come from.")
    platform: Platform = Field(default="kubernetes", description="A shorter way to set `defaults.platform`.")
    ownership: Ownership = Field(
        default_factory=Ownership,
        description="How queues are kept apart between schedulers. Each Volcano scheduler can override this.",
    )
    defaults: Defaults = Field(
        default_factory=Defaults, description="Settings for every component. Each component can override them."
    )
    controller: Controller = Field(default_factory=Controller, description="Volcano's controller manager.")
    admission: Admission = Field(default_factory=Admission, description="Volcano's admission server and its webhooks.")
    agent: Annotated[Agent, shorthand("enabled", bool, Agent)] = Field(
        default_factory=Agent, description="`true` to run Volcano's colocation agent, or a map of its settings."
    )
    schedulers: list[Scheduler] = Field(
        default=[],
        max_length=MAX_SCHEDULERS,
        description="The schedulers, each of which is one Helm release. A full-stack profile defaults to one "
        "scheduler, named `volcano`.",
    )
    teams: list[Team] = Field(
        default=[],
        max_length=MAX_TEAMS,
        description="The teams. A team is a set of namespaces that has its own queues.",
    )
    teams_from: list[Annotated[str, Field(min_length=1)]] = Field(
        default=[],
        max_length=100,
        description="Glob patterns of files that each hold one team. A pattern is relative to the profile that sets "
        "it.",
    )
    monitoring: Monitoring = Field(default_factory=Monitoring, description="Prometheus alerts and a Grafana dashboard.")
    acknowledge: list[str] = Field(
        default=[], max_length=200, description="The codes of warnings that you accept. volchart no longer shows them."
    )

    @cached_property
    def acknowledged(self) -> frozenset[str]:
        return codes_of(self.acknowledge)

    def has(self, section: str) -> bool:
        return self.type in SECTIONS[section]

    @property
    def volcano_version(self) -> Version:
        """Use this only if the profile runs Volcano. Loading has then checked that the version is set."""
        assert self.volcano is not None
        return treated_like(_parsed_version(self.volcano.version), self.volcano.like)

    @property
    def volcano_namespace(self) -> str:
        return self.volcano.namespace if self.volcano else "volcano-system"

    @cached_property
    def _written_schedulers(self) -> list[AnyScheduler]:
        if self.type == "full-stack" and not self.given("schedulers"):
            return [VolcanoScheduler.model_validate({"name": "volcano"})]
        return self.schedulers if self.has("schedulers") else []

    @cached_property
    def all_schedulers(self) -> list[AnyScheduler]:
        """The schedulers with their default config, and with their teams' queues after their own.

        They keep the order of the profile, so an index can be traced back to a line.
        """
        return [
            self._completed(each) if isinstance(each, VolcanoScheduler) else each for each in self._written_schedulers
        ]

    def _completed(self, scheduler: VolcanoScheduler) -> VolcanoScheduler:
        added = [queue for team in self.teams_of(scheduler) for queue in team.queues_with_namespaces()]
        update = self.defaults.config_for(scheduler) | ({"queues": scheduler.queues + added} if added else {})
        return scheduler.model_copy(update=update) if update else scheduler

    def config_from_defaults(self, index: int) -> dict[str, Any]:
        scheduler = self._written_schedulers[index]
        return self.defaults.config_for(scheduler) if isinstance(scheduler, VolcanoScheduler) else {}

    def as_written(self, path: KeyPath) -> KeyPath:
        """Translate a path in `all_schedulers` to the path at which the user wrote the value.

        The two differ for a team's queues, and for config that comes from `defaults`.
        """
        match path:
            case ("schedulers", int(index), "queues", int(number), *rest):
                return (*self._team_queue_paths.get((index, number), path[:4]), *rest)
            case ("schedulers", int(index), key, *rest) if key in self.config_from_defaults(index):
                return ("defaults", key, *rest)
        return path

    @cached_property
    def _team_queue_paths(self) -> dict[tuple[int, int], KeyPath]:
        found: dict[tuple[int, int], KeyPath] = {}
        for index, scheduler in enumerate(self._written_schedulers):
            if isinstance(scheduler, VolcanoScheduler):
                teams = self._team_indexes.get(scheduler.name, [])
                paths = (("teams", team, "queues", n) for team in teams for n in range(len(self.teams[team].queues)))
                found |= {(index, number): path for number, path in enumerate(paths, len(scheduler.queues))}
        return found

    @cached_property
    def _team_indexes(self) -> dict[str | None, list[int]]:
        found = defaultdict(list)
        for index, team in enumerate(self.teams):
            found[self.scheduler_name_of(team)].append(index)
        return dict(found)

    def scheduler_name_of(self, team: Team) -> str | None:
        return team.scheduler or self.primary_name

    def teams_of(self, scheduler: VolcanoScheduler) -> list[Team]:
        return [self.teams[index] for index in self._team_indexes.get(scheduler.name, [])]

    def owner_of(self, queue: str) -> VolcanoScheduler | None:
        """The scheduler that declares the queue. The queue `default` belongs to the primary."""
        return self._owners.get(queue)

    @cached_property
    def _owners(self) -> dict[str, VolcanoScheduler]:
        owners = {queue.name: each for each in self.volcano_schedulers for queue in each.queues}
        primary = next((each for each in self.volcano_schedulers if each.name == self.primary_name), None)
        return owners | {DEFAULT_QUEUE: primary} if primary else owners

    @cached_property
    def volcano_schedulers(self) -> list[VolcanoScheduler]:
        return [scheduler for scheduler in self.all_schedulers if isinstance(scheduler, VolcanoScheduler)]

    @cached_property
    def scheduler_indexes(self) -> dict[str, int]:
        return _positions(each.name for each in self.all_schedulers)

    @cached_property
    def team_positions(self) -> dict[str, int]:
        return _positions(each.name for each in self.teams)

    def queue_position(self, scheduler_index: int, name: str) -> int | None:
        return self._queue_positions[scheduler_index].get(name)

    @cached_property
    def _queue_positions(self) -> list[dict[str, int]]:
        return [_positions(queue.name for queue in getattr(each, "queues", ())) for each in self.all_schedulers]

    @cached_property
    def primary_name(self) -> str | None:
        """The scheduler that also serves `default` and undeclared queues, if this profile has it."""
        written = [each for each in self._written_schedulers if isinstance(each, VolcanoScheduler)]
        candidates = [scheduler for scheduler in written if scheduler.primary is not False]
        chosen = [each for each in candidates if each.primary] or [
            each for each in candidates if each.name == "volcano"
        ]
        if not chosen and self.type == "full-stack" and len(written) == 1:
            chosen = candidates
        return chosen[0].name if chosen else None

    @cached_property
    def declares_default_queue(self) -> bool:
        return any(queue.name == DEFAULT_QUEUE for each in self.volcano_schedulers for queue in each.queues)

    def namespace_of(self, scheduler: SchedulerBase) -> str:
        default = self.volcano_namespace if scheduler.name == self.primary_name else f"{scheduler.name}-system"
        return scheduler.namespace or default

    def ownership_of(self, scheduler: VolcanoScheduler) -> Ownership:
        merged = self.ownership.model_copy(update=scheduler.ownership.model_dump(exclude_unset=True))
        return merged.model_copy(update={"view": "private"}) if merged.dispatch == "queue" else merged

    def names_of(self, scheduler: SchedulerBase) -> list[str]:
        """Every `schedulerName` that the scheduler answers to, with its own name first."""
        if not isinstance(scheduler, VolcanoScheduler):
            return [scheduler.name]
        dispatched = ["volcano"] if self.ownership_of(scheduler).dispatch == "queue" else []
        return list(dict.fromkeys([scheduler.name, *scheduler.aliases, *dispatched]))

    def shares_name(self, scheduler: SchedulerBase) -> bool:
        """Whether another scheduler of this profile answers to this one's own name."""
        return self._name_counts[scheduler.name] > 1

    def has_own_names(self, scheduler: SchedulerBase) -> bool:
        """Whether every pod with one of the scheduler's names belongs to it.

        That is never certain for `volcano`, because a route or a team can send such a pod elsewhere.
        """
        return all(name != "volcano" and self._name_counts[name] == 1 for name in self.names_of(scheduler))

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(name for each in self.all_schedulers for name in self.names_of(each))

    @property
    def webhook_can_tolerate(self) -> bool:
        """Whether Volcano's pod webhook may add the tolerations of tainted pools.

        The webhook cannot select pods by scheduler, so this is safe only if the user sends it no other pods.
        """
        return self.has("admission") and self.admission.enabled and POD_MUTATION not in (self.admission.webhooks or [])

    @property
    def namespaces_name_queues(self) -> bool:
        """Whether a PodGroup in `default` moves to the queue that its namespace's annotation names."""
        admission = self.admission
        return admission.policies.mutating or (admission.enabled and PODGROUP_MUTATION in (admission.webhooks or []))

    def ignored_provisioners_of(self, scheduler: VolcanoScheduler) -> list[str]:
        own = scheduler.given("ignored_provisioners")
        return sorted(set(scheduler.ignored_provisioners if own else self.defaults.ignored_provisioners))

    def route_via(self, scheduler: VolcanoScheduler) -> Literal["webhook", "policy"] | None:
        if scheduler.route is None:
            return None
        return scheduler.route.via or ("webhook" if self.has("admission") and self.admission.enabled else "policy")

    def setting(self, field: str, *components: Component) -> Any:
        """A pod setting from the first of `components` that sets it, or else from `defaults`."""
        for settings in (*components, self.defaults):
            if settings.given(field):
                return getattr(settings, field)
        return self.platform if field == "platform" else getattr(self.defaults, field)
