"""Nodes, and whether a pod tolerates their taints."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, map_at, text_at, true_at
from volchart.model.objects import condition, labels_of, name_of
from volchart.model.resources import Amounts, amounts

Taint = dict[str, str]

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class Node(NamedTuple):
    name: str
    labels: dict[str, str]
    allocatable: Amounts
    taints: list[Taint]
    ready: bool
    cordoned: bool

    @classmethod
    def of(cls, node: Manifest) -> "Node":
        return cls(
            name_of(node),
            labels_of(node),
            amounts(map_at(node, "status", "allocatable")),
            list_at(node, "spec", "taints"),
            condition(node, "Ready").get("status", "True") == "True",
            true_at(node, "spec", "unschedulable"),
        )

    def barring_taint(self, tolerations: Sequence[Any]) -> Taint | None:
        """The first taint that keeps a pod with these tolerations off the node."""
        barring = (taint for taint in self.taints if taint["effect"] != "PreferNoSchedule")
        return next((taint for taint in barring if not tolerated(taint, tolerations)), None)


def tolerated(taint: Taint, tolerations: Sequence[Any]) -> bool:
    return any(
        all(text_at(each, key) in ("", taint[key]) for key in ("key", "effect"))
        and _compares(taint.get("value", ""), text_at(each, "operator"), text_at(each, "value"))
        for each in tolerations
    )


def _compares(tainted: str, operator: str, tolerable: str) -> bool:
    if operator in ("", "Equal"):
        return tainted == tolerable
    # The API server takes these two only where their feature gate is on.
    if operator in ("Gt", "Lt") and _INTEGER.fullmatch(tainted) and _INTEGER.fullmatch(tolerable):
        return int(tainted) > int(tolerable) if operator == "Gt" else int(tainted) < int(tolerable)
    return operator == "Exists"
