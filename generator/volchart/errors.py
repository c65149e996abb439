"""The errors that users see. Anything else that reaches them is a bug."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Literal

Severity = Literal["error", "warning"]


class VolchartError(Exception):
    """A failure with a cause and, where there is one, a way out."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


@dataclass(frozen=True, order=True)
class Location:
    """A place in a user's file. `line` counts from 1, and is 0 for the file as a whole."""

    file: str
    line: int = 0
    key: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.key}" if self.key else place


@dataclass(frozen=True, order=True)
class Problem:
    """One thing that is wrong in a user's file."""

    location: Location
    message: str
    hint: str = ""
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" + (f"; {self.hint}" if self.hint else "")

    def as_data(self) -> dict[str, object]:
        return {**asdict(self.location), "severity": self.severity, "message": self.message, "hint": self.hint}


class InputError(VolchartError):
    """Every problem found in the input, in file order."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__("\n".join(map(str, self.problems)))


def raise_errors(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Raise if any problem is an error; otherwise return the warnings."""
    found = tuple(sorted(set(problems)))
    if any(problem.severity == "error" for problem in found):
        raise InputError(found)
    return found


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word[:200].lower(), by_lower_case, n=1, cutoff=0.65)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint for a word that is not among the choices."""
    accepted = sorted(choices)
    if match := closest(word, accepted):
        return f'did you mean "{match}"?'
    return f"use one of: {', '.join(accepted)}" if accepted else ""
