"""`volchart diff`"""

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.gitops import Engine
from volchart.cli.options import cluster_profiles, complete_profile
from volchart.cli.plan import CHANGES_FOUND
from volchart.cli.spinner import waiting

if TYPE_CHECKING:
    from volchart.review.report import ClusterDiff
    from volchart.review.sides import Sides


class DiffFormat(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"


def command(
    profiles: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PROFILE",
            help="Give the old profile and then the new one. With --against, give the profiles of one cluster.",
            autocompletion=complete_profile,
        ),
    ] = None,
    against: Annotated[
        str | None, typer.Option("--against", metavar="REV", help="Read the old profiles from this Git revision.")
    ] = None,
    clusters: Annotated[
        list[str] | None,
        typer.Option(
            "--cluster",
            metavar="NAME=PROFILE[,PROFILE]",
            help="Name a cluster and its profiles. Repeat this for each cluster, and give --against or an old "
            "and a new folder.",
        ),
    ] = None,
    engine: Annotated[
        Engine | None,
        typer.Option(
            "--engine",
            help="Warn about what this GitOps tool would do with the change. The default is to assume "
            "`volchart apply`.",
        ),
    ] = None,
    objects: Annotated[
        bool, typer.Option("--objects", help="Also show the fields that change in each Kubernetes object.")
    ] = False,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit with 3 if there are changes.")
    ] = False,
    output: Annotated[
        DiffFormat, typer.Option("--output", "-o", help="Print the result in this format.")
    ] = DiffFormat.text,
) -> None:
    """Explain what a change to a profile does, without a cluster.

    It compares two profiles, or a profile with an earlier Git revision of it. It names what is dangerous, the quotas
    that change, the queues and teams that move, and the pods that restart. Helm must be installed.

    \b
    Examples:
      volchart diff old.yaml new.yaml
      volchart diff volchart.yaml --against origin/main -o markdown
      volchart diff --cluster eu=eu.yaml --cluster us=us.yaml --against HEAD
    """
    from volchart.review.markdown import markdown
    from volchart.review.report import diff_fleet, fleet_json

    with waiting("Reading the profiles"):
        fleet = _sides(profiles or [], clusters or [], against)
    for note in dict.fromkeys(note for sides in fleet for note in sides.notes):
        console.note(note)
    with waiting("Rendering the old and the new charts"):
        diffs = diff_fleet(fleet, engine.value if engine else None)
    if output is DiffFormat.json:
        console.print_json(fleet_json(diffs))
    elif output is DiffFormat.markdown:
        console.out(markdown(diffs))
    else:
        _print(diffs, objects)
    if detailed_exitcode and any(each.changed for each in diffs):
        raise typer.Exit(CHANGES_FOUND)


def _sides(profiles: list[str], clusters: list[str], revision: str | None) -> list["Sides"]:
    from volchart.review import sides

    if revision is not None:
        return sides.against(revision, cluster_profiles(profiles, clusters))
    if len(profiles) != 2:
        raise typer.BadParameter("give OLD and NEW, or --against REV")
    if clusters:
        return sides.of_folders(Path(profiles[0]), Path(profiles[1]), cluster_profiles([], clusters))
    old, new = ([each] if os.path.isfile(each) else each.split(",") for each in profiles)  # noqa: PTH113 (never raises)
    if not all([*old, *new]):
        raise typer.BadParameter("OLD and NEW are each PROFILE[,PROFILE]")
    return sides.of_files(old, new)


def _print(diffs: Sequence["ClusterDiff"], objects: bool) -> None:
    from volchart.review.report import alike

    groups = alike(diffs)
    for number, group in enumerate(groups):
        console.heading("\n" * bool(number) + f"Changes to {_names(group)}")
        _print_group(group, objects)
    if unchanged := [each for each in diffs if not each.changed]:
        console.heading("\n" * bool(groups) + f"No changes to {_names(unchanged)}.")


def _print_group(group: Sequence["ClusterDiff"], objects: bool) -> None:
    from volchart.deploy.plan.object_lines import object_lines
    from volchart.review.summary import DANGERS, NO_RESTARTS, plain, sections

    for title, lines in sections(group):
        color = "red" if title == DANGERS else None
        console.heading(f"{title}:", color)
        for line in lines:
            console.paragraph(plain(line), 2, color)
    if not group[0].restarts:
        console.out(NO_RESTARTS)
    for release in group[0].releases if objects else ():
        console.paragraph(
            f"{release.key.name} in {release.key.namespace}" + f" of {group[0].cluster}" * (len(group) > 1)
        )
        for text, color in (line for change in release.objects for line in object_lines(change)):
            console.paragraph(text, color=color)


def _names(diffs: Sequence["ClusterDiff"]) -> str:
    return ", ".join(name for each in diffs for name in each.names)
