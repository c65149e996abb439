"""Schedulers as a profile declares them, for each engine."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Discriminator, Field, Tag, model_validator

from volchart.errors import KeyPath, closest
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
    refuse,
    shorthand,
    shown,
)
from volchart.profile.pods import Component
from volchart.profile.queues import Queue
from volchart.profile.sharding import Sharding, ShardingEntry
from volchart.profile.tuning import AgentSchedulerTuning, PodGroupTuning, SchedulerTuning

View = Literal["shared", "private"]
Dispatch = Literal["name", "queue"]
TaintEffect = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
ENGINES = ("volcano", "kube-scheduler", "agent-scheduler")


class Ownership(Model):
    enforce: Enforcement = Field(
        default="deny",
        description="What the API server does with work that names the wrong queue: refuse it, warn, or do nothing.",
    )
    view: View = Field(
        default="shared",
        description="With `private`, a sidecar hides the queues of other schedulers from the scheduler.",
    )
    dispatch: Dispatch = Field(
        default="name",
        description="What chooses the scheduler for a pod: its `schedulerName`, or its queue. With `queue`, the "
        "scheduler has the private view and also answers to `volcano`.",
    )


class Taint(Model):
    key: LabelKey = Field(description="The taint's key.")
    value: LabelValue = Field(default="", description="The taint's value. If this is not set, any value is tolerated.")
    effect: TaintEffect = Field(default="NoSchedule", description="The taint's effect.")

    def toleration(self) -> dict[str, str]:
        match = {"operator": "Equal", "value": self.value} if self.value else {"operator": "Exists"}
        return {"key": self.key, **match, "effect": self.effect}


class NodePool(Model):
    label: LabelKey = Field(description="The key of the node label that selects the pool.")
    values: list[PoolValue] = Field(
        min_length=1, description="A node is in the pool if its label has one of these values."
    )
    autoscaled: bool = Field(
        default=False,
        description="Let jobs create pending pods even when the pool has no room, so that an autoscaler adds nodes.",
    )
    dedicated: bool = Field(
        default=False,
        description="Set this if the nodes have the taint `volchart.io/dedicated:NoSchedule`. The scheduler's pods "
        "get a toleration for it.",
    )
    taints: list[Taint] = Field(
        default=[],
        max_length=20,
        description="Other taints that the nodes have. The scheduler's pods get tolerations for them.",
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_node_selector(cls, data: Any) -> Any:
        """Otherwise a pool that is written like a nodeSelector gives three errors."""
        if isinstance(data, dict) and len(data) == 1:
            ((key, value),) = data.items()
            if isinstance(value, str) and not closest(str(key), cls.model_fields):
                hint = f"write it as `nodePool: {{label: {shown(key)}, values: [{shown(value)}]}}`"
                raise refuse("is written like a nodeSelector", hint)
        return data

    @property
    def tainted(self) -> bool:
        return self.dedicated or bool(self.taints)

    @property
    def all_taints(self) -> list[Taint]:
        return [Taint(key=DEDICATED)] * self.dedicated + self.taints

    @property
    def selected(self) -> bool:
        """Whether pods get a node selector for the pool. An autoscaler cannot see the scheduler's own selector."""
        return self.tainted and self.autoscaled


class Route(Model):
    namespaces: list[Namespace] = Field(
        min_length=1, description="Pods in these namespaces that ask for `volcano` are sent to this scheduler."
    )
    via: Literal["webhook", "policy"] | None = Field(
        default=None,
        description="Whether Volcano's pod webhook or a MutatingAdmissionPolicy changes the pods. The default is "
        "`webhook` in a full-stack profile with admission, and otherwise `policy`.",
    )


