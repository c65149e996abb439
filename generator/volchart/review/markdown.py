"""A change as a comment on a pull request. Users' text appears only in code spans and fenced blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from volchart.deploy.plan.object_lines import object_lines
from volchart.review.report import ClusterDiff, alike
from volchart.review.summary import NO_RESTARTS, Line, Verbatim, sections, unreported_objects
from volchart.wording import counted, printable

MAX_CHARACTERS = 60_000  # GitHub takes 65,536 in a comment
_MOST_LINES = 30  # of one section
_MOST_CLUSTERS = 30
_REST = "`volchart diff` shows the rest."


def markdown(diffs: Sequence[ClusterDiff]) -> str:
    """If the text would be too long, the objects' fields are shortened first."""
    groups = alike(diffs)
    summaries = ["\n".join(_summary(group)) for group in groups]
    closing = list(_closing(diffs))
    room = (MAX_CHARACTERS - sum(len(each) + 2 for each in (*summaries, *closing))) // max(len(groups), 1)
    blocks = [block for group, text in zip(groups, summaries, strict=True) for block in (text, *_fields(group, room))]
    text = "\n\n".join([*blocks, *closing])
    if len(text) > MAX_CHARACTERS:
        whole_lines = text[: MAX_CHARACTERS - 100].rpartition("\n")[0]
        return f"{whole_lines}\n\n**This is cut short.** {_REST}"
    return text


def _summary(group: Sequence[ClusterDiff]) -> Iterator[str]:
    yield f"### Changes to {_names(group)}"
    for title, lines in sections(group):
        yield f"\n**{title}**"
        yield from (f"- {_line(line)}" for line in lines[:_MOST_LINES])
        if len(lines) > _MOST_LINES:
            yield f"- There are {len(lines) - _MOST_LINES} more. {_REST}"
    if not group[0].restarts:
        yield f"\n{NO_RESTARTS}"


def _closing(diffs: Sequence[ClusterDiff]) -> Iterator[str]:
    if unchanged := [each for each in diffs if not each.changed]:
        yield f"No changes to {_names(unchanged)}."


def _fields(group: Sequence[ClusterDiff], room: int) -> Iterator[str]:
    changes = list(unreported_objects(group[0]))
    lines = (printable(text) for change in changes for text, _ in object_lines(change))
    # Markdown colours a diff's line only if its + or - is in the first column.
    shown = list(_fitting((re.sub(r"^( +)([-+]) ", r"\2\1 ", line) for line in lines), room - 300))
    if len(shown) > 1 or (shown and len(changes) == 1):
        body, where = "\n".join(shown), f", as in {group[0].cluster}" if len(group) > 1 else ""
        fence = "`" * max(3, _longest_backticks(body) + 1)
        title = f"{counted(len(changes), 'object')}{where}"
        yield f"<details><summary>{title}</summary>\n\n{fence}diff\n{body}\n{fence}\n\n</details>"


def _fitting(lines: Iterable[str], room: int) -> Iterator[str]:
    for number, line in enumerate(lines):
        if (room := room - len(line) - 2 * _longest_backticks(line) - 1) < 0:
            yield from ["... `volchart diff --objects` shows the rest."] * bool(number)
            return
        yield line


def _names(diffs: Sequence[ClusterDiff]) -> str:
    names = [_code(name) for each in diffs for name in each.names]
    more = f" and {len(names) - _MOST_CLUSTERS} more" if len(names) > _MOST_CLUSTERS else ""
    return ", ".join(names[:_MOST_CLUSTERS]) + more


def _line(line: Line) -> str:
    return "".join(_code(part) if isinstance(part, Verbatim) else part for part in line)


def _code(text: str) -> str:
    """Unlike a backslash, a code span also stops a Git host from making mentions, links and emoji."""
    ticks, padding = "`" * (_longest_backticks(text) + 1), " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
