from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument


def command(
    profile: ProfileArgument,
    sources: Annotated[
        bool, typer.Option("--sources", help="Print each image's origin before it, as a copy command takes them.")
    ] = False,
    output: OutputOption = Format.text,
) -> None:
    """List every image that a profile runs, for mirroring.

    \b
    Example:
      volchart images air-gap --sources
    """
    from volchart.releases.mirror import image_sources

    images = image_sources(console.load(profile))
    if output is Format.json:
        console.print_json({"images": list(images), "sources": images})
        return
    for image, source in images.items():
        console.out(f"{source} {image}" if sources else image)
