from enum import StrEnum
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ProfileArgument


class Picture(StrEnum):
    text = "text"
    json = "json"
    mermaid = "mermaid"


def command(
    profile: ProfileArgument,
    output: Annotated[Picture, typer.Option("--output", "-o", help="The format of what is printed.")] = Picture.text,
) -> None:
    """Draw a profile's releases, schedulers, node pools and queues.

    \b
    Example:
      volchart show spark-flink -o mermaid
    """
    from volchart.releases.picture import as_mermaid, as_tree, overview

    data = overview(console.load(profile))
    if output is Picture.json:
        console.print_json(data)
    else:
        console.out(as_mermaid(data) if output is Picture.mermaid else as_tree(data))
