from pathlib import Path
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.cli.render import BUILTIN_CRDS
from volchart.cli.spinner import waiting
from volchart.cli.tables import print_table


def command(
    profile: ProfileArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="DIR", help="Write the archives to this folder. The default is output/<profile>/packages."
        ),
    ] = None,
    output: OutputOption = Format.text,
) -> None:
    """Pack each of a profile's charts into a .tgz archive.

    The same profile and lock file give the same bytes on every machine. If a chart has changed since the lock file was
    written, run `volchart bump` first.

    \b
    Example:
      volchart package volchart.yaml --out dist
    """
    from volchart.publish.package import write_packages

    stack = console.load(profile)
    folder = out or Path("output", stack.profile.name, "packages")
    with waiting("Packing the charts"):
        charts = [
            {"chart": each.chart, "version": each.version, "file": str(folder / each.file), "digest": each.digest}
            for each in write_packages(stack, folder)
        ]
    if stack.lacks_crd_source:
        console.note(BUILTIN_CRDS)
    if output is Format.json:
        console.print_json({"profile": stack.profile.name, "charts": charts})
    else:
        print_table(("FILE", "DIGEST"), ((chart["file"], chart["digest"]) for chart in charts))
