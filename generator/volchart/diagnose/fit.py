"""Causes that lie in the nodes: none that a pod may use, none large enough, none with room."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from volchart.checks.dedicated_pools import crowded_pool, foreign_pods
from volchart.checks.moved_pods import is_pinned_elsewhere, stranded_in
from volchart.checks.node_pools import empty_pool
from volchart.checks.rules import Rule
from volchart.diagnose.waiting_gang import WaitingGang
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, map_at
from volchart.model.nodes import Node, node_selector_terms, rule_holds, taint_text, tolerated
from volchart.model.pods import Pod
from volchart.model.resources import ZERO, Amounts, figure, footprint, measure
from volchart.model.schedulers import Scheduler
from volchart.wording import counted, listed

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
_MOST_SHAPES = 20
_WAIT = "wait for other work to end, ask for less, or add nodes"


def no_nodes(gang: WaitingGang) -> Finding | None:
    if gang.pool != []:
        return None
    if gang.scheduler and gang.scheduler.pool:
        return empty_pool(gang.scheduler)
    return gang.cause(Rule.EMPTY_POOL, "the cluster has no nodes", "add one")


def no_matching_node(gang: WaitingGang) -> Finding | None:
    for pod in _shapes(gang) if gang.pool else ():
        reasons = Counter(_objection(pod, node) for node in gang.pool or ())
        if "" not in reasons:
            why = listed((f"{count} {reason}" for reason, count in reasons.most_common()), 3)
            hint = "change the pods' selector, affinity or tolerations, or mend the nodes"
            return gang.cause(Rule.NO_MATCHING_NODE, f"none of {_nodes(gang)} may take its pods: {why}", hint)
    return None


def pod_too_large(gang: WaitingGang) -> Finding | None:
    for pod in _shapes(gang) if gang.pool else ():
        nodes = [node for node in gang.pool or () if not _objection(pod, node)]
        for name, need in sorted(footprint(pod).items()):
            most = max((node.allocatable.get(name, ZERO) for node in nodes), default=need)
            if need > most:
                message = (
                    f"one pod needs {measure(name, need)}, but the most that it can get on any of {_nodes(gang)} "
                    f"is {figure(name, most)}"
                )
                return gang.cause(Rule.POD_TOO_LARGE, message, "ask for less in each pod, or add a larger node")
    return None


def nodes_full(gang: WaitingGang) -> Finding | None:
    if not gang.pool or gang.state.pods is None:
        return None
    used = gang.state.used_by_node
    free = {node.name: _less(node.allocatable, used.get(node.name, {})) for node in gang.pool}
    pods = gang.next_pods[::-1]
    for placed, pod in enumerate(pods):
        needs = footprint(pod)
        usable = [node.name for node in gang.pool if not _objection(pod, node)]
        if home := next((name for name in usable if not _lacks(free[name], needs)), None):
            free[home] = _less(free[home], needs)
        elif usable:
            short = Counter(name for node in usable for name in _lacks(free[node], needs)).most_common(1)[0][0]
            most = figure(short, max(ZERO, *(free[node].get(short, ZERO) for node in usable)))
            lead = (
                f"only {placed} of the {len(pods)} pods that must start together fit: the next"
                if len(pods) > 1
                else "its next pod"
            )
            message = (
                f"{lead} needs {measure(short, needs[short])}, and the most left on any of {_nodes(gang)} is {most}"
            )
            return _taken_by_others(gang, message, short) or gang.cause(Rule.NODES_FULL, message, _WAIT)
    return None


def _taken_by_others(gang: WaitingGang, shortage: str, resource: str) -> Finding | None:
    """Waiting does not help against another scheduler's pods, as more of them may come."""
    intruders = foreign_pods(gang.scheduler, gang.state) if gang.scheduler else []
    if not (gang.scheduler and any(resource in pod.needs for pod in intruders)):
        return None
    found = crowded_pool(gang.scheduler, intruders, gang.state)
    return found and replace(found, message=f"{shortage}; {found.message}")


def stranded(gang: WaitingGang) -> Finding | None:
    if not gang.scheduler or _asks_for_other_nodes(gang, gang.scheduler):
        return None
    pods = [Pod.of(pod, {}) for pod in gang.pending]
    found = next(stranded_in(gang.queue_name, gang.scheduler, pods, gang.state), None)
    return found and replace(found, subject=gang.subject)


def _asks_for_other_nodes(gang: WaitingGang, scheduler: Scheduler) -> bool:
    """Whether the workload's own template rules out the pool, so that new pods would fare no better."""
    written = gang.written_templates if gang.tree.top["kind"] != "Pod" else []
    pods = (Pod.of({**each, "spec": {"schedulerName": "", **each["spec"]}}, {}) for each in written)
    return any(is_pinned_elsewhere(pod, scheduler) for pod in pods)


def reported_misfit(gang: WaitingGang) -> Finding | None:
    """For want of the nodes, or for a rule that is not worked out here, the scheduler's own verdict on them."""
    verdict = next((line for line in gang.reports if re.search(r"0/\d+ nodes are (un)?available", line)), "")
    if not verdict or not gang.pending:
        return None
    message = f"the scheduler found no node for it: {verdict[:600].rstrip('.')}"
    if "Insufficient" in verdict:
        return gang.cause(Rule.NODES_FULL, message, _WAIT)
    if "PersistentVolumeClaim" in verdict or "volume" in verdict:
        return gang.cause(Rule.VOLUME_NOT_READY, message, "see `kubectl describe pvc` for the pods' claims")
    return gang.cause(Rule.NO_MATCHING_NODE, message, "change what the pods require of a node, or mend the nodes")


def _shapes(gang: WaitingGang) -> list[Manifest]:
    """One pod of each sort. A large job's pods differ only in name."""
    keys = ("nodeSelector", "affinity", "tolerations")
    shapes = {repr((footprint(pod), [pod["spec"].get(key) for key in keys])): pod for pod in gang.templates}
    return list(shapes.values())[:_MOST_SHAPES]


def _nodes(gang: WaitingGang) -> str:
    labels = f" ({gang.scheduler.pool_text})" if gang.scheduler and gang.scheduler.pool else ""
    return f'the {counted(len(gang.pool or ()), "node")} of scheduler "{gang.scheduler_name}"{labels}'


def _less(have: Amounts, taken: Amounts) -> Amounts:
    return {name: amount - taken.get(name, ZERO) for name, amount in have.items()}


def _lacks(free: Amounts, needs: Amounts) -> list[str]:
    return [name for name, need in needs.items() if need > free.get(name, ZERO)]


def _objection(pod: Manifest, node: Node) -> str:
    """Why the pod may not use the node, whatever its size. Empty if it may."""
    tolerations = list_at(pod, "spec", "tolerations")
    for label, value in map_at(pod, "spec", "nodeSelector").items():
        if node.labels.get(label) != value:
            return f"without the label {label}={value}"
    terms = node_selector_terms(pod["spec"])
    if terms and not any(_matches(term, node) for term in terms):
        return "outside its node affinity"
    if not node.ready:
        return "not ready"
    if node.cordoned and not tolerated(_CORDON, tolerations):
        return "cordoned"
    if taint := node.barring_taint(tolerations):
        return f"with the taint {taint_text(taint)}"
    return ""


def _matches(term: dict[str, Any], node: Node) -> bool:
    rules = [(rule, node.labels.get(rule["key"])) for rule in list_at(term, "matchExpressions")]
    rules += [(rule, node.name) for rule in list_at(term, "matchFields")]
    return bool(rules) and all(rule_holds(rule, value) for rule, value in rules)
