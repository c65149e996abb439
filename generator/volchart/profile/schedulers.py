"""Schedulers as a profile declares them, for each engine."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Discriminator, Field, Tag

from volchart.errors import KeyPath
from volchart.model.labels import DEDICATED
from volchart.model.schedulers import Enforcement
from volchart.profile import kubernetes_shapes as shapes
from volchart.profile.fields import (
    CommaList,
    FreeForm,
    Image,
    LabelKey,
    LabelValue,
    Model,
    Namespace,
    ObjectName,
    PoolValue,
    Provisioner,
    SchedulerName,
    VersionText,
)
from volchart.profile.pods import Component, shorthand
from volchart.profile.queues import Queue
from volchart.profile.sharding import Sharding, ShardingEntry
from volchart.profile.tuning import AgentSchedulerTuning, PodGroupTuning, SchedulerTuning

View = Literal["shared", "private"]
Dispatch = Literal["name", "queue"]
TaintEffect = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
ENGINES = ("volcano", "kube-scheduler", "agent-scheduler")


class Ownership(Model):
    enforce: Enforcement = Field(default="deny", description="What the API server does with work in the wrong queue.")
    view: View = Field(default="shared", description="`private` hides other schedulers' queues from this one.")
    dispatch: Dispatch = Field(
        default="name", description="With `queue`, the scheduler has the private view and also answers to `volcano`."
    )


class Taint(Model):
    key: LabelKey = Field(description="The taint's key.")
    value: LabelValue = Field(default="", description="Unset, any value is tolerated.")
    effect: TaintEffect = Field(default="NoSchedule", description="The taint's effect.")

    def toleration(self) -> dict[str, str]:
        match = {"operator": "Equal", "value": self.value} if self.value else {"operator": "Exists"}
        return {"key": self.key, **match, "effect": self.effect}


class NodePool(Model):
    label: LabelKey = Field(description="A node label.")
    values: list[PoolValue] = Field(min_length=1, description="The pool is the nodes with any of these values.")
    autoscaled: bool = Field(default=False, description="Let jobs make pending pods even when the pool has no nodes.")
    dedicated: bool = Field(
        default=False, description="Its nodes carry `volchart.io/dedicated:NoSchedule`, which only its pods tolerate."
    )
    taints: list[Taint] = Field(
        default=[], max_length=20, description="Other taints that its nodes carry. Its pods get tolerations for them."
    )

    @property
    def tainted(self) -> bool:
        return self.dedicated or bool(self.taints)

    @property
    def all_taints(self) -> list[Taint]:
        return [Taint(key=DEDICATED)] * self.dedicated + self.taints

    @property
    def selected(self) -> bool:
        """Whether its pods get a selector for it, since an autoscaler cannot see the scheduler's."""
        return self.tainted and self.autoscaled


class Route(Model):
    namespaces: list[Namespace] = Field(min_length=1, description="Their Volcano pods come to this scheduler.")
    via: Literal["webhook", "policy"] | None = Field(
        default=None, description="Default: `webhook` in a full-stack with admission, else `policy`."
    )


