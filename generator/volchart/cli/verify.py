"""`volchart verify`"""

from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.changing import interruptible
from volchart.cli.options import (
    ContextOption,
    Format,
    KubeconfigOption,
    OutputOption,
    ProfileArgument,
    YesOption,
    check_namespace,
)
from volchart.cli.spinner import waiting
from volchart.wording import counted, listed

if TYPE_CHECKING:
    from volchart.kube.client import Kube
    from volchart.releases.stack import Stack
    from volchart.verify.results import Result
    from volchart.verify.verifying import Checklist, Options

DEFAULT_TIMEOUT = 60
_COLORS = {"failed": "red", "full": "yellow"}


def command(
    profile: ProfileArgument,
    yes: YesOption = False,
    namespace: Annotated[
        str,
        typer.Option(
            "--namespace",
            "-n",
            metavar="NAME",
            help="Create the test jobs in this namespace, if a queue allows it. The default is the context's "
            "namespace.",
        ),
    ] = "",
    image: Annotated[
        str,
        typer.Option(
            "--image", metavar="IMAGE", help="Run this image in the test pods. The default is Kubernetes' pause image."
        ),
    ] = "",
    tolerate: Annotated[
        list[str] | None,
        typer.Option(
            "--tolerate",
            metavar="KEY",
            help="Let the test pods tolerate the taint with this key, as your own workloads do. You can repeat this.",
        ),
    ] = None,
    timeout: Annotated[
        int,
        typer.Option(
            "--timeout", metavar="SECONDS", min=1, max=86400, help="Wait this long for the test pods to get a node."
        ),
    ] = DEFAULT_TIMEOUT,
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Test a live install by running a small job on each scheduler.

    It checks that each scheduler places the job's pods on its own nodes, and that the cluster refuses work which breaks
    the profile's rules. It lists what it will create, asks, and deletes it all afterwards.

    The exit code is 1 if a check fails, or if the nodes or a queue are too full to run the test.

    \b
    Example:
      volchart verify volchart.yaml --yes
    """
    from volchart.kube.client import connect
    from volchart.releases.stack import load_stack
    from volchart.verify.verifying import Options, require_schedulers

    options = Options(timeout, check_namespace(namespace), image, tuple(map(_taint_key, filter(None, tolerate or ()))))
    stack = load_stack(profile)
    require_schedulers(stack)
    verify_install(connect(kubeconfig, context, waiting), stack, options, yes=yes, output=output)


def _taint_key(text: str) -> str:
    """Checked here, because the cluster would refuse the test pods, and that would look like a broken install."""
    from pydantic import TypeAdapter, ValidationError

    from volchart.profile.fields import LabelKey, shown

    try:
        return TypeAdapter[str](LabelKey).validate_python(text)
    except ValidationError:
        message = f"{shown(text)} is not a taint's key; leave out its value and effect, as in nvidia.com/gpu"
        raise typer.BadParameter(message, param_hint="--tolerate") from None


@interruptible()
def verify_install(
    kube: "Kube", stack: "Stack", options: "Options", *, yes: bool, output: Format = Format.text
) -> None:
    from volchart.verify.results import verdict_of
    from volchart.verify.verifying import verify

    name, place = stack.profile.name, kube.context or kube.server

    def ask(checklist: "Checklist") -> None:
        if checklist.leftovers:
            console.progress(f"This deletes what an earlier run left: {listed(checklist.leftovers)}.")
        if checklist.probes:
            console.progress("This creates, and then deletes:")
        for probe in checklist.probes:
            console.progress(f"  for {probe.subject.name}: {probe}")
        console.confirm(f"Verify {name} in {place}?", yes)

    with waiting("Verifying the install"):
        results = verify(kube, stack, options, ask, console.progress)
    verdict = verdict_of(results)
    if output is Format.json:
        checks = list(map(console.as_json, results))
        console.print_json(
            {"profile": name, "context": kube.context, "server": kube.server, "verdict": verdict, "checks": checks}
        )
    else:
        _print(results)
    if verdict == "failed":
        console.error(f"{counted(sum(each.outcome == 'failed' for each in results), 'check')} of {name} failed")
    elif verdict == "full":
        console.warn(f"nothing is known to be broken, but there was no room to verify all of {name}")
    else:
        console.progress(f"Verified {name}.")
    if verdict != "passed":
        raise typer.Exit(1)


def _print(results: list["Result"]) -> None:
    for scheduler in dict.fromkeys(each.scheduler for each in results):
        console.out(f"Scheduler {scheduler}")
        for result in (each for each in results if each.scheduler == scheduler):
            rule = f" [{result.rule}]" if result.rule else ""
            console.paragraph(
                f"{result.outcome} {result.check}: {result.message}{rule}", 2, _COLORS.get(result.outcome)
            )
            if result.hint:
                console.paragraph(result.hint, 4)
            for line in result.commands:
                console.out(f"    $ {line}")
