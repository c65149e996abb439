"""The profile as a whole, and the control plane's sections of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field
from semver import Version

from volchart.catalog.versions import treated_like
from volchart.catalog.webhooks import POD_MUTATION, PODGROUP_MUTATION
from volchart.checks.acknowledging import codes_of
from volchart.errors import KeyPath
from volchart.model.queues import DEFAULT_QUEUE
from volchart.profile import kubernetes_shapes as shapes
from volchart.profile.agent import Agent
from volchart.profile.defaults import Defaults
from volchart.profile.fields import FreeForm, Labels, Model, Namespace, ObjectName, ProfileName, VersionText
from volchart.profile.monitoring import Monitoring
from volchart.profile.pods import Component, Platform, shorthand
from volchart.profile.schedulers import (
    AnyScheduler,
    Ownership,
    Scheduler,
    SchedulerBase,
    VolcanoScheduler,
)
from volchart.profile.sharding import ShardingController, ShardingControllerEntry
from volchart.profile.teams import MAX_TEAMS, Team
from volchart.profile.tuning import ControllerTuning, Tuning

ProfileType = Literal["crds-only", "control-plane", "scheduler-only", "full-stack"]
CertificateMode = Literal["generated", "cert-manager", "existing-secret"]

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


class Volcano(Model):
    version: VersionText = Field(
        description="1.12 to 1.15, or 1.16 as a preview, with its patch number. A leading v is fine."
    )
    like: str | None = Field(
        default=None, description="For a version that is newer than those: the one to treat it as, such as `1.16`."
    )
    namespace: Namespace = Field(default="volcano-system", description="For the CRD and control-plane releases.")


class Crds(Model):
    source: str | None = Field(
        default=None,
        min_length=1,
        description="A manifest or folder, relative to the file that names it, or `builtin`.",
    )
    skip: list[str] = Field(default=[], description="CRDs that something else installs, by full name.")


class Controller(Component):
    enabled: bool = Field(default=True, description="Turn off only if the cluster gets its controller another way.")
    tuning: ControllerTuning = Field(default_factory=ControllerTuning, description="Its common flags, as typed keys.")
    config: FreeForm = Field(default={}, description="The controller's config file, for network topology discovery.")
    scheduler_names: list[ObjectName] = Field(
        default=[],
        description="More scheduler names to serve, beside the profile's own. Default for a control plane: volcano.",
    )
    sharding: ShardingControllerEntry = Field(
        default_factory=ShardingController, description="`true`, or the sharding controller's settings."
    )
    user_role_labels: Labels = Field(
        default={}, description="Labels on both ClusterRoles for users, to aggregate them."
    )


class IssuerRef(Model):
    name: ObjectName = Field(description="The issuer's name. It must put `ca.crt` in the Secret.")
    kind: str = Field(default="Issuer", description="Issuer, ClusterIssuer or an external kind.")
    group: ObjectName = Field(default="cert-manager.io", description="The issuer's API group.")


class Certificate(Model):
    mode: CertificateMode = Field(default="generated", description="Who makes the webhook's certificate.")
    secret_name: ObjectName | None = Field(
        default=None, description="The Secret with `tls.crt`, `tls.key` and `ca.crt`. Required for `existing-secret`."
    )
    issuer_ref: IssuerRef | None = Field(
        default=None, description="For `cert-manager`. Default: a CA of the chart's own."
    )
    revision: int = Field(
        default=0,
        ge=0,
        le=999_999,
        description="Raise it to restart every admission pod, with a new certificate if generated.",
    )


class AdmissionPolicies(Model):
    validating: bool = Field(default=False, description="Refuse faulty jobs, queues, pods, HyperNodes and JobFlows.")
    mutating: bool = Field(
        default=False, description="Give jobs, queues and PodGroups their defaults. Needs MutatingAdmissionPolicy."
    )


class Admission(Component):
    enabled: bool = Field(default=True, description="Run Volcano's admission webhooks.")
    webhooks: list[str] | None = Field(
        default=None,
        min_length=1,
        description="Replaces the default paths, such as `/jobs/validate`: those of Volcano's chart, none for pods.",
    )
    config: FreeForm = Field(default={}, description="The admission config file: `resourceGroups`.")
    namespace_selector: shapes.LabelSelector = Field(
        default={}, description="Narrows the namespaces that webhooks see."
    )
    failure_policy: Literal["Fail", "Ignore"] = Field(
        default="Fail", description="What becomes of jobs and queues while admission is down."
    )
    port: int = Field(default=8443, ge=1024, le=65535, description="Where the pod listens.")
    service_port: int = Field(default=443, ge=1, le=65535, description="Where the Service listens.")
    host_network: bool = Field(default=False, description="For clusters whose API server cannot reach the pod network.")
    certificate: Annotated[Certificate, shorthand("mode", CertificateMode, Certificate)] = Field(
        default_factory=Certificate, description="A mode, or its settings."
    )
    init_container_security_context: shapes.ContainerSecurityContext = Field(
        default={}, description="Takes the place of `containerSecurityContext` where the certificate is generated."
    )
    policies: AdmissionPolicies = Field(
        default_factory=AdmissionPolicies,
        description="Volcano's checks as CEL: beside the webhooks, or in their place with `enabled: false`.",
    )
    tuning: Tuning = Field(default_factory=Tuning, description="Its common flags, as typed keys.")


def _positions(names: Iterable[str]) -> dict[str, int]:
    """Where each name first stands."""
    return {name: index for index, name in reversed(list(enumerate(names)))}


class Profile(Model):
    """What one team wants of Volcano and its schedulers in one cluster."""

    api_version: Literal["volchart/v1"] = Field(description="The format of this file.")
    name: ProfileName = Field(description="Its identity in a cluster and a registry. Never inherited.")
    type: ProfileType = Field(description="Which releases it makes.")
    extends: str | None = Field(
        default=None, description="A profile to lay this one over: a relative path or a bundled name."
    )
    initial_chart_version: VersionText = Field(
        default="0.1.0", description="Each chart's version until `bump` changes it."
    )
    volcano: Volcano | None = Field(default=None, description="Required unless the profile has only kube-schedulers.")
    crds: Crds = Field(default_factory=Crds, description="Where the CRDs come from.")
    platform: Platform = Field(default="kubernetes", description="Short for `defaults.platform`.")
    ownership: Ownership = Field(default_factory=Ownership, description="For every Volcano scheduler.")
    defaults: Defaults = Field(default_factory=Defaults, description="For every component.")
    controller: Controller = Field(default_factory=Controller, description="Volcano's controller manager.")
    admission: Admission = Field(default_factory=Admission, description="Volcano's webhooks.")
    agent: Annotated[Agent, shorthand("enabled", bool, Agent)] = Field(
        default_factory=Agent, description="Volcano's colocation agent: `true`, or its settings."
    )
    schedulers: list[Scheduler] = Field(
        default=[],
        max_length=MAX_SCHEDULERS,
        description="One release each. Default for a full-stack: one, named volcano.",
    )
    teams: list[Team] = Field(default=[], max_length=MAX_TEAMS, description="Namespaces with queues of their own.")
    teams_from: list[Annotated[str, Field(min_length=1)]] = Field(
        default=[],
        max_length=100,
        description="Patterns of files that hold one team each, relative to the file that names them.",
    )
    monitoring: Monitoring = Field(default_factory=Monitoring, description="Alerts and a dashboard.")
    acknowledge: list[str] = Field(
        default=[], max_length=200, description="The codes of warnings that are accepted, and no longer shown."
    )

    @cached_property
    def acknowledged(self) -> frozenset[str]:
        return codes_of(self.acknowledge)

    def has(self, section: str) -> bool:
        return self.type in SECTIONS[section]

    @property
    def volcano_version(self) -> Version:
        """Only for a profile that uses Volcano; loading refuses one that then lacks a version."""
        assert self.volcano is not None
        return treated_like(Version.parse(self.volcano.version), self.volcano.like)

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
        """In the order written, so that an index leads back to a line. Each has its teams' queues after its own."""
        return [
            self._completed(each) if isinstance(each, VolcanoScheduler) else each for each in self._written_schedulers
        ]

    def _completed(self, scheduler: VolcanoScheduler) -> VolcanoScheduler:
        added = [queue for team in self.teams_of(scheduler) for queue in team.closed_queues()]
        update = self.defaults.config_for(scheduler) | ({"queues": scheduler.queues + added} if added else {})
        return scheduler.model_copy(update=update) if update else scheduler

    def config_from_defaults(self, index: int) -> dict[str, Any]:
        scheduler = self._written_schedulers[index]
        return self.defaults.config_for(scheduler) if isinstance(scheduler, VolcanoScheduler) else {}

    def as_written(self, path: KeyPath) -> KeyPath:
        """The path in the profile's data of a path in `all_schedulers`, for a team's queue or a default config."""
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
        """The scheduler of this profile that declares the queue; for `default`, the primary."""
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
        """Every `schedulerName` that it answers to, its own first."""
        if not isinstance(scheduler, VolcanoScheduler):
            return [scheduler.name]
        dispatched = ["volcano"] if self.ownership_of(scheduler).dispatch == "queue" else []
        return list(dict.fromkeys([scheduler.name, *scheduler.aliases, *dispatched]))

    def shares_name(self, scheduler: SchedulerBase) -> bool:
        """Whether another scheduler of this profile answers to this one's own name."""
        return self._name_counts[scheduler.name] > 1

    def has_own_names(self, scheduler: SchedulerBase) -> bool:
        """Whether a pod that names it is sure to be its own. Work that names `volcano` may be routed or placed."""
        return all(name != "volcano" and self._name_counts[name] == 1 for name in self.names_of(scheduler))

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(name for each in self.all_schedulers for name in self.names_of(each))

    @property
    def webhook_can_tolerate(self) -> bool:
        """The pod webhook cannot tell pods by their scheduler, so it adds tolerations only if no others reach it."""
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
        """A pod setting, from the first of `components` that gives it, else from `defaults`."""
        for settings in (*components, self.defaults):
            if settings.given(field):
                return getattr(settings, field)
        return self.platform if field == "platform" else getattr(self.defaults, field)
