"""Sums of resources, as a scheduler counts them."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.objects import condition

Amounts = dict[str, Decimal]

ZERO = Decimal(0)
_LARGEST = Decimal(2**63)
# The kubernetes package can parse a quantity, but importing it would add a third of a second to every render.
_MULTIPLIERS = {
    **{f"{prefix}i": Decimal(1024) ** power for power, prefix in enumerate("KMGTPE", 1)},
    **{prefix: Decimal(1000) ** power for power, prefix in enumerate("kMGTPE", 1)},
    **{prefix: Decimal(1000) ** -power for power, prefix in enumerate("mun", 1)},
    "K": Decimal(1000),
}


def amount(quantity: object) -> Decimal:
    """A Kubernetes quantity as a number. Raises ValueError for anything else."""
    text = str(quantity)
    suffix = next((suffix for suffix in (text[-2:], text[-1:]) if suffix in _MULTIPLIERS), "")
    try:
        number = Decimal(text.removesuffix(suffix))
        return number * _MULTIPLIERS[suffix] if suffix else number
    except ArithmeticError:
        raise ValueError(f"{quantity} is not a quantity, or is out of range") from None


@lru_cache(maxsize=4096)
def quantity(text: str) -> Decimal | None:
    """None if the API server would not accept the text as a resource amount."""
    try:
        number = amount(text)
    except ValueError:
        return None
    return number if number.is_finite() and 0 <= number <= _LARGEST else None


def amounts(quantities: Mapping[str, Any]) -> Amounts:
    """Leaves out what is not a quantity: the API server refuses that, and says so."""
    numbers = {name: quantity(text_at(value)) for name, value in quantities.items()}
    return {name: number for name, number in numbers.items() if number is not None}


def total(parts: Iterable[Amounts]) -> Amounts:
    result: Amounts = {}
    for part in parts:
        for name, number in part.items():
            result[name] = result.get(name, ZERO) + number
    return result


def times(part: Amounts, count: int) -> Amounts:
    return {name: number * count for name, number in part.items()}


def excess(have: Amounts, taken: Amounts) -> Amounts:
    """`have` minus `taken` for each resource, but never below zero."""
    return {name: max(ZERO, number - taken.get(name, ZERO)) for name, number in have.items()}


def largest(*parts: Amounts) -> Amounts:
    return {name: max(part.get(name, ZERO) for part in parts) for each in parts for name in each}


def pod_requests(spec: Any) -> Amounts:
    """What Kubernetes reserves for a pod: its containers and sidecars, or its largest init container."""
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


def figure(name: str, number: Decimal) -> str:
    """An amount as people write it: 0.5, 64, 1.5Gi."""
    unit = ""
    if is_bytes(name):
        for larger in ("Ki", "Mi", "Gi", "Ti"):
            if number >= 1024:
                number, unit = number / 1024, larger
    return f"{number:.3f}".rstrip("0").removesuffix(".") + unit


def exact_figure(name: str, number: Decimal) -> str:
    """An amount without rounding: 1500Mi, where `figure` gives 1.465Gi."""
    units = (unit for unit in ("Ti", "Gi", "Mi", "Ki") if number and is_bytes(name) and not number % _MULTIPLIERS[unit])
    unit = next(units, "")
    return f"{(number / _MULTIPLIERS.get(unit, 1)).normalize():f}{unit}"


def is_bytes(name: str) -> bool:
    return name in ("memory", "ephemeral-storage") or name.startswith("hugepages-")


def measure(name: str, number: Decimal) -> str:
    return f"{figure(name, number)} {name}"


def footprint(pod: Manifest) -> Amounts:
    """What a pod uses of a node's allocatable resources, including one of its `pods`."""
    return {name: need for name, need in pod_requests(_while_resized(pod)).items() if need} | {"pods": Decimal(1)}


def _while_resized(pod: Manifest) -> Any:
    """Its spec, in which a container that is being resized asks for the larger of its old and its new size."""
    statuses = [*list_at(pod, "status", "containerStatuses"), *list_at(pod, "status", "initContainerStatuses")]
    held = {each["name"]: map_at(each, "resources", "requests") for each in statuses if "resources" in each}
    if not held:
        return pod["spec"]
    refused = condition(pod, "PodResizePending").get("reason") == "Infeasible"

    def resized(container: Manifest) -> Manifest:
        old = held.get(container["name"])
        if not old or old == map_at(container, "resources", "requests"):
            return container
        return container | {"resources": {"requests": largest(amounts(old), {} if refused else _requests(container))}}

    return pod["spec"] | {
        key: list(map(resized, list_at(pod, "spec", key))) for key in ("containers", "initContainers")
    }


def real(declared: Amounts) -> Amounts:
    """Removes the copies of a PodGroup's requests that Volcano adds under ResourceQuota's names."""
    aliases = ("requests.", "limits.", "count/")
    return {name: need for name, need in declared.items() if need and not name.startswith(aliases)}


def sums_by_key(parts: Iterable[tuple[str, Amounts]]) -> dict[str, Amounts]:
    sums: dict[str, Amounts] = {}
    for key, part in parts:
        sums[key] = total([sums.get(key, {}), part])
    return sums
