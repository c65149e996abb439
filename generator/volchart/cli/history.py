"""`volchart history`"""

import sys
from dataclasses import astuple, replace
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting
from volchart.cli.tables import print_table

if TYPE_CHECKING:
    from volchart.deploy.revisions import Revision

_HEADER = ("RELEASE", "NAMESPACE", "REVISION", "STATUS", "UPDATED", "CHART", "APP", "DESCRIPTION")
_MOST_CHANGES = 8


def command(
    profile: ProfileArgument,
    release: Annotated[
        str | None, typer.Argument(metavar="RELEASE", help="List only the revisions of this release.")
    ] = None,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """List the revisions of a profile's releases, and what each changed.

    Each revision is compared with the last one before it that was installed successfully. To go back to a revision,
    give its number to `volchart rollback`.

    \b
    Examples:
      volchart history volchart.yaml
      volchart history volchart.yaml volcano-scheduler
    """
    from volchart.deploy.revisions import history, revision_of
    from volchart.kube.client import connect
    from volchart.profile.load import load_profile
    from volchart.review.history import revision_changes

    name = load_profile(profile).profile.name
    kube = connect(kubeconfig, context, waiting)
    with waiting("Reading the revisions"):
        entries = [
            (revision_of(record), revision_changes(record, each.records))
            for each in history(kube, name, release)
            for record in each.records
        ]
    if output == Format.json:
        revisions = [console.as_json(revision) | {"changes": changes} for revision, changes in entries]
        console.print_json({"profile": name, "revisions": revisions})
    elif not entries:
        console.note(f"`volchart apply` has installed no release of {name} in {kube.target}")
    elif sys.stdout.isatty():
        _print_by_release(entries)
    else:
        described = (
            replace(each, description=f"{each.description}: {'; '.join(_shortened(changes))}")
            for each, changes in entries
        )
        print_table(_HEADER, map(astuple, described))


def _print_by_release(entries: list[tuple["Revision", list[str]]]) -> None:
    releases = groupby(entries, key=lambda entry: f"{entry[0].release} in {entry[0].namespace}")
    for number, (title, group) in enumerate(releases):
        revisions, changes = zip(*group, strict=True)
        console.heading("\n" * bool(number) + title)
        rows = (astuple(each)[2:] for each in revisions)
        print_table(_HEADER[2:], rows, prose=("DESCRIPTION",), details=list(map(_shortened, changes)))


def _shortened(changes: list[str]) -> list[str]:
    rest = len(changes) - _MOST_CHANGES
    return [*changes[:_MOST_CHANGES], f"and {rest} more, which -o json lists"] if rest > 0 else changes
