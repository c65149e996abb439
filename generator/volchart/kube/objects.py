"""Reading the fields of live objects, any of which may be absent or null."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from volchart.files.manifests import Manifest
from volchart.profile.fields import amount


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


def selector_of(workload: Manifest) -> dict[str, str]:
    return dig(workload, "spec", "selector", "matchLabels") or {}


def condition(manifest: Manifest | None, name: str) -> dict[str, Any]:
    return next((each for each in dig(manifest, "status", "conditions") or () if each.get("type") == name), {})


def quantity(value: object) -> Decimal | None:
    """None for what is not a Kubernetes quantity."""
    try:
        number = amount(value)
    except ValueError:
        return None
    return number if number.is_finite() else None
