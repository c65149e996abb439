"""volchart doctor"""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, complete_profile

if TYPE_CHECKING:
    from volchart.diagnose.findings import Finding, Remedy

_MOST_PER_RULE = 10


def command(
    profile: Annotated[
        str | None,
        typer.Argument(
            metavar="PROFILE", help="With it, advice names the line to change.", autocompletion=complete_profile
        ),
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option("--ignore", metavar="RULE", help="A rule to skip.")] = None,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Find what is wrong in a live Volcano cluster, whoever installed it.

    It changes nothing, and exits with 1 on a finding.

    \b
    Examples:
      volchart doctor
      volchart doctor volchart.yaml --ignore pools-overlap
    """
    from volchart.cluster.wording import counted, listed
    from volchart.diagnose.doctor import examine
    from volchart.kube.client import connect
    from volchart.profile.load import load_profile
    from volchart.workloads.rules import rules_named

    loaded, ignored = load_profile(profile) if profile else None, rules_named(ignore or [])
    checkup = examine(connect(kubeconfig, context), loaded, ignored)
    findings = [finding.aimed_at(kubeconfig, context) for finding in checkup.findings]
    if output is Format.json:
        found = [finding.to_json() for finding in findings]
        console.print_json({"schedulers": checkup.schedulers, "findings": found, "unread": checkup.unread})
    else:
        _print_findings(findings)
        console.progress(
            f"{counted(len(checkup.schedulers), 'scheduler')}: {counted(len(checkup.findings), 'finding')}"
        )
    if checkup.unread:
        console.warn(f"some checks were skipped, as you may not read {listed(checkup.unread, 20)}")
    if checkup.findings:
        raise typer.Exit(1)


def _print_findings(findings: "list[Finding]") -> None:
    shown: Counter[str] = Counter()
    for finding in findings:
        shown[str(finding.rule)] += 1
        if shown[str(finding.rule)] <= _MOST_PER_RULE:
            severity = finding.rule.severity
            label = typer.style(severity, fg="red" if severity == "error" else "yellow", bold=True)
            console.out(f"{label}: {finding.subject}: {finding.message} [{finding.rule}]")
            print_remedy(finding.remedy)
    for rule, count in shown.items():
        if count > _MOST_PER_RULE:
            console.out(f"and {count - _MOST_PER_RULE} more of [{rule}]; -o json lists them all")


def print_remedy(remedy: "Remedy") -> None:
    console.out(f"    {remedy.location}: {remedy.hint}" if remedy.location else f"    {remedy.hint}")
    for line in remedy.commands:
        console.out(f"    $ {line}")
