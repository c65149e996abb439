"""`volchart why`"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from volchart.cli import console
from volchart.cli.options import ContextOption, Format, KubeconfigOption, OutputOption, check_namespace
from volchart.cli.spinner import waiting
from volchart.wording import listed

if TYPE_CHECKING:
    from volchart.diagnose.why import Explanation


def command(
    workload: Annotated[
        str,
        typer.Argument(
            metavar="KIND/NAME", help="Name the workload as you would for kubectl, such as deploy/web or vcjob/train."
        ),
    ],
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", show_default=False, help="Give the name here if the first argument is only the kind."
        ),
    ] = "",
    namespace: Annotated[
        str,
        typer.Option(
            "--namespace", "-n", metavar="NAME", help="Look in this namespace. The default is the context's namespace."
        ),
    ] = "",
    output: OutputOption = Format.text,
    kubeconfig: KubeconfigOption = None,
    context: ContextOption = None,
) -> None:
    """Explain why a workload is pending, and what to do about it.

    It looks at the workload's pods, PodGroup, queue, scheduler and nodes. It also works with access to only one
    namespace, and then says what it was not allowed to read.

    \b
    Examples:
      volchart why deployment/web -n data
      volchart why vcjob/train -o json
    """
    from volchart.cli.findings_view import finding_json, next_steps
    from volchart.diagnose.why import explain
    from volchart.kube.client import connect
    from volchart.live.workload_tree import kinds_named

    workload = f"{workload}/{name}" if name else workload
    kind, _, name = workload.partition("/")
    if not kind or not re.fullmatch(r"\w[^/]*", name):
        raise typer.BadParameter(f'"{workload}" is not KIND/NAME; write it as in pod/web-0 or vcjob/train')
    check_namespace(namespace)
    candidates = kinds_named(kind)
    kube = connect(kubeconfig, context, waiting)
    with waiting("Looking for the cause"):
        answer = explain(kube, candidates, name, namespace or kube.namespace)
    with_next_steps = next_steps(kube, None, kubeconfig, context)
    cause, findings = answer.cause and with_next_steps(answer.cause), list(map(with_next_steps, answer.findings))
    if output is Format.json:
        fields = {"cause": cause and finding_json(cause), "findings": list(map(finding_json, findings))}
        console.print_json(console.as_json(answer) | fields)
    else:
        _print_text(replace(answer, cause=cause, findings=findings))
    if answer.unread:
        console.note(f"you may not read {listed(answer.unread, 20)}, so a cause there could not be seen")


def _print_text(answer: "Explanation") -> None:
    from volchart.cli.findings_view import print_way_out

    verdict = f"{answer.workload} is {answer.state}"
    console.paragraph(f"{verdict}: {answer.cause.message} [{answer.cause.rule}]" if answer.cause else verdict)
    if answer.cause:
        print_way_out(answer.cause)
    for finding in answer.findings:
        console.paragraph(f"also: {finding.message} [{finding.rule}]")
        print_way_out(finding)
    trail = {
        "pods": listed(f"{count} {phase}" for phase, count in sorted(answer.pods.items())) or "none",
        "PodGroup": listed(answer.pod_groups, 3),
        "queue": listed(answer.queues),
        "scheduler": listed(answer.schedulers),
        "reported": answer.reports[0] if answer.reports else "",
    }
    console.out()
    for label, text in trail.items():
        if text:
            console.paragraph(f"{label + ':':<11}{text}")
