"""Lint findings as SARIF 2.1.0, which code hosts show on the lines of a pull request."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from volchart.checks.rules import RULES, Rule
from volchart.errors import Finding


def sarif_log(findings: Sequence[Finding], version: str) -> dict[str, Any]:
    rules = [rule for rule in Rule if "lint" in rule.commands]
    described = [
        {"id": str(rule), "shortDescription": {"text": rule.summary}, "defaultConfiguration": {"level": rule.severity}}
        for rule in rules
    ]
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": rules.index(RULES[finding.rule]),
            "level": finding.severity,
            "message": {"text": _text(finding)},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": _uri(Path(finding.location.file))},
                        "region": {"startLine": finding.location.line or 1},
                    }
                }
            ],
        }
        for finding in findings
    ]
    driver = {"name": "volchart", "version": version, "rules": described}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _text(finding: Finding) -> str:
    subject = f"{finding.subject}: " if finding.subject else ""
    return subject + "; ".join(filter(None, [finding.message, finding.hint]))


def _uri(path: Path) -> str:
    """A relative URI if possible, because code hosts resolve it against the repository."""
    if path.is_absolute() and not path.is_relative_to(Path.cwd()):
        return path.as_uri()
    relative = path.relative_to(Path.cwd()) if path.is_absolute() else path
    return (Path("/") / relative).as_uri().removeprefix("file:///")
