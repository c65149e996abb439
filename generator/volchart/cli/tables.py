"""Tables: plain aligned columns in a pipe, and on a terminal a layout that fits its width and cuts nothing."""

import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from volchart.cli import console
from volchart.cli.terminal import rich_console
from volchart.wording import printable

if TYPE_CHECKING:
    from rich.table import Table

_GAP = 2
_NARROWEST_PROSE = 24


@dataclass
class _Column:
    title: str
    cells: list[str]
    least: int  # the width at which no name is broken
    most: int  # the width at which nothing wraps
    width: int = 0

    @property
    def label(self) -> str:
        return self.title.lower()


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    prose: Collection[str] = (),
    details: Sequence[Sequence[str]] = (),
) -> None:
    """Prints a table. A tuple in a cell is a list of names. On a terminal, only such lists and `prose` columns wrap.

    `details` has extra lines for each row. A terminal shows them below the row, and a pipe does not get them.
    """
    table = list(rows)
    if sys.stdout.isatty() and table:
        _print_fitted(
            [_column(title, cells, title in prose) for title, *cells in zip(header, *table, strict=True)], details
        )
        return
    lines = [list(header), *([_text(cell, ",") for cell in row] for row in table)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        console.out("  ".join(map(str.ljust, line, widths)).rstrip())


def _text(cell: object, separator: str) -> str:
    return printable(separator.join(map(str, cell)) if isinstance(cell, tuple) else str(cell))


def _column(header: str, cells: Sequence[object], is_prose: bool) -> _Column:
    from rich.cells import cell_len

    title, texts = header.replace("-", " "), [_text(cell, ", ") for cell in cells]
    pieces = title.split()
    for cell, text in zip(cells, texts, strict=True):
        pieces += text.split(" ") if is_prose or isinstance(cell, tuple) else [text]
    least, most = (max(map(cell_len, each), default=0) for each in (pieces, [title, *texts]))
    return _Column(title, texts, max(least, min(most, _NARROWEST_PROSE)) if is_prose else least, most)


def _needed(columns: Sequence[_Column]) -> int:
    return sum(each.least + _GAP for each in columns) - _GAP


def _fit(columns: list[_Column], screen: int) -> tuple[list[_Column], list[_Column]]:
    """Removes columns until the rest fit the screen, and sets their widths.

    Returns the removed columns: first those with the same value in every row, then those to print below each row.
    """
    from rich.cells import cell_len

    first, order = columns[0], {each.title: number for number, each in enumerate(columns)}
    shared, below = [], []
    if _needed(columns) > screen and first.least > screen // 2:  # names this long will get their own lines anyway
        first.least = max(len(first.title), screen // 4)
    for column in reversed(columns[1:]):
        if _needed(columns) > screen and len(column.cells) > 1 and len(set(column.cells)) == 1:
            columns.remove(column)
            shared.append(column)
    while _needed(columns) > screen:
        widest = max(reversed(columns), key=lambda each: each.least)
        if widest is first and first.least > len(first.title):  # as in `df`, a name that is too long gets its own line
            first.least = max(len(first.title), first.least - _needed(columns) + screen)
        elif len(columns) > 1:
            widest = max(reversed(columns[1:]), key=lambda each: each.least)
            columns.remove(widest)
            below.append(widest)
        else:
            break
    for column in shared[::-1]:  # moving a wide column below the rows may have made room for these again
        if _needed([*columns, column]) + first.most - first.least <= screen:
            shared.remove(column)
            columns.append(column)
    columns.sort(key=lambda each: order[each.title])
    spare = screen - _needed(columns)
    first.most = max([first.least, *(size for size in map(cell_len, first.cells) if size <= first.least + spare)])
    for column in sorted(columns, key=lambda each: (each is not first, each.most - each.least)):
        column.width = min(column.most, column.least + max(spare, 0))
        spare -= column.width - column.least
    return shared[::-1], sorted(below, key=lambda each: order[each.title])


def _print_fitted(columns: list[_Column], details: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len

    screen = rich_console(sys.stdout)
    shared, below = _fit(columns, screen.width)

    def flush(table: "Table") -> "Table":
        with screen.capture() as drawn:
            screen.print(table)
        console.drawn([line.rstrip() for line in drawn.get().splitlines()])
        return _grid(columns)

    table = _grid(columns)
    table.add_row(*(each.title for each in columns), style="bold")
    for number, name in enumerate(columns[0].cells):
        cells = [each.cells[number] for each in columns]
        if cell_len(name) > columns[0].width:
            table, cells[0] = flush(table), ""
            if not number or name != columns[0].cells[number - 1]:
                console.out(name)
        if any(cells):
            table.add_row(*cells)
        lines = [f"{each.label}: {each.cells[number]}" for each in below if each.cells[number] not in ("", "-")]
        if lines := [*lines, *(details[number] if details else ())]:
            table = flush(table)
            for line in lines:
                console.paragraph(line, 2)
    flush(table)
    for column in shared:
        if column.cells[0] not in ("", "-"):
            console.paragraph(f"In every row, {column.label}: {column.cells[0]}")


def _grid(columns: Sequence[_Column]) -> "Table":
    from rich.table import Column, Table

    fixed = (Column(width=max(each.width, 1), overflow="fold") for each in columns)
    return Table(*fixed, box=None, show_header=False, padding=(0, _GAP, 0, 0), pad_edge=False)
