"""`read_state`, from which every command learns the state of a cluster."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from volchart.files.manifests import Manifest
from volchart.kube.client import in_parallel
from volchart.kube.errors import ForbiddenError
from volchart.live.old_policies import with_facts_from_policies
from volchart.live.reader import Reader
from volchart.live.work import UNFINISHED_PODS
from volchart.model import kinds
from volchart.model.component_kinds import scheduler_release
from volchart.model.components import Component
from volchart.model.fields import list_at, text_at
from volchart.model.helm_releases import Inventory, inventory_of
from volchart.model.labels import TEAM_LABEL
from volchart.model.nodes import Node
from volchart.model.objects import name_of, namespace_of
from volchart.model.owners import release_of
from volchart.model.pods import Group, Pod
from volchart.model.queues import ROOT_QUEUE, Queue, queues_by_name
from volchart.model.recognition import components_in
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.model.storage import Storage
from volchart.model.teams import Team, teams_in

Part = Callable[[Reader, LiveState], LiveState]

# Any component except the colocation agent can run as either of these.
WORKLOAD_KINDS = (kinds.DEPLOYMENT, kinds.STATEFUL_SET)


def read_state(reader: Reader, *parts: Part) -> LiveState:
    """Read the components, their leases, the queues and the teams. Each of `parts` then adds more to the state."""
    workloads = [reader.stream(kind) for kind in WORKLOAD_KINDS]
    found = components_in(chain.from_iterable(filter(None, [*workloads, _daemon_sets(reader)])))
    components = in_parallel(lambda each: _configured(reader, each) if isinstance(each, Scheduler) else each, found)
    queues = reader.stream(kinds.QUEUE)
    state = LiveState(
        components=components,
        queues=queues_by_name(queues or ()),
        knows_all_components=workloads[0] is not None,
        knows_all_queues=queues is not None,
        now=reader.kube.now(),  # before the leases are read, so that a slow answer cannot make them look old
        version=reader.kube.version,
    )
    state = with_leases(reader, state, components)
    for part in (with_facts_from_policies, _with_teams, *parts):
        state = part(reader, state)
    return state


def _daemon_sets(reader: Reader) -> Iterable[Manifest] | None:
    """Only the colocation agent is a DaemonSet. The checks work without it, so a refusal is not reported."""
    return Reader(reader.kube).stream(kinds.DAEMON_SET)


def _configured(reader: Reader, scheduler: Scheduler) -> Scheduler:
    if not (source := scheduler.config_source):
        return scheduler if scheduler.flag(scheduler.kind.config_flag) else scheduler.with_config("")
    config_map = reader.get(kinds.CONFIG_MAP, source[0], scheduler.namespace)
    return scheduler if config_map is None else scheduler.with_config(text_at(config_map, "data", source[1]))


def _with_teams(reader: Reader, state: LiveState) -> LiveState:
    # Anyone can create a ConfigMap, so only those in a scheduler's namespace are trusted.
    homes = {(each.namespace, each.scheduler_name) for each in state.volcano_schedulers if each.profile}
    teams: dict[str, Team] = {}
    with suppress(ForbiddenError):  # volchart 0.1 needed only the right to get ConfigMaps, not to list them
        config_maps = reader.stream(kinds.CONFIG_MAP, labels=TEAM_LABEL, metadata_only=True) if homes else None
        for each in config_maps or ():
            teams |= {
                name: team for name, team in teams_in([each]).items() if (namespace_of(each), team.scheduler) in homes
            }
    return replace(state, teams=teams)


def with_leases(reader: Reader, state: LiveState, components: Iterable[Component]) -> LiveState:
    wanted = list({each.lease for each in components if each.lease} - state.leases.keys())
    held = in_parallel(lambda lease: reader.get(kinds.LEASE, lease.name, lease.namespace), wanted)
    return replace(state, leases={**state.leases, **dict(zip(wanted, held, strict=True))})


def with_queue(reader: Reader, state: LiveState, name: str) -> LiveState:
    """Read a queue, its parents and its owner by name, for a team member who may not list queues or schedulers."""
    if not state.knows_all_queues and (found := reader.get(kinds.QUEUE, name)) is not None:
        queues: dict[str, Queue] = {}
        while found and name_of(found) not in queues:
            queue = queues[name_of(found)] = Queue(found)
            found = reader.get(kinds.QUEUE, queue.parent) if queue.parent != ROOT_QUEUE else None
        state = replace(state, queues=queues, knows_all_queues=True)
    if state.knows_all_components or name not in state.queues or not (owner := state.queues[name].scheduler):
        return state
    named = components_in(reader.stream(kinds.DEPLOYMENT, fields=f"metadata.name={scheduler_release(owner)}") or ())
    owners = [
        _configured(reader, each) for each in named if isinstance(each, Scheduler) and each.scheduler_name == owner
    ]
    return with_leases(reader, replace(state, components=[*state.components, *owners]), owners)


def with_references(reader: Reader, state: LiveState, planned: Iterable[Component] = ()) -> LiveState:
    wanted = list({ref for each in (*state.components, *planned) for ref in each.references})
    kind_of = {kind.name: kind for kind in (kinds.SECRET, kinds.PRIORITY_CLASS)}
    found = zip(
        wanted, in_parallel(lambda ref: reader.get(kind_of[ref.kind], ref.name, ref.namespace), wanted), strict=True
    )
    return replace(
        state, references={ref: text_at(each, "type") if each else None for ref, each in found if each is not None}
    )


def with_nodes(reader: Reader, state: LiveState) -> LiveState:
    nodes = reader.stream(kinds.NODE)
    return replace(state, nodes=None if nodes is None else list(map(Node.of, nodes)))


def with_namespaces(reader: Reader, state: LiveState) -> LiveState:
    return replace(state, namespaces=reader.named(kinds.NAMESPACE, metadata_only=True) or {})


def with_cluster_roles(reader: Reader, state: LiveState) -> LiveState:
    return replace(state, cluster_roles=list(reader.stream(kinds.CLUSTER_ROLE) or ()))


def with_namespace_queues(reader: Reader, state: LiveState) -> LiveState:
    return with_namespaces(reader, state) if state.reads_namespaces else state


def with_crds(reader: Reader, state: LiveState) -> LiveState:
    every = reader.named(kinds.CRD, metadata_only=True)
    own = {name: crd for name, crd in (every or {}).items() if name.endswith(".volcano.sh")}
    return replace(state, crds=None if every is None else own)


def with_crd_releases(reader: Reader, state: LiveState) -> LiveState:
    """The Helm releases that may list a CRD, whatever the CRD's own annotations now say."""
    objects = [*(state.crds or {}).values(), *(each.workload for each in state.components if not each.profile)]
    keys = sorted({key for each in objects if (key := release_of(each))})
    found: Inventory = {}
    for key in keys:
        selector = f"owner=helm,name={key.name},version"
        found |= inventory_of(reader.stream(kinds.SECRET, key.namespace, labels=selector) or ())
    return replace(state, releases=found)


def with_storage(reader: Reader, state: LiveState) -> LiveState:
    classes = reader.named(kinds.STORAGE_CLASS)
    csi_nodes = reader.named(kinds.CSI_NODE) if classes != {} else {}
    drivers = {
        name: {each["name"] for each in list_at(node, "spec", "drivers")} for name, node in (csi_nodes or {}).items()
    }
    registered = frozenset(reader.named(kinds.CSI_DRIVER) or () if classes else ())
    return replace(state, storage=Storage(classes, None if csi_nodes is None else drivers, registered))


def with_pods(
    reader: Reader, state: LiveState, namespace: str | None = None, *, fields: str = UNFINISHED_PODS
) -> LiveState:
    """Unfinished pods, and all PodGroups."""
    groups = list(map(Group.of, reader.stream(kinds.POD_GROUP, namespace) or ()))
    queues = {(each.namespace, each.name): each.queue for each in groups}
    listed_pods = reader.stream(kinds.POD, namespace, fields=fields)
    pods = None if listed_pods is None else [Pod.of(pod, queues) for pod in listed_pods]
    return replace(state, pods=pods, group_queues=queues, groups=groups)
