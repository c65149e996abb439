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
            help="crds-only, control-plane, scheduler-only, full-stack (the default), or another bundled profile. "
            "After --from-values, more files.",
            autocompletion=_complete,
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", help="The profile's name. Default: TYPE, or volcano with --from-values.")
    ] = None,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to write it.")] = Path("volchart.yaml"),
    from_values: Annotated[
        list[Path] | None,
        typer.Option("--from-values", metavar="FILE...", help="Values files of upstream's chart. Later ones win."),
    ] = None,
    chart_version: Annotated[
        str | None,
        typer.Option("--chart-version", metavar="VERSION", help="Upstream's, if image_tag_version gives none."),
    ] = None,
    release: Annotated[
        str | None, typer.Option("--release", metavar="NAME", help="Upstream's Helm release. Default: volcano.")
    ] = None,
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", help="That release's namespace. Default: volcano-system.")
    ] = None,
) -> None:
    """Write a commented profile to start from, and its schema for editors.

    With --from-values, the profile says what those values say, and each key that it cannot carry is named.

    \b
    Example:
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
    """An option takes one word, so the files after the first arrive as arguments."""
    from volchart.profile.bundled import bundled_names

    if types := [each for each in arguments if each in bundled_names() and not Path(each).is_file()]:
        raise typer.BadParameter(f"--from-values writes a full-stack profile, so leave out {types[0]}")
    if arguments and len(options) > 1:
        raise typer.BadParameter("the files' order is unclear: give --from-values once, or before each file")
    return [*options, *map(Path, arguments)]
