"""Minimal text edits that set, rename or remove a YAML key, in the style of the surrounding text."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from volchart.files.manifests import dump_yaml
from volchart.files.source import SourceMap, Span

_LINE_END = re.compile(r"\r\n?|\n|\Z")
_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Scalar(NamedTuple):
    """A value to write, with the quotes and the comment that it had where it came from."""

    value: str
    quote: str = ""
    comment: str = ""

    def spelt(self, quote: str = "") -> str:
        quote = quote or self.quote
        if quote == "'" and self.value.isprintable():
            return "'" + self.value.replace("'", "''") + "'"
        plain = re.fullmatch(r"[\w./-]+", self.value) and dump_yaml([self.value]) == f"- {self.value}\n"
        return self.value if plain and not quote else json.dumps(self.value, ensure_ascii=False)


Additions = dict[str, Any]  # each value is a Scalar, or more Additions


@dataclass(frozen=True)
class Text:
    text: str
    adds_at_end: bool = False

    @cached_property
    def step(self) -> int:
        """The file's indentation width, used when the maps around an edit do not show it."""
        return min((len(found[1]) for found in re.finditer(r"[\r\n]( +)[^\s#]", self.text)), default=2)

    def spliced(self, splices: set[Splice]) -> str:
        pieces, position = [], 0
        for splice in sorted(splices):
            pieces += [self.text[position : splice.start], splice.text]
            position = max(position, splice.end)
        return "".join([*pieces, self.text[position:]])

    def scalar_at(self, span: Span, value: str) -> Scalar:
        comment = _COMMENT.match(self.text, span.value_end)
        return Scalar(value, self._quote(span.value), comment[0] if comment else "")

    def rename(self, span: Span, key: str) -> Splice:
        return Splice(span.key, span.key_end, Scalar(key).spelt(self._quote(span.key)))

    def replace(self, holder: SourceMap, span: Span, new: Scalar | Additions, step: int) -> Splice:
        """A new value for a key that holds a scalar, or nothing."""
        as_json = holder.flow and self._quote(span.key) == '"'
        if isinstance(new, dict) and not holder.flow:
            indent = " " * (self._column(span.key) + step)
            lines = "".join(self._newline(span.key) + indent + line for line in _block(new, step))
            rest = self._rest_of_line(span.value_end)
            start = len(self.text[span.key : span.value].rstrip()) + span.key
            return Splice(start, span.value_end + len(rest), rest + lines)
        spelt = _flow(new, as_json) if isinstance(new, dict) else new.spelt('"' if as_json else self._quote(span.value))
        if span.value == span.value_end:
            return Splice(span.value, span.value, f" {spelt}")
        written = self.text[span.value : span.value_end]  # a block scalar takes its line end with it
        return Splice(span.value, span.value + len(written.rstrip()), spelt)

    def insert(self, holder: SourceMap, additions: Additions, step: int, as_json: bool) -> Splice:
        keys = [span.key for span in holder.spans().values()]
        if holder.flow:
            return self._insert_in_flow(holder, keys, additions, step, as_json)
        # A map with nothing but a merge key has no span of its own.
        keys = keys or [self.text.index("<<", holder.start)]
        newline, indent = self._newline(keys[0]), " " * self._column(keys[0])
        lines = _block(additions, step)
        if self.adds_at_end:
            return self._append(holder.end, [indent + line for line in lines], newline)
        first = next((key for key in keys if self._opens_line(key)), None)
        if first is None:
            return Splice(keys[0], keys[0], "".join(line + newline + indent for line in lines))
        start = self._line_start(first)
        # A comment above a key stays with that key, unless it heads the document.
        while indent and start and self.text.startswith(f"{indent}#", above := self._line_start(start - len(newline))):
            start = above
        return Splice(start, start, "".join(indent + line + newline for line in lines))

    def _append(self, end: int, lines: list[str], newline: str) -> Splice:
        """Add lines after a block map or list. Its `end` is the offset at which the next item starts."""
        added = "".join(line + newline for line in lines)
        if self._opens_line(end):
            return Splice(self._line_start(end), self._line_start(end), added)
        return Splice(end, end, newline + added)

    def _insert_in_flow(self, holder: SourceMap, keys: list[int], new: Additions, step: int, as_json: bool) -> Splice:
        if not keys or not self._opens_line(keys[0]):
            start = keys[0] if keys else self.text.index("{", holder.start) + 1
            return Splice(start, start, _flow(new, as_json)[1:-1] + (", " if holder else ""))
        start, newline = self._line_start(keys[0]), self._newline(keys[0])
        indent = self.text[start : keys[0]]
        if as_json:
            unit = "\t" if "\t" in indent else " " * step
            pretty = json.dumps(_values_of(new), indent=unit, ensure_ascii=False)
            lines = [line.removeprefix(unit) for line in pretty.split("\n")[1:-1]]
        else:
            lines = [_flow(new, as_json)[1:-1]]
        return Splice(start, start, newline.join(indent + line for line in lines) + "," + newline)

    def remove(self, holder: SourceMap, key: str, *, with_comment: bool) -> Splice:
        """Takes out one key's own text. For a block map, that is the key's line alone."""
        spans = holder.spans()
        span = spans[key]
        if holder.flow:
            if after := re.compile(r"\s*,\s*").match(self.text, span.value_end):
                return Splice(span.key, after.end(), "")
            start = max((other.value_end for other in spans.values() if other.key < span.key), default=span.key)
            return Splice(start, span.value_end, "")
        value = holder[key]
        is_block = isinstance(value, SourceMap) and not value.flow
        end = self.text.index(":", span.key_end) + 1 if is_block else span.value_end
        end = span.key + len(self.text[span.key : end].rstrip())
        rest = self._rest_of_line(end)
        if rest.strip() and not with_comment:
            return Splice(span.key, end + len(rest) - len(rest.lstrip()), "")
        return Splice(self._line_start(span.key), self._line_end(end).end(), "")

    def step_between(self, outer: SourceMap, inner: SourceMap) -> int:
        """The indentation from one map to a map in it; 0 where the text does not show it."""
        if not (outer.offsets and inner.offsets and self._opens_line(inner.offsets[0])):
            return 0
        return max(0, self._column(inner.offsets[0]) - self._column(outer.offsets[0]))

    def is_json(self, holder: SourceMap) -> bool:
        return holder.flow and bool(holder.offsets) and self._quote(holder.offsets[0]) == '"'

    def _quote(self, offset: int) -> str:
        first = self.text[offset : offset + 1]
        return first if first in ("'", '"') else ""

    @cached_property
    def _line_break(self) -> str:
        return "\n" if "\n" in self.text else "\r"

    def _line_start(self, offset: int) -> int:
        return self.text.rfind(self._line_break, 0, offset) + 1

    def _line_end(self, offset: int) -> re.Match[str]:
        found = _LINE_END.search(self.text, offset)
        assert found  # the pattern also matches the end of the text
        return found

    def _rest_of_line(self, offset: int) -> str:
        return self.text[offset : self._line_end(offset).start()]

    def _newline(self, offset: int) -> str:
        return self._line_end(offset)[0] or self._line_end(0)[0] or "\n"

    def _column(self, offset: int) -> int:
        return offset - self._line_start(offset)

    def _opens_line(self, offset: int) -> bool:
        # Looks back over blanks only, as minified JSON is one very long line.
        while offset and self.text[offset - 1] in " \t":
            offset -= 1
        return offset == 0 or self.text[offset - 1] in "\r\n"


def _values_of(additions: Additions) -> dict[str, Any]:
    return {key: _values_of(new) if isinstance(new, dict) else new.value for key, new in additions.items()}


def _block(additions: Additions, step: int) -> list[str]:
    lines = []
    for key, new in additions.items():
        if isinstance(new, dict):
            lines += [f"{key}:", *(" " * step + line for line in _block(new, step))]
        else:
            lines.append(f"{key}: {new.spelt()}{new.comment}")
    return lines


def _flow(additions: Additions, as_json: bool) -> str:
    if as_json:
        return json.dumps(_values_of(additions), ensure_ascii=False)
    pairs = (f"{key}: {_flow(new, False) if isinstance(new, dict) else new.spelt()}" for key, new in additions.items())
    return "{" + ", ".join(pairs) + "}"
