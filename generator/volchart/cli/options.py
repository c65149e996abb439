"""Arguments and options that several commands share."""

import os
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    text = "text"
    json = "json"


def complete_profile(incomplete: str) -> list[str]:
    from volchart.profile.bundled import bundled_names

    folder = Path(incomplete.rpartition("/")[0] or ".")
    files = [str(path) for pattern in ("*.yaml", "*.yml") for path in folder.glob(pattern)]
    return [name for name in (*sorted(files), *bundled_names()) if name.startswith(incomplete)]


_PROFILE_HELP = "Give a profile file, or the name of a bundled profile such as full-stack."

ProfileArgument = Annotated[str, typer.Argument(metavar="PROFILE", help=_PROFILE_HELP, autocompletion=complete_profile)]
ProfilesArgument = Annotated[
    list[str], typer.Argument(metavar="PROFILE", help=_PROFILE_HELP, autocompletion=complete_profile)
]
OUTPUT = typer.Option("--output", "-o", help="Print the result in this format.")
OutputOption = Annotated[Format, OUTPUT]
KubeconfigOption = Annotated[
    Path | None,
    typer.Option(
        "--kubeconfig",
        metavar="FILE",
        help="Use this kubeconfig file. The default is $KUBECONFIG, or else ~/.kube/config.",
    ),
]
ContextOption = Annotated[
    str | None,
    typer.Option("--context", metavar="NAME", help="Use this kubeconfig context. The default is the current one."),
]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Do not ask for confirmation. You need this where there is no terminal.")
]
IgnoreOption = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore",
        metavar="RULE",
        help="Do not report this rule. Its name is in brackets after each finding. You can repeat this.",
    ),
]
NoWaitOption = Annotated[bool, typer.Option("--no-wait", help="Do not wait for pods to start or become ready.")]


def cluster_profiles(profiles: list[str], clusters: list[str]) -> dict[str | None, list[str]]:
    if bool(profiles) == bool(clusters):
        raise typer.BadParameter("give either the PROFILEs of one cluster, or --cluster NAME=PROFILE for each cluster")
    found: dict[str | None, list[str]] = {None: profiles} if profiles else {}
    for entry in clusters:
        name, _, listed = (part.strip() for part in entry.partition("="))
        is_one_file = os.path.isfile(listed)  # noqa: PTH113 (never raises)
        references = [listed] if is_one_file else [part.strip() for part in listed.split(",")]
        if not all(references):
            raise typer.BadParameter(f'"{entry}" is not NAME=PROFILE[,PROFILE]', param_hint="--cluster")
        if name in found:
            raise typer.BadParameter(f"{name} is given twice; join its profiles with a comma", param_hint="--cluster")
        found[name] = references
    return found


def check_namespace(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]*", name):
        raise typer.BadParameter(f'"{name}" is not a namespace name; use lower-case letters, digits and hyphens')
    return name
