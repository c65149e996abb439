"""Reads fields of a manifest that has not been validated. A field of the wrong type counts as absent."""

from typing import Any

from volchart.errors import KeyPath


def value_at(data: Any, *path: str | int) -> Any:
    for part in path:
        if isinstance(data, dict):
            data = data.get(part)
        elif isinstance(data, list) and isinstance(part, int) and part < len(data):
            data = data[part]
        else:
            return None
    return data


def map_at(data: Any, *path: str | int) -> dict[str, Any]:
    value = value_at(data, *path)
    return value if isinstance(value, dict) else {}


def list_at(data: Any, *path: str | int) -> list[Any]:
    value = value_at(data, *path)
    return value if isinstance(value, list) else []


def text_at(data: Any, *path: str | int) -> str:
    value = value_at(data, *path)
    return "" if value is None or isinstance(value, dict | list) else str(value)


def count_at(data: Any, *path: str | int, default: int = 0) -> int:
    text = text_at(data, *path)
    return int(text) if text.isdecimal() and len(text) <= 10 else default


def true_at(data: Any, *path: str | int) -> bool:
    return text_at(data, *path).lower() in ("true", "yes", "on")


def dotted(path: KeyPath) -> str:
    return "".join(
        f"[{part}]" if isinstance(part, int) else f'["{part}"]' if "." in part or "/" in part else f".{part}"
        for part in path
    ).removeprefix(".")
