"""`volchart usage`"""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import (
    ContextOption,
    Format,
    KubeconfigOption,
    OutputOption,
    check_namespace,
    complete_profile,
)
from volchart.cli.spinner import waiting


class By(StrEnum):
    queue = "queue"
    team = "team"
    namespace = "namespace"
    pool = "pool"


def command(
    profile: Annotated[
        str | None,
        typer.Argument(
            metavar="PROFILE",
            help="Show only what belongs to this profile. The default is the whole cluster.",
            autocompletion=complete_profile,
        ),
    ] = None,
    by: Annotated[
        By, typer.Option("--by", help="Add up the usage for each queue, team, namespace or node pool.")
    ] = By.queue,
    namespace: Annotated[
        list[str] | None,
        typer.Option(
            "--namespace",
            "-n",
            metavar="NAME",
            help="Also look in this namespace, if you may not list the pods of all namespaces. You can repeat this.",
        ),
    ] = None,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Show who uses the cluster's resources, and who is waiting.

    It compares what each queue uses with its guarantee, its fair share and its limit. For jobs that wait, it says since
    when and why. A team member who may read only the team's namespaces sees that team's part.

    \b
    Examples:
      volchart usage
      volchart usage volchart.yaml --by team -o json
    """
    from volchart.cli.findings_view import next_steps
    from volchart.cli.usage_view import print_usage, usage_json
    from volchart.diagnose.usage import read_usage
    from volchart.kube.client import connect
    from volchart.releases.stack import load_stack

    namespaces = [check_namespace(name) for name in namespace or () if name]
    stack = load_stack(profile) if profile else None
    kube = connect(kubeconfig, context, waiting)
    with waiting("Adding up the pods"):
        usage = read_usage(kube, by.value, stack, namespaces)
    if output is Format.json:
        with_next_steps = next_steps(kube, stack.loaded if stack else None, kubeconfig, context)
        causes = {gang: cause and with_next_steps(cause) for gang, cause in usage.causes.items()}
        console.print_json(usage_json(replace(usage, causes=causes)))
    else:
        print_usage(usage)
    for note in usage.notes:
        console.note(note)
