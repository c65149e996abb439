"""How every command changes a cluster: plan, ask, lock, plan again, act."""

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
    """What is particular to one command."""

    plan: Callable[[], Planned]
    approve: Callable[[Planned], bool]  # shows it and asks; False if there is nothing to do. Raises on a refusal
    essence: Callable[[Planned], object]  # what the user agreed to
    reconsider: Callable[[Planned], object]  # for a plan that is no longer the one agreed to. Raises on a refusal
    act: Callable[[Planned, Lock], None]
    is_current: Callable[[Planned], bool] = lambda _: False  # a cheap test that spares a fresh plan its second reading


def carry_out(kube: Kube, command: str, steps: Steps[Planned], progress: Progress) -> Planned:
    planned = steps.plan()
    made = time.monotonic()
    if not steps.approve(planned):
        return planned
    with cluster_lock(kube, command, progress) as lock:
        # The cluster may have moved on while the question stood, or while another run held the lock.
        if time.monotonic() - made > _FRESH_SECONDS or not steps.is_current(planned):
            agreed, planned = planned, steps.plan()
            if steps.essence(planned) != steps.essence(agreed):
                steps.reconsider(planned)
        steps.act(planned, lock)
    return planned
