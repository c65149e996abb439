"""What `apply`, `rollback` and `uninstall` share: show the plan, ask, lock, and carry it out."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console

if TYPE_CHECKING:
    from volchart.cluster.plan import Plan
    from volchart.cluster.session import Session

PruneOption = Annotated[bool, typer.Option("--prune", help="Uninstall releases that are no longer in the profile.")]
TakeOverOption = Annotated[
    list[str] | None,
    typer.Option(
        "--take-over", metavar="NAME", help="Make another owner's release or queue this profile's. Repeatable."
    ),
]
ForceQueueOption = Annotated[
    list[str] | None,
    typer.Option(
        "--force-queue", metavar="NAME", help="Move or drop this queue although it has live work. Repeatable."
    ),
]
TimeoutOption = Annotated[int, typer.Option("--timeout", metavar="SECONDS", min=1, help="The limit for each wait.")]

DEFAULT_TIMEOUT = 300
_FRESH_SECONDS = 3


@contextmanager
def interruptible() -> Iterator[None]:
    """A cancelled CI job or a closed terminal cleans up as Ctrl-C does: Helm is stopped and the lock is freed."""

    def stop(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    numbers = [number for name in ("SIGTERM", "SIGHUP") if (number := getattr(signal, name, None))]
    before = {number: signal.signal(number, stop) for number in numbers if signal.getsignal(number) == signal.SIG_DFL}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@interruptible()
def carry_out(
    session: "Session", command: str, planner: Callable[[], "Plan"], *, yes: bool, wait: bool, timeout: int
) -> "Plan":
    from volchart.cluster.applying import apply_plan
    from volchart.cluster.lock import cluster_lock
    from volchart.cluster.planning import is_current

    plan = planner()
    planned = time.monotonic()
    _approve(plan, command, yes)
    if not plan.changed:
        apply_plan(session, plan, None, wait=wait, timeout=timeout, progress=console.progress)
        return plan
    with cluster_lock(session.kube, command, console.progress) as lock:
        # The cluster may have moved on while the question stood, or while another run held the lock.
        if time.monotonic() - planned > _FRESH_SECONDS or not is_current(session.kube, plan):
            shown, plan = plan, planner()
            if (plan.releases, plan.released_queues, plan.obstacles) != (shown.releases, shown.released_queues, ()):
                console.note("the cluster has changed, and so has the plan")
                _approve(plan, command, yes)
        apply_plan(session, plan, lock, wait=wait, timeout=timeout, progress=console.progress)
    return plan


def _approve(plan: "Plan", command: str, yes: bool) -> None:
    from volchart.cli.plan_view import print_plan

    print_plan(plan, notes=plan.changed)
    plan.raise_obstacles()
    if plan.changed:
        console.confirm(f"{command.capitalize()} {plan.profile} in {plan.context or plan.server}?", yes)
