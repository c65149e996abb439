"""One model of a cluster, for every command: as profiles declare it, as it is, or as a change would leave it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from semver import Version

from volchart.catalog.webhooks import PODGROUP_MUTATION
from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.changes import Change, Intent
from volchart.model.component_kinds import ADMISSION, AGENT, CONTROLLER, ComponentKind, scheduler_release
from volchart.model.components import Component
from volchart.model.fields import map_at, text_at
from volchart.model.helm_releases import Inventory
from volchart.model.holders import Holder, Ledger, holders_of
from volchart.model.labels import NAMESPACE_QUEUES_ANNOTATION
from volchart.model.nodes import Node
from volchart.model.objects import Lease, ObjectRef, annotations_of, is_queue
from volchart.model.owners import ReleaseKey, disowned
from volchart.model.pods import Group, Pod, Work
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE, Queue, lineage, queues_by_name
from volchart.model.recognition import configured_components
from volchart.model.resources import Amounts, sums_by_key
from volchart.model.schedulers import Scheduler
from volchart.model.storage import Storage
from volchart.model.teams import Team, teams_in
from volchart.model.webhooks import ServingCertificate, WebhookService


@dataclass(frozen=True, kw_only=True)
class ClusterState:
    """The base of every state, which can be built from profiles alone. A field that is None is unknown."""

    components: Sequence[Component] = ()
    queues: Mapping[str, Queue] = field(default_factory=dict)
    teams: Mapping[str, Team] = field(default_factory=dict)
    knows_all_components: bool = True
    knows_all_queues: bool = True
    nodes: Sequence[Node] | None = None
    pods: Sequence[Pod] | None = None  # all that are unfinished
    namespaces: Mapping[str, Manifest] = field(default_factory=dict)
    crds: Mapping[str, Manifest] | None = None  # Volcano's; only their metadata is sure to be there
    leftovers: Mapping[ReleaseKey, list[Manifest]] = field(default_factory=dict)  # of releases that have no record
    cluster_roles: Sequence[Manifest] = ()
    group_queues: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by a PodGroup's namespace and name
    # The objects that components refer to and that could be read: a Secret's type, or None if the object is missing.
    references: Mapping[ObjectRef, str | None] = field(default_factory=dict)

    def of_kind(self, kind: ComponentKind) -> list[Component]:
        return [each for each in self.components if each.kind is kind]

    @cached_property
    def schedulers(self) -> list[Scheduler]:
        return [each for each in self.components if isinstance(each, Scheduler)]

    @cached_property
    def volcano_schedulers(self) -> list[Scheduler]:
        return [each for each in self.schedulers if each.volcano]

    @cached_property
    def answering(self) -> dict[str, list[Scheduler]]:
        """The schedulers of each name: first the one whose own name it is, then the primary, then those that are up."""
        found: dict[str, list[Scheduler]] = {}
        for scheduler in self.schedulers:
            for name in scheduler.scheduler_names:
                found.setdefault(name, []).append(scheduler)
        for name, schedulers in found.items():
            schedulers.sort(key=lambda each: (each.scheduler_name != name, not each.primary, not each.ready_replicas))
        return found

    @cached_property
    def by_name(self) -> dict[str, Scheduler]:
        return {name: schedulers[0] for name, schedulers in self.answering.items()}

    def scheduler_of(self, name: str, queue: str) -> Scheduler | None:
        """The scheduler that gets work with this `schedulerName`. If several answer to it, the queue's owner does."""
        owner = self.by_name.get(self.server_of(queue)) if queue else None
        return owner if owner and name in owner.scheduler_names else self.by_name.get(name)

    def resolve(self, name: str, queue: str) -> str:
        """The main name of the scheduler that `scheduler_of` finds."""
        scheduler = self.scheduler_of(name, queue)
        return scheduler.scheduler_name if scheduler else name

    @cached_property
    def team_by_namespace(self) -> dict[str, Team]:
        return {namespace: team for team in self.teams.values() for namespace in team.namespaces}

    @cached_property
    def pods_by_queue(self) -> dict[str, list[Pod]]:
        found: dict[str, list[Pod]] = {}
        for pod in self.pods or ():
            found.setdefault(pod.queue, []).append(pod)
        return found

    @cached_property
    def used_by_node(self) -> dict[str, Amounts]:
        return sums_by_key((pod.node, pod.needs) for pod in self.pods or () if pod.node)

    @cached_property
    def primary(self) -> str:
        ordered = sorted(self.schedulers, key=lambda each: not each.replicas)
        return next((each.scheduler_name for each in ordered if each.primary), "")

    @cached_property
    def routes(self) -> dict[str, str]:
        return {namespace: each.scheduler_name for each in self.schedulers for namespace in each.routed_namespaces}

    @cached_property
    def control_plane_version(self) -> Version | None:
        """The Volcano version whose rules apply to Queues."""
        parts = [*self.of_kind(ADMISSION), *sorted(self.of_kind(CONTROLLER), key=lambda each: not each.runs_jobs)]
        return next((each.version for each in parts if each.version), None)

    @cached_property
    def reads_namespaces(self) -> bool:
        """Whether the webhook or the policy that reads a namespace's queue annotation is on."""
        by_policy = (NAMESPACE_QUEUES_ANNOTATION in annotations_of(each.workload) for each in self.of_kind(CONTROLLER))
        return any(by_policy) or any(each.serves(PODGROUP_MUTATION) for each in self.components)

    def pool_of(self, scheduler: Scheduler | None) -> list[Node]:
        return [node for node in self.nodes or () if not scheduler or scheduler.in_pool(node)]

    @cached_property
    def parents(self) -> set[str]:
        return {ROOT_QUEUE} | {queue.parent for queue in self.queues.values()}

    def owner_of(self, queue: str) -> str:
        """Empty if the queue is undeclared or its scheduler is gone. `default` has no owner, as everyone may use it."""
        owner = self.queues[queue].scheduler if queue in self.queues and queue != DEFAULT_QUEUE else ""
        return owner if owner in self.by_name or not self.knows_all_components else ""

    def server_of(self, queue: str) -> str:
        """The scheduler that is meant to run the queue's work."""
        return (self.queues[queue].scheduler if queue in self.queues else "") or self.primary

    def served_by(self, scheduler: Scheduler) -> list[Queue]:
        """The queues whose work it is meant to run."""
        return self._by_server.get(scheduler.scheduler_name, [])

    @cached_property
    def _by_server(self) -> dict[str, list[Queue]]:
        found: dict[str, list[Queue]] = {}
        for name, queue in self.queues.items():
            if name != ROOT_QUEUE:
                found.setdefault(self.server_of(name), []).append(queue)
        return found

    @cached_property
    def owned(self) -> dict[str, list[str]]:
        """The names of each scheduler's queues."""
        found: dict[str, list[str]] = {}
        for name in self.queues:
            if owner := self.owner_of(name):
                found.setdefault(owner, []).append(name)
        return found

    def accepts(self, name: str, namespace: str) -> bool:
        """Whether work from this namespace, which may be unknown, can go to the queue."""
        queue = self.queues.get(name)
        team = self.team_by_namespace.get(namespace)
        if queue is None or name in self.parents or (team and name not in team.usable_queues):
            return False
        if queue.refuses_new_work:
            return False
        return not namespace or not queue.namespaces or namespace in queue.namespaces

    def open_to(self, scheduler: str, namespace: str) -> list[str]:
        return sorted(name for name in self.owned.get(scheduler, ()) if self.accepts(name, namespace))

    def limiting(self, queue: str, scheduler_name: str) -> list[Queue]:
        """The queues whose limits this scheduler applies to the queue's work, starting with the queue itself."""
        scheduler = self.scheduler_of(scheduler_name, queue)
        line = lineage(queue, self.queues) if not scheduler or scheduler.has_quotas else []
        return line if scheduler and scheduler.hierarchical else line[:1]


