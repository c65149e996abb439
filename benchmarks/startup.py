"""`volchart --help` against that of a typer program with one empty command."""

import sys

from benchmarks.measure import measure, medians, print_ratio
from tests.bed.cli import PROGRAM

BARE = "import typer; app = typer.Typer({}); app.command('run')(lambda: None); app()"


def main():
    ours, bare, plain = medians(
        lambda: measure(PROGRAM, "--help"),
        lambda: measure(sys.executable, "-c", BARE.format(""), "--help"),
        lambda: measure(sys.executable, "-c", BARE.format("rich_markup_mode=None"), "--help"),
        repeats=21,
    )
    print_ratio("--help against a bare typer program's", ours.seconds, bare.seconds, "s", 1.3)
    print(f"against one whose help, like ours, is plain text: {ours.seconds / plain.seconds:.2f}")
