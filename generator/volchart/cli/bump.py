from dataclasses import asdict
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting
from volchart.cli.tables import print_table
from volchart.errors import VolchartError


def command(
    profile: ProfileArgument,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="CHART=LEVEL",
            help="Choose a chart's next version yourself. LEVEL is patch, minor, major or an exact version. "
            "You can repeat this.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the versions, and write nothing.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit with 1 if the lock file would change.")
    ] = False,
    output: OutputOption = Format.text,
) -> None:
    """Give a new version to each chart that has changed.

    A removal, or a change that an upgrade cannot make in place, raises the major version. An addition raises the minor
    version. Any other change raises the patch version. The versions are kept in the lock file <profile>.lock.yaml,
    beside the profile.

    \b
    Examples:
      volchart bump volchart.yaml
      volchart bump volchart.yaml --set volcano-scheduler=minor
    """
    from volchart.publish.bump import bump_stack
    from volchart.publish.locking import bump_command

    overrides = _overrides(settings or [])
    stack = console.load(profile)
    with waiting("Comparing the charts with the lock file"):
        bumps = bump_stack(stack, overrides, dry_run=dry_run or check)
    if output is Format.json:
        console.print_json({"profile": stack.profile.name, "charts": [asdict(bump) for bump in bumps]})
    else:
        print_table(
            ("CHART", "FROM", "TO", "CHANGE", "WHY"),
            ((each.chart, each.previous or "-", each.version, each.change, "; ".join(each.reasons)) for each in bumps),
            prose=("WHY",),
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
