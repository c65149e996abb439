"""Reading the fields of live objects, any of which may be absent or null."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from kubernetes.utils.quantity import parse_quantity

from volchart.files.manifests import Manifest


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def name_of(manifest: Manifest) -> str:
    return str(manifest["metadata"]["name"])


def namespace_of(manifest: Manifest) -> str:
    return manifest["metadata"].get("namespace") or ""


def labels_of(manifest: Manifest | None) -> dict[str, str]:
    return dig(manifest, "metadata", "labels") or {}


def annotations_of(manifest: Manifest | None) -> dict[str, str]:
    return dig(manifest, "metadata", "annotations") or {}


def condition(manifest: Manifest | None, name: str) -> dict[str, Any]:
    return next((each for each in dig(manifest, "status", "conditions") or () if each.get("type") == name), {})


def quantity(value: object) -> Decimal | None:
    """None for what is not a Kubernetes quantity."""
    try:
        amount: Decimal = parse_quantity(str(value))  # type: ignore[no-untyped-call]
    except (ValueError, ArithmeticError):
        return None
    return amount if amount.is_finite() else None
