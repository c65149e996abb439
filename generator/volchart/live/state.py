"""`read_state`, from which every command learns the state of a cluster."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from volchart.kube.client import in_parallel
from volchart.live.old_policies import with_facts_from_policies
from volchart.live.reader import Reader
from volchart.live.work import UNFINISHED_PODS
from volchart.model import kinds
from volchart.model.component_kinds import COMPONENT_KINDS
from volchart.model.components import Component
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.helm_releases import Inventory, inventory_of
from volchart.model.nodes import Node
from volchart.model.owners import release_of
from volchart.model.queues import queue_of, queues_by_name
from volchart.model.recognition import components_in
from volchart.model.resources import amounts, footprint, sums_by_key
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.model.storage import Storage

Part = Callable[[Reader, LiveState], LiveState]

# A StatefulSet can run any of them.
WORKLOAD_KINDS = (*dict.fromkeys(kind.workload for kind in COMPONENT_KINDS if kind.workload), kinds.STATEFUL_SET)


def read_state(reader: Reader, *parts: Part) -> LiveState:
    """The components, their leases and the queues. Each of `parts` reads something more into it."""
    workloads = [reader.stream(kind) for kind in WORKLOAD_KINDS]
    found = components_in(chain.from_iterable(filter(None, workloads)))
    components = in_parallel(lambda each: _configured(reader, each) if isinstance(each, Scheduler) else each, found)
    queues = reader.stream(kinds.QUEUE)
    state = LiveState(
        components=components,
        queues=queues_by_name(queues or ()),
        knows_all_components=workloads[0] is not None,
        knows_all_queues=queues is not None,
        now=reader.kube.now(),  # before the leases are read, so that a slow answer does not age them
        version=reader.kube.version,
    )
    state = with_leases(reader, state, components)
    for part in (with_facts_from_policies, *parts):
        state = part(reader, state)
    return state


def _configured(reader: Reader, scheduler: Scheduler) -> Scheduler:
    if not (source := scheduler.config_source):
        return scheduler if scheduler.flag(scheduler.kind.config_flag) else scheduler.with_config("")
    config_map = reader.get(kinds.CONFIG_MAP, source[0], scheduler.namespace)
    return scheduler if config_map is None else scheduler.with_config(text_at(config_map, "data", source[1]))


def with_leases(reader: Reader, state: LiveState, components: Iterable[Component]) -> LiveState:
    wanted = list({each.lease for each in components if each.lease} - state.leases.keys())
    held = in_parallel(lambda lease: reader.get(kinds.LEASE, lease.name, lease.namespace), wanted)
    return replace(state, leases={**state.leases, **dict(zip(wanted, held, strict=True))})


def with_nodes(reader: Reader, state: LiveState) -> LiveState:
    nodes = reader.stream(kinds.NODE)
    return replace(state, nodes=None if nodes is None else list(map(Node.of, nodes)))


def with_namespaces(reader: Reader, state: LiveState) -> LiveState:
    return replace(state, namespaces=reader.named(kinds.NAMESPACE, metadata_only=True) or {})


def with_namespace_queues(reader: Reader, state: LiveState) -> LiveState:
    return with_namespaces(reader, state) if state.reads_namespaces else state


def with_crds(reader: Reader, state: LiveState) -> LiveState:
    every = reader.named(kinds.CRD, metadata_only=True)
    own = {name: crd for name, crd in (every or {}).items() if name.endswith(".volcano.sh")}
    return replace(state, crds=None if every is None else own)


def with_crd_releases(reader: Reader, state: LiveState) -> LiveState:
    """The Helm releases that may list a CRD, whatever the CRD's own annotations say by now."""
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


def with_usage(reader: Reader, state: LiveState) -> LiveState:
    """The room that running and enqueued work takes."""
    bound = reader.stream(kinds.POD, fields=f"{UNFINISHED_PODS},spec.nodeName!=")
    used = None if bound is None else sums_by_key((pod["spec"]["nodeName"], footprint(pod)) for pod in bound)
    promised = sums_by_key(
        (queue_of(group), amounts(map_at(group, "spec", "minResources")))
        for group in reader.stream(kinds.POD_GROUP) or ()
        if text_at(group, "status", "phase") == "Inqueue"
    )
    return replace(state, used_by_node=used, promised_by_queue=promised)
