from dataclasses import asdict
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.cli.tables import print_table
from volchart.errors import VolchartError


def command(
    profile: ProfileArgument,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="CHART=LEVEL",
            help="Give a chart patch, minor, major or an exact version, changed or not. May be repeated.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the versions, and write nothing.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit 1 if the lock would change.")] = False,
    output: OutputOption = Format.text,
) -> None:
    """Give new versions to the charts that changed.

    A removal, or a change that no upgrade can make in place, is major. An addition is minor. Anything else is a patch.
    The versions go in <profile>.lock.yaml, beside the profile.

    \b
    Examples:
      volchart bump volchart.yaml
      volchart bump volchart.yaml --set volcano-scheduler=minor
    """
    from volchart.publish.bump import bump_stack
    from volchart.publish.locking import bump_command

    overrides = _overrides(settings or [])
    stack = console.load(profile)
    bumps = bump_stack(stack, overrides, dry_run=dry_run or check)
    if output is Format.json:
        console.print_json({"profile": stack.profile.name, "charts": [asdict(bump) for bump in bumps]})
    else:
        print_table(
            ("CHART", "FROM", "TO", "CHANGE", "WHY"),
            ((each.chart, each.previous or "-", each.version, each.change, "; ".join(each.reasons)) for each in bumps),
        )
    if check and any(bump.change != "unchanged" for bump in bumps):
        raise VolchartError("the lock is stale", f"run `{bump_command(stack)}`")


def _overrides(settings: list[str]) -> dict[str, str]:
    overrides: dict[str, str] = {}
    for setting in settings:
        chart, _, level = (part.strip() for part in setting.partition("="))
        if not chart or not level:
            raise typer.BadParameter(f'"{setting}" is not CHART=LEVEL, as in volcano-crds=minor', param_hint="--set")
        if chart in overrides:
            raise typer.BadParameter(f"{chart} is given twice", param_hint="--set")
        overrides[chart] = level.lower() if level.isalpha() else level
    return overrides
