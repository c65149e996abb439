"""`volchart plan`"""

from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.changing import PLANNING, ForceQueueOption, FullOption, PruneOption, TakeOverOption
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting

CHANGES_FOUND = 3


def command(
    profile: ProfileArgument,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit with 3 if there are changes.")
    ] = False,
    gitops: Annotated[
        bool,
        typer.Option(
            "--gitops", help="Plan for releases that Argo CD, Flux or helmfile installs. This needs only read access."
        ),
    ] = False,
    prune: PruneOption = False,
    take_over: TakeOverOption = None,
    force_queue: ForceQueueOption = None,
    full: FullOption = False,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Show what `apply` would change in the cluster.

    The plan starts with what is at risk, which pods restart, and what changes for queues and teams. It ends with a
    count and the warnings. This command changes nothing.

    An obstacle is a problem for which `apply` would refuse to start. The exit code is 1 if there is one.

    \b
    Examples:
      volchart plan volchart.yaml
      volchart plan volchart.yaml --full
      volchart plan volchart.yaml --gitops --context prod --detailed-exitcode
    """
    from volchart.cli.plan_view import print_plan
    from volchart.deploy.plan.gitops import plan_gitops
    from volchart.deploy.plan.planning import make_plan
    from volchart.deploy.session import open_session
    from volchart.model.changes import PlanOptions

    stack = console.load(profile, for_cluster=True)
    options = PlanOptions(prune, frozenset(take_over or ()), frozenset(force_queue or ()))
    session = open_session(kubeconfig, context, waiting)
    with waiting(PLANNING):
        plan = (plan_gitops if gitops else make_plan)(session, stack, options)
    if output == Format.json:
        console.print_json(plan.to_json())
    else:
        print_plan(plan, full=full)
    if plan.obstacles:
        raise typer.Exit(1)
    if detailed_exitcode and plan.changed:
        raise typer.Exit(CHANGES_FOUND)
