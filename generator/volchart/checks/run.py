"""Runs every check for which a state has the data."""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from volchart import checks
from volchart.checks.registry import CHECKS
from volchart.checks.rules import RULES
from volchart.errors import Finding
from volchart.model.state import ClusterState, PlannedState

for _module in iter_modules(checks.__path__):  # importing a module registers its checks
    import_module(f"{checks.__name__}.{_module.name}")

_ORDER = {code: position for position, code in enumerate(RULES)}


def run_checks(state: ClusterState) -> list[Finding]:
    """The findings are in the order of the table of rules."""
    found = (finding for needs, function in CHECKS if isinstance(state, needs) for finding in function(state))
    return sorted(dict.fromkeys(found), key=lambda finding: _ORDER[finding.rule])


def judge_change(state: PlannedState) -> list[Finding]:
    """A fault that the cluster has already does not block a change that leaves it no worse."""
    old: dict[tuple[str, str], frozenset[str]] = {}
    for finding in (each for needs, function in CHECKS if needs is ClusterState for each in function(state.before)):
        old[finding.rule, finding.subject] = old.get((finding.rule, finding.subject), frozenset()) | finding.factors

    def is_old(finding: Finding) -> bool:
        return (finding.rule, finding.subject) in old and finding.factors <= old[finding.rule, finding.subject]

    return [replace(each, blocking=False) if is_old(each) else each for each in run_checks(state)]


def as_verdict(finding: Finding) -> Finding:
    """For commands that can refuse a change: a finding is an error only if it blocks the change."""
    return replace(
        finding, severity="error" if finding.blocking else "note" if finding.severity == "note" else "warning"
    )
