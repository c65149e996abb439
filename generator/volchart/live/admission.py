"""Reading the Services and certificates of Volcano's webhooks."""

from dataclasses import replace

from volchart.live.reader import Reader
from volchart.model import kinds
from volchart.model.component_kinds import ADMISSION
from volchart.model.components import Component
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.objects import annotations_of, name_of
from volchart.model.owners import profile_of
from volchart.model.state import LiveState
from volchart.model.webhooks import Registration, ServingCertificate, WebhookService


def with_webhook_services(reader: Reader, state: LiveState) -> LiveState:
    callers: dict[tuple[str, str], list[Registration]] = {}
    for kind in kinds.WEBHOOKS:
        for configuration in reader.stream(kind) or ():
            name = name_of(configuration)
            for hook in list_at(configuration, "webhooks"):
                service = map_at(hook, "clientConfig", "service")
                if service and (hook["name"].endswith(".volcano.sh") or name.startswith("volcano-admission-service")):
                    registration = Registration(f"{kind.name.lower()}/{name}", hook, profile_of(configuration))
                    callers.setdefault((service["namespace"], service["name"]), []).append(registration)
    services = [_service(reader, state, *place, registrations) for place, registrations in callers.items()]
    return replace(state, webhook_services=services)


def _service(
    reader: Reader, state: LiveState, namespace: str, name: str, registrations: list[Registration]
) -> WebhookService:
    service = reader.get(kinds.SERVICE, name, namespace)
    selector = map_at(service, "spec", "selector").items()
    nearby = [each for each in state.of_kind(ADMISSION) if each.namespace == namespace]
    selected = [
        each
        for each in nearby
        if selector and selector <= map_at(each.workload, "spec", "template", "metadata", "labels").items()
    ]
    answers: bool | None = (
        any(each.ready_replicas for each in selected) or text_at(service, "spec", "type") == "ExternalName"
    )
    if service is None or not state.knows_all_components:
        answers = None
    if service and not answers:
        slices = reader.stream(kinds.ENDPOINT_SLICE, namespace, labels=f"kubernetes.io/service-name={name}")
        endpoints = (endpoint for each in slices or () for endpoint in list_at(each, "endpoints"))
        if slices is not None:
            answers = any(map_at(endpoint, "conditions").get("ready") is not False for endpoint in endpoints)
    return WebhookService(namespace, name, registrations, service, next(iter(selected or nearby), None), answers)


def with_certificates(reader: Reader, state: LiveState) -> LiveState:
    found = []
    for admission in state.of_kind(ADMISSION):
        generated = _generated_secret(admission)
        mounted = (text_at(volume, "secret", "secretName") for volume in list_at(admission.pod, "volumes"))
        for name in filter(None, [generated, *mounted]):
            secret = reader.get(kinds.SECRET, name, admission.namespace)
            issuer = annotations_of(secret).get("cert-manager.io/certificate-name", "")
            found.append(
                ServingCertificate(admission, name, text_at(secret, "data", "tls.crt"), issuer, name == generated)
            )
    return replace(state, certificates=found)


def _generated_secret(admission: Component) -> str:
    """The name of the Secret in which the chart's init container stores the certificate that it generates."""
    containers = list_at(admission.pod, "initContainers")
    variables = [each for init in containers if init["name"] == "certificate" for each in list_at(init, "env")]
    return next((text_at(each, "value") for each in variables if each["name"] == "SECRET"), "")
