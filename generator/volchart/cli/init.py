import shlex
from pathlib import Path
from typing import Annotated

import typer

from volchart.cli import console


def _complete(incomplete: str) -> list[str]:
    from volchart.profile.bundled import bundled_names

    return [name for name in bundled_names() if name.startswith(incomplete)]


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TYPE",
            help="Start from this bundled profile, such as crds-only, control-plane or scheduler-only. The default is "
            "full-stack. Leave it out with --from-values.",
            autocompletion=_complete,
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name",
            metavar="NAME",
            help="Give the profile this name. The default is TYPE, or volcano with --from-values.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="Write the profile to this file.")] = Path(
        "volchart.yaml"
    ),
    from_values: Annotated[
        list[Path] | None,
        typer.Option(
            "--from-values",
            metavar="FILE...",
            help="Convert these values files of Volcano's own Helm chart. A later file overrides an earlier one.",
        ),
    ] = None,
    chart_version: Annotated[
        str | None,
        typer.Option(
            "--chart-version",
            metavar="VERSION",
            help="Assume this version of Volcano's chart if the values set no image_tag_version. "
            "The default is the newest that volchart knows.",
        ),
    ] = None,
    release: Annotated[
        str | None,
        typer.Option(
            "--release", metavar="NAME", help="Name the Helm release that uses the values. The default is volcano."
        ),
    ] = None,
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace",
            "-n",
            metavar="NAME",
            help="Name the namespace of that release. The default is volcano-system.",
        ),
    ] = None,
) -> None:
    """Write a new profile to start from.

    The profile has comments that explain its keys. Its JSON Schema is written beside it, for your editor.

    If you have values files for Volcano's own Helm chart, --from-values writes a profile with the same settings. You
    get a warning for each value that a profile cannot hold.

    \b
    Examples:
      volchart init
      volchart init scheduler-only --name spark
      volchart init --from-values common.yaml prod.yaml --name prod
    """
    from volchart.profile.starter import check_target, write_starter, write_with_schema

    if from_values:
        from volchart.from_values.convert import convert

        files, name = _values_files(from_values, arguments or []), name or "volcano"
        check_target(name, out)
        release, namespace = release or "volcano", namespace or "volcano-system"
        made = convert(files, out, name=name, version=chart_version, release=release, namespace=namespace)
        write_with_schema(out, made.text)
        console.report([*made.warnings, *made.stack.warnings])
        for note in made.notes:
            console.note(note)
        profile = made.stack.profile
    else:
        template, *more = arguments or ["full-stack"]
        if more or chart_version or release or namespace:
            what = "more than one argument" if more else "--chart-version, --release or --namespace"
            raise typer.BadParameter(f"{what} needs --from-values")
        profile = write_starter(template, name or template, out)
    steps = ["crds pull"] * profile.has("crds") + ["render"]
    console.progress(f"Wrote {out}. Edit it, then run:")
    for step in steps:
        console.progress(f"  volchart {step} {shlex.quote(str(out))}")


def _values_files(options: list[Path], arguments: list[str]) -> list[Path]:
    """An option takes only one value, so the files after the first arrive as positional arguments."""
    from volchart.profile.bundled import bundled_names

    if types := [each for each in arguments if each in bundled_names() and not Path(each).is_file()]:
        raise typer.BadParameter(f"--from-values writes a full-stack profile, so leave out {types[0]}")
    if arguments and len(options) > 1:
        raise typer.BadParameter("the files' order is unclear: give --from-values once, or before each file")
    return [*options, *map(Path, arguments)]
