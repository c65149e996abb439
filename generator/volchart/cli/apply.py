"""`volchart apply`"""

from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.changing import (
    DEFAULT_TIMEOUT,
    ForceQueueOption,
    FullOption,
    PruneOption,
    TakeOverOption,
    TimeoutOption,
    change_releases,
)
from volchart.cli.options import ContextOption, KubeconfigOption, NoWaitOption, ProfileArgument, YesOption
from volchart.cli.spinner import waiting
from volchart.cli.verify import DEFAULT_TIMEOUT as VERIFY_TIMEOUT
from volchart.cli.verify import verify_install


def command(
    profile: ProfileArgument,
    full: FullOption = False,
    yes: YesOption = False,
    no_wait: NoWaitOption = False,
    prune: PruneOption = False,
    take_over: TakeOverOption = None,
    force_queue: ForceQueueOption = None,
    verify: Annotated[bool, typer.Option("--verify", help="Run `volchart verify` afterwards.")] = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Install or upgrade a profile's Helm releases.

    It shows the plan and asks before it changes anything. It then applies the CRDs, the controller and admission
    webhooks, and each scheduler with its queues. It waits until each is working before it goes on to the next. A
    release that has not changed is left alone.

    If the command is interrupted, run it again.

    \b
    Examples:
      volchart apply volchart.yaml
      volchart apply volchart.yaml --yes --verify
    """
    from volchart.deploy.plan.planning import make_plan
    from volchart.deploy.session import open_session
    from volchart.model.changes import PlanOptions

    if verify and no_wait:
        raise typer.BadParameter("--verify needs the running pods that --no-wait does not wait for; leave one out")
    stack = console.load(profile, for_cluster=True)
    if verify:
        from volchart.verify.verifying import Options, require_schedulers

        require_schedulers(stack)
    stack.require_crd_source("apply")
    options = PlanOptions(prune, frozenset(take_over or ()), frozenset(force_queue or ()))
    session = open_session(kubeconfig, context, waiting)
    plan = change_releases(
        session,
        "apply",
        lambda: make_plan(session, stack, options),
        yes=yes,
        wait=not no_wait,
        timeout=timeout,
        full=full,
    )
    if plan.changed:
        console.progress(f"Applied {plan.profile}.")
    if verify:
        verify_install(session.kube, stack, Options(min(timeout, VERIFY_TIMEOUT)), yes=yes)
