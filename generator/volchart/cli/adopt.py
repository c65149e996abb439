"""`volchart adopt`."""

from typing import Annotated

import typer

from volchart.cli.changing import DEFAULT_TIMEOUT, FullOption, TimeoutOption
from volchart.cli.options import ContextOption, Format, KubeconfigOption, NoWaitOption, OutputOption, YesOption

_PROFILE_HELP = "Write the profile to this file. If the file exists, the install is changed to match it."
_WITHOUT_HELP = "Go ahead without a setting or component that a profile cannot hold. You can repeat this."


def command(
    profile: Annotated[str, typer.Argument(metavar="PROFILE", help=_PROFILE_HELP)],
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", metavar="NS", help="Look for Volcano in this namespace.")
    ],
    release: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Adopt this Helm release. Leave it out if Volcano was installed with kubectl."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and write nothing.")] = False,
    profile_only: Annotated[
        bool, typer.Option("--profile-only", help="Write the profile and its CRDs, and leave the cluster alone.")
    ] = False,
    with_queues: Annotated[
        bool,
        typer.Option("--with-queues", help="Also add the cluster's queues to the profile, as `queues import` does."),
    ] = False,
    without: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_WITHOUT_HELP)] = None,
    detached: Annotated[
        bool, typer.Option("--detached", help="Confirm that Argo CD or Flux no longer manages the install.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Restore the original install from the backup that the adoption saved.")
    ] = False,
    full: FullOption = False,
    yes: YesOption = False,
    no_wait: NoWaitOption = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
    output: OutputOption = Format.text,
) -> None:
    """Take over a Volcano that is already installed.

    It works on an install from Volcano's own Helm chart or manifest. It writes PROFILE from the live settings, shows a
    plan and asks. It then saves a backup and moves each object into volchart's releases. Volcano's own pods restart
    once. CRDs, Queues, jobs and Deployments are never deleted.

    If the command is interrupted, run it again.

    \b
    Examples:
      volchart adopt volchart.yaml -n volcano-system --release volcano --dry-run
      volchart adopt volchart.yaml -n volcano-system --release volcano
      volchart adopt volchart.yaml -n volcano-system --undo
    """
    from volchart.cli import adopt_flow

    if undo and (profile_only or with_queues or without or detached):
        raise typer.BadParameter("--undo takes none of --profile-only, --with-queues, --without and --detached")
    if profile_only and dry_run:
        raise typer.BadParameter("--profile-only writes files and --dry-run writes none; choose one")
    if output == Format.json and (undo or not dry_run):
        raise typer.BadParameter("--output json goes with --dry-run, and not with --undo")
    request = adopt_flow.Request(profile, namespace, release, kubeconfig, context, dry_run, yes, with_queues, full)
    if undo:
        adopt_flow.undo(request)
    elif profile_only:
        adopt_flow.write_profile(request, without or [])
    else:
        as_json = output == Format.json
        adopt_flow.adopt(request, without or [], detached=detached, wait=not no_wait, timeout=timeout, as_json=as_json)
