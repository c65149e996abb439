"""What `verify` found."""

from dataclasses import dataclass
from typing import Literal

from volchart.errors import Finding

# `full`: the scheduler is at work, but there was no room in which to prove more.
Outcome = Literal["passed", "failed", "full", "skipped"]


@dataclass(frozen=True)
class Result:
    scheduler: str
    check: str
    outcome: Outcome
    message: str
    hint: str = ""
    rule: str = ""  # if one of the rules names the cause
    commands: tuple[str, ...] = ()

    @classmethod
    def of(cls, scheduler: str, check: str, cause: Finding, outcome: Outcome = "failed") -> "Result":
        return cls(scheduler, check, outcome, cause.message, cause.hint, cause.rule, cause.commands)


def verdict_of(results: list[Result]) -> Outcome:
    outcomes = {each.outcome for each in results}
    return "failed" if "failed" in outcomes else "full" if "full" in outcomes else "passed"
