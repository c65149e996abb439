"""Monitoring settings that would do nothing."""

from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.profile.model import Profile


def check_monitoring(profile: Profile) -> Iterator[Finding]:
    monitoring, alerts = profile.monitoring, profile.monitoring.alerts
    if monitoring.labels and monitoring.enabled and not monitoring.operator:
        hint = "remove it; for labels on alerts, set `monitoring.alerts.labels`"
        yield Rule.IDLE_SETTING.at(("monitoring", "labels"), "does nothing with `operator: false`", hint)
    asked = alerts.enabled and alerts.given("certificate_ending") and alerts.certificate_ending.enabled
    if asked and profile.admission.certificate.mode == "existing-secret":
        yield Rule.IDLE_SETTING.at(
            ("monitoring", "alerts", "certificateEnding"),
            "does nothing: no metric tells when a certificate in a Secret of your own ends",
            "remove it, and run `volchart doctor` on a schedule",
        )
