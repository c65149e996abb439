from enum import StrEnum
from typing import Annotated

from volchart.cli import console
from volchart.cli.options import OUTPUT, ProfileArgument


class ShowFormat(StrEnum):
    text = "text"
    json = "json"
    mermaid = "mermaid"


def command(
    profile: ProfileArgument,
    output: Annotated[ShowFormat, OUTPUT] = ShowFormat.text,
) -> None:
    """Draw a profile's releases, schedulers, node pools and queues.

    \b
    Example:
      volchart show spark-flink -o mermaid
    """
    from volchart.releases.picture import as_mermaid, as_tree, overview

    data = overview(console.load(profile))
    if output is ShowFormat.json:
        console.print_json(data)
    else:
        console.out(as_mermaid(data) if output is ShowFormat.mermaid else as_tree(data))
