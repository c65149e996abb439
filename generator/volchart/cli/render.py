import shlex
from pathlib import Path
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.cli.tables import print_table
from volchart.wording import counted

BUILTIN_CRDS = "using builtin CRDs, which are for trying things out; `volchart crds pull` gets the exact ones"


def command(
    profile: ProfileArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="DIR", help="Write the charts to this folder. The default is output/<profile name>."
        ),
    ] = None,
    output: OutputOption = Format.text,
) -> None:
    """Write a profile's Helm charts to a folder.

    It lists the charts in the order in which to install them. They work with plain Helm 3 or 4. This command needs
    neither Helm nor a cluster.

    \b
    Example:
      volchart render full-stack --out charts
    """
    from volchart.charts.output import default_folder, profile_rendered_in, release_entries, render

    stack = console.load(profile)
    folder = out or default_folder(stack)
    earlier = profile_rendered_in(folder)
    changes = render(stack, folder)
    if earlier not in (None, stack.profile.name):
        console.warn(
            f'this replaced the charts of the profile "{earlier}" in {folder}; give each profile its own --out'
        )
    if stack.lacks_crd_source:
        console.note(BUILTIN_CRDS)
    entries = release_entries(stack)
    if output is Format.json:
        console.print_json({"profile": stack.profile.name, "out": str(folder), "releases": entries})
        return
    rows = [(each["name"], each["namespace"], each["version"], folder / each["chart"]) for each in entries]
    print_table(("RELEASE", "NAMESPACE", "VERSION", "CHART"), rows)
    state = (
        f"{counted(len(changes.written), 'file')} written, {len(changes.removed)} removed" if changes else "up to date"
    )
    name, namespace, _, chart = rows[0]
    install = ["helm", "upgrade", "--install", name, str(chart), "-n", namespace, "--create-namespace", "--wait"]
    console.progress(f"\n{folder}: {state}. Install them in that order, starting with:\n  {shlex.join(install)}")
