"""Printing. Data goes to stdout; progress, warnings and errors go to stderr. Users' text is never read as markup."""

import json
import re
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from volchart.cli.spinner import paused
from volchart.cli.terminal import has_colors, width_of, wrapped
from volchart.errors import Finding, VolchartError
from volchart.wording import printable

if TYPE_CHECKING:
    from volchart.releases.stack import Stack

_LABEL_COLORS = {"error": "red", "warning": "yellow", "note": "cyan", "fixed": "green"}
_CONTROLS_THAT_JSON_ALLOWS = re.compile(r"[\x7f-\x9f]")


def _write(
    text: str, *, err: bool = False, wrap: bool = False, color: str | None = None, bold: bool = False, label: str = ""
) -> None:
    """Prints text with its control characters escaped. `label` is a word in the text to highlight."""
    stream = sys.stderr if err else sys.stdout
    lines = ["\t".join(map(printable, line.split("\t"))) for line in text.split("\n")]
    if stream.isatty():
        if wrap:
            lines = [part for line in lines for part in wrapped(line, width_of(stream))]
        if has_colors() and (color or bold):
            lines = [line and typer.style(line, fg=color, bold=bold or None) for line in lines]
    shown = "\n".join(lines)
    if label and stream.isatty() and has_colors():
        shown = shown.replace(f"{label}:", typer.style(f"{label}:", fg=_LABEL_COLORS.get(label), bold=True), 1)
    with paused():
        typer.echo(shown, err=err)


def out(text: str = "", color: str | None = None) -> None:
    """Prints without wrapping. Use it for commands, files and lists that other programs read."""
    _write(text, color=color)


def heading(text: str, color: str | None = None) -> None:
    _write(text, wrap=True, color=color, bold=True)


def paragraph(
    text: str, indent: int = 0, color: str | None = None, *, bold: bool = False, label: str = "", err: bool = False
) -> None:
    """Prints text that is wrapped on a terminal, and stays on one line in a pipe."""
    _write(" " * indent + printable(text), err=err, wrap=True, color=color, bold=bold, label=label)


def tree(text: str) -> None:
    """Prints a tree. A line that is too long continues under its own branch."""
    for line in text.split("\n"):
        branch = line[: len(line) - len(line.lstrip("│├└─ "))]
        trunk = branch.translate(str.maketrans("├└─", "│  ")) + "  "
        out("\n".join(wrapped(printable(line), width_of(sys.stdout), trunk)) if sys.stdout.isatty() else line)


def drawn(lines: Iterable[str]) -> None:
    """Prints lines that rich has laid out. Their text must already have been made printable."""
    with paused():
        for line in lines:
            typer.echo(line)


def print_json(data: object) -> None:
    text = json.dumps(data, indent=2, ensure_ascii=False)
    with paused():
        typer.echo(_CONTROLS_THAT_JSON_ALLOWS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def progress(text: str) -> None:
    _write(text, err=True, wrap=True)


def _labelled(label: str, text: str) -> None:
    _write(f"{label}: {text}", err=True, wrap=True, label=label)


def note(text: str) -> None:
    _labelled("note", text)


def warn(text: str, code: str = "") -> None:
    _labelled("warning", f"{text} [{code}]" if code else text)


def error(text: str) -> None:
    _labelled("error", text)


def report(problems: Iterable[Finding]) -> None:
    for problem in problems:
        if problem.severity == "error":
            error(printable(str(problem)))
        else:
            warn(printable(str(problem)), problem.rule)


def confirm(question: str, yes: bool) -> None:
    """Returns only if the user agrees."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise VolchartError("there is no terminal to ask on, so nothing was changed", "pass --yes to go ahead")
    with paused():
        lines = wrapped(printable(question), width_of(sys.stderr) - len(" [y/N]: y"))
        if not typer.confirm("\n".join(lines), err=True):
            raise VolchartError("cancelled; nothing was changed")


def load(profile: str, *, for_cluster: bool = False) -> "Stack":
    """Loads a profile and prints its warnings. `for_cluster` leaves out those that a plan checks again."""
    from volchart.releases.stack import load_stack

    stack = load_stack(profile)
    report(stack.loaded.warnings if for_cluster else stack.warnings)
    return stack


def as_json(record: Any) -> dict[str, Any]:
    """Turns a dataclass into a dict whose keys are in camelCase."""
    from pydantic.alias_generators import to_camel

    return asdict(record, dict_factory=lambda fields: {to_camel(name): value for name, value in fields})
