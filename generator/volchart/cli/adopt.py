"""`volchart adopt`."""

from typing import Annotated

import typer

from volchart.cli.changing import DEFAULT_TIMEOUT, FullOption, TimeoutOption
from volchart.cli.options import ContextOption, Format, KubeconfigOption, NoWaitOption, OutputOption, YesOption

_PROFILE_HELP = "The profile to write. If the file exists, the install is changed to match it."
_WITHOUT_HELP = "Go ahead without a setting or component that cannot be carried over. Repeat it for each."


def command(
    profile: Annotated[str, typer.Argument(metavar="PROFILE", help=_PROFILE_HELP)],
    namespace: Annotated[str, typer.Option("--namespace", "-n", metavar="NS", help="Where Volcano runs.")],
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its Helm release. Leave out for an install by kubectl.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and write nothing.")] = False,
    profile_only: Annotated[
        bool, typer.Option("--profile-only", help="Write the profile and its CRDs, and leave the cluster alone.")
    ] = False,
    with_queues: Annotated[
        bool, typer.Option("--with-queues", help="Declare the live queues in the profile, as `queues import` does.")
    ] = False,
    without: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_WITHOUT_HELP)] = None,
    detached: Annotated[
        bool, typer.Option("--detached", help="Confirm that Argo CD or Flux no longer manages the install.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Put an adopted install back, from its backup.")] = False,
    full: FullOption = False,
    yes: YesOption = False,
    no_wait: NoWaitOption = False,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
    output: OutputOption = Format.text,
) -> None:
    """Move a running install of upstream's Volcano to volchart's releases, in place.

    It writes PROFILE from the live settings, shows the changes and asks. Then it saves a backup and hands each
    object over. CRDs, Queues, jobs and Deployments are never deleted. If it is cut off, run it again.

    \b
    Examples:
      volchart adopt volchart.yaml --namespace volcano-system --release volcano --dry-run
      volchart adopt volchart.yaml --namespace volcano-system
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
        adopt_flow.write_profile(request)
    else:
        as_json = output == Format.json
        adopt_flow.adopt(request, without or [], detached=detached, wait=not no_wait, timeout=timeout, as_json=as_json)
