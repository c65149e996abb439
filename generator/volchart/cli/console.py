"""Printing. Data goes to stdout; progress, warnings and errors go to stderr. Users' text is never read as markup."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from volchart.errors import Finding, VolchartError

if TYPE_CHECKING:
    from volchart.releases.stack import Stack


def out(text: str = "", color: str | None = None) -> None:
    typer.secho(text, fg=color)


def paragraph(text: str, indent: int = 0, color: str | None = None) -> None:
    """Wrapped on a terminal, and one line in a pipe."""
    width = shutil.get_terminal_size().columns - 1 if sys.stdout.isatty() else sys.maxsize
    first, later = " " * indent, " " * (indent + 2)
    out(
        textwrap.fill(
            text, width, initial_indent=first, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
        ),
        color,
    )


def print_json(data: object) -> None:
    typer.echo(json.dumps(data, indent=2, ensure_ascii=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that never wrap, so that grep and awk work on them."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    for number, line in enumerate(lines):
        typer.secho("  ".join(map(str.ljust, line, widths)).rstrip(), bold=number == 0)


def progress(text: str) -> None:
    typer.echo(text, err=True)


def _labelled(label: str, color: str, text: str) -> None:
    typer.echo(f"{typer.style(label + ':', fg=color, bold=True)} {text}", err=True)


def severity_label(finding: Finding) -> str:
    return typer.style(finding.severity, fg="red" if finding.severity == "error" else "yellow", bold=True)


def note(text: str) -> None:
    _labelled("note", "cyan", text)


def warn(text: str, code: str = "") -> None:
    _labelled("warning", "yellow", f"{text} [{code}]" if code else text)


def error(text: str) -> None:
    _labelled("error", "red", text)


def report(problems: Iterable[Finding]) -> None:
    for problem in problems:
        if problem.severity == "error":
            error(str(problem))
        else:
            warn(str(problem), problem.rule)


def confirm(question: str, yes: bool) -> None:
    """Returns only if the user agrees."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise VolchartError("there is no terminal to ask on, so nothing was changed", "pass --yes to go ahead")
    if not typer.confirm(question, err=True):
        raise VolchartError("cancelled; nothing was changed")


def load(profile: str, *, for_cluster: bool = False) -> "Stack":
    """The profile's releases, with its warnings printed. A plan judges the rules again, with a cluster's facts."""
    from volchart.releases.stack import load_stack

    stack = load_stack(profile)
    report(stack.loaded.warnings if for_cluster else stack.warnings)
    return stack


def as_json(record: Any) -> dict[str, Any]:
    """A dataclass, with its field names in camelCase."""
    from pydantic.alias_generators import to_camel

    return asdict(record, dict_factory=lambda fields: {to_camel(name): value for name, value in fields})
