"""The layout of `--help`, where typer's own would break a flag in two or show a Python type."""

import re
from collections.abc import Sequence

import typer
from typer.core import TyperCommand

_UNBREAKABLE_HYPHEN = "\N{NON-BREAKING HYPHEN}"
_TYPE_OF_AN_ARGUMENT = re.compile(r"^([^-].*?) <.*>$")


class _Formatter(typer.Context.formatter_class):  # type: ignore[misc, valid-type]
    """typer ends a line at any hyphen, so hyphens are replaced while it wraps the text."""

    def write_text(self, text: str) -> None:
        super().write_text(text.replace("-", _UNBREAKABLE_HYPHEN))

    def write_dl(self, rows: Sequence[tuple[str, str]]) -> None:
        super().write_dl(
            [(_TYPE_OF_AN_ARGUMENT.sub(r"\1", name), text.replace("-", _UNBREAKABLE_HYPHEN)) for name, text in rows]
        )

    def getvalue(self) -> str:
        return str(super().getvalue()).replace(_UNBREAKABLE_HYPHEN, "-")


class _Context(typer.Context):
    formatter_class = _Formatter


class Command(TyperCommand):
    context_class = _Context
