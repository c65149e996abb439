from dataclasses import asdict
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfilesArgument
from volchart.errors import Finding, InputError
from volchart.wording import counted


def command(
    profiles: ProfilesArgument,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a warning, too.")] = False,
    output: OutputOption = Format.text,
) -> None:
    """Check profiles for mistakes, without a cluster.

    Each problem is reported with its file and line. If you give several profiles, they are checked together, as parts
    of one cluster. The exit code is 1 if there is an error.

    \b
    Examples:
      volchart validate volchart.yaml
      volchart validate full-stack kube-scheduler --strict
    """
    from volchart.releases.stack import load_stacks

    try:
        stacks = load_stacks(dict.fromkeys(profiles))
        problems = tuple(problem for stack in stacks for problem in stack.warnings)
    except InputError as failure:
        stacks, problems = [], failure.problems
    valid = bool(stacks) and not (strict and problems)
    if output is Format.json:
        console.print_json({"valid": valid, "problems": list(map(_as_json, problems))})
    else:
        console.report(problems)
        for stack in stacks if valid else ():
            console.paragraph(f"{stack.loaded.label}: valid, {counted(len(stack.releases), 'release')}")
        if stacks and not valid:
            console.error("--strict makes these warnings fail; to accept one, list its code under `acknowledge`")
    raise typer.Exit(0 if valid else 1)


def _as_json(finding: Finding) -> dict[str, object]:
    fields = {"severity": finding.severity, "message": finding.message, "hint": finding.hint, "rule": finding.rule}
    return asdict(finding.location) | fields
