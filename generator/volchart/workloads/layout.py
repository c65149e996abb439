"""The schedulers and queues that workloads are judged against. They come from profiles, or from a live cluster."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from volchart.catalog.webhooks import PODGROUP_MUTATION
from volchart.files.manifests import Manifest
from volchart.profile.isolation import SchedulerTraits, traits_of
from volchart.profile.model import Profile
from volchart.profile.queues import DEFAULT_QUEUE, ROOT_QUEUE, allowed_namespaces
from volchart.profile.scheduler_config import QUOTA_PLUGINS
from volchart.profile.schedulers import Enforcement
from volchart.releases.model import SCHEDULER_LABEL
from volchart.workloads.fields import map_at, text_at
from volchart.workloads.model import DEFAULT_SCHEDULER, QUEUE_ANNOTATION, VOLCANO, PodRole, name_of
from volchart.workloads.resources import Amounts, queue_limits


@dataclass(frozen=True)
class SchedulerFacts:
    name: str
    volcano: bool = True
    primary: bool = False
    enforce: Enforcement = "none"
    routed_namespaces: frozenset[str] = frozenset()
    has_quotas: bool = True  # whether a plugin holds queues to their capability
    hierarchical: bool = False

    @classmethod
    def of(
        cls, traits: SchedulerTraits, *, primary: bool, routed: Iterable[str], enforce: Enforcement = "none"
    ) -> "SchedulerFacts":
        has_quotas = not traits.plugins.isdisjoint(QUOTA_PLUGINS)
        return cls(traits.name, traits.volcano, primary, enforce, frozenset(routed), has_quotas, traits.hierarchical)


@dataclass(frozen=True)
class QueueFacts:
    name: str
    owner: str = ""  # empty for a queue that no scheduler declares
    parent: str = ROOT_QUEUE
    namespaces: tuple[str, ...] = ()  # who may submit; empty for everyone
    capability: Amounts = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    schedulers: Mapping[str, SchedulerFacts]
    queues: Mapping[str, QueueFacts]
    complete: bool = True  # False if the cluster may have other schedulers, with queues of their own
    reads_namespaces: bool = False  # whether the webhook that reads a namespace's queue annotation is on
    namespace_queues: Mapping[str, str] = field(default_factory=dict)
    group_queues: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by a PodGroup's namespace and name

    @cached_property
    def primary(self) -> str:
        return next((each.name for each in self.schedulers.values() if each.primary), "")

    @cached_property
    def routes(self) -> dict[str, str]:
        return {namespace: each.name for each in self.schedulers.values() for namespace in each.routed_namespaces}

    @cached_property
    def parents(self) -> set[str]:
        return {ROOT_QUEUE} | {queue.parent for queue in self.queues.values()}

    @cached_property
    def owned(self) -> dict[str, list[str]]:
        """Each scheduler's queues. `default` is nobody's: it is where all work lands that names none."""
        found: dict[str, list[str]] = {}
        for queue in self.queues.values():
            if queue.owner and queue.name != DEFAULT_QUEUE:
                found.setdefault(queue.owner, []).append(queue.name)
        return found

    def owner_of(self, queue: str) -> str:
        return self.queues[queue].owner if queue in self.queues and queue != DEFAULT_QUEUE else ""

    def accepts(self, name: str, namespace: str) -> bool:
        """Whether work from this namespace, which may be unknown, can go to the queue."""
        queue = self.queues.get(name)
        if queue is None or name in self.parents:
            return False
        return not namespace or not queue.namespaces or namespace in queue.namespaces

    def open_to(self, scheduler: str, namespace: str) -> list[str]:
        return sorted(name for name in self.owned.get(scheduler, ()) if self.accepts(name, namespace))

    def lineage(self, name: str) -> list[QueueFacts]:
        """The queue and its ancestors below `root`."""
        found: dict[str, QueueFacts] = {}
        while name in self.queues and name not in found and name != ROOT_QUEUE:
            found[name] = self.queues[name]
            name = found[name].parent
        return list(found.values())

    def limiting(self, queue: str, scheduler: str) -> list[QueueFacts]:
        """The queues whose limits this scheduler holds the queue's work to, the queue itself first."""
        facts = self.schedulers.get(scheduler, SchedulerFacts(scheduler))
        lineage = self.lineage(queue) if facts.has_quotas else []
        return lineage if facts.hierarchical else lineage[:1]

    def scheduler_for(self, role: PodRole, namespace: str) -> str:
        """The scheduler that gets these pods once defaults and routes have applied. Empty if it cannot be known."""
        implied = (self.primary or VOLCANO) if role.implied_scheduler is None else role.implied_scheduler
        named = role.scheduler.value or implied
        routable = named == VOLCANO or (role.group and named == DEFAULT_SCHEDULER)
        return self.routes.get(namespace, named) if routable else named

    def queue_for(self, role: PodRole, namespace: str) -> str:
        """The queue that the manifest itself leads to. Empty if only a PodGroup can tell."""
        queue = role.queue.value or ("" if role.group else DEFAULT_QUEUE)
        if queue == DEFAULT_QUEUE and self.reads_namespaces:
            return self.namespace_queues.get(namespace) or queue
        return queue


def layout_of(profiles: Iterable[Profile], namespaces: Iterable[Manifest] = ()) -> Layout:
    """What these profiles put in one cluster. `namespaces` are its Namespace objects, if they are at hand."""
    schedulers: dict[str, SchedulerFacts] = {}
    queues: dict[str, QueueFacts] = {}
    complete = reads_namespaces = False
    for profile in profiles:
        complete |= profile.type == "full-stack"
        reads_namespaces |= profile.admission.enabled and PODGROUP_MUTATION in (profile.admission.webhooks or [])
        for name in profile.controller.scheduler_names:
            schedulers.setdefault(name, SchedulerFacts(name))
        for scheduler in profile.all_schedulers:
            schedulers[scheduler.name] = SchedulerFacts(scheduler.name, volcano=False)
        for scheduler in profile.volcano_schedulers:
            schedulers[scheduler.name] = SchedulerFacts.of(
                traits_of(profile, scheduler),
                primary=scheduler.name == profile.primary_name,
                routed=scheduler.route.namespaces if scheduler.route else (),
                enforce=profile.ownership_of(scheduler).enforce,
            )
            declared = {queue.name: queue for queue in scheduler.queues}
            for queue in scheduler.queues:
                allowed = tuple(allowed_namespaces(queue, declared))
                limits = queue_limits(queue.capability)
                queues[queue.name] = QueueFacts(queue.name, scheduler.name, queue.parent, allowed, limits)
    queues.setdefault(DEFAULT_QUEUE, QueueFacts(DEFAULT_QUEUE))
    return Layout(schedulers, queues, complete, reads_namespaces, namespace_queues(namespaces))


def queue_facts(queue: Manifest) -> QueueFacts:
    """From a Queue object."""
    return QueueFacts(
        name_of(queue),
        text_at(queue, "metadata", "labels", SCHEDULER_LABEL),
        text_at(queue, "spec", "parent") or ROOT_QUEUE,
        capability=queue_limits(map_at(queue, "spec", "capability")),
    )


def namespace_queues(namespaces: Iterable[Manifest]) -> dict[str, str]:
    return {name_of(each): text_at(each, "metadata", "annotations", QUEUE_ANNOTATION) for each in namespaces}
