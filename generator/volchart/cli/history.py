"""`volchart history`"""

from dataclasses import astuple
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, ProfileArgument
from volchart.cli.tables import print_table


def command(
    profile: ProfileArgument,
    release: Annotated[str | None, typer.Argument(metavar="RELEASE", help="Only this release.")] = None,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """List the revisions of the profile's releases.

    \b
    Example:
      volchart history volchart.yaml
    """
    from volchart.deploy.revisions import history
    from volchart.kube.client import connect
    from volchart.profile.load import load_profile

    name = load_profile(profile).profile.name
    kube = connect(kubeconfig, context)
    revisions = history(kube, name, release)
    if output == Format.json:
        console.print_json({"profile": name, "revisions": [console.as_json(each) for each in revisions]})
    elif revisions:
        header = ("RELEASE", "NAMESPACE", "REVISION", "STATUS", "UPDATED", "CHART", "APP", "DESCRIPTION")
        print_table(header, map(astuple, revisions))
    else:
        console.note(f"`volchart apply` has installed no release of {name} in {kube.target}")
