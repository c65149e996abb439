"""The list of checks. Each check names the kind of state that it needs, and runs in every command that has it."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from volchart.errors import Finding
from volchart.model.state import ClusterState

State = TypeVar("State", bound=ClusterState)
Check = Callable[[State], Iterable[Finding]]

CHECKS: list[tuple[type[ClusterState], Check[Any]]] = []


def check(needs: type[State]) -> Callable[[Check[State]], Check[State]]:
    def register(function: Check[State]) -> Check[State]:
        CHECKS.append((needs, function))
        return function

    return register
