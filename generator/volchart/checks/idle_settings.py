"""Settings that Kubernetes and Volcano accept, and that do nothing in this cluster."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

from volchart.checks.queue_shares import queues_without_node_group
from volchart.checks.registry import check
from volchart.checks.remedies import in_component, in_profile, in_queue, kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding, closest
from volchart.model import kinds
from volchart.model.components import Component
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.labels import DEDICATED
from volchart.model.node_groups import NODE_GROUP_LABEL
from volchart.model.nodes import Node, Taint, taint_text, tolerated
from volchart.model.objects import ObjectRef
from volchart.model.queues import ROOT_QUEUE, Queue, lineage
from volchart.model.resources import ZERO, figure, measure, total
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, PlannedState
from volchart.wording import listed, quoted

_TYPO_SIMILARITY = 0.85  # how alike a misspelt name and the right one are
_PULL_SECRET_TYPES = ("kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg")
# Volcano counts these from ResourceClaims, CSINodes and its device plugins' annotations, not from `allocatable`.
_NOT_ON_NODES = ("deviceclass/", "attachable-volumes-", "volcano.sh/vgpu-")


def _did_you_mean(word: str, choices: set[str]) -> str:
    return f'did you mean "{match}"?' if (match := closest(word, choices - {word})) else ""


def _pools(state: ClusterState) -> Iterator[tuple[Scheduler, list[Node], list[Queue]]]:
    """Each scheduler that has nodes, with its queues. An empty pool has a rule of its own."""
    served = defaultdict(list)
    for queue in (each for each in state.queues.values() if each.name != ROOT_QUEUE):
        served[state.server_of(queue.name)].append(queue)
    for scheduler in state.schedulers:
        if scheduler.replicas and (nodes := state.pool_of(scheduler)):
            yield scheduler, nodes, sorted(served[scheduler.scheduler_name], key=lambda each: each.name)


@check(ClusterState)
def unknown_resources(state: ClusterState) -> Iterator[Finding]:
    anywhere = {name for node in state.nodes or () for name, size in node.allocatable.items() if size}
    for scheduler, nodes, queues in _pools(state):
        present = {name for node in nodes for name, size in node.allocatable.items() if size}
        lacking = f'which no node in the pool of "{scheduler.scheduler_name}" has'
        for queue in queues:
            settings = {"capability": queue.capability, "deserved": queue.deserved, "guarantee": queue.guarantee}
            for name in sorted({name for part in settings.values() for name in part} - present):
                keys = [key for key, part in settings.items() if name in part]
                # A limit of zero keeps the queue off nodes that may be added later.
                excused = scheduler.autoscaled or not any(settings[key][name] for key in keys)
                if hint := _resource_hint(name, anywhere, excused=excused):
                    message = f'the queue "{queue.name}" has {name} in its {listed(keys)}, {lacking}'
                    yield Rule.UNKNOWN_RESOURCE.about(f"Queue {queue.name}", message, in_queue(queue, hint, keys[0]))
        packed = text_at(scheduler.plugins, "binpack", "arguments", "binpack.resources").replace(",", " ").split()
        for name in sorted(set(packed) - present):
            # One config may serve pools with and without the resource.
            if hint := _resource_hint(name, anywhere, excused=True):
                remedy = in_component(scheduler, hint, "plugins")
                yield Rule.UNKNOWN_RESOURCE.about(
                    f"scheduler {scheduler.scheduler_name}", f"`binpack` weighs {name}, {lacking}", remedy
                )


def _resource_hint(name: str, anywhere: set[str], *, excused: bool) -> str:
    """Empty if there is nothing to report. An `excused` name is reported only if it looks like a typo."""
    if any(mark in name for mark in _NOT_ON_NODES):
        return ""
    if name in anywhere:
        return "" if excused else "only other pools have it; remove it, or give the queue to their scheduler"
    # Another vendor's GPU, or another size of GPU slice or huge page, has a similar name but is not a typo.
    similar = {
        each for each in anywhere if SequenceMatcher(None, name.lower(), each.lower()).ratio() >= _TYPO_SIMILARITY
    }
    if excused:
        return _did_you_mean(name, {each for each in similar if _digits(each) == _digits(name)})
    return _did_you_mean(name, anywhere) or "remove it, or check that the nodes' device plugin runs"


def _digits(name: str) -> list[str]:
    return [each for each in name if each.isdigit()]


@check(ClusterState)
def promises_above_pools(state: ClusterState) -> Iterator[Finding]:
    """The sum of `deserved` may exceed the pool, as it only ranks the queues. A single `deserved` may not."""
    for scheduler, nodes, queues in (each for each in _pools(state) if not each[0].autoscaled):
        size, pool = total(node.allocatable for node in nodes), f'the pool of "{scheduler.scheduler_name}"'
        counting = [each for each in queues if each.parent == ROOT_QUEUE or not scheduler.hierarchical]
        reserved = total(each.guarantee for each in counting)
        over = [name for name in sorted(reserved) if ZERO < size.get(name, ZERO) < reserved[name]]
        for name in over:
            holders = sorted(
                (each for each in counting if name in each.guarantee), key=lambda each: -each.guarantee[name]
            )
            message = (
                f"{measure(name, reserved[name])} is guaranteed to {quoted(each.name for each in holders)}, but {pool} "
                f"has {figure(name, size[name])}, so the guarantee cannot be kept and other queues get none"
            )
            remedy = in_queue(holders[0], "lower the guarantee, or add nodes", "guarantee")
            yield Rule.PROMISE_ABOVE_POOL.about(f"scheduler {scheduler.scheduler_name}", message, remedy)
        for queue in queues if "capacity" in scheduler.plugins else ():
            for name, share in sorted(queue.deserved.items()):
                if ZERO < size.get(name, ZERO) < share and name not in over:
                    has = figure(name, size[name])
                    message = f'the queue "{queue.name}" deserves {measure(name, share)}, but {pool} has {has}'
                    yield Rule.PROMISE_ABOVE_POOL.about(
                        f"Queue {queue.name}", message, in_queue(queue, "lower it, or add nodes", "deserved")
                    )


@check(ClusterState)
def unusable_pools(state: ClusterState) -> Iterator[Finding]:
    """An autoscaler cordons the last node before it removes it, and adds one when a pod waits."""
    for scheduler, nodes, _ in _pools(state):
        if not scheduler.autoscaled and all(node.cordoned or not node.ready for node in nodes):
            cordoned = [node.name for node in nodes if node.cordoned]
            states = ["cordoned"] * bool(cordoned) + ["not ready"] * (len(cordoned) < len(nodes))
            message = (
                f'scheduler "{scheduler.scheduler_name}" can place nothing, as every node of its pool is '
                f"{' or '.join(states)}: {listed(node.name for node in nodes)}"
            )
            commands = (kubectl("uncordon", *cordoned),) if cordoned else ()
            yield Rule.UNUSABLE_POOL.about(
                f"scheduler {scheduler.scheduler_name}", message, Remedy("bring a node back, or add one", commands)
            )


@check(ClusterState)
def settings_that_match_no_node(state: ClusterState) -> Iterator[Finding]:
    reported = {each.subject for each in queues_without_node_group(state)}
    for scheduler, nodes, queues in (each for each in _pools(state) if not each[0].autoscaled):
        name = scheduler.scheduler_name
        for label, value in sorted(scheduler.pool):
            values = {node.labels[label] for node in state.nodes or () if label in node.labels}
            if value not in values:
                hint = (
                    _did_you_mean(value, values - {own for _, own in scheduler.pool}) or "remove it, or label the nodes"
                )
                message = f'the pool of "{name}" includes {label}={value}, which no node has'
                yield Rule.MATCHES_NO_NODE.about(
                    f"scheduler {name}", message, in_component(scheduler, hint, "nodePool", "values")
                )
        carried = {taint_text(taint) for node in nodes for taint in node.taints}
        for taint in (each for each in scheduler.pool_taints if each["key"] != DEDICATED):
            if not any(tolerated(found, [_toleration(taint)]) for node in nodes for found in node.taints):
                message = (
                    f'the pods of "{name}" are made to tolerate {taint_text(taint)}, which no node of its pool has'
                )
                hint = _did_you_mean(taint_text(taint), carried) or "remove it, or taint the nodes"
                yield Rule.MATCHES_NO_NODE.about(
                    f"scheduler {name}", message, in_component(scheduler, hint, "nodePool", "taints")
                )
        if "nodegroup" in scheduler.plugins:
            yield from _missing_node_groups([each for each in queues if f"Queue {each.name}" not in reported], nodes)


def _missing_node_groups(queues: list[Queue], nodes: list[Node]) -> Iterator[Finding]:
    present = {node.labels.get(NODE_GROUP_LABEL, "") for node in nodes}
    for queue in queues:
        rules = map_at(queue.spec, "affinity").values()
        named = {str(each) for rule in rules for key in map_at(rule) for each in list_at(rule, key)}
        for group in sorted(named - present):
            message = f'the queue "{queue.name}" names the node group "{group}", which its pool lacks'
            hint = _did_you_mean(group, present) or f"remove it, or label nodes {NODE_GROUP_LABEL}={group}"
            yield Rule.MATCHES_NO_NODE.about(f"Queue {queue.name}", message, in_queue(queue, hint, "affinity"))


def _toleration(taint: Taint) -> dict[str, str]:
    """The toleration that the charts write for a taint. Without a value, it tolerates any value."""
    return taint | {"operator": "Equal" if taint.get("value") else "Exists"}


@check(ClusterState)
def unknown_namespaces(state: ClusterState) -> Iterator[Finding]:
    """Reports each namespace once, at the first setting that names it. Child queues and team queues repeat a list."""
    if not state.namespaces:
        return
    known = {*state.namespaces, *(state.intent.namespaces if isinstance(state, PlannedState) else ())}
    named: dict[str, tuple[str, Remedy]] = {}
    for _, team in sorted(state.teams.items()):
        for namespace in team.namespaces:
            remedy = Remedy("", (), team.profile, ("teams", team.name, "namespaces"))
            named.setdefault(namespace, (f'belongs to the team "{team.name}"', remedy))
    for namespace, scheduler in state.routes.items():
        named.setdefault(
            namespace, (f'is routed to "{scheduler}"', in_profile(state.by_name[scheduler], "", "route", "namespaces"))
        )
    for queue in sorted(state.queues.values(), key=lambda each: (len(lineage(each.name, state.queues)), each.name)):
        for namespace in queue.namespaces:
            named.setdefault(namespace, (f'may use the queue "{queue.name}"', in_queue(queue, "", "namespaces")))
    for namespace in sorted(named.keys() - known):
        role, remedy = named[namespace]
        guess = _did_you_mean(namespace, known - named.keys())
        remedy = remedy._replace(
            hint=guess or "create it, or remove it",
            commands=() if guess else (kubectl("create", "namespace", namespace),),
        )
        yield Rule.UNKNOWN_NAMESPACE.about(
            f"Namespace {namespace}", f'the namespace "{namespace}" {role}, but does not exist', remedy
        )


@check(ClusterState)
def missing_references(state: ClusterState) -> Iterator[Finding]:
    users: dict[ObjectRef, list[Component]] = defaultdict(list)
    for component in sorted(state.components, key=lambda each: each.ref):
        for ref in (each for each in component.references if each in state.references):
            users[ref].append(component)
    for ref, components in users.items():
        found, names = state.references[ref], listed(each.name for each in components)
        if ref.is_a(kinds.SECRET) and found not in _PULL_SECRET_TYPES:
            fault = "does not exist" if found is None else f"has the type {found}, which a kubelet ignores"
            message = f"the pull {ref} {fault}, so {names} will pull without it"
            hint = (
                "make it with `kubectl create secret docker-registry` in that namespace, or correct `imagePullSecrets`"
            )
            yield Rule.MISSING_REFERENCE.about(ref, message, Remedy(hint))
        elif found is None:
            message = f"{ref} does not exist, so the pods of {names} are refused"
            yield Rule.MISSING_REFERENCE.about(ref, message, Remedy("create it, or correct `priorityClassName`"))
