"""`volchart --help` against that of a typer program with one empty command, whose help is plain text like ours."""

import sys

from benchmarks.measure import measure, medians, print_ratio
from tests.bed.cli import PROGRAM

BARE = "import typer; app = typer.Typer(rich_markup_mode=None); app.command('run')(lambda: None); app()"


def main():
    ours, bare = medians(
        lambda: measure(PROGRAM, "--help"), lambda: measure(sys.executable, "-c", BARE, "--help"), repeats=21
    )
    print_ratio("--help against a bare typer program's", ours.seconds, bare.seconds, "s", 1.3)
