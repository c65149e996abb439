"""Sums of resources, as a scheduler counts them."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from volchart.profile.fields import amount
from volchart.workloads.fields import list_at, map_at, text_at

Amounts = dict[str, Decimal]

ZERO = Decimal(0)
_LARGEST = Decimal(2**63)


@lru_cache(maxsize=4096)
def _number(quantity: str) -> Decimal | None:
    try:
        number = amount(quantity)
    except ValueError:
        return None
    return number if number.is_finite() and 0 <= number <= _LARGEST else None


def amounts(quantities: Mapping[str, Any]) -> Amounts:
    """Leaves out what is not a quantity: the API server refuses that, and says so."""
    numbers = {name: _number(text_at(quantity)) for name, quantity in quantities.items()}
    return {name: number for name, number in numbers.items() if number is not None}


def total(parts: Iterable[Amounts]) -> Amounts:
    result: Amounts = {}
    for part in parts:
        for name, number in part.items():
            result[name] = result.get(name, ZERO) + number
    return result


def times(part: Amounts, count: int) -> Amounts:
    return {name: number * count for name, number in part.items()}


def largest(*parts: Amounts) -> Amounts:
    return {name: max(part.get(name, ZERO) for part in parts) for each in parts for name in each}


def pod_requests(spec: Any) -> Amounts:
    """What Kubernetes reserves for a pod: its containers and sidecars, or its hungriest init container."""
    sidecars: Amounts = {}
    starting: Amounts = {}
    for container in list_at(spec, "initContainers"):
        with_sidecars = total([sidecars, _requests(container)])
        starting = largest(starting, with_sidecars)
        if text_at(container, "restartPolicy") == "Always":
            sidecars = with_sidecars
    running = total([sidecars, *map(_requests, list_at(spec, "containers"))])
    whole_pod = amounts(map_at(spec, "resources", "requests"))
    return total([largest(running, starting) | whole_pod, amounts(map_at(spec, "overhead"))])


def _requests(container: Any) -> Amounts:
    # A limit with no request is also the request.
    return amounts(map_at(container, "resources", "limits") | map_at(container, "resources", "requests"))


def queue_limits(capability: Mapping[str, Any]) -> Amounts:
    """Volcano reads a capability of zero as none for cpu and memory, and as zero for anything else."""
    return {name: limit for name, limit in amounts(capability).items() if limit or name not in ("cpu", "memory")}


def figure(name: str, number: Decimal) -> str:
    """An amount as people write it: 0.5, 64, 1.5Gi."""
    unit = ""
    if name in ("memory", "ephemeral-storage") or name.startswith("hugepages-"):
        for larger in ("Ki", "Mi", "Gi", "Ti"):
            if number >= 1024:
                number, unit = number / 1024, larger
    return f"{number:.3f}".rstrip("0").removesuffix(".") + unit


def measure(name: str, number: Decimal) -> str:
    return f"{figure(name, number)} {name}"
