"""Kubernetes manifests in bulk, and YAML that every reader of it takes the same way."""

from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from volchart.files.plain_data import documents_from, events_of
from volchart.files.reading import checked_events, syntax_refusal

Manifest = dict[str, Any]


def dump_yaml(data: object) -> str:
    """Block YAML in the order given, in which every string reads back as that string under YAML 1.1 and 1.2."""
    text: str = yaml.emit(events_of(data), Dumper=yaml.CSafeDumper, allow_unicode=True, width=2**30)
    return text


def dump_manifests(manifests: Iterable[Manifest]) -> str:
    return "---\n".join(map(dump_yaml, manifests))


def parse_yaml(data: bytes | str, source: str) -> list[Any]:
    """Each document of YAML that a program wrote, such as Helm's output."""
    return _documents(yaml.parse(data, Loader=yaml.CSafeLoader), data, source)


def load_yaml(data: bytes, source: str) -> list[Any]:
    """Each document of YAML or JSON from a user, within the limits on nesting and aliases."""
    return _documents(checked_events(data, source), data, source)


def parse_manifests(data: bytes | str, source: str) -> list[Manifest]:
    """The objects in YAML that a program wrote, with Lists opened."""
    return list(_objects(parse_yaml(data, source)))


def load_manifests(data: bytes, source: str) -> list[Manifest]:
    """The same from a user."""
    return list(_objects(load_yaml(data, source)))


def _documents(events: Iterable[yaml.Event], data: bytes | str, source: str) -> list[Any]:
    try:
        return documents_from(events, source)
    except yaml.YAMLError as error:
        raise syntax_refusal(error, data if isinstance(data, bytes) else data.encode(), source) from None


def _objects(documents: Iterable[Any]) -> Iterator[Manifest]:
    for document in documents:
        if not isinstance(document, dict):
            continue
        if str(document.get("kind")).endswith("List") and isinstance(document.get("items"), list):
            yield from _objects(document["items"])
        else:
            yield document
