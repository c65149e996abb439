"""What `apply`, `rollback` and `uninstall` share: their options, and what they show and ask."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.spinner import paused, waiting

if TYPE_CHECKING:
    from volchart.deploy.lock import Lock
    from volchart.deploy.plan.plan import Plan
    from volchart.deploy.session import Session

PruneOption = Annotated[bool, typer.Option("--prune", help="Uninstall the releases that are no longer in the profile.")]
TakeOverOption = Annotated[
    list[str] | None,
    typer.Option(
        "--take-over",
        metavar="NAME",
        help="Let this profile take a release or queue that has another owner. You can repeat this.",
    ),
]
ForceQueueOption = Annotated[
    list[str] | None,
    typer.Option(
        "--force-queue",
        metavar="NAME",
        help="Move or remove this queue even if it has unfinished jobs. You can repeat this.",
    ),
]
FullOption = Annotated[
    bool, typer.Option("--full", help="Show every object and every field of the plan, with nothing shortened.")
]
TimeoutOption = Annotated[
    int, typer.Option("--timeout", metavar="SECONDS", min=1, help="Give up if any one wait takes longer than this.")
]

DEFAULT_TIMEOUT = 300
PLANNING = "Comparing with the cluster"
WAITING = "Waiting for the cluster"


@contextmanager
def interruptible() -> Iterator[None]:
    """Treats a cancelled CI job or a closed terminal like Ctrl-C, so that Helm is stopped and the lock is released."""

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
def change_releases(
    session: "Session", command: str, planner: Callable[[], "Plan"], *, yes: bool, wait: bool, timeout: int, full: bool
) -> "Plan":
    from volchart.cli.plan_view import print_plan
    from volchart.deploy.apply.applying import apply_plan
    from volchart.deploy.plan.planning import is_current
    from volchart.deploy.protocol import Steps, carry_out

    @paused()
    def approve(plan: "Plan") -> bool:
        print_plan(plan, full=full, notes=plan.changed)
        plan.raise_obstacles()
        if plan.changed:
            console.confirm(f"{command.capitalize()} {plan.profile} in {plan.context or plan.server}?", yes)
        return plan.changed

    def reconsider(plan: "Plan") -> None:
        console.note("the cluster has changed, and so has the plan")
        approve(plan)

    def act(plan: "Plan", lock: "Lock | None") -> None:
        with waiting("Changing the cluster" if lock else "Checking that the releases are ready"):
            apply_plan(session, plan, lock, wait=wait, timeout=timeout, progress=console.progress)

    steps = Steps(
        plan=waiting(PLANNING)(planner),
        approve=approve,
        essence=lambda plan: (plan.releases, plan.released_queues, plan.queue_steps, plan.obstacles),
        reconsider=reconsider,
        act=act,
        is_current=partial(is_current, session.kube),
    )
    with waiting(WAITING):
        plan = carry_out(session.kube, command, steps, console.progress)
    if not plan.changed:
        act(plan, None)  # with nothing to change, this only waits for the releases to be ready
    return plan
