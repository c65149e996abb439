"""The errors that users see. Any other exception that reaches a user is a bug."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
KeyPath = tuple[str | int, ...]

MOST_GUESSES = 20  # suggestions for one list of names, because each "did you mean" searches the whole list


class VolchartError(Exception):
    """A failure. `message` says what went wrong, and `hint` says what to do about it."""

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


NOWHERE = Location("")


class Edit(NamedTuple):
    """Sets the field at `path`. The value is copied from `source` if that is given, and `move` removes the source."""

    path: KeyPath
    value: str
    source: KeyPath = ()
    move: bool = False


@dataclass(frozen=True, order=True)
class Finding:
    """One thing that is wrong, or worth knowing, in a file, a cluster or a plan."""

    location: Location  # NOWHERE until it is traced to a line of a file
    message: str
    hint: str = ""
    severity: Severity = "error"
    rule: str = ""  # a public name, on which scripts may rely
    subject: str = ""  # as in `Deployment data/web`
    path: KeyPath = ()  # the key to change, in a workload or a profile
    profile: str = ""  # the profile to change, if that fixes the problem
    commands: tuple[str, ...] = ()  # ready for a shell
    edits: tuple[Edit, ...] = ()  # the repair, if only one makes sense
    blocking: bool = False  # whether a profile or a change that causes it is refused
    factors: frozenset[str] = frozenset()  # its causes; if a change adds a cause, the finding counts as new

    def __str__(self) -> str:
        text = f"{self.message}; {self.hint}" if self.hint else self.message
        return f"{self.location}: {text}" if self.location.file else text


def error(path: KeyPath, message: str, hint: str = "") -> Finding:
    """An error at a key of a profile. The loader adds the file and line. For a warning, use `Rule.at`."""
    return Finding(NOWHERE, message, hint, path=path)


class InputError(VolchartError):
    """Every problem found in the input, in file order."""

    def __init__(self, problems: Iterable[Finding]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__("\n".join(map(str, self.problems)))


def raise_errors(problems: Iterable[Finding]) -> tuple[Finding, ...]:
    """Raise if any problem is an error; otherwise return the warnings."""
    found = tuple(sorted(set(problems)))
    if any(problem.severity == "error" for problem in found):
        raise InputError(found)
    return found


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word[:200].lower(), by_lower_case, n=1, cutoff=0.65)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the closest choice. If none is close, returns `otherwise`, or else lists the choices."""
    accepted = sorted(choices)
    if match := closest(word, accepted):
        return f'did you mean "{match}"?'
    return otherwise or (f"use one of: {', '.join(accepted)}" if accepted else "")
