"""What `verify` found."""

from dataclasses import dataclass
from typing import Literal

from volchart.errors import Finding

# `full` means that the scheduler responds, but there was no room to run the test.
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
