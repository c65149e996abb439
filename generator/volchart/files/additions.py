"""Text edits that append items to a YAML list of maps, in the style of the existing items."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from volchart.files.source import SourceMap
from volchart.files.splices import Scalar, Splice, Text

_WIDEST = 100  # of a flow value; a longer one is written as a block
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NUMBER_WITH_UNIT = re.compile(r"[0-9.]+([mkMGT]|[KMGTPE]i)")  # no YAML parser reads these as numbers
_END_OF_ITEM = re.compile(r"(?:[ \t]*(,))?([ \t]+#[^\r\n]*|[ \t]*)(?=[\r\n])")


class ListText(Text):
    def additions(self, holder: SourceMap, key: str, items: Sequence[Any]) -> set[Splice]:
        """The splices that append `items` to the list under `key`, which may be missing or null."""
        span, present = holder.spans().get(key), holder.get(key)
        if span and present:
            is_flow = self.text[span.value_end - 1] == "]" and present[-1].flow and self._is_bracketed(span.value)
            if is_flow:
                return self._in_flow(present[-1].start, present[-1].end, items, self.is_json(present[-1]))
            return {self._in_block(present[-1], span.value_end, items)}
        if holder.flow:
            as_json = self.is_json(holder)
            if span:
                return {
                    Splice(span.value, span.value_end, " " * (span.value == span.value_end) + _flow(items, as_json))
                }
            last = max(holder.spans().values())
            return self._in_flow(last.key, last.value_end, [{key: items}], as_json, as_keys=True)
        first = holder.offsets[0] if holder.offsets else holder.start
        newline, column = self._newline(first), self._column(first)
        if not span:
            return {self._after_content(holder.end, column, list(self._entries({key: items})), newline)}
        start, rest = span.key + len(self.text[span.key : span.value].rstrip()), self._rest_of_line(span.value_end)
        lines = "".join(newline + " " * column + line for line in list(self._entries({key: items}))[1:])
        return {Splice(start, span.value_end + len(rest), rest + lines)}

    def _is_bracketed(self, start: int) -> bool:
        return bool(re.compile(r"(&\S+\s+)?\[").match(self.text, start))

    def _in_block(self, last: SourceMap, end: int, items: Sequence[Any]) -> Splice:
        dashes = list(re.finditer(r"(?:^|(?<=[\r\n]))( *)(- +|-(?=[\r\n]))", self.text[: last.start]))
        column, dash = (len(dashes[-1][1]), dashes[-1][2].ljust(2)) if dashes else (0, "- ")
        lines = list(self._items(items, dash, prefers_flow=last.flow))
        return self._after_content(end, column, lines, self._newline(last.start))

    def _after_content(self, end: int, column: int, lines: list[str], newline: str) -> Splice:
        """Blank lines and comments at the end of a block belong to what follows, unless they are indented deeper."""
        if self._opens_line(end):
            end = self._line_start(end)
            for line in reversed(self.text[:end].splitlines(keepends=True)):
                content = line.lstrip(" \t")
                if content.strip() and not (content.startswith("#") and len(line) - len(content) <= column):
                    break
                end -= len(line)
        return self._append(end, [" " * column + line for line in lines], newline)

    def _in_flow(
        self, start: int, end: int, items: Sequence[Any], as_json: bool, *, as_keys: bool = False
    ) -> set[Splice]:
        """Append after the last entry of a flow list or map. That entry runs from `start` to `end`."""
        spelt = [_flow(item, as_json)[1:-1] if as_keys else _flow(item, as_json) for item in items]
        if not self._opens_line(start):
            return {Splice(end, end, "".join(f", {each}" for each in spelt))}
        indent = self.text[self._line_start(start) : start]
        if as_json:
            unit = "\t" if "\t" in indent else " " * self.step
            spelt = [_escaped(json.dumps(item, indent=unit, ensure_ascii=False)) for item in items]
            spelt = [re.sub(f"(?m)^{unit}", "", each[2:-2]) if as_keys else each for each in spelt]
        added = ",".join(f"\n{each}" for each in spelt).replace("\n", self._newline(start) + indent)
        rest = _END_OF_ITEM.match(self.text, end)
        # A comment stays beside the entry that it is about.
        return {Splice(end, rest.end(), f",{rest[2]}{added}{rest[1] or ''}") if rest else Splice(end, end, f",{added}")}

    def _items(self, items: Sequence[Any], dash: str = "- ", *, prefers_flow: bool = False) -> Iterator[str]:
        for item in items:
            if not item or not isinstance(item, dict) or (prefers_flow and len(_flow(item)) <= _WIDEST):
                yield dash + _flow(item)
            else:
                first, *others = self._entries(item)
                yield from (dash + first, *(" " * len(dash) + line for line in others))

    def _entries(self, entries: dict[str, Any]) -> Iterator[str]:
        for key, value in entries.items():
            has_maps = isinstance(value, list) and any(isinstance(item, dict) for item in value)
            if not isinstance(value, dict | list) or (not has_maps and len(_flow(value)) <= _WIDEST):
                yield f"{_flow(key)}: {_flow(value)}"
            else:
                inner = self._entries(value) if isinstance(value, dict) else self._items(value)
                yield from (f"{_flow(key)}:", *(" " * self.step + line for line in inner))


def _flow(value: Any, as_json: bool = False) -> str:
    if as_json or not isinstance(value, dict | list | str):
        return _escaped(json.dumps(value, ensure_ascii=False))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return value if _NUMBER_WITH_UNIT.fullmatch(value) else _escaped(Scalar(value).spelt())


def _escaped(quoted: str) -> str:
    """Escape the characters that JSON leaves alone, but that YAML refuses or reads as line breaks."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
