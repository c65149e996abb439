"""Between YAML events and plain data. PyYAML goes through a tree of nodes, which is most of a render's time."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import yaml
from yaml.constructor import SafeConstructor
from yaml.representer import SafeRepresenter
from yaml.resolver import Resolver

from volchart.files.reading import line_of, refusal

_TAG = "tag:yaml.org,2002:"
_NOT_TEXT = {_TAG + name for name in ("null", "bool", "int", "float")}  # to Kubernetes, a date or a lone = is text
_YAML_1_1_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_STARTS_AS_TEXT = re.compile(r"[A-Za-z/]|--[a-z]")
_MERGE_KEY = object()

_MAP = yaml.MappingStartEvent(None, None, True, flow_style=False), yaml.MappingEndEvent()
_LIST = yaml.SequenceStartEvent(None, None, True, flow_style=False), yaml.SequenceEndEvent()


def documents_from(events: Iterable[yaml.Event], file: str) -> list[Any]:
    """Each document, read as Kubernetes reads it."""
    children: list[Any] = []  # of the innermost open collection; a map's are its keys and values in turn
    enclosing: list[tuple[yaml.CollectionStartEvent, list[Any]]] = []
    anchors: dict[str | None, Any] = {}
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            is_quoted = event.implicit[1]
            value = anchors[event.anchor] = event.value if is_quoted else _scalar(event.value, event.tag)
            if value == "<<" and not is_quoted and _expects_key(enclosing, children):
                value = _MERGE_KEY
        elif isinstance(event, yaml.CollectionStartEvent):
            enclosing.append((event, children))
            children = []
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            start, siblings = enclosing.pop()
            value = _mapping(children, start, file) if isinstance(event, yaml.MappingEndEvent) else children
            anchors[start.anchor], children = value, siblings
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                message = f"the alias *{event.anchor} has no anchor before it"
                raise refusal(file, line_of(event), message, "quote text that starts with *")
            value = anchors[event.anchor]
        else:
            anchors.clear()  # a document starts or ends
            continue
        children.append(value)
    return children


def _expects_key(enclosing: list[tuple[yaml.CollectionStartEvent, list[Any]]], children: list[Any]) -> bool:
    return bool(enclosing) and isinstance(enclosing[-1][0], yaml.MappingStartEvent) and len(children) % 2 == 0


@lru_cache(maxsize=4096)
def _scalar(text: str, tag: str | None) -> Any:
    tag = tag or Resolver().resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    try:
        return SafeConstructor().construct_object(yaml.ScalarNode(tag, text)) if tag in _NOT_TEXT else text
    except (ValueError, LookupError, OverflowError):  # as in 0x_ or `!!bool maybe`
        return text


def _mapping(children: list[Any], start: yaml.Event, file: str) -> dict[Any, Any]:
    try:
        own = dict(zip(children[::2], children[1::2], strict=True))
    except TypeError:
        message = "has a list or map where a key belongs"
        raise refusal(file, line_of(start), message, "quote text that starts with { or [") from None
    if _MERGE_KEY not in own:
        return own
    del own[_MERGE_KEY]
    merged: dict[Any, Any] = {}
    for value in (children[index + 1] for index, key in enumerate(children) if key is _MERGE_KEY):
        for source in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                raise refusal(file, line_of(start), "the merge key << takes a map, or a list of maps")
            merged |= source
    return merged | own


def events_of(data: object) -> list[yaml.Event]:
    """One document of block YAML, without aliases."""
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]

    def add(value: object) -> None:
        if isinstance(value, dict):
            events.append(_MAP[0])
            for key, item in value.items():
                events.append(_scalar_event(key))
                add(item)
            events.append(_MAP[1])
        elif isinstance(value, list | tuple):
            events.append(_LIST[0])
            for item in value:
                add(item)
            events.append(_LIST[1])
        else:
            events.append(_scalar_event(value))

    add(data)
    return [*events, yaml.DocumentEndEvent(), yaml.StreamEndEvent()]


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
