import sys
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.cli.tables import print_table


def command(
    profile: ProfileArgument,
    sources: Annotated[
        bool,
        typer.Option(
            "--sources", help="Print each image's public source before it, in the order that a copy command takes them."
        ),
    ] = False,
    output: OutputOption = Format.text,
) -> None:
    """List the container images that a profile runs.

    Use the list to copy the images to a private registry.

    \b
    Example:
      volchart images air-gap --sources
    """
    from volchart.releases.mirror import image_sources

    images = image_sources(console.load(profile))
    if output is Format.json:
        console.print_json({"images": list(images), "sources": images})
    elif sources and sys.stdout.isatty():
        print_table(("SOURCE", "IMAGE"), ((source, image) for image, source in images.items()))
    else:
        for image, source in images.items():
            console.out(f"{source} {image}" if sources else image)
