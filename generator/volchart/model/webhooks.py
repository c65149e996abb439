"""Volcano's webhook registrations, and the Services and certificates behind them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.components import Component
from volchart.model.fields import list_at, map_at, text_at
from volchart.model.objects import ObjectRef


class Registration(NamedTuple):
    reference: str  # as kubectl takes it
    hook: dict[str, Any]
    profile: str = ""

    @property
    def path(self) -> str:
        return text_at(self.hook, "clientConfig", "service", "path")


@dataclass(frozen=True)
class WebhookService:
    """A Service that webhooks call."""

    namespace: str
    name: str
    registrations: list[Registration]
    service: Manifest | None  # empty if it does not exist, None if it could not be read
    admission: Component | None
    answers: bool | None

    def __str__(self) -> str:
        return f"Service {self.namespace}/{self.name}"


class ServingCertificate(NamedTuple):
    """The certificate in admission's Secret, without its key."""

    admission: Component
    secret: str
    encoded: str  # PEM, in base64
    issued_by: str  # the cert-manager Certificate that renews it, if there is one
    generated: bool  # whether the init container of volchart's chart makes it


def called_services(configuration: Manifest) -> set[ObjectRef]:
    """The Services that the webhooks of a configuration call."""
    services = (map_at(hook, "clientConfig", "service") for hook in list_at(configuration, "webhooks"))
    return {ObjectRef("", "Service", each["namespace"], each["name"]) for each in services if each}
