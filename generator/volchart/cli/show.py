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
    """Draw a profile's releases, schedulers and queues as a tree.

    The tree includes each scheduler's nodes and teams. No cluster is needed. With `-o mermaid` you get a diagram for a
    Markdown page.

    \b
    Examples:
      volchart show volchart.yaml
      volchart show spark-flink -o mermaid
    """
    from volchart.releases.picture import as_mermaid, as_tree, overview

    data = overview(console.load(profile))
    if output is ShowFormat.json:
        console.print_json(data)
    elif output is ShowFormat.mermaid:
        console.out(as_mermaid(data))
    else:
        console.tree(as_tree(data))
