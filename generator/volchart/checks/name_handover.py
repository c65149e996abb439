"""Changes during whose rollout two schedulers would share a name, while one of them still sees every queue."""

from collections.abc import Iterator

from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState
from volchart.wording import quoted


def name_handovers(old: ClusterState, new: ClusterState) -> Iterator[Finding]:
    """GitOps tools roll releases out in no fixed order, so any pod of `old` can run beside any pod of `new`."""
    running = {each.scheduler_name: each for each in old.schedulers if each.replicas}
    changing = [each for each in new.schedulers if each.replicas and _differs(running.get(each.scheduler_name), each)]
    for name, before in running.items():
        rivals = {
            after.scheduler_name: shared
            for after in changing
            if after.scheduler_name != name and (shared := after.clashing_names(before))
        }
        if rivals:
            yield _handover(before, list(rivals), sorted({each for shared in rivals.values() for each in shared}))


def _differs(before: Scheduler | None, after: Scheduler) -> bool:
    return not before or (before.scheduler_names, before.private) != (after.scheduler_names, after.private)


def _handover(before: Scheduler, rivals: list[str], names: list[str]) -> Finding:
    own = before.scheduler_name
    if before.private:
        message = (
            f'{quoted(rivals)} would see every queue while the old pod of "{own}" still answers to {quoted(names)}'
        )
        first = f'take that name from "{own}" alone, and keep `ownership.view: private`'
    else:
        message = (
            f'{quoted(rivals)} would answer to {quoted(names)} while the old pod of "{own}" still sees every queue'
        )
        first = f'set `ownership.view: private` on "{own}" alone' if before.volcano else f'remove "{own}" alone'
    hint = f"`volchart apply` avoids this by itself; with any other tool, make two changes: first {first}"
    return Rule.NAME_HANDOVER.about(f"scheduler {own}", f"{message}, so both could bind one pod", Remedy(hint))
