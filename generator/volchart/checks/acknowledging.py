"""The warnings that a profile accepts with `acknowledge`. Errors cannot be accepted."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Literal, get_args

from volchart.checks.rules import RULES, Rule
from volchart.errors import Finding, closest

# The codes of the warnings that `gitops` gives about the change from one commit to the next.
HazardCode = Literal[
    "uninstall",
    "left-behind",
    "hand-over",
    "name-handover",
    "immutable",
    "unknown",
    "bootstrap",
    "engine-version",
    "publish",
    "held",
]


def _may_warn(rule: Rule) -> bool:
    """`validate` and `plan` show an error as a warning if it is harmless, or if the cluster has the fault already."""
    if rule.severity != "error":
        return rule.severity == "warning"
    in_validate_or_plan = bool({"validate", "plan"}.intersection(rule.commands))
    return in_validate_or_plan and ("doctor" in rule.commands or not rule.blocking)


_CODES = {
    **{code: code for code in get_args(HazardCode)},
    **{name: rule.code for rule in filter(_may_warn, Rule) for name in (rule.code, rule.plan_code)},
}


def codes_of(names: Iterable[str]) -> frozenset[str]:
    """Accepts both a rule's code and the other name that the rule has in a plan."""
    return frozenset(_CODES[name] for name in names if name in _CODES)


def refusal_of(name: str) -> tuple[str, str] | None:
    """Why a profile cannot acknowledge this name, and a hint. None if it can."""
    if name in _CODES:
        return None
    if rule := next((each for each in Rule if name in (each.code, each.plan_code)), None):
        if rule.severity == "note":
            return "is a note, which fails nothing", "remove it"
        return "is an error, and only a warning can be acknowledged", "remove it, and fix what it reports"
    match = closest(name, _CODES)
    return "is not the code of a warning", f'did you mean "{match}"?' if match else "each warning ends in its [code]"


def unacknowledged(findings: Iterable[Finding], codes: Collection[str]) -> Iterator[Finding]:
    for finding in findings:
        if finding.rule not in codes:
            yield finding
        elif not _is_warning(finding):
            hint = "; ".join(filter(None, [finding.hint, "as an error, it cannot be acknowledged"]))
            yield replace(finding, hint=hint)


def _is_warning(finding: Finding) -> bool:
    """A harmless case of an obstacle, such as a leak in a scheduler that no profile manages, counts as a warning."""
    return finding.severity == "warning" or (RULES[finding.rule].blocking and not finding.blocking)
