"""A scheduler, whether a profile declares it or a cluster runs it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from volchart.catalog.agents import AGENT_SCHEDULER_NAME, SHARD_MODE_FLAG, SHARD_NAME_FLAG
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest, parse_yaml
from volchart.model.component_kinds import SCHEDULER
from volchart.model.components import VOLCANO, Component
from volchart.model.containers import command_words, parse_flags
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.labels import (
    DEDICATED,
    DISPATCH_ANNOTATION,
    ENFORCE_ANNOTATION,
    INSTANCE,
    POOL_ANNOTATION,
    RELEASE_NAME,
    ROUTES_ANNOTATION,
    SECONDARY_LABEL,
    TAINTS_ANNOTATION,
    VIEW_LABEL,
)
from volchart.model.nodes import Node, Taint
from volchart.model.objects import Lease, annotations_of, json_annotation, labels_of, list_annotation, with_metadata
from volchart.model.queues import Queue

PluginOptions = dict[str, Any]
Enforcement = Literal["deny", "warn", "none"]

QUOTA_PLUGINS = ("capacity", "proportion")
# What vc-scheduler runs with when it has no config file, or one that it cannot read.
BUILT_IN_CONFIG: dict[str, Any] = {
    "actions": "enqueue, allocate, backfill",
    "tiers": [
        {"plugins": [{"name": name} for name in ("priority", "gang", "conformance")]},
        {"plugins": [{"name": name} for name in ("overcommit", "drf", "predicates", "proportion", "nodeorder")]},
    ],
}


def plugins_of(config: dict[str, Any]) -> dict[str, PluginOptions]:
    """The plugins of a scheduler config, by name."""
    return {plugin["name"]: plugin for tier in config.get("tiers") or [] for plugin in tier.get("plugins") or []}


@dataclass(frozen=True, eq=False)
class Scheduler(Component):
    config: dict[str, Any] | None = None  # None if it exists but this user may not read it
    config_fault: str = ""  # why its config cannot be parsed; `config` is then the built-in one

    def with_config(self, text: str) -> "Scheduler":
        try:
            config = next(iter(parse_yaml(text, "the config")), None)
            plugins_of(config or {})  # raises unless it has a config's shape
        except VolchartError as failure:
            return replace(self, config=BUILT_IN_CONFIG, config_fault=str(failure))
        except (AttributeError, KeyError, TypeError):
            fault = "it must be a map in which each of the `tiers` has a list of `plugins`, each with a `name`"
            return replace(self, config=BUILT_IN_CONFIG, config_fault=fault)
        source = None if config else self.config_source
        fault = f"the ConfigMap {source[0]} has nothing under the key {source[1]}" if source else ""
        return replace(self, config=config or BUILT_IN_CONFIG, config_fault=fault)

    @property
    def own_build(self) -> bool:
        """Whether it may have actions and plugins that Volcano lacks."""
        image = self.container.get("image", "")
        return "plugins-dir" in self.flags or bool(image and "volcanosh/vc-scheduler" not in image)

    @property
    def config_source(self) -> tuple[str, str] | None:
        """The ConfigMap and key of its config."""
        return self.mounted_key(self.flag(self.kind.config_flag))

    @property
    def volcano(self) -> bool:
        return self.kind is SCHEDULER

    @cached_property
    def scheduler_name(self) -> str:
        return self.scheduler_names[0]

    @property
    def title(self) -> str:
        return f'"{self.scheduler_name}" ({f"profile {self.profile}" if self.profile else self})'

    @property
    def release(self) -> str:
        return annotations_of(self.workload).get(RELEASE_NAME) or labels_of(self.workload).get(INSTANCE, "")

    @cached_property
    def private(self) -> bool:
        return labels_of(self.workload).get(VIEW_LABEL) == "private"

    @cached_property
    def primary(self) -> bool:
        """Whether it serves `default` and undeclared queues. In other installs, the scheduler named `volcano` does."""
        if not self.profile:
            return self.volcano and VOLCANO in self.scheduler_names
        return self.volcano and labels_of(self.workload).get(SECONDARY_LABEL) != "true"

    @property
    def dispatches_by_queue(self) -> bool:
        return annotations_of(self.workload).get(DISPATCH_ANNOTATION) == "queue"

    @property
    def name_for_work(self) -> str:
        """The `schedulerName` for its work. With `volcano`, work can follow its queue to another scheduler."""
        return VOLCANO if self.dispatches_by_queue else self.scheduler_name

    @property
    def enforce(self) -> str:
        """Its `ownership.enforce`. Empty if it has no such annotation, and its routes are then unknown too."""
        return annotations_of(self.workload).get(ENFORCE_ANNOTATION, "")

    @property
    def routed_namespaces(self) -> list[str]:
        return list_annotation(self.workload, ROUTES_ANNOTATION)

    @cached_property
    def plugins(self) -> dict[str, PluginOptions]:
        """The plugins in effect. Without a config, these are the built-in ones."""
        return plugins_of(self.config or BUILT_IN_CONFIG) if self.volcano else {}

    @property
    def actions(self) -> list[str]:
        return text_at(self.config or BUILT_IN_CONFIG, "actions").replace(",", " ").split()

    @property
    def has_quotas(self) -> bool:
        """Whether a plugin holds queues to their capability."""
        return any(name in self.plugins for name in QUOTA_PLUGINS)

    @property
    def hierarchical(self) -> bool:
        return bool(self.plugins.get("capacity", {}).get("enableHierarchy"))

    @property
    def autoscaled(self) -> bool:
        """Whether it enqueues jobs that do not fit its current nodes, which is what `nodePool.autoscaled` sets up."""
        return any(options.get("enableJobEnqueued") is False for options in self.plugins.values())

    @cached_property
    def pool(self) -> frozenset[tuple[str, str]]:
        """The labels of its pool, as keys and values. A node needs any one of them. Empty means every node."""
        entries = (*self.list_flag("node-selector"), *list_annotation(self.workload, POOL_ANNOTATION))
        pairs = [entry.partition(":")[::2] for entry in entries]
        for plugin in list_at(self.config, "profiles", 0, "pluginConfig"):  # as the kube-scheduler chart writes it
            required = map_at(plugin, "args", "addedAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
            for term in list_at(required, "nodeSelectorTerms"):
                rule = map_at(term, "matchExpressions", 0)
                pairs += [(rule["key"], value) for value in list_at(rule, "values") if rule["operator"] == "In"]
        return frozenset((label.strip(), value.strip()) for label, value in pairs if value.strip())

    @property
    def dedicated(self) -> bool:
        return DEDICATED in annotations_of(self.workload)

    @cached_property
    def pool_taints(self) -> list[Taint]:
        """The taints that the profile declares for its nodes. Its pods get tolerations for them."""
        others = list_at(json_annotation(self.workload, TAINTS_ANNOTATION))
        return [{"key": DEDICATED, "effect": "NoSchedule"}] * self.dedicated + others

    @property
    def pool_text(self) -> str:
        return " or ".join(f"{label}={value}" for label, value in sorted(self.pool))

    @property
    def lease(self) -> Lease | None:
        if self.kind.default_lease:
            return super().lease
        election = map_at(self.config, "leaderElection")
        lease = Lease(election.get("resourceNamespace", "kube-system"), election.get("resourceName", ""))
        return lease if lease.name and election.get("leaderElect", True) else None

    @property
    def engine(self) -> str:
        """As a profile names it."""
        return VOLCANO if self.volcano else self.kind.role

    @property
    def sharding(self) -> str:
        """`hard`, `soft`, or empty if it uses no shard."""
        return mode if (mode := self.flag(SHARD_MODE_FLAG)) in ("hard", "soft") else ""

    @property
    def shard(self) -> str:
        """The name of its NodeShard, if it uses one."""
        return self.flag(SHARD_NAME_FLAG, VOLCANO if self.volcano else AGENT_SCHEDULER_NAME) if self.sharding else ""

    def in_pool(self, node: Node) -> bool:
        return not self.pool or not self.pool.isdisjoint(node.labels.items())

    def sees(self, queue: Queue) -> bool:
        if not self.private:
            return self.volcano
        return not queue.secondary if self.primary else queue.scheduler == self.scheduler_name

    def clashing_names(self, other: "Scheduler") -> list[str]:
        """The names for whose pods the two would compete. Private views leave each pod to its queue's owner."""
        apart = self.private and other.private and self.scheduler_name != other.scheduler_name
        return [] if apart else [name for name in self.scheduler_names if name in other.scheduler_names]

    def as_run_by(self, pod: Manifest) -> "Scheduler":
        """A copy with the names and the view of one of its pods, which may predate the last change."""
        has_sidecar = any(each["name"] == "view" for each in list_at(pod, "spec", "initContainers"))
        labels = labels_of(self.workload) | {VIEW_LABEL: "private" if has_sidecar else "shared"}
        flags = parse_flags(command_words(pod["spec"]["containers"][0]))
        return replace(self, workload=with_metadata(self.workload, labels=labels), flags=flags)
