"""Resource amounts that are valid but probably a mistake, such as `memory: 500m`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from volchart.checks.registry import check
from volchart.checks.remedies import in_queue
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath
from volchart.model.fields import dotted, map_at
from volchart.model.queues import ROOT_QUEUE
from volchart.model.resources import ZERO, amounts, is_bytes, quantity
from volchart.model.state import LiveState

_MEBIBYTE = 2**20
_DEVICES = ("/gpu", "gpu-number", "pods")
_LARGE_UNITS = ("i", "M", "G", "T")


def doubtful_units(given: Mapping[str, Any], at: KeyPath) -> Iterator[Finding]:
    """Amounts whose unit makes them far too small or too large."""
    for name, written in given.items():
        size, number = quantity(str(written)) or ZERO, re.sub(r"[^\d.].*", "", str(written))
        if is_bytes(name) and 0 < size < _MEBIBYTE:
            hint = f'did you mean "{number}{"Mi" if (quantity(number) or ZERO) >= 1 else "Gi"}"?'
            yield Rule.DOUBTFUL_AMOUNT.at((*at, name), f'"{written}" is less than one mebibyte', hint)
        elif (name == "cpu" or name.endswith(_DEVICES)) and size and str(written).endswith(_LARGE_UNITS):
            meant = f"{number}m" if name == "cpu" and str(written).endswith(("M", "Mi")) else number
            message = f'"{written}" has a unit for bytes, so it means {size:,.0f} of {name}'
            yield Rule.DOUBTFUL_AMOUNT.at((*at, name), message, f'did you mean "{meant}"?')


def doubtful_amounts(spec: Mapping[str, Any], at: KeyPath) -> Iterator[Finding]:
    """Checks the quota fields of a Queue's spec."""
    for path in (("capability",), ("deserved",), ("guarantee", "resource")):
        yield from doubtful_units(map_at(spec, *path), (*at, *path))
    for resource in ("cpu", "memory"):
        if amounts(map_at(spec, "capability")).get(resource) == 0:
            message, hint = f"Volcano reads 0 {resource} as no limit", "to let the queue run nothing, write `cpu: 1m`"
            yield Rule.DOUBTFUL_AMOUNT.at((*at, "capability", resource), message, hint)


@check(LiveState)
def doubtful_queues(state: LiveState) -> Iterator[Finding]:
    """Covers undeclared queues. Declared ones get the same check when their profile is loaded."""
    for queue in (each for each in state.queues.values() if not each.profile and each.name != ROOT_QUEUE):
        for found in doubtful_amounts(queue.spec, ()):
            message = f"in its {dotted(found.path)}, {found.message}"
            yield Rule.DOUBTFUL_AMOUNT.about(f"Queue {queue.name}", message, in_queue(queue, found.hint))
