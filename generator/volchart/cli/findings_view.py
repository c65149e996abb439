"""Shows what `doctor` and `why` found in a cluster, with commands that are ready to run."""

import shlex
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

from volchart.cli import console
from volchart.cli.spinner import waiting
from volchart.errors import Finding
from volchart.kube.client import Kube
from volchart.live.delivery import deliverer_of
from volchart.model.delivery import Deliverer
from volchart.profile.load import LoadedProfile
from volchart.releases.cluster_checks import located

FINDING_DELIVERER = "Finding out which tool installed the profile"


def next_steps(
    kube: Kube, loaded: LoadedProfile | None, kubeconfig: Path | None, context: str | None
) -> Callable[[Finding], Finding]:
    """Returns a function that adds the cluster's flags to a finding's commands, and the profile's line if known."""
    deliverer = cache(waiting(FINDING_DELIVERER)(partial(deliverer_of, kube)))
    flags = [f"--{name}={value}" for name, value in (("kubeconfig", kubeconfig), ("context", context)) if value]

    def with_next_steps(finding: Finding) -> Finding:
        if finding.profile:
            known = loaded if loaded and loaded.profile.name == finding.profile else None
            finding = _through_profile(finding, known, deliverer(finding.profile))
        return replace(finding, commands=tuple(f"{line} {shlex.join(flags)}".rstrip() for line in finding.commands))

    return with_next_steps


def _through_profile(finding: Finding, loaded: LoadedProfile | None, deliverer: Deliverer) -> Finding:
    if deliverer is Deliverer.APPLY:
        command = shlex.join(["volchart", "apply", loaded.label if loaded else "PROFILE"])
        finding = replace(finding, commands=(*finding.commands, command))
    else:
        finding = replace(finding, hint=f"{finding.hint}; to do so, {deliverer.way}")
    if finding.path:
        finding = replace(finding, hint=f'in the profile "{finding.profile}", {finding.hint}')
    return located(finding, loaded) if loaded and finding.path else finding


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
    console.paragraph(f"{finding.location}: {finding.hint}" if finding.location.file else finding.hint, 4)
    for line in finding.commands:
        console.out(f"    $ {line}")
