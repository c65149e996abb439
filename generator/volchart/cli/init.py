import shlex
from pathlib import Path
from typing import Annotated

import typer

from volchart.cli import console


def _complete(incomplete: str) -> list[str]:
    from volchart.profile.bundled import bundled_names

    return [name for name in bundled_names() if name.startswith(incomplete)]


def command(
    template: Annotated[
        str,
        typer.Argument(
            metavar="TYPE",
            help="crds-only, control-plane, scheduler-only, full-stack, or another bundled profile.",
            autocompletion=_complete,
        ),
    ] = "full-stack",
    name: Annotated[str | None, typer.Option("--name", help="The profile's name. Default: TYPE.")] = None,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to write it.")] = Path("volchart.yaml"),
) -> None:
    """Write a commented profile to start from, and its schema for editors.

    \b
    Example:
      volchart init scheduler-only --name spark
    """
    from volchart.profile.starter import write_starter

    profile = write_starter(template, name or template, out)
    steps = ["crds pull"] * profile.has("crds") + ["render"]
    console.progress(f"Wrote {out}. Edit it, then run:")
    for step in steps:
        console.progress(f"  volchart {step} {shlex.quote(str(out))}")
