"""Alerts and a dashboard, for a Prometheus and a Grafana that are already there."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from volchart.profile.fields import Annotations, Labels, LabelValue, Model, Namespace, QueueName, refuse, shown
from volchart.profile.pods import shorthand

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
        raise refuse(f"the rules set the label {shown(name)} themselves", hint)
    return name


def _check_line(text: str) -> str:
    if not (text.isprintable() and 0 < len(text) <= 1000):
        raise refuse(f"{shown(text)} is not one line of text", "write 1 to 1000 printable characters")
    return text


Wait = Annotated[str, AfterValidator(_check_wait), WithJsonSchema({"type": "string", "pattern": f"^{_WAIT}$"})]
Line = Annotated[str, AfterValidator(_check_line)]
LabelName = Annotated[str, AfterValidator(_check_label_name)]
SeriesLabels = dict[Annotated[LabelName, AfterValidator(_check_free)], Line]

_AFTER = "How long it must last before the alert fires."
_SEVERITY = "The alert's `severity` label."


class _Switch(Model):
    @model_validator(mode="before")
    @classmethod
    def _settings_turn_it_on(cls, data: Any) -> Any:
        """Said aloud, or `diff` would report that `true` is no longer set when a map of settings replaces it."""
        return {"enabled": True} | data if isinstance(data, dict) else data


class Alert(Model):
    enabled: bool = Field(default=True, description="Make this alert.")
    severity: LabelValue = Field(default="warning", description=_SEVERITY)


class OutageAlert(Alert):
    severity: LabelValue = Field(default="critical", description=_SEVERITY)
    after: Wait = Field(default="5m", description=_AFTER)


class CertificateAlert(Alert):
    days: int = Field(default=30, ge=1, le=180, description="How many days before the end it fires.")


class WaitingAlert(Alert):
    after: Wait = Field(default="1h", description=_AFTER)
    ignored_queues: list[QueueName] = Field(default=[], max_length=1000, description="Queues that never fire it.")


class StarvingAlert(WaitingAlert):
    after: Wait = Field(default="30m", description=_AFTER)
    below_percent: int = Field(default=50, ge=1, le=100, description="A queue starves below this much of its share.")


class Alerts(_Switch):
    enabled: bool = Field(default=True, description="Make the alerting rules.")
    labels: SeriesLabels = Field(default={}, description="More labels on every alert, for Alertmanager's routes.")
    annotations: dict[LabelName, Line] = Field(
        default={}, description="More annotations on every alert, such as `runbook_url`."
    )
    no_leader: Annotated[OutageAlert, shorthand("enabled", bool, OutageAlert)] = Field(
        default_factory=OutageAlert, description="No replica of a scheduler or controller is at work."
    )
    admission_down: Annotated[OutageAlert, shorthand("enabled", bool, OutageAlert)] = Field(
        default_factory=OutageAlert, description="Admission has no ready pod, or most calls to it fail."
    )
    certificate_ending: Annotated[CertificateAlert, shorthand("enabled", bool, CertificateAlert)] = Field(
        default_factory=CertificateAlert, description="Admission's certificate is near its end."
    )
    queue_starving: Annotated[StarvingAlert, shorthand("enabled", bool, StarvingAlert)] = Field(
        default_factory=StarvingAlert, description="Work waits in a queue that holds far less than its share."
    )
    work_waiting: Annotated[WaitingAlert, shorthand("enabled", bool, WaitingAlert)] = Field(
        default_factory=WaitingAlert, description="A job has waited too long to start."
    )


class Dashboards(_Switch):
    enabled: bool = Field(default=True, description="Make a ConfigMap that holds the dashboard.")
    labels: Labels = Field(
        default={"grafana_dashboard": "1"}, description="Labels by which Grafana's sidecar finds it."
    )
    annotations: Annotations = Field(default={}, description="Its annotations, such as the one that names a folder.")
    namespace: Namespace | None = Field(default=None, description="Where the sidecar looks. Default: the release's.")


class Monitoring(Model):
    alerts: Annotated[Alerts, shorthand("enabled", bool, Alerts)] = Field(
        default_factory=lambda: Alerts(enabled=False), description="`true`, or their settings."
    )
    dashboards: Annotated[Dashboards, shorthand("enabled", bool, Dashboards)] = Field(
        default_factory=lambda: Dashboards(enabled=False), description="`true`, or its settings."
    )
    operator: bool = Field(
        default=True, description="Make PrometheusRules, and turn `serviceMonitor` on wherever it is not set."
    )
    labels: Labels = Field(default={}, description="Labels by which your Prometheus selects both kinds of object.")
    match_labels: SeriesLabels = Field(
        default={}, description="Labels that every query must match, where one Prometheus holds several clusters."
    )

    @property
    def enabled(self) -> bool:
        return self.alerts.enabled or self.dashboards.enabled

    @property
    def uses_operator(self) -> bool:
        return self.enabled and self.operator
