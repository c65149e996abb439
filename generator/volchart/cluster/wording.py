"""How results are put: lists and counts in messages, and records as JSON."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pydantic.alias_generators import to_camel


def listed(items: Iterable[object], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listed((f'"{name}"' for name in names), most)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def as_json(record: Any) -> dict[str, Any]:
    """A dataclass, with its field names in camelCase."""
    return asdict(record, dict_factory=lambda fields: {to_camel(name): value for name, value in fields})
