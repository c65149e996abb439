"""Loading Kubernetes manifests, and writing YAML that every parser reads the same way."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import yaml
from yaml.representer import SafeRepresenter
from yaml.resolver import Resolver

from volchart.files.loader import MERGE, TAG, Loader

Manifest = dict[str, Any]

_NOT_TEXT = {TAG + name for name in ("null", "bool", "int", "float")}  # to Kubernetes, a date or a lone = is text
_YAML_1_1_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_STARTS_AS_TEXT = re.compile(r"[A-Za-z/]|--[a-z]")


class _ManifestLoader(Loader):
    """Plain data, read as Kubernetes reads it."""

    resolve = staticmethod(lru_cache(maxsize=4096)(Resolver().resolve))  # most scalars of a large file repeat

    def scalar(self, node: yaml.Node) -> Any:
        try:
            return self.yaml_constructors[node.tag](self, node) if node.tag in _NOT_TEXT else node.value
        except (ValueError, LookupError, OverflowError):  # as in 0x_ or `!!bool maybe`
            return node.value

    def mapping(self, node: yaml.MappingNode) -> dict[Any, Any]:
        merged, own = dict[Any, Any](), {}
        for key, value in node.value:
            self.check_key(key)
            if key.tag == MERGE:
                for other in reversed(self.merged_maps(key, value)):
                    merged |= other
            else:
                own[self.scalar(key)] = self.data(value)
        return merged | own


class _OutputLoader(_ManifestLoader):
    allows_duplicate_keys = True


def dump_yaml(data: object) -> str:
    """Block YAML in the order given, in which every string reads back as that string under YAML 1.1 and 1.2."""
    # yaml.dump takes seven times as long on the CRDs, and would dominate the time of a render.
    events: list[yaml.Event] = []
    _add_events(data, events)
    return _emitted(events)


def dump_compact_yaml(data: object, width: int = 80) -> str:
    """Like `dump_yaml`, but below the second level, a list or map that fits in `width` stays on one line."""
    events: list[yaml.Event] = []
    _add_events(data, events)
    starts = []
    for index, event in enumerate(events):
        if isinstance(event, yaml.CollectionStartEvent):
            starts.append((index, event))
        elif isinstance(event, yaml.CollectionEndEvent):
            first, start = starts.pop()
            length = sum(len(getattr(each, "value", "")) + 2 for each in events[first : min(index, first + width)])
            start.flow_style = len(starts) > 1 and length <= width
    return _emitted(events)


def _emitted(events: list[yaml.Event]) -> str:
    whole = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        *events,
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    text: str = yaml.emit(whole, Dumper=yaml.CSafeDumper, allow_unicode=True, width=2**30)
    return text


def _add_events(value: object, events: list[yaml.Event]) -> None:
    if isinstance(value, dict):
        events.append(yaml.MappingStartEvent(None, None, True, flow_style=False))
        for key, item in value.items():
            events.append(_scalar_event(key))
            _add_events(item, events)
        events.append(yaml.MappingEndEvent())
    elif isinstance(value, list | tuple):
        events.append(yaml.SequenceStartEvent(None, None, True, flow_style=False))
        for item in value:
            _add_events(item, events)
        events.append(yaml.SequenceEndEvent())
    else:
        events.append(_scalar_event(value))


@lru_cache(maxsize=4096, typed=True)
def _scalar_event(value: object) -> yaml.ScalarEvent:
    if not isinstance(value, str):
        return yaml.ScalarEvent(None, None, (True, False), SafeRepresenter().represent_data(value).value)
    # Helm's parser reads more words as numbers and booleans than PyYAML does: y, 1e3, 0o17.
    if "\n" in value:
        style = '"' if value.endswith("\n\n") or not value.strip() else "|"
    else:
        style = "" if _STARTS_AS_TEXT.match(value) and value.lower() not in _YAML_1_1_WORDS else '"'
    return yaml.ScalarEvent(None, None, (True, True), str(value), style=style)


def dump_manifests(manifests: Iterable[Manifest]) -> str:
    return "---\n".join(map(dump_yaml, manifests))


def parse_yaml(data: bytes | str, source: str) -> list[Any]:
    """Each document of YAML that a program wrote, such as Helm's output."""
    return _OutputLoader(data, source).documents()


def load_yaml(data: bytes | str, source: str) -> list[Any]:
    """Each document of a user's YAML or JSON. Duplicate keys are an error."""
    return _ManifestLoader(data, source).documents()


def parse_manifests(data: bytes | str, source: str) -> list[Manifest]:
    """The objects in YAML that a program wrote. A List is replaced by its items."""
    return list(_objects(parse_yaml(data, source)))


def load_manifests(data: bytes, source: str) -> list[Manifest]:
    """Like `parse_manifests` for a user's file, in which duplicate keys are an error."""
    return list(_objects(load_yaml(data, source)))


def _objects(documents: Iterable[Any]) -> Iterator[Manifest]:
    for document in documents:
        if not isinstance(document, dict):
            continue
        if str(document.get("kind")).endswith("List") and isinstance(document.get("items"), list):
            yield from _objects(document["items"])
        else:
            yield document
