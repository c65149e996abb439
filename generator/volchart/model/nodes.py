"""Nodes, and whether a pod tolerates their taints."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, map_at, text_at, true_at
from volchart.model.objects import condition, labels_of, name_of
from volchart.model.resources import Amounts, amounts

Taint = dict[str, str]

_CARD = re.compile(r"(?:^|:)[^,:]*,[0-9]+,([0-9]{1,12}),")  # its ID, its number of shares, its memory
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class Node(NamedTuple):
    name: str
    labels: dict[str, str]
    allocatable: Amounts
    taints: list[Taint]
    ready: bool
    cordoned: bool
    cards: tuple[int, ...] = ()  # the memory of each GPU that Volcano's device plugin shares out

    @classmethod
    def of(cls, node: Manifest) -> "Node":
        return cls(
            name_of(node),
            labels_of(node),
            amounts(map_at(node, "status", "allocatable")),
            list_at(node, "spec", "taints"),
            condition(node, "Ready").get("status", "True") == "True",
            true_at(node, "spec", "unschedulable"),
            tuple(map(int, _CARD.findall(text_at(node, "metadata", "annotations", "volcano.sh/node-vgpu-register")))),
        )

    def barring_taint(self, tolerations: Sequence[Any]) -> Taint | None:
        """The first taint that keeps a pod with these tolerations off the node."""
        barring = (taint for taint in self.taints if taint["effect"] != "PreferNoSchedule")
        return next((taint for taint in barring if not tolerated(taint, tolerations)), None)


def node_selector_terms(spec: Any) -> list[Any]:
    """The terms of a pod's required node affinity. A node must match one of them."""
    required = map_at(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return list_at(required, "nodeSelectorTerms")


def rule_holds(rule: dict[str, Any], value: str | None) -> bool:
    """Whether a label's value meets one requirement of a selector. The value is None if the label is missing."""
    operator, values = rule["operator"], rule.get("values") or []
    if operator in ("Gt", "Lt"):
        try:
            difference = int(value or "") - int(values[0])
        except (ValueError, IndexError):
            return False
        return difference > 0 if operator == "Gt" else difference < 0
    outcomes = {"In": value in values, "NotIn": value not in values, "Exists": value is not None}
    return outcomes.get(operator, value is None)


def selects(selector: Any, labels: Mapping[str, str]) -> bool:
    """Whether a label selector, with `matchLabels` and `matchExpressions`, matches these labels."""
    rules = list_at(selector, "matchExpressions")
    by_labels = map_at(selector, "matchLabels").items() <= labels.items()
    return by_labels and all(rule_holds(rule, labels.get(rule["key"])) for rule in rules)


def taint_text(taint: Taint) -> str:
    """As `kubectl taint` takes it."""
    return f"{'='.join(filter(None, [taint['key'], taint.get('value')]))}:{taint['effect']}"


def tolerated(taint: Taint, tolerations: Sequence[Any]) -> bool:
    return any(
        all(text_at(each, key) in ("", taint[key]) for key in ("key", "effect"))
        and _compares(taint.get("value", ""), text_at(each, "operator"), text_at(each, "value"))
        for each in tolerations
    )


def _compares(tainted: str, operator: str, tolerable: str) -> bool:
    if operator in ("", "Equal"):
        return tainted == tolerable
    # The API server accepts these two operators only if their feature gate is on.
    if operator in ("Gt", "Lt") and _INTEGER.fullmatch(tainted) and _INTEGER.fullmatch(tolerable):
        return int(tainted) > int(tolerable) if operator == "Gt" else int(tainted) < int(tolerable)
    return operator == "Exists"
