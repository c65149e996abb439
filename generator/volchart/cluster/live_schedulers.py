"""The schedulers that a cluster runs, whoever installed them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from volchart.cluster.marks import INSTANCE, RELEASE_NAME
from volchart.cluster.programs import DEFAULT_SCHEDULER_NAME, Program, live_programs, programs_in
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest, parse_yaml
from volchart.kube import kinds
from volchart.kube.client import Kube, in_parallel
from volchart.kube.objects import annotations_of, dig, labels_of, name_of
from volchart.profile.isolation import SchedulerTraits
from volchart.profile.scheduler_config import PluginOptions, plugins_of
from volchart.releases.model import PROFILE_LABEL, SCHEDULER_LABEL, SECONDARY_LABEL, VIEW_LABEL, Lease, ObjectRef

# What vc-scheduler runs with when it has no config file, or one that it cannot read.
BUILT_IN_CONFIG: dict[str, Any] = {
    "actions": "enqueue, allocate, backfill",
    "tiers": [
        {"plugins": [{"name": name} for name in ("priority", "gang", "conformance")]},
        {"plugins": [{"name": name} for name in ("overcommit", "drf", "predicates", "proportion", "nodeorder")]},
    ],
}
_SCHEDULING_ROLES = ("scheduler", "kube-scheduler")


@dataclass(frozen=True)
class LiveScheduler:
    program: Program
    config_text: str | None = None  # None if no ConfigMap holds it
    config: dict[str, Any] | None = None  # None if the text is absent or not a config

    @property
    def volcano(self) -> bool:
        return self.program.role == "scheduler"

    @property
    def names(self) -> tuple[str, ...]:
        return self.program.scheduler_names

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def namespace(self) -> str:
        return self.program.namespace

    @property
    def profile(self) -> str:
        """Empty unless a volchart chart made it."""
        return labels_of(self.program.workload).get(PROFILE_LABEL, "")

    @property
    def title(self) -> str:
        return f'"{self.name}" (profile {self.profile})' if self.profile else f'"{self.name}" ({self.program})'

    @property
    def release(self) -> str:
        workload = self.program.workload
        helms = annotations_of(workload).get(RELEASE_NAME)
        return helms or labels_of(workload).get(INSTANCE, "")

    @property
    def private(self) -> bool:
        return labels_of(self.program.workload).get(VIEW_LABEL) == "private"

    @property
    def primary(self) -> bool:
        """Whether it serves `default` and undeclared queues. Of others' installs, the one named `volcano` does."""
        if not self.profile:
            return DEFAULT_SCHEDULER_NAME in self.names
        return self.volcano and labels_of(self.program.workload).get(SECONDARY_LABEL) != "true"

    @cached_property
    def plugins(self) -> dict[str, PluginOptions]:
        """Those in effect, which for want of a config are the built-in ones."""
        return plugins_of(self.config or BUILT_IN_CONFIG) if self.volcano else {}

    @property
    def actions(self) -> list[str]:
        listed = str((self.config or BUILT_IN_CONFIG).get("actions") or "") if self.volcano else ""
        return [action.strip() for action in listed.split(",") if action.strip()]

    @cached_property
    def pool(self) -> frozenset[tuple[str, str]]:
        """Label and value; a node needs any one. Empty: every node."""
        pairs = (entry.partition(":") for entry in self.program.list_flag("node-selector"))
        return frozenset((label.strip(), value.strip()) for label, _, value in pairs if value.strip())

    @property
    def lease(self) -> Lease | None:
        """None with leader election off."""
        if not self.volcano:
            election = dig(self.config, "leaderElection") or {}
            lease = Lease(election.get("resourceNamespace", "kube-system"), election.get("resourceName", ""))
            return lease if lease.name and election.get("leaderElect", True) else None
        return self.program.lease

    def in_pool(self, node_labels: Mapping[str, str]) -> bool:
        return not self.pool or not self.pool.isdisjoint(node_labels.items())

    def sees_queue(self, queue: Manifest) -> bool:
        if not self.private:
            return self.volcano
        labels = labels_of(queue)
        return SECONDARY_LABEL not in labels if self.primary else labels.get(SCHEDULER_LABEL) == self.name

    def owns(self, queue: Manifest) -> bool:
        owner = labels_of(queue).get(SCHEDULER_LABEL)
        return owner in self.names if owner else self.primary

    def traits(self, queues: Iterable[Manifest] = ()) -> SchedulerTraits:
        """For the rules in `profile.isolation`. `queues` are the cluster's; it picks its own."""
        return SchedulerTraits(
            self.name,
            volcano=self.volcano,
            private=self.private,
            plugins=frozenset(self.plugins),
            hierarchical=bool(self.plugins.get("capacity", {}).get("enableHierarchy")),
            guarantees=tuple(name_of(queue) for queue in queues if self.owns(queue) and reserves(queue)),
            pool=self.pool,
            version=self.program.version,
        )


def reserves(queue: Manifest) -> bool:
    """Whether it has a guarantee. That of `root` is only a total, which older schedulers write there."""
    amounts = dig(queue, "spec", "guarantee", "resource") or {}
    return name_of(queue) != "root" and any(str(amount) != "0" for amount in amounts.values())


def live_schedulers(kube: Kube, programs: Iterable[Program] | None = None) -> list[LiveScheduler]:
    """Pass `programs` if you have already listed them."""

    def read(program: Program) -> LiveScheduler:
        source = config_source(program)
        config_map = source and kube.get(kinds.CONFIG_MAP, source[0], program.namespace)
        return scheduler_of(program, dig(config_map, "data", source[1]) if source else None)

    found = live_programs(kube) if programs is None else programs
    return in_parallel(read, [each for each in found if each.role in _SCHEDULING_ROLES])


def schedulers_in(manifests: Iterable[Manifest]) -> list[LiveScheduler]:
    """The schedulers that these objects would run."""
    objects = {ObjectRef.of(each): each for each in manifests}
    found = []
    for program in programs_in(each for ref, each in objects.items() if ref.kind == "Deployment"):
        if program.role in _SCHEDULING_ROLES:
            name, key = config_source(program) or ("", "")
            config_map = objects.get(ObjectRef("", "ConfigMap", program.namespace, name))
            found.append(scheduler_of(program, dig(config_map, "data", key)))
    return found


def config_source(program: Program) -> tuple[str, str] | None:
    """The ConfigMap and key of a scheduler's config."""
    return program.mounted_key(program.flag("scheduler-conf" if program.role == "scheduler" else "config"))


def scheduler_of(program: Program, config_text: str | None) -> LiveScheduler:
    try:
        config = next(iter(parse_yaml(config_text or "", str(program))), None)
        if config is not None:
            plugins_of(config)  # raises unless it has a config's shape
    except (VolchartError, AttributeError, KeyError, TypeError):
        config = None
    return LiveScheduler(program, config_text, config)
