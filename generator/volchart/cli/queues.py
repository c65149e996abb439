"""`volchart queues`."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.help_text import Command
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, ProfileArgument
from volchart.cli.spinner import waiting
from volchart.cli.tables import print_table
from volchart.errors import Finding, InputError, VolchartError
from volchart.wording import counted, listed

if TYPE_CHECKING:
    from volchart.adopt.queue_import import QueueImport

_HELP = """Bring a cluster's queues into a profile.

\b
Example:
  volchart queues import volchart.yaml
"""
command = typer.Typer(help=_HELP, no_args_is_help=True, rich_markup_mode=None)

_NAMES_HELP = "Import these queues and their ancestors. The default is every queue that has no other owner."
_SCHEDULER_HELP = "Put the queues under this scheduler. The default is the scheduler that serves each one now."


@command.command("import", cls=Command)
def import_queues(
    profile: ProfileArgument,
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help=_NAMES_HELP)] = None,
    scheduler: Annotated[str, typer.Option(metavar="NAME", help=_SCHEDULER_HELP, show_default=False)] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the edit, and write nothing.")] = False,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Add the cluster's existing queues to a profile.

    It copies each queue's settings into the profile, and keeps the file's comments and layout. It changes nothing in
    the cluster; the next `apply` takes the queues over. If a profile cannot hold one of the queues, it says why and
    writes nothing.

    \b
    Examples:
      volchart queues import volchart.yaml --dry-run
      volchart queues import volchart.yaml etl reports
    """
    from volchart.adopt.queue_import import editable_path, plan_import
    from volchart.cli.findings_view import FINDING_DELIVERER
    from volchart.files.reading import read_bytes
    from volchart.kube.client import connect
    from volchart.live.delivery import deliverer_of
    from volchart.profile.layers import MAX_PROFILE_BYTES
    from volchart.profile.load import load_profile

    loaded = load_profile(profile)
    path = editable_path(loaded)
    content = read_bytes(path, MAX_PROFILE_BYTES)
    report: dict[str, object] = {"profile": loaded.profile.name, "file": str(path), "changed": False}
    report |= {"imported": [], "skipped": [], "warnings": [], "problems": []}
    kube = connect(kubeconfig, context, waiting)
    try:
        with waiting("Reading the queues"):
            planned = plan_import(kube, loaded, content, names or (), scheduler)
    except InputError as failure:
        if output is Format.json:
            console.print_json(report | {"problems": list(map(_finding_json, failure.problems))})
            raise typer.Exit(1) from None
        console.report(failure.problems)
        raise VolchartError("nothing was written", "fix the errors above, or name only the other queues") from None
    changed = not dry_run and planned.save()
    if output is Format.json:
        console.print_json(report | {"changed": changed} | _as_json(planned))
    else:
        with waiting(FINDING_DELIVERER):
            by_gitops = deliverer_of(kube, loaded.profile.name).is_gitops
        _print(planned, dry_run, by_gitops)


def _as_json(planned: "QueueImport") -> dict[str, object]:
    return {
        "imported": [
            {"name": each.name, "scheduler": each.scheduler, "moves": each.moves, "entry": each.entry}
            for each in planned.choice.imported
        ],
        "skipped": [{"name": name, "reason": reason} for name, reason in planned.choice.skipped.items()],
        "warnings": list(map(_finding_json, planned.warnings)),
    }


def _finding_json(finding: Finding) -> dict[str, object]:
    queue = finding.subject if finding.location.file == f"Queue {finding.subject}" else None
    return {
        "queue": queue,
        "key": finding.location.key,
        "message": finding.message,
        "hint": finding.hint,
        "rule": finding.rule,
    }


def _print(planned: "QueueImport", dry_run: bool, by_gitops: bool) -> None:
    from difflib import unified_diff

    from volchart.files.loader import decode

    imported, file = planned.choice.imported, str(planned.path)
    if dry_run:
        before, after = (decode(each, file).splitlines() for each in (planned.before, planned.after))
        for line in unified_diff(before, after, file, file, n=2, lineterm=""):
            console.out(line, {"+": "green", "-": "red"}.get(line[0]))
    elif imported:
        rows = ((each.name, each.scheduler, each.entry.get("parent", "-")) for each in imported)
        print_table(("QUEUE", "SCHEDULER", "PARENT"), rows)
    for name, reason in planned.choice.skipped.items():
        console.note(f'"{name}" is left out: it {reason}')
    console.report(planned.warnings)
    if moving := [each.name for each in imported if each.moves]:
        flags = " ".join(f"--take-over {name}" for name in moving)
        commands = "`plan --gitops`" if by_gitops else "`plan` and `apply`"
        console.note(f"another scheduler serves {listed(moving)} now, so pass {flags} to {commands}")
    if not imported:
        console.progress("There is no queue to import.")
    elif dry_run:
        console.progress(f"{file} would declare {counted(len(imported), 'more queue')}.")
    else:
        plan = shlex.join(["volchart", "plan", file, *["--gitops"] * by_gitops])
        console.progress(f"{file} declares {counted(len(imported), 'more queue')}.\nNext: {plan}")
