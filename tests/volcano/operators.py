"""Runs a real operator as its own chart describes it: with its CRDs, webhooks, arguments and ServiceAccounts."""

import contextlib
import os
from dataclasses import dataclass

from tests.bed import Process, wait_for
from tests.bed.enclosure import enclosed
from tests.bed.tools import operator_file

NAMESPACE = "operators"


@dataclass
class Operator:
    processes: list[Process]

    def wait_for(self, condition, what):
        """Like `wait_for`, with the end of the operator's logs in the failure."""

        def checked():
            assert all(each.code is None for each in self.processes), self._last_lines()
            return condition()

        return wait_for(checked, what, timeout=180, interval=0.5, detail=self._last_lines)

    def _last_lines(self):
        return "\n".join(f"--- {each.log.name}\n{each.output()[-4000:]}" for each in self.processes)


@contextlib.contextmanager
def running_operator(stack, program, release, settings, *, env, dials=()):
    """`settings` are for Helm's `--set`. The operator can reach the API server and the loopback ports `dials`."""
    cluster, chart = stack.cluster, operator_file(f"{program}-chart/Chart.yaml").parent
    flags = (f"--set={setting}" for setting in settings)
    objects = stack.helm.template(release, chart, NAMESPACE, "--include-crds", "--skip-tests", *flags)
    cluster.add_namespace(NAMESPACE)
    # Without its selector, the bed's kubelet leaves a Service's address to us.
    selectors = {
        each["metadata"]["name"]: each["spec"].pop("selector") for each in objects if each["kind"] == "Service"
    }
    made = [cluster.create(each, NAMESPACE) for each in objects if each["kind"] != "Deployment"]
    cluster.wait_for_crds()

    def start(template):
        account, (container,) = template["spec"]["serviceAccountName"], template["spec"]["containers"]
        serves = [
            (service["spec"]["clusterIP"], port["port"])
            for service in made
            if service["kind"] == "Service"
            and selectors[service["metadata"]["name"]].items() <= template["metadata"]["labels"].items()
            for port in service["spec"]["ports"]
        ]
        args = [operator_file(program), *container["args"]]
        if "webhook" in args:
            args.append(f"--webhook-cert-dir={stack.folder / 'serving-certs'}")
        own = {"KUBECONFIG": str(cluster.service_account_kubeconfig(account, NAMESPACE))}
        log = stack.folder / f"{account}.log"
        return enclosed(args, log, env=os.environ | env | own, dials=(cluster.port, *dials), serves=serves)

    with contextlib.ExitStack() as running:
        templates = (each["spec"]["template"] for each in objects if each["kind"] == "Deployment")
        yield Operator([running.enter_context(start(template)) for template in templates])
