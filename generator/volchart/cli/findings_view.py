"""What `doctor` and `why` found in a cluster, with a way out that is ready to follow."""

import shlex
from dataclasses import asdict, replace
from pathlib import Path

from volchart.cli import console
from volchart.errors import Finding
from volchart.profile.load import LoadedProfile
from volchart.releases.judging import located


def with_next_steps(
    finding: Finding, loaded: LoadedProfile | None, kubeconfig: Path | None, context: str | None
) -> Finding:
    """Its commands reach the cluster that was examined. With the user's profile, it also names the line to change."""
    commands = finding.commands
    if finding.profile:
        known = loaded if loaded and loaded.profile.name == finding.profile else None
        commands += (shlex.join(["volchart", "apply", known.label if known else "PROFILE"]),)
        if finding.path:
            finding = replace(finding, hint=f'in the profile "{finding.profile}", {finding.hint}')
            finding = located(finding, known) if known else finding
    flags = [f"--{name}={value}" for name, value in (("kubeconfig", kubeconfig), ("context", context)) if value]
    return replace(finding, commands=tuple(f"{line} {shlex.join(flags)}".rstrip() for line in commands))


def finding_json(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "object": finding.subject,
        "message": finding.message,
        "hint": finding.hint,
        "commands": list(finding.commands),
        "profile": asdict(finding.location) if finding.location.file else None,
    }


def print_way_out(finding: Finding) -> None:
    console.out(f"    {finding.location}: {finding.hint}" if finding.location.file else f"    {finding.hint}")
    for line in finding.commands:
        console.out(f"    $ {line}")
