"""Setting `crds.source` in a profile, by an edit that leaves every other byte as it was."""

import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.reader import Reader

from volchart.errors import InputError
from volchart.files.document import parse_document, typed
from volchart.files.reading import refusal


@dataclass
class _Span:
    """Where a node stands in the text. Unlike a composed node, an alias keeps its own place."""

    start: int
    end: int
    event: Any
    children: list["_Span"] = field(default_factory=list)

    @property
    def is_map(self) -> bool:
        return isinstance(self.event, events.MappingStartEvent)

    def entry(self, key: str) -> tuple["_Span", "_Span"] | None:
        pairs = zip(self.children[::2], self.children[1::2], strict=True)
        return next((pair for pair in pairs if getattr(pair[0].event, "value", None) == key), None)


def point_at(data: bytes, file: str, source: str) -> bytes:
    """The profile with `crds.source` set. Each way to edit it is read back, and the first that is right is taken."""
    before = typed(parse_document(data, file))
    wanted = before | {"crds": (before.get("crds") or {}) | {"source": source}}
    if wanted == before:
        return data
    encoding = str(Reader(data).encoding)
    for text in _edits(data.decode(encoding), source):
        edited = text.encode(encoding)
        try:
            if typed(parse_document(edited, file)) == wanted:
                return edited
        except InputError:
            continue
    message = "shares `crds` with another key, through an anchor or a merge, so it cannot be edited safely"
    raise refusal(file, 0, message, f"set `crds.source: {source}` yourself, and run this again")


def _edits(text: str, source: str) -> Iterator[str]:
    root = _root(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = " " * min((len(indent) for indent in re.findall(r"(?m)^( +)[^\s#]", text)), default=2)
    in_flow = f'{{"source": {json.dumps(source)}}}'
    crds = root.entry("crds")
    if crds is None and root.event.flow_style:
        yield _add_to_flow(text, root, f'"crds": {in_flow}')
    elif crds is None:
        margin = _margin(root.children[0])
        section = f"{margin}crds:{newline}{margin}{step}source: {source}{newline}"
        yield _splice(text, root.end, root.end, section if text[: root.end].endswith("\n") else newline + section)
        # Appending changes a final block scalar that has no line break after it.
        yield _splice(text, root.children[0].start, root.children[0].start, section.lstrip() + margin)
    elif not crds[1].is_map:
        if not root.event.flow_style:
            yield _add_below(text, crds[0], f"{newline}{_margin(crds[0])}{step}source: {source}")
        yield _replace_value(text, *crds, in_flow)
    elif present := crds[1].entry("source"):
        style = getattr(present[1].event, "style", None)
        null_in_json = crds[1].event.flow_style and present[0].event.style == '"'
        quote = style if style in ("'", '"') else '"' if null_in_json else ""
        yield _replace_value(text, *present, f"{quote}{source}{quote}")
    elif crds[1].event.flow_style:
        yield _add_to_flow(text, crds[1], in_flow[1:-1])
    else:
        yield _add_below(text, crds[0], f"{newline}{_margin(crds[1].children[0])}source: {source}")


def _root(text: str) -> _Span:
    documents = _Span(0, 0, None)
    open_spans = [documents]
    with warnings.catch_warnings(action="ignore"):  # a redefined anchor is valid YAML
        for event in YAML(typ="safe", pure=True).parse(text):
            if isinstance(event, events.CollectionEndEvent):
                open_spans.pop().end = event.end_mark.index
            elif isinstance(event, events.NodeEvent):
                span = _Span(event.start_mark.index, event.end_mark.index, event)
                open_spans[-1].children.append(span)
                if isinstance(event, events.CollectionStartEvent):
                    open_spans.append(span)
    return next(span for span in documents.children if span.is_map)


def _margin(key: _Span) -> str:
    return " " * int(key.event.start_mark.column)


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]


def _add_below(text: str, key: _Span, line: str) -> str:
    end_of_line = key.end + len(re.split(r"[\r\n]", text[key.end :], maxsplit=1)[0])
    return _splice(text, end_of_line, end_of_line, line)


def _add_to_flow(text: str, mapping: _Span, entry: str) -> str:
    """As the last entry, on a line of its own if the others have theirs."""
    if not mapping.children:
        return _splice(text, mapping.end - 1, mapping.end - 1, entry)
    gap = re.search(r"\r?\n[ \t]*\Z", text[mapping.start : mapping.children[-2].start])
    end = mapping.children[-1].end
    return _splice(text, end, end, f",{gap[0] if gap else ' '}{entry}")


def _replace_value(text: str, key: _Span, value: _Span, new: str) -> str:
    if value.start == value.end:
        after_colon = text.find(":", key.end) + 1
        return _splice(text, after_colon, after_colon, f" {new}")
    # A block scalar's span takes in the line breaks after it.
    return _splice(text, value.start, value.start + len(text[value.start : value.end].rstrip()), new)
