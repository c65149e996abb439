import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from volchart.cli import console
from volchart.cli.options import Format, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting
from volchart.cli.tables import print_table
from volchart.errors import VolchartError


def _file(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="FILE", exists=True, dir_okay=False, help=purpose)


def command(
    profile: ProfileArgument,
    registry: Annotated[
        str,
        typer.Argument(
            metavar="oci://HOST/PATH", help="Push to this registry. Each chart goes to PATH/<profile>/<chart>."
        ),
    ],
    plain_http: Annotated[
        bool, typer.Option("--plain-http", help="Connect to the registry with HTTP instead of HTTPS.")
    ] = False,
    ca_file: Annotated[Path | None, _file("--ca-file", "Trust this certificate authority for the registry.")] = None,
    cert_file: Annotated[Path | None, _file("--cert-file", "Identify yourself with this client certificate.")] = None,
    key_file: Annotated[Path | None, _file("--key-file", "Read the client certificate's key from this file.")] = None,
    username: Annotated[
        str | None,
        typer.Option(
            "--username",
            "-u",
            metavar="NAME",
            help="Log in as this user, for this run only. The default is your Helm or Docker login.",
        ),
    ] = None,
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Read the password from standard input.")
    ] = False,
    sign_key: Annotated[
        str | None, typer.Option("--sign-key", metavar="KEY", help="Sign each chart with this cosign private key.")
    ] = None,
    verify_key: Annotated[
        str | None,
        typer.Option(
            "--verify-key", metavar="KEY", help="Fail unless each chart's signature matches this cosign public key."
        ),
    ] = None,
    shared_charts: Annotated[
        bool,
        typer.Option(
            "--shared-charts",
            help="Push the charts that `gitops --shared-charts` refers to, instead of the profile's own.",
        ),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check everything, but push and write nothing.")] = False,
    output: OutputOption = Format.text,
) -> None:
    """Push a profile's charts to an OCI registry.

    It checks every chart before it pushes the first, and it never overwrites a version. A chart that the registry
    already has is skipped, so you can run an interrupted command again. The charts' digests are recorded in the
    profile's lock file. With --shared-charts, no lock file is needed.

    \b
    Examples:
      volchart publish volchart.yaml oci://registry.example.com/charts
      volchart publish volchart.yaml oci://registry.example.com/charts \\
        --sign-key cosign.key
    """
    from volchart.cli.changing import interruptible
    from volchart.helm.registry import Access
    from volchart.publish.destination import Destination
    from volchart.publish.push import publish_stack
    from volchart.publish.signing import Keys

    if (username is not None) != password_stdin:
        raise typer.BadParameter("--username and --password-stdin go together")
    if username is not None and (not username or ":" in username):
        raise typer.BadParameter("give the user's name alone, and the password on stdin", param_hint="--username")
    if (cert_file is None) != (key_file is None):
        raise typer.BadParameter("--cert-file and --key-file go together")
    if plain_http and (ca_file or cert_file):
        raise typer.BadParameter("--plain-http uses no certificates: leave it out, or --ca-file and --cert-file")
    destination = Destination.parse(registry)
    stack = console.load(profile)
    access = Access(plain_http, ca_file, cert_file, key_file, username, _password() if password_stdin else "")
    keys = Keys(sign_key, verify_key)
    # A cancelled job must leave no temporary folder.
    with interruptible(), waiting("Publishing the charts"):
        charts = publish_stack(
            stack, destination, access, keys, shared_charts=shared_charts, dry_run=dry_run, progress=console.progress
        )
    if output is Format.json:
        rows = list(map(console.as_json, charts))
        console.print_json({"profile": stack.profile.name, "charts": rows})
        return
    print_table(
        ("REPOSITORY", "VERSION", "STATUS", "SIGNATURE", "DIGEST"),
        ((each.repository, each.version, each.status, each.signature or "-", each.digest or "-") for each in charts),
    )


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, err=True))
    # Some registries take a whole JSON key as the password, so only the final line ending is removed.
    password = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace").removesuffix("\n").removesuffix("\r")
    if not password:
        raise VolchartError("--password-stdin read an empty password", "check the variable or file that feeds it")
    return password