@dataclass(frozen=True, kw_only=True)
class LiveState(ClusterState):
    """A cluster at one moment. The parts after `leases` are read only for the commands that ask for them."""

    now: datetime  # by the API server's clock
    version: Version  # of Kubernetes
    leases: Mapping[Lease, Manifest | None] = field(default_factory=dict)  # empty for one that does not exist
    releases: Inventory = field(default_factory=dict)
    objects: Mapping[ObjectRef, Manifest] = field(default_factory=dict)  # those that a change may touch
    unserved: frozenset[ObjectRef] = frozenset()  # wanted by a change, but of a kind that the cluster lacks
    webhooks: Sequence[Manifest] = ()  # every webhook configuration
    webhook_services: Sequence[WebhookService] = ()
    certificates: Sequence[ServingCertificate] = ()
    storage: Storage = field(default_factory=Storage)
    groups: Sequence[Group] = ()

    @cached_property
    def holders(self) -> dict[str, Holder]:
        """All unfinished work, by its title."""
        return holders_of(self.pods or (), self.groups)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger.of(self.holders.values())

    def lease_holder(self, lease: Lease | None) -> str:
        """The identity of the lease's holder. Empty if the lease has expired."""
        spec = map_at(self.leases.get(lease) if lease else None, "spec")
        lasts = timedelta(seconds=spec.get("leaseDurationSeconds") or 15)
        fresh = spec.get("renewTime") and datetime.fromisoformat(spec["renewTime"]) + lasts > self.now
        return text_at(spec, "holderIdentity") if fresh else ""

    def after(self, change: Change) -> "PlannedState":
        intent = change.intent
        own = configured_components(intent.objects)
        replaced = {*intent.objects, *intent.options.adopting, *(each.ref for each in change.objects("delete"))}
        others = [
            each for each in self.components if (each.replicas or each.kind is AGENT) and each.ref not in replaced
        ]
        released = (disowned(self.queues[name].manifest, intent.profile) for name in change.released_queues)
        declared = (each for ref, each in intent.objects.items() if is_queue(ref))
        crds = {ref.name: each for ref, each in intent.objects.items() if ref.is_a(kinds.CRD)}
        changed = {release.name for release in change.releases}
        kept_teams = {
            name: team for name, team in self.teams.items() if scheduler_release(team.scheduler) not in changed
        }
        leftovers = {
            key: [m for m in found if ObjectRef.of(m) not in replaced] for key, found in self.leftovers.items()
        }
        return PlannedState(
            components=[*own, *others],
            queues={**self.queues, **queues_by_name([*released, *declared])},
            teams=kept_teams | teams_in(intent.objects.values()),
            nodes=self.nodes,
            pods=self.pods,
            leftovers=leftovers,
            namespaces=self.namespaces,
            references=self.references,
            crds=None if self.crds is None else {**self.crds, **crds},
            before=self,
            change=change,
            own=own,
        )


@dataclass(frozen=True, kw_only=True)
class PlannedState(ClusterState):
    """A cluster as a change would leave it."""

    before: LiveState
    change: Change
    own: Sequence[Component]  # the components that the change installs; the others stay as they are
    work: Mapping[str, list[Work]] = field(default_factory=dict)  # the work in the queues that the change disturbs

    @property
    def intent(self) -> Intent:
        return self.change.intent

    @property
    def own_schedulers(self) -> list[Scheduler]:
        return [each for each in self.own if isinstance(each, Scheduler)]

    def forces(self, queue: str) -> bool:
        return queue in self.intent.options.force_queues

    @property
    def changed_teams(self) -> list[Team]:
        return [team for team in self.teams.values() if team != self.before.teams.get(team.name)]