class Plugin(Model):
    """Also takes Volcano's own switches, such as `enablePreemptable: false`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Any]

    name: str = Field(description="A Volcano plugin.")
    arguments: FreeForm = Field(default={}, description="Its arguments, checked against the Volcano version.")


PluginEntry = Annotated[Plugin, shorthand("name", str, Plugin)]


class Tier(Model):
    plugins: list[PluginEntry] = Field(min_length=1, description="The tier's plugins.")


class ActionConfiguration(Model):
    name: str = Field(description="An action, or a name that a plugin looks up.")
    arguments: FreeForm = Field(default={}, description="Its arguments.")


class PodGroupController(Component):
    enabled: bool = Field(
        default=True, description="Turn off if the cluster's controller already serves this scheduler."
    )
    tuning: PodGroupTuning = Field(default_factory=PodGroupTuning, description="Its common flags, as typed keys.")


class ViewProxy(Model):
    image: Image | None = Field(default=None, description="Another Caddy image, version 2.11 or later.")
    resources: shapes.ResourceRequirements = Field(
        default={"requests": {"cpu": "50m", "memory": "64Mi"}}, description="Requests and limits of the sidecar."
    )
    run_copy: bool = Field(
        default=False, description="Run a copy of Caddy from an emptyDir, where `NET_BIND_SERVICE` may not be added."
    )


Actions = CommaList
_SHARDING = "A mode, or its settings. Needs Volcano 1.14."


class SchedulerBase(Component):
    name: SchedulerName = Field(description="The `schedulerName` that pods use.")
    namespace: Namespace | None = Field(
        default=None, description="Default: `<name>-system`; for the primary, `volcano.namespace`."
    )
    node_pool: NodePool | None = Field(default=None, description="The nodes that it schedules onto. Default: all.")


class VolcanoScheduler(SchedulerBase):
    engine: Literal["volcano"] = Field(default="volcano", description="Which program schedules.")
    primary: bool | None = Field(
        default=None,
        description="Serves `default` and undeclared queues. Default: `volcano`, or a full-stack's only one.",
    )
    aliases: list[ObjectName] = Field(default=[], max_length=20, description="More scheduler names that it answers to.")
    queues: list[Queue] = Field(default=[], max_length=1000, description="The queues that it owns.")
    ownership: Ownership = Field(default_factory=Ownership, description="Overrides the profile's `ownership`.")
    route: Route | None = Field(default=None, description="Take over pods that an operator forces onto `volcano`.")
    ignored_provisioners: list[Provisioner] = Field(default=[], description="Replaces the list in `defaults`.")
    actions: Actions = Field(
        default=["enqueue", "allocate", "backfill"], min_length=1, description="The steps of a scheduling cycle."
    )
    plugins: list[PluginEntry] = Field(
        default=[], description="Added to the default plugins, or laid over one of them."
    )
    tiers: list[Tier] | None = Field(default=None, min_length=1, description="Replaces the default plugins altogether.")
    custom_plugins: list[str] = Field(default=[], description="Names of plugins that your own image brings.")
    configurations: list[ActionConfiguration] = Field(default=[], description="Arguments for actions.")
    metrics: dict[str, str] = Field(default={}, description="Where the `usage` plugin reads node metrics.")
    pod_group_controller: PodGroupController = Field(
        default_factory=PodGroupController, description="The PodGroup controller of a scheduler-only release."
    )
    sharding: ShardingEntry = Field(default_factory=Sharding, description=_SHARDING)
    tuning: SchedulerTuning = Field(default_factory=SchedulerTuning, description="Its common flags, as typed keys.")
    view_proxy: ViewProxy = Field(default_factory=ViewProxy, description="The sidecar of the private view.")

    @property
    def written_plugins(self) -> list[tuple[KeyPath, Plugin]]:
        """Each with its place under the scheduler."""
        tiers = enumerate(self.tiers or [])
        return [
            *((("plugins", index), each) for index, each in enumerate(self.plugins)),
            *((("tiers", n, "plugins", index), each) for n, tier in tiers for index, each in enumerate(tier.plugins)),
        ]


class PluginConfig(Model):
    name: str = Field(description="A kube-scheduler plugin.")
    args: FreeForm = Field(default={}, description="Its arguments.")


class PluginReference(Model):
    name: str = Field(description="A kube-scheduler plugin, or `*`.")
    weight: int | None = Field(default=None, ge=0, description="Its weight when scoring.")


class PluginSet(Model):
    enabled: list[PluginReference] = Field(default=[], description="Plugins to add.")
    disabled: list[PluginReference] = Field(default=[], description="Default plugins to drop.")


ExtensionPoint = Literal[
    "multiPoint",
    "preEnqueue",
    "queueSort",
    "preFilter",
    "filter",
    "postFilter",
    "preScore",
    "score",
    "reserve",
    "permit",
    "preBind",
    "bind",
    "postBind",
]


class KubeScheduler(SchedulerBase):
    engine: Literal["kube-scheduler"] = Field(description="Which program schedules.")
    version: VersionText | None = Field(
        default=None, description="Match the cluster's. Required unless `image` is set."
    )
    plugins: dict[ExtensionPoint, PluginSet] = Field(default={}, description="As in a KubeSchedulerProfile.")
    plugin_config: list[PluginConfig] = Field(default=[], description="As in a KubeSchedulerProfile.")
    authentication_lookup: bool = Field(
        default=True, description="Accept client certificates for metrics. It takes a RoleBinding in kube-system."
    )


class AgentScheduler(SchedulerBase):
    engine: Literal["agent-scheduler"] = Field(description="Which program schedules. This one needs Volcano 1.14.")
    workers: int = Field(default=1, ge=1, le=1000, description="How many pods it schedules at once.")
    tuning: AgentSchedulerTuning = Field(
        default_factory=AgentSchedulerTuning, description="Its common flags, as typed keys."
    )
    sharding: ShardingEntry = Field(default_factory=Sharding, description=_SHARDING)
    config: FreeForm = Field(
        default={}, description="Replaces its config file, which has `allocate`, `predicates` and `nodeorder`."
    )


AnyScheduler = VolcanoScheduler | KubeScheduler | AgentScheduler


def _engine(data: Any) -> str:
    return str(data.get("engine") or "volcano") if isinstance(data, dict) else getattr(data, "engine", "volcano")


Scheduler = Annotated[
    Annotated[VolcanoScheduler, Tag("volcano")]
    | Annotated[KubeScheduler, Tag("kube-scheduler")]
    | Annotated[AgentScheduler, Tag("agent-scheduler")],
    Discriminator(_engine),
]
