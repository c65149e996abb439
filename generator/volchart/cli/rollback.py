"""`volchart rollback`"""

from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.changing import DEFAULT_TIMEOUT, ForceQueueOption, FullOption, TimeoutOption, change_releases
from volchart.cli.options import ContextOption, KubeconfigOption, NoWaitOption, ProfileArgument, YesOption
from volchart.cli.spinner import waiting


def command(
    profile: ProfileArgument,
    release: Annotated[
        str, typer.Argument(metavar="RELEASE", help="Roll back this release, such as volcano-scheduler.")
    ],
    revision: Annotated[
        int | None,
        typer.Argument(
            metavar="REVISION",
            min=1,
            help="Go back to this revision. The default is the last successful one before the current one.",
        ),
    ] = None,
    full: FullOption = False,
    yes: YesOption = False,
    no_wait: NoWaitOption = False,
    force_queue: ForceQueueOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Take one release back to an earlier revision.

    It shows a plan and asks, with the same checks as `apply`. It never deletes a CRD, a Queue or a job. It does not
    edit the profile, so the next `apply` undoes the rollback unless you change the profile too.

    \b
    Examples:
      volchart rollback volchart.yaml volcano-scheduler
      volchart rollback volchart.yaml volcano-scheduler 3
    """
    from volchart.deploy.plan.plan import Plan
    from volchart.deploy.plan.planning import plan_rollback
    from volchart.deploy.session import open_session
    from volchart.model.changes import PlanOptions
    from volchart.profile.load import load_profile

    loaded = load_profile(profile).profile
    session = open_session(kubeconfig, context, waiting)
    options = PlanOptions(force_queues=frozenset(force_queue or ()))

    def planner() -> Plan:
        return plan_rollback(session, loaded.name, release, revision, options).without(loaded.acknowledged)

    if change_releases(session, "rollback", planner, yes=yes, wait=not no_wait, timeout=timeout, full=full).changed:
        console.progress(f"Rolled back {release}. Change the profile to match, or the next apply undoes this.")
