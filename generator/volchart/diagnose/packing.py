"""Which nodes a pod may use, and whether a gang fits into the room that they have left."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from volchart.model.fields import list_at, map_at
from volchart.model.node_groups import NODE_GROUP_LABEL, NodeGroups
from volchart.model.nodes import Node, node_selector_terms, rule_holds, taint_text, tolerated
from volchart.model.pods import Pod
from volchart.model.resources import ZERO, Amounts, excess

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}

Usable = Callable[[Pod], Sequence[Node]]


class Misfit(NamedTuple):
    """The first pod of a gang that finds no room."""

    placed: int  # how many pods found room before it
    pod: Pod
    resource: str  # the resource that most nodes lack; empty if the pod may use no node
    most_left: Decimal


def objection(pod: Pod, node: Node, groups: NodeGroups | None = None) -> str:
    """Why the pod may not use the node, whatever its size. Empty if it may."""
    tolerations = list_at(pod.constraints, "tolerations")
    for label, value in map_at(pod.constraints, "nodeSelector").items():
        if node.labels.get(label) != value:
            return f"without the label {label}={value}"
    terms = node_selector_terms(pod.constraints)
    if terms and not any(_matches(term, node) for term in terms):
        return "outside its node affinity"
    if not node.ready:
        return "not ready"
    if node.cordoned and not tolerated(_CORDON, tolerations):
        return "cordoned"
    if taint := node.barring_taint(tolerations):
        return f"with the taint {taint_text(taint)}"
    if groups and not groups.admit(node.labels.get(NODE_GROUP_LABEL)):
        return "outside its queue's node groups"
    return ""


def _matches(term: dict[str, Any], node: Node) -> bool:
    rules = [(rule, node.labels.get(rule["key"])) for rule in list_at(term, "matchExpressions")]
    rules += [(rule, node.name) for rule in list_at(term, "matchFields")]
    return bool(rules) and all(rule_holds(rule, value) for rule, value in rules)


def misfit(pods: Sequence[Pod], usable: Usable, taken: Mapping[str, Amounts], *, spread: bool = False) -> Misfit | None:
    """Packs the pods tightly, largest first, and returns the first pod that does not fit.

    With `spread`, it simulates the worst order instead: smallest first, each on the emptiest node. Both orders give the
    same result for identical pods.
    """
    free: dict[str, Amounts] = {}

    def room(node: Node) -> Amounts:
        return free.get(node.name) or excess(node.allocatable, taken.get(node.name, {}))

    alike: dict[str, list[Pod]] = {}
    for pod in sorted(pods, key=lambda pod: sorted(pod.needs.items()), reverse=not spread):
        alike.setdefault(pod.shape, []).append(pod)
    placed = 0
    for pod, *others in alike.values():
        nodes, wanted = usable(pod), placed + 1 + len(others)
        emptiest = [(-room(node).get("cpu", ZERO), at) for at, node in enumerate(nodes)] if spread else []
        heapq.heapify(emptiest)
        at = 0
        while placed < wanted:
            if not emptiest if spread else at == len(nodes):
                return _shortage(placed, pod, list(map(room, nodes)))
            at = heapq.heappop(emptiest)[1] if spread else at
            if _lacks(left := room(nodes[at]), pod.needs):
                at += 1
                continue
            left = free[nodes[at].name] = excess(left, pod.needs)
            placed += 1
            if spread:
                heapq.heappush(emptiest, (-left.get("cpu", ZERO), at))
    return None


def _lacks(free: Amounts, needs: Amounts) -> list[str]:
    return [name for name, need in needs.items() if need > free.get(name, ZERO)]


def _shortage(placed: int, pod: Pod, rooms: list[Amounts]) -> Misfit:
    lacking = Counter(name for room in rooms for name in _lacks(room, pod.needs))
    resource = max(lacking, key=lacking.__getitem__, default="")
    return Misfit(placed, pod, resource, max((room.get(resource, ZERO) for room in rooms), default=ZERO))
