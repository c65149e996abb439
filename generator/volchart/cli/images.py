from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument


def command(profile: ProfileArgument, output: OutputOption = Format.text) -> None:
    """List every image that a profile runs, for mirroring.

    \b
    Example:
      volchart images air-gap
    """
    images = sorted({image for release in console.load(profile).releases for image in release.claims.images})
    if output is Format.json:
        console.print_json({"images": images})
        return
    for image in images:
        console.out(image)
