"""Causes that come from the nodes themselves: no node matches, no node is large enough, or there are too few."""

import re
from collections import Counter
from dataclasses import replace

from volchart.checks.moved_pods import is_pinned_elsewhere, stranded_in
from volchart.checks.node_pools import empty_pool
from volchart.checks.queue_shares import without_node_group
from volchart.checks.rules import Rule
from volchart.diagnose.packing import Misfit, objection
from volchart.diagnose.topology import highest_tier
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.fields import list_at
from volchart.model.nodes import Node, selects
from volchart.model.objects import labels_of
from volchart.model.pods import Pod
from volchart.model.resources import ZERO, figure, measure
from volchart.model.schedulers import Scheduler
from volchart.wording import counted, listed

_MOST_SHAPES = 20


def no_nodes(gang: WaitingGang) -> Finding | None:
    if gang.pool != []:
        return None
    if gang.scheduler and gang.scheduler.pool:
        return empty_pool(gang.scheduler, gang.state)
    return gang.cause(Rule.EMPTY_POOL, "the cluster has no nodes", "add one")


def no_node_group(gang: WaitingGang) -> Finding | None:
    scheduler = gang.scheduler
    if not (scheduler and scheduler.version and gang.queue):
        return None
    return without_node_group(gang.queue, scheduler, scheduler.version, gang.state)


def no_matching_node(gang: WaitingGang) -> Finding | None:
    for pod in _shapes(gang):
        reasons = Counter(objection(pod, node, gang.node_groups) for node in gang.pool or ())
        if "" not in reasons:
            why = listed((f"{count} {reason}" for reason, count in reasons.most_common()), 3)
            hint = "change the pods' selector, affinity or tolerations, or fix the nodes"
            return gang.cause(Rule.NO_MATCHING_NODE, f"none of {_nodes(gang)} may take its pods: {why}", hint)
    return None


def pod_too_large(gang: WaitingGang) -> Finding | None:
    for pod in _shapes(gang):
        nodes = _usable(gang, pod)
        for name, need in sorted(pod.needs.items()):
            most = max((node.allocatable.get(name, ZERO) for node in nodes), default=need)
            if need > most:
                message = (
                    f"one pod needs {measure(name, need)}, but the most that it can get on any of {_nodes(gang)} "
                    f"is {figure(name, most)}"
                )
                return gang.cause(Rule.POD_TOO_LARGE, message, "ask for less in each pod, or add a larger node")
    return None


def too_few_places(gang: WaitingGang) -> Finding | None:
    """Finds too few nodes for pods that cannot share one, because of anti-affinity or a `hostPort`."""
    pods, templates = gang.attempt.pods, gang.templates
    if not gang.pool or len({pod.shape for pod in pods}) != 1 or not templates:
        return None
    spec = templates[0]["spec"]
    terms = list_at(spec, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    rules = {
        term["topologyKey"]: "their anti-affinity"
        for term in terms
        if "labelSelector" in term and all(selects(term["labelSelector"], labels_of(each)) for each in templates)
    }
    if all(map(takes_host_port, templates)):
        rules["kubernetes.io/hostname"] = "their `hostPort`"
    for label, reason in rules.items():
        values = [node.labels.get(label) for node in _usable(gang, pods[0])]
        wanted = len(pods) + len(gang.attempt.holder.bound)
        if None not in values and wanted > len(set(values)):
            places = counted(len(set(values)), "value")
            message = f"{reason} keeps {wanted} pods apart by {label}, which has only {places} on {_nodes(gang)}"
            return gang.cause(Rule.NO_MATCHING_NODE, message, "run fewer pods, remove that rule, or add nodes")
    return None


def takes_host_port(pod: Manifest) -> bool:
    return any(port.get("hostPort") for each in list_at(pod, "spec", "containers") for port in list_at(each, "ports"))


def never_fits(gang: WaitingGang) -> Finding | None:
    outlook = gang.outlook
    if not outlook or not isinstance(found := outlook.permanent, Misfit):
        return None
    if gang.attempt.domains is not None and not outlook.misfit_anywhere:
        tier = highest_tier(gang.group, gang.surroundings.hypernodes or {})
        message = (
            f"its `networkTopology` keeps its {counted(len(gang.attempt.pods), 'pod')} within one HyperNode of tier "
            f"{tier} or lower, and even with no other work none holds more than {found.placed}"
        )
        return gang.cause(Rule.NO_HYPERNODE, message, "allow a higher tier, set `mode: soft`, or ask for less")
    message = f"even with no other work, {misfit_text(gang, outlook.misfit_anywhere or found)}"
    return gang.cause(Rule.NODES_FULL, message, "ask for less, or add nodes")


def misfit_text(gang: WaitingGang, found: Misfit) -> str:
    count, name = len(gang.attempt.pods), found.resource
    lead = (
        f"only {found.placed} of the {count} pods that must start together fit: the next"
        if count > 1
        else "its next pod"
    )
    where = _nodes(gang) if gang.attempt.domains is None else "the nodes of the best HyperNode"
    need = measure(name, found.pod.needs.get(name, ZERO))
    return f"{lead} needs {need}, and the most left on any of {where} is {figure(name, found.most_left)}"


def stranded(gang: WaitingGang) -> Finding | None:
    if not gang.scheduler or _asks_for_other_nodes(gang, gang.scheduler):
        return None
    pods = [Pod.of(pod, {}) for pod in gang.pending]
    found = next(stranded_in(gang.queue_name, gang.scheduler, pods, gang.state), None)
    return found and replace(found, subject=gang.subject)


def _asks_for_other_nodes(gang: WaitingGang, scheduler: Scheduler) -> bool:
    """Whether the workload's own template excludes the pool, in which case new pods would be pending too."""
    written = gang.written_templates if gang.tree.top["kind"] != "Pod" else []
    return any(is_pinned_elsewhere(Pod.from_template(each["spec"], "", ""), scheduler) for each in written)


def reported_misfit(gang: WaitingGang) -> Finding | None:
    """Quotes the scheduler's message about the nodes, for when they cannot be read or a constraint is not simulated."""
    verdict = next((line for line in gang.reports if re.search(r"0/\d+ nodes are (un)?available", line)), "")
    if not verdict or not gang.pending:
        return None
    message = f"the scheduler found no node for it: {verdict[:600].rstrip('.')}"
    if "Insufficient" in verdict:
        hint = "ask for less, or add nodes; it is not known whether the end of other work would make room"
        return gang.cause(Rule.NODES_FULL, message, hint)
    if "PersistentVolumeClaim" in verdict or "volume" in verdict:
        return gang.cause(Rule.VOLUME_NOT_READY, message, "see `kubectl describe pvc` for the pods' claims")
    return gang.cause(Rule.NO_MATCHING_NODE, message, "change what the pods require of a node, or fix the nodes")


def _shapes(gang: WaitingGang) -> list[Pod]:
    """One pod of each shape among those that must start next. The pods of a large job differ only in name."""
    return list({pod.shape: pod for pod in gang.attempt.pods}.values())[:_MOST_SHAPES] if gang.pool else []


def _usable(gang: WaitingGang, pod: Pod) -> list[Node]:
    return [node for node in gang.pool or () if not objection(pod, node, gang.node_groups)]


def _nodes(gang: WaitingGang) -> str:
    labels = f" ({gang.scheduler.pool_text})" if gang.scheduler and gang.scheduler.pool else ""
    return f'the {counted(len(gang.pool or ()), "node")} of scheduler "{gang.scheduler_name}"{labels}'
