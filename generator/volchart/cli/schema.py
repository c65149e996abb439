from volchart.cli import console
from volchart.cli.options import Format, OutputOption


def command(output: OutputOption = Format.json) -> None:
    """Print the JSON Schema of a profile.

    An editor can use the schema to complete and check a profile as you type.

    \b
    Example:
      volchart schema > volchart.schema.json
    """
    from volchart.profile.schema import profile_schema

    console.print_json(profile_schema())
