"""Volcano's webhook registrations, and what stands behind them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from volchart.cluster.marks import profile_of
from volchart.cluster.programs import Program
from volchart.cluster.wording import counted, listed
from volchart.diagnose.access import Reader
from volchart.diagnose.advice import Advisor
from volchart.diagnose.findings import Finding, Remedy, kubectl
from volchart.diagnose.install import Install, ready_replicas, serves
from volchart.files.manifests import Manifest
from volchart.kube import kinds
from volchart.kube.objects import name_of
from volchart.workloads.fields import list_at, map_at, text_at
from volchart.workloads.rules import Rule

_ENDPOINT_SLICE = kinds.Kind("discovery.k8s.io/v1", "EndpointSlice", "endpointslices")


class Registration(NamedTuple):
    reference: str  # as kubectl takes it
    hook: dict[str, Any]

    @property
    def path(self) -> str:
        return text_at(self.hook, "clientConfig", "service", "path")


@dataclass(frozen=True)
class Backend:
    """A Service that webhooks call."""

    namespace: str
    name: str
    registrations: list[Registration]
    service: Manifest | None  # empty if it does not exist, None if it could not be read
    program: Program | None
    answers: bool | None

    def __str__(self) -> str:
        return f"Service {self.namespace}/{self.name}"


def observe_backends(reader: Reader, install: Install) -> list[Backend]:
    callers: dict[tuple[str, str], list[Registration]] = {}
    for kind in (kinds.MUTATING_WEBHOOK, kinds.VALIDATING_WEBHOOK):
        for configuration in reader.stream(kind) or ():
            name = name_of(configuration)
            for hook in list_at(configuration, "webhooks"):
                service = map_at(hook, "clientConfig", "service")
                if service and (hook["name"].endswith(".volcano.sh") or name.startswith("volcano-admission-service")):
                    registration = Registration(f"{kind.name.lower()}/{name}", hook)
                    callers.setdefault((service["namespace"], service["name"]), []).append(registration)
    return [_backend(reader, install, *place, registrations) for place, registrations in callers.items()]


def _backend(reader: Reader, install: Install, namespace: str, name: str, registrations: list[Registration]) -> Backend:
    service = reader.get(kinds.SERVICE, name, namespace)
    selector = map_at(service, "spec", "selector").items()
    nearby = [each for each in install.running("admission") if each.namespace == namespace]
    selected = [
        each
        for each in nearby
        if selector and selector <= map_at(each.workload, "spec", "template", "metadata", "labels").items()
    ]
    answers: bool | None = any(map(ready_replicas, selected)) or text_at(service, "spec", "type") == "ExternalName"
    if service is None or install.programs is None:
        answers = None
    if service and not answers:
        slices = reader.stream(_ENDPOINT_SLICE, namespace, labels=f"kubernetes.io/service-name={name}")
        endpoints = (endpoint for each in slices or () for endpoint in list_at(each, "endpoints"))
        if slices is not None:
            answers = any(map_at(endpoint, "conditions").get("ready") is not False for endpoint in endpoints)
    return Backend(namespace, name, registrations, service, next(iter(selected or nearby), None), answers)


def unanswered_webhooks(backends: list[Backend], advisor: Advisor) -> Iterator[Finding]:
    for backend in backends:
        program = backend.program
        if backend.service == {} or backend.answers is False:
            cause = "has no ready pod" if backend.service else "does not exist"
            message = f"it {cause}, and {_consequence(backend.registrations)}"
            yield Finding(Rule.WEBHOOK_WITHOUT_BACKEND, str(backend), message, _revive(backend, advisor))
            continue
        if idle := [each for each in backend.registrations if program and not serves(program, each.path)]:
            message = f"it does not serve {listed(each.path for each in idle)}, and {_consequence(idle)}"
            remedy = Remedy("delete the registration, or add its path to --enabled-admission", (_delete(idle),))
            yield Finding(Rule.WEBHOOK_WITHOUT_BACKEND, str(program), message, remedy)


def _consequence(registrations: list[Registration]) -> str:
    closed = [each.hook for each in registrations if each.hook.get("failurePolicy") != "Ignore"]
    blocked = sorted(
        {name for hook in closed for rule in list_at(hook, "rules") for name in list_at(rule, "resources")}
    )
    effect = f"every new object of {listed(blocked, 6)} is refused" if blocked else "nothing is checked or defaulted"
    return f"with {counted(len(registrations), 'webhook')} registered there, {effect}"


def _revive(backend: Backend, advisor: Advisor) -> Remedy:
    program = backend.program
    if not program:
        hint = "no admission program is left, so delete the registrations, or install the control plane again"
        return Remedy(hint, (_delete(backend.registrations),))
    if backend.service and not ready_replicas(program):
        return advisor.bring_up(program)
    if profile_of(program.workload):
        return advisor.restore(program)
    return Remedy(f"install Volcano again from its chart or manifest, so that the Service leads to {program}")


def _delete(registrations: list[Registration]) -> str:
    return kubectl("delete", *dict.fromkeys(each.reference for each in registrations))
