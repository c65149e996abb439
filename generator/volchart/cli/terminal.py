"""Line wrapping and rich's console, which only a terminal needs. rich is slow to import, so it loads on first use."""

import os
import re
import textwrap
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console

_USUAL_WIDTH = 80
_COMMAND_LINE = re.compile(r"(\s+|Next: )(\$|volchart|helm|kubectl) ")
_UNBREAKABLE = re.compile(r"`[^`]+`|(?<= )[-+~=] (?=\S)")  # a command, or a diff's sign and what follows it
_GLUE = "\0"  # stands for a space at which no line may end; printable text never has it


def width_of(stream: TextIO) -> int:
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        return int(columns)
    try:
        return os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    except (OSError, ValueError):
        return _USUAL_WIDTH


def has_colors() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def wrapped(line: str, width: int, later_indent: str | None = None) -> list[str]:
    """Breaks a line between words. A name or a command stays whole however long it is, so that it can be copied."""
    if len(line) <= width or _COMMAND_LINE.match(line):
        return [line]
    glued = _UNBREAKABLE.sub(lambda found: found[0].replace(" ", _GLUE), line).lstrip(" ")
    indent = " " * (len(line) - len(glued))
    lines = textwrap.wrap(
        glued,
        width,
        initial_indent=indent,
        subsequent_indent=later_indent or f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    whole = (each.replace(_GLUE, " ") for each in lines)
    return [each if len(each) <= width else each.lstrip().rjust(width) for each in whole] or [""]


def rich_console(stream: TextIO) -> "Console":
    """A console that reads no markup. It never hides the cursor, because a killed run could not show it again."""
    from rich.console import Console

    class Plain(Console):
        def show_cursor(self, show: bool = True) -> bool:
            return False

    colors = "standard" if has_colors() else None
    return Plain(
        file=stream,
        width=width_of(stream),
        height=25,  # without it, rich ignores the width on a dumb terminal
        color_system=colors,  # type: ignore[arg-type]
        markup=False,
        emoji=False,
        highlight=False,
    )
