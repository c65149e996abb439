"""The `monitoring` section: alerts and a dashboard for an existing Prometheus and Grafana."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from volchart.profile.fields import (
    Annotations,
    Labels,
    LabelValue,
    Model,
    Namespace,
    QueueName,
    refuse,
    shorthand,
    shown,
)

_WAIT = r"(?=.)(\d{1,2}d)?(\d{1,3}h)?(\d{1,4}m)?(\d{1,4}s)?"
_OWN_LABELS = ("alertname", "severity", "namespace", "service", "component", "scheduler", "queue_name")


def _check_wait(text: str) -> str:
    if not re.fullmatch(_WAIT, text, re.ASCII) or not re.search("[1-9]", text):
        raise refuse(f"{shown(text)} is not a duration above zero", "write larger units first, as in 5m, 1h30m or 2d")
    return text


def _check_label_name(name: str) -> str:
    if not re.fullmatch(r"(?!__)[A-Za-z_]\w{0,127}", name, re.ASCII):
        raise refuse(
            f"{shown(name)} is not a Prometheus label name", "use letters, digits and '_', starting with a letter"
        )
    return name


def _check_free(name: str) -> str:
    if name in _OWN_LABELS:
        hint = "set `severity` on each alert" if name == "severity" else "choose another name"
        raise refuse(f"the alerting rules already set the label {shown(name)}", hint)
    return name


def _check_line(text: str) -> str:
    if not (text.isprintable() and 0 < len(text) <= 1000):
        raise refuse(f"{shown(text)} is not one line of text", "write 1 to 1000 printable characters")
    return text


Wait = Annotated[str, AfterValidator(_check_wait), WithJsonSchema({"type": "string", "pattern": f"^{_WAIT}$"})]
Line = Annotated[str, AfterValidator(_check_line)]
LabelName = Annotated[str, AfterValidator(_check_label_name)]
SeriesLabels = dict[Annotated[LabelName, AfterValidator(_check_free)], Line]

_AFTER = "How long the problem must last before the alert fires."
_SEVERITY = "The alert's `severity` label."


class _Switch(Model):
    @model_validator(mode="before")
    @classmethod
    def _settings_turn_it_on(cls, data: Any) -> Any:
        """Set `enabled` explicitly. Otherwise `diff` reports it as removed when a map of settings replaces `true`."""
        return {"enabled": True} | data if isinstance(data, dict) else data


class Alert(Model):
    enabled: bool = Field(default=True, description="Create this alert.")
    severity: LabelValue = Field(default="warning", description=_SEVERITY)


class OutageAlert(Alert):
    severity: LabelValue = Field(default="critical", description=_SEVERITY)
    after: Wait = Field(default="5m", description=_AFTER)


class CertificateAlert(Alert):
    days: int = Field(
        default=30, ge=1, le=180, description="The alert fires this many days before the certificate expires."
    )


class WaitingAlert(Alert):
    after: Wait = Field(default="1h", description=_AFTER)
    ignored_queues: list[QueueName] = Field(
        default=[], max_length=1000, description="Queues for which the alert never fires."
    )


class StarvingAlert(WaitingAlert):
    after: Wait = Field(default="30m", description=_AFTER)
    below_percent: int = Field(
        default=50,
        ge=1,
        le=100,
        description="A queue is starving while it has less than this percentage of its fair share.",
    )


class Alerts(_Switch):
    enabled: bool = Field(default=True, description="Create the alerting rules.")
    labels: SeriesLabels = Field(
        default={}, description="Extra labels on every alert, for example to route it in Alertmanager."
    )
    annotations: dict[LabelName, Line] = Field(
        default={}, description="Extra annotations on every alert, such as `runbook_url`."
    )
    no_leader: Annotated[OutageAlert, shorthand("enabled", bool, OutageAlert)] = Field(
        default_factory=OutageAlert, description="Fires when a scheduler or a controller has no active replica."
    )
    admission_down: Annotated[OutageAlert, shorthand("enabled", bool, OutageAlert)] = Field(
        default_factory=OutageAlert, description="Fires when admission has no ready pod, or when most calls to it fail."
    )
    certificate_ending: Annotated[CertificateAlert, shorthand("enabled", bool, CertificateAlert)] = Field(
        default_factory=CertificateAlert, description="Fires when the admission certificate is about to expire."
    )
    queue_starving: Annotated[StarvingAlert, shorthand("enabled", bool, StarvingAlert)] = Field(
        default_factory=StarvingAlert,
        description="Fires when work waits in a queue that has far less than its fair share.",
    )
    work_waiting: Annotated[WaitingAlert, shorthand("enabled", bool, WaitingAlert)] = Field(
        default_factory=WaitingAlert, description="Fires when a job has waited too long to start."
    )


class Dashboards(_Switch):
    enabled: bool = Field(default=True, description="Create a ConfigMap that holds the dashboard.")
    labels: Labels = Field(
        default={"grafana_dashboard": "1"}, description="The labels by which Grafana's sidecar finds the ConfigMap."
    )
    annotations: Annotations = Field(
        default={}, description="Annotations on the ConfigMap, such as the one that names a Grafana folder."
    )
    namespace: Namespace | None = Field(
        default=None,
        description="The ConfigMap's namespace, which the sidecar must watch. The default is the release's namespace.",
    )


class Monitoring(Model):
    alerts: Annotated[Alerts, shorthand("enabled", bool, Alerts)] = Field(
        default_factory=lambda: Alerts(enabled=False),
        description="`true` to create the alerts, or a map of their settings.",
    )
    dashboards: Annotated[Dashboards, shorthand("enabled", bool, Dashboards)] = Field(
        default_factory=lambda: Dashboards(enabled=False),
        description="`true` to create the dashboard, or a map of its settings.",
    )
    operator: bool = Field(
        default=True,
        description="Use the Prometheus Operator. The charts then create PrometheusRules, and `serviceMonitor` is on "
        "unless you set it.",
    )
    labels: Labels = Field(
        default={}, description="The labels by which your Prometheus selects PrometheusRules and ServiceMonitors."
    )
    match_labels: SeriesLabels = Field(
        default={},
        description="Labels that every query must match. Set them if one Prometheus has the metrics of several "
        "clusters.",
    )

    @property
    def enabled(self) -> bool:
        return self.alerts.enabled or self.dashboards.enabled

    @property
    def uses_operator(self) -> bool:
        return self.enabled and self.operator
