"""The warnings that a profile accepts. An error is never one of them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Literal, get_args

from volchart.checks.rules import RULES, Rule
from volchart.errors import Finding, closest

# What `gitops` says of the step from one commit to the next.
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
    """`validate` and `plan` only warn of an error that does no harm, and of an obstacle that a cluster has already."""
    if rule.severity != "error":
        return rule.severity == "warning"
    in_verdicts = bool({"validate", "plan"}.intersection(rule.commands))
    return in_verdicts and ("doctor" in rule.commands or not rule.blocking)


_CODES = {
    **{code: code for code in get_args(HazardCode)},
    **{name: rule.code for rule in filter(_may_warn, Rule) for name in (rule.code, rule.plan_code)},
}


def codes_of(names: Iterable[str]) -> frozenset[str]:
    """A name is a rule's code, or the one that the rule has in a plan."""
    return frozenset(_CODES[name] for name in names if name in _CODES)


def refusal_of(name: str) -> tuple[str, str] | None:
    """Why a profile cannot acknowledge this, and the way out."""
    if name in _CODES:
        return None
    if rule := next((each for each in Rule if name in (each.code, each.plan_code)), None):
        if rule.severity == "note":
            return "is a note, which fails nothing", "remove it"
        return "is an error, and only a warning can be acknowledged", "remove it, and mend what it reports"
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
    """A lesser case of an obstacle, such as a leak in someone else's scheduler, is a warning wherever it can refuse."""
    return finding.severity == "warning" or (RULES[finding.rule].blocking and not finding.blocking)
