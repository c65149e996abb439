"""`volchart doctor`"""

from collections import Counter
from typing import Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ContextOption, Format, IgnoreOption, KubeconfigOption, OutputOption, complete_profile
from volchart.cli.spinner import waiting
from volchart.errors import Finding
from volchart.wording import counted, listed

_MOST_PER_RULE = 10


def command(
    profile: Annotated[
        str | None,
        typer.Argument(
            metavar="PROFILE",
            help="If you give the cluster's profile, the advice names the line to change in it.",
            autocompletion=complete_profile,
        ),
    ] = None,
    ignore: IgnoreOption = None,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Find problems in a cluster that runs Volcano.

    It works however Volcano was installed, and it changes nothing. Each problem comes with a way to fix it. The exit
    code is 1 if it finds a problem.

    \b
    Examples:
      volchart doctor
      volchart doctor volchart.yaml --ignore pools-overlap
    """
    from volchart.checks.rules import rules_named
    from volchart.cli.findings_view import finding_json, next_steps
    from volchart.diagnose.doctor import examine
    from volchart.kube.client import connect
    from volchart.profile.load import load_profile

    loaded, ignored = load_profile(profile) if profile else None, rules_named(ignore or [])
    kube = connect(kubeconfig, context, waiting)
    with waiting("Examining the cluster"):
        checkup = examine(kube, loaded, ignored)
    findings = list(map(next_steps(kube, loaded, kubeconfig, context), checkup.findings))
    if output is Format.json:
        found = list(map(finding_json, findings))
        console.print_json({"schedulers": checkup.schedulers, "findings": found, "unread": checkup.unread})
    else:
        _print_findings(findings)
        console.progress(f"{counted(len(checkup.schedulers), 'scheduler')}: {counted(len(findings), 'finding')}")
    for note in checkup.notes:
        console.note(note)
    if checkup.unread:
        console.warn(f"some checks were skipped, as you may not read {listed(checkup.unread, 20)}")
    if checkup.findings:
        raise typer.Exit(1)


def _print_findings(findings: list[Finding]) -> None:
    from volchart.cli.findings_view import print_way_out

    shown: Counter[str] = Counter()
    for finding in findings:
        shown[finding.rule] += 1
        if shown[finding.rule] <= _MOST_PER_RULE:
            line = f"{finding.severity}: {finding.subject}: {finding.message} [{finding.rule}]"
            console.paragraph(line, label=finding.severity)
            print_way_out(finding)
    for rule, count in shown.items():
        if count > _MOST_PER_RULE:
            console.paragraph(f"and {count - _MOST_PER_RULE} more of [{rule}]; -o json lists them all")
