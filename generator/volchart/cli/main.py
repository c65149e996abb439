"""The `volchart` program: its commands, and the one place that turns errors into exit codes."""

import gc
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from volchart import __version__
from volchart.cli import console
from volchart.cli.help_text import Command
from volchart.errors import InputError, VolchartError
from volchart.wording import printable

# Each name is a module beside this one, whose `command` is a function or a group.
_COMMANDS = (
    *("init", "validate", "show", "render", "crds", "images", "monitoring", "schema", "diff"),
    *("plan", "apply", "verify", "status", "history", "rollback", "uninstall", "adopt", "queues"),
    *("lint", "doctor", "why", "usage"),
    *("bump", "package", "publish", "gitops"),
)


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        """typer would list the groups `crds` and `queues` last."""
        return list(_COMMANDS)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.BadParameter as mistake:  # typer keeps pydantic's prefix in the message
            mistake.message = printable(mistake.message.removeprefix("Value error, "))
            raise


app = typer.Typer(
    cls=_Commands,
    name="volchart",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        console.out(f"volchart {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Generate and manage Helm charts for the Volcano batch scheduler.

    You describe a cluster's schedulers, queues and teams in one YAML file, called a profile. volchart turns the profile
    into separate Helm releases: one for Volcano's CRDs, one for its controller and admission webhooks, and one for each
    scheduler. Run `volchart COMMAND --help` to learn about a command.

    \b
    Examples:
      volchart init
      volchart render volchart.yaml
      volchart plan volchart.yaml
    """


for _name in _COMMANDS:
    _command = import_module(f"volchart.cli.{_name}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name, cls=Command, short_help=str(_command.__doc__).partition("\n")[0])(_command)


def run(args: list[str]) -> int:
    """Runs one command line and returns its exit code."""
    try:
        app(args, prog_name="volchart")
    except SystemExit as stop:
        return int(stop.code or 0)
    except InputError as failure:
        console.report(failure.problems)
        return 1
    except VolchartError as failure:
        console.error(str(failure))
        return 1
    except OSError as failure:  # mostly a full disk under a temporary folder
        console.error(str(VolchartError(str(failure), "check the permissions and the free space, or set TMPDIR")))
        return 1
    return 0


def main() -> None:
    gc.set_threshold(200_000)  # by default, the garbage collector scans a large manifest many times as it loads
    code = run(sys.argv[1:])
    gc.freeze()  # skips the garbage collection at exit, which takes a tenth of the time of a large run
    sys.exit(code)
