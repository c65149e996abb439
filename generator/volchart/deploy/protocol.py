"""The steps of every command that changes a cluster: plan, ask, take the lock, plan again, and act."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from volchart.deploy.lock import Lock, cluster_lock
from volchart.deploy.session import Progress
from volchart.kube.client import Kube

Planned = TypeVar("Planned")

_FRESH_SECONDS = 3


@dataclass(frozen=True)
class Steps(Generic[Planned]):
    """The parts that differ from one command to another."""

    plan: Callable[[], Planned]
    approve: Callable[[Planned], bool]  # shows the plan and asks. False means nothing to do; a refusal raises
    essence: Callable[[Planned], object]  # the part of a plan that the user agrees to
    reconsider: Callable[[Planned], object]  # called if that part has changed since; a refusal raises
    act: Callable[[Planned, Lock], None]
    is_current: Callable[[Planned], bool] = lambda _: False  # a cheap check that lets a recent plan be used as it is


def carry_out(kube: Kube, command: str, steps: Steps[Planned], progress: Progress) -> Planned:
    planned = steps.plan()
    made = time.monotonic()
    if not steps.approve(planned):
        return planned
    with cluster_lock(kube, command, progress) as lock:
        # The cluster may have changed while the user was being asked, or while another run held the lock.
        if time.monotonic() - made > _FRESH_SECONDS or not steps.is_current(planned):
            agreed, planned = planned, steps.plan()
            if steps.essence(planned) != steps.essence(agreed):
                steps.reconsider(planned)
        steps.act(planned, lock)
    return planned
