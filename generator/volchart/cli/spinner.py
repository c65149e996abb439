"""The line that shows, on a terminal, what volchart is waiting for and for how long."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from volchart.cli.terminal import rich_console
from volchart.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_shown: list["Progress"] = []  # at most one


@contextmanager
def waiting(activity: str) -> Iterator[None]:
    """Shows a spinner until the block ends, and then erases it. Do not run a program that prompts inside the block."""
    if not _has_the_screen():
        yield
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    screen = rich_console(sys.stderr)
    columns = (
        SpinnerColumn("line" if screen.options.ascii_only else "dots"),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
    )
    progress = Progress(*columns, console=screen, transient=True, redirect_stdout=False, redirect_stderr=False)
    progress.add_task(printable(activity), total=None)
    with paused(), progress:
        _shown.append(progress)
        try:
            yield
        finally:
            _shown.pop()


@contextmanager
def paused() -> Iterator[None]:
    """Clears the line while something else is printed or asked."""
    if not _shown:
        yield
        return
    progress = _shown.pop()
    progress.stop()
    try:
        yield
    finally:
        _shown.append(progress)
        progress.start()


def _has_the_screen() -> bool:
    """The next program in a pipeline, such as a pager, may be drawing on the same terminal."""
    with suppress(OSError, ValueError):
        if stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode):
            return False
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
