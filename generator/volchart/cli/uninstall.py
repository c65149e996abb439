"""`volchart uninstall`"""

from volchart.cli import console
from volchart.cli.changing import DEFAULT_TIMEOUT, FullOption, change_releases
from volchart.cli.options import ContextOption, KubeconfigOption, ProfileArgument, YesOption
from volchart.cli.spinner import waiting


def command(
    profile: ProfileArgument,
    full: FullOption = False,
    yes: YesOption = False,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Remove a profile's releases from the cluster.

    It shows a plan and asks. CRDs, Queues, jobs and namespaces stay in the cluster.

    \b
    Example:
      volchart uninstall volchart.yaml
    """
    from volchart.deploy.plan.planning import plan_uninstall
    from volchart.deploy.session import open_session
    from volchart.profile.load import load_profile

    name = load_profile(profile).profile.name
    session = open_session(kubeconfig, context, waiting)
    plan = change_releases(
        session,
        "uninstall",
        lambda: plan_uninstall(session.kube, name),
        yes=yes,
        wait=False,
        timeout=DEFAULT_TIMEOUT,
        full=full,
    )
    if plan.changed:
        console.progress(f"Uninstalled {name}. Its CRDs, Queues, jobs and namespaces stay.")
    else:
        console.progress(f"Nothing to uninstall: `volchart apply` has installed no release of {name} here.")
