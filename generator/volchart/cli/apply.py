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
    verify: Annotated[bool, typer.Option("--verify", help="Afterwards, run `volchart verify`.")] = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Install or upgrade what changed, in order.

    Shows the plan and asks. Then: CRDs until established, the control plane until admission answers, and each
    scheduler with its queues, until its new pod leads and schedules. If it is cut off, run it again.

    \b
    Example:
      volchart apply volchart.yaml --yes
    """
    from volchart.deploy.plan.planning import make_plan
    from volchart.deploy.session import open_session
    from volchart.model.changes import PlanOptions
    from volchart.verify.verifying import Options, require_schedulers

    if verify and no_wait:
        raise typer.BadParameter("--verify needs the running pods that --no-wait does not wait for; leave one out")
    stack = console.load(profile, for_cluster=True)
    if verify:
        require_schedulers(stack)
    stack.require_crd_source("apply")
    options = PlanOptions(prune, frozenset(take_over or ()), frozenset(force_queue or ()))
    session = open_session(kubeconfig, context)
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
