"""`volchart lint`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.options import OUTPUT, IgnoreOption, ProfileArgument
from volchart.cli.spinner import waiting
from volchart.errors import Finding
from volchart.wording import counted

if TYPE_CHECKING:
    from volchart.workloads.lint import Report


class LintFormat(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"


def command(
    profile: ProfileArgument,
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Check these files and folders. Give - to read standard input.")
    ],
    fix: Annotated[
        bool,
        typer.Option(
            "--fix",
            help="Edit the files where there is only one right repair. Standard input is repaired to standard output.",
        ),
    ] = False,
    namespace: Annotated[
        str,
        typer.Option("--namespace", "-n", metavar="NAME", help="Assume this namespace for workloads that name none."),
    ] = "",
    others: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="PROFILE",
            help="Also count the schedulers and queues of this profile of the same cluster. You can repeat this.",
        ),
    ] = None,
    ignore: IgnoreOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Also report workloads that name no queue.")] = False,
    output: Annotated[LintFormat, OUTPUT] = LintFormat.text,
) -> None:
    """Check that workload manifests name the right scheduler and queue.

    It reads manifests such as Deployments and Volcano Jobs, and compares them with the profile. It finds mistakes that
    would leave pods pending, or put them in the wrong queue. No cluster is needed. The exit code is 1 if a problem
    remains.

    \b
    Examples:
      volchart lint volchart.yaml deploy/ --fix
      helm template web ./chart | volchart lint volchart.yaml - -n data
    """
    from volchart import __version__
    from volchart.checks.rules import Rule, rules_named
    from volchart.files.writing import write_file
    from volchart.profile.load import load_profile
    from volchart.releases.state import state_of, with_assumed_schedulers
    from volchart.workloads.inputs import find_inputs
    from volchart.workloads.lint import LintOptions, lint
    from volchart.workloads.sarif import sarif_log

    ignored = rules_named(ignore or [])
    profiles = [load_profile(each) for each in [profile, *(others or [])]]
    ignored |= {rule.code for rule in Rule if rule.severity == "warning"} & profiles[0].profile.acknowledged
    options = LintOptions(namespace, strict, ignored, fix)
    served = [name for each in profiles for name in each.profile.controller.scheduler_names]
    state = with_assumed_schedulers(state_of(profiles), served)
    inputs = find_inputs(paths, sys.stdin.buffer)
    piped = [each for each in inputs.files if fix and each.piped is not None]
    if piped and (len(piped) > 1 or output is not LintFormat.text):
        raise typer.BadParameter("--fix prints repaired stdin to stdout, which leaves no room for -o or a second pipe")
    with waiting("Checking the workloads"):
        report = lint(inputs.files, state, options)
    for file, content in report.repaired.items():
        if file.piped is None:
            write_file(Path(file.name), content)
    for file in piped:
        typer.echo(report.repaired.get(file) or file.read(), nl=False)
    for chart in inputs.charts:
        console.note(f"passed over the templates of {chart}; pipe `helm template` into `volchart lint PROFILE -`")
    for each in report.passed_over:
        console.note(f"{each.location.file}:{each.location.line}: passed over {each.subject}: {each.message}")
    for name in report.empty:
        console.note(f"{name} is empty")
    for name in sorted({*report.profiles} & {*paths} - {profile, *(others or [])}):
        console.note(f"{name} is a profile; to count its schedulers and queues, pass `--with {name}`")
    if output is LintFormat.sarif:
        console.print_json(sarif_log(report.findings, __version__))
    elif output is LintFormat.json:
        findings, fixed = (list(map(_as_json, group)) for group in (report.findings, report.fixed))
        passed_over = [
            {key: _as_json(each)[key] for key in ("file", "line", "field", "workload")} for each in report.passed_over
        ]
        counts = {"files": len(inputs.files), "workloads": report.workloads}
        console.print_json({**counts, "findings": findings, "fixed": fixed, "passedOver": passed_over})
    else:
        _print_text(report, len(inputs.files), on_stderr=bool(piped))
    if report.findings:
        raise typer.Exit(1)


def _print_text(report: "Report", files: int, *, on_stderr: bool) -> None:
    for finding in report.fixed:
        console.paragraph(_line(finding, "fixed"), label="fixed", err=on_stderr)
    for finding in report.findings:
        console.paragraph(_line(finding, finding.severity), label=finding.severity, err=on_stderr)
        if finding.hint:
            console.paragraph(finding.hint, 4, err=on_stderr)
    outcome = [counted(len(report.findings), "finding")]
    outcome += [f"{len(report.fixed)} fixed"] if report.fixed else []
    outcome += [f"{len(report.passed_over)} passed over"] if report.passed_over else []
    if fixable := sum(bool(finding.edits) for finding in report.findings):
        outcome.append(f"{fixable} that --fix repairs")
    console.progress(f"{counted(report.workloads, 'workload')} in {counted(files, 'file')}: {', '.join(outcome)}")


def _line(finding: Finding, label: str) -> str:
    place = finding.location.file + (f":{finding.location.line}" if finding.location.line else "")
    return ": ".join(filter(None, [place, label, finding.subject, finding.message])) + f" [{finding.rule}]"


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "file": finding.location.file,
        "line": finding.location.line,
        "field": finding.location.key,
        "workload": finding.subject,
        "message": finding.message,
        "hint": finding.hint,
        "fixable": bool(finding.edits),
    }
