"""`volchart crds`."""

from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.help_text import Command
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting

_HELP = """Get Volcano's official CRDs for a profile.

\b
Example:
  volchart crds pull volchart.yaml
"""
command = typer.Typer(help=_HELP, no_args_is_help=True, rich_markup_mode=None)

_FROM_HELP = (
    "Read the CRDs from here. SOURCE is official, cluster, a URL, an oci:// chart, or a local "
    "manifest, folder or chart."
)


@command.command(cls=Command)
def pull(
    profile: ProfileArgument,
    source: Annotated[str, typer.Option("--from", metavar="SOURCE", help=_FROM_HELP)] = "official",
    plain_http: Annotated[
        bool, typer.Option("--plain-http", help="Connect to an oci:// registry with HTTP instead of HTTPS.")
    ] = False,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
    output: OutputOption = Format.text,
) -> None:
    """Save the CRDs of the profile's Volcano version beside the profile.

    It also sets `crds.source` in the profile to the saved file. By default it downloads Volcano's official manifest and
    checks its SHA-256. It refuses CRDs that belong to another Volcano version.

    \b
    Examples:
      volchart crds pull volchart.yaml
      volchart crds pull volchart.yaml --from cluster
    """
    from volchart.crds.pull import crd_file, exact_crds, profile_file, save_crds, source_name
    from volchart.crds.sources import CLUSTER, Source, live_crds, read_source
    from volchart.kube.client import connect
    from volchart.profile.load import load_profile

    if (kubeconfig or context) and source != CLUSTER:
        raise typer.BadParameter("--kubeconfig and --context go with --from cluster")
    loaded = load_profile(profile)
    path, version = profile_file(loaded), loaded.profile.volcano_version
    if source == CLUSTER:
        kube = connect(kubeconfig, context, waiting)
        with waiting("Reading the CRDs"):
            found = Source(kube.target, live_crds(kube))
    else:
        with waiting("Fetching the CRDs"):
            found = read_source(source, version, plain_http=plain_http)
    crds = exact_crds(found.manifests, version, found.label, loaded.profile.crds.skip)
    saved = save_crds(path, source_name(version), crd_file(crds, version))
    if output == Format.json:
        console.print_json(
            {
                "version": str(version),
                "source": found.label,
                "verified": found.verified,
                "file": str(saved.file),
                "crds": [crd["metadata"]["name"] for crd in crds],
                "changed": saved.file_changed or saved.profile_changed,
            }
        )
        return
    checked = " (SHA-256 verified)" if found.verified else ""
    outcome = f"saved in {saved.file}" if saved.file_changed else f"{saved.file} has them already"
    console.paragraph(f"{len(crds)} CRDs of Volcano {version} from {found.label}{checked}: {outcome}")
    if saved.profile_changed:
        console.paragraph(f"{path} now has crds.source: {source_name(version)}")