class Plugin(Model):
    """A plugin also accepts Volcano's own switches, such as `enablePreemptable: false`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Any]

    name: str = Field(description="The name of a Volcano plugin.")
    arguments: FreeForm = Field(
        default={}, description="The plugin's arguments. volchart checks them against your Volcano version."
    )


PluginEntry = Annotated[Plugin, shorthand("name", str, Plugin)]


class Tier(Model):
    plugins: list[PluginEntry] = Field(min_length=1, description="The tier's plugins.")


class ActionConfiguration(Model):
    name: str = Field(description="The name of an action, or a name that a plugin looks up.")
    arguments: FreeForm = Field(default={}, description="The action's arguments.")


class PodGroupController(Component):
    enabled: bool = Field(
        default=True,
        description="Run the PodGroup controller. Turn this off if the cluster's controller already makes PodGroups "
        "for this scheduler.",
    )
    tuning: PodGroupTuning = Field(
        default_factory=PodGroupTuning, description="The PodGroup controller's most common command-line flags."
    )


class ViewProxy(Model):
    image: Image | None = Field(default=None, description="A custom Caddy image, of version 2.11 or later.")
    resources: shapes.ResourceRequirements = Field(
        default={"requests": {"cpu": "50m", "memory": "64Mi"}}, description="Requests and limits of the sidecar."
    )
    run_copy: bool = Field(
        default=False,
        description="Run a copy of Caddy from an emptyDir. Use this if your cluster does not allow the capability "
        "`NET_BIND_SERVICE`.",
    )


Actions = CommaList
_SHARDING = "Ties the scheduler to a NodeShard. Give a mode, or a map of settings. It needs Volcano 1.14 or later."


class SchedulerBase(Component):
    name: SchedulerName = Field(description="The `schedulerName` that pods use.")
    namespace: Namespace | None = Field(
        default=None,
        description="The scheduler's namespace. The default is `volcano.namespace` for the primary, and "
        "`<name>-system` for the others.",
    )
    node_pool: NodePool | None = Field(
        default=None, description="The nodes on which the scheduler places pods. The default is all nodes."
    )


class VolcanoScheduler(SchedulerBase):
    engine: Literal["volcano"] = Field(default="volcano", description="The scheduler program to run.")
    primary: bool | None = Field(
        default=None,
        description="Whether this scheduler also runs the queue `default` and all undeclared queues. By default the "
        "primary is the scheduler named `volcano`, or the only Volcano scheduler of a full-stack profile.",
    )
    aliases: list[ObjectName] = Field(
        default=[], max_length=20, description="Other values of `schedulerName` that this scheduler answers to."
    )
    queues: list[Queue] = Field(default=[], max_length=1000, description="The queues that this scheduler owns.")
    ownership: Ownership = Field(default_factory=Ownership, description="Overrides the profile's `ownership`.")
    route: Route | None = Field(
        default=None, description="Sends pods to this scheduler when an operator forces the name `volcano` on them."
    )
    ignored_provisioners: list[Provisioner] = Field(
        default=[], description="Replaces `defaults.ignoredProvisioners` for this scheduler."
    )
    actions: Actions = Field(
        default=["enqueue", "allocate", "backfill"], min_length=1, description="The steps of a scheduling cycle."
    )
    plugins: list[PluginEntry] = Field(
        default=[],
        description="Plugins to add to the default ones. To change a default plugin's settings, list it here.",
    )
    tiers: list[Tier] | None = Field(
        default=None,
        min_length=1,
        description="The full list of tiers and their plugins, which replaces the default plugins.",
    )
    custom_plugins: list[str] = Field(default=[], description="The names of the plugins that your custom image adds.")
    configurations: list[ActionConfiguration] = Field(default=[], description="Arguments for actions.")
    metrics: dict[str, str] = Field(default={}, description="Where the `usage` plugin reads node metrics.")
    pod_group_controller: PodGroupController = Field(
        default_factory=PodGroupController,
        description="In a scheduler-only profile, the controller that makes PodGroups for this scheduler's plain pods.",
    )
    sharding: ShardingEntry = Field(default_factory=Sharding, description=_SHARDING)
    tuning: SchedulerTuning = Field(
        default_factory=SchedulerTuning, description="The scheduler's most common command-line flags."
    )
    view_proxy: ViewProxy = Field(default_factory=ViewProxy, description="The sidecar that provides the private view.")

    @property
    def written_plugins(self) -> list[tuple[KeyPath, Plugin]]:
        """The plugins that the profile lists, each with its key path under the scheduler."""
        tiers = enumerate(self.tiers or [])
        return [
            *((("plugins", index), each) for index, each in enumerate(self.plugins)),
            *((("tiers", n, "plugins", index), each) for n, tier in tiers for index, each in enumerate(tier.plugins)),
        ]


class PluginConfig(Model):
    name: str = Field(description="The name of a kube-scheduler plugin.")
    args: FreeForm = Field(default={}, description="The plugin's arguments.")


class PluginReference(Model):
    name: str = Field(description="The name of a kube-scheduler plugin, or `*` for all.")
    weight: int | None = Field(default=None, ge=0, description="The weight of the plugin's score.")


class PluginSet(Model):
    enabled: list[PluginReference] = Field(default=[], description="Plugins to add.")
    disabled: list[PluginReference] = Field(default=[], description="Default plugins to turn off.")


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
    engine: Literal["kube-scheduler"] = Field(description="The scheduler program to run.")
    version: VersionText | None = Field(
        default=None,
        description="The kube-scheduler version, which should match the cluster's. It is required unless `image` has "
        "a tag.",
    )
    plugins: dict[ExtensionPoint, PluginSet] = Field(
        default={}, description="The `plugins` of a KubeSchedulerProfile, by extension point."
    )
    plugin_config: list[PluginConfig] = Field(default=[], description="The `pluginConfig` of a KubeSchedulerProfile.")
    authentication_lookup: bool = Field(
        default=True,
        description="Accept client certificates on the metrics port. For this, the chart creates a RoleBinding in "
        "kube-system.",
    )


class AgentScheduler(SchedulerBase):
    engine: Literal["agent-scheduler"] = Field(
        description="The scheduler program to run. The agent scheduler needs Volcano 1.14 or later."
    )
    workers: int = Field(default=1, ge=1, le=1000, description="How many pods the scheduler handles in parallel.")
    tuning: AgentSchedulerTuning = Field(
        default_factory=AgentSchedulerTuning, description="The agent scheduler's most common command-line flags."
    )
    sharding: ShardingEntry = Field(default_factory=Sharding, description=_SHARDING)
    config: FreeForm = Field(
        default={},
        description="Replaces the config file. The default has the action `allocate`, and the plugins `predicates` "
        "and `nodeorder`.",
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
