"""`volchart status`"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting
from volchart.cli.tables import print_table
from volchart.wording import listed

if TYPE_CHECKING:
    from volchart.diagnose.queue_status import QueueStatus
    from volchart.diagnose.status import ReleaseStatus, SchedulerStatus, Status
    from volchart.model.teams import Team


def command(
    profile: ProfileArgument,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit with 1 unless every release is healthy and every scheduler has a leader."),
    ] = False,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Show the state of a profile's releases, schedulers and queues.

    It shows whether each release is healthy, which pod leads each scheduler, and how much each queue uses. It also
    works if Argo CD or Flux installed the charts, and it says which releases are older than the versions in the
    profile's lock file.

    \b
    Examples:
      volchart status volchart.yaml
      volchart status volchart.yaml --check
    """
    from volchart.diagnose.status import read_status
    from volchart.kube.client import connect
    from volchart.releases.stack import load_stack

    stack = load_stack(profile)
    kube = connect(kubeconfig, context, waiting)
    with waiting("Reading the cluster"):
        status = read_status(kube, stack)
    if output == Format.json:
        console.print_json(console.as_json(status))
    else:
        _print(status)
    if check and not status.healthy:
        raise typer.Exit(1)


def _print(status: "Status") -> None:
    console.paragraph(f"Profile {status.profile} in {status.context or status.server}")
    _table(
        ("RELEASE", "NAMESPACE", "HEALTH", "READY", "REVISION", "CHART", "MANAGED-BY"),
        map(_release_row, status.releases),
    )
    _table(
        ("SCHEDULER", "ENGINE", "ROLE", "VIEW", "LEADER"),
        map(_scheduler_row, status.schedulers),
    )
    if any(len(each.names) > 1 or each.dedicated for each in status.schedulers):
        _table(("SCHEDULER", "ANSWERS-TO", "DISPATCH", "POOL", "DEDICATED"), map(_reach_row, status.schedulers))
    _table(("TEAM", "SCHEDULER", "CAPTURE", "PLACED", "NAMESPACES", "QUEUES"), map(_team_row, status.teams))
    _table(
        ("QUEUE", "OWNER", "PROFILE", "STATE", "RUNNING-PODS", "PENDING-PODS", "WAITING-GROUPS", "USED/CAPABILITY"),
        map(_queue_row, status.queues),
    )
    for release in status.releases:
        for problem in filter(None, (*release.problems, release.behind)):
            console.warn(f"{release.name}: {problem}")
    for queue in (each for each in status.queues if each.declared_state == "closed" and each.state == "Open"):
        by_apply = queue.profile == status.profile and any(each.managed_by == "volchart" for each in status.releases)
        drained = "is drained, and " + ("`volchart apply` closes it" if by_apply else "goes on refusing new work")
        news = f"still has {listed(queue.draining)}" if queue.draining else drained
        console.note(f'the queue "{queue.name}" {news}')
    for note in status.notes:
        console.note(note)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if filled := [[cell or "-" for cell in row] for row in rows]:
        console.out()
        print_table(header, filled)


def _release_row(release: "ReleaseStatus") -> Sequence[object]:
    ready = release.replicas and f"{release.ready}/{release.replicas}"
    health = "behind" if release.behind and release.health == "healthy" else release.health
    return release.name, release.namespace, health, ready, release.revision, release.version, release.managed_by


def _scheduler_row(scheduler: "SchedulerStatus") -> Sequence[object]:
    leader = scheduler.leader or ("none" if scheduler.leader_election else "no-election")
    return scheduler.name, scheduler.engine, "primary" if scheduler.primary else "secondary", scheduler.view, leader


def _reach_row(scheduler: "SchedulerStatus") -> Sequence[object]:
    pool = tuple(filter(None, scheduler.pool.split(" or ")))
    return scheduler.name, tuple(scheduler.names), scheduler.dispatch, pool, "yes" if scheduler.dedicated else "no"


def _team_row(team: "Team") -> Sequence[object]:
    capture, placed = "all" if team.captures_all else "volcano", "yes" if team.placed else "no"
    return team.name, team.scheduler, capture, placed, team.namespaces, team.usable_queues


def _queue_row(queue: "QueueStatus") -> Sequence[object]:
    counts = map(str, (queue.running_pods, queue.pending_pods, queue.waiting_groups))
    use = tuple(
        f"{name}={queue.used.get(name, '0')}" + (f"/{queue.capability[name]}" if name in queue.capability else "")
        for name in sorted({*queue.used, *queue.capability})
    )
    return queue.name, queue.owner, queue.profile, _state(queue), *counts, use


def _state(queue: "QueueStatus") -> str:
    if queue.declared_state.endswith("closed") and queue.state == "Open":
        return "Draining" if queue.draining else "Drained"
    return queue.state
