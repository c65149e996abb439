"""Rules that warn of monitoring settings with no effect."""

from collections.abc import Iterator

from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.profile.model import Profile
from volchart.profile.schedulers import VolcanoScheduler


def check_monitoring(profile: Profile) -> Iterator[Finding]:
    monitoring, alerts = profile.monitoring, profile.monitoring.alerts
    if monitoring.labels and monitoring.enabled and not monitoring.operator:
        hint = "remove it; for labels on alerts, set `monitoring.alerts.labels`"
        yield Rule.IDLE_SETTING.at(("monitoring", "labels"), "does nothing with `operator: false`", hint)
    for index, scheduler in enumerate(profile.all_schedulers if monitoring.enabled else ()):
        if isinstance(scheduler, VolcanoScheduler) and not profile.setting("metrics_enabled", scheduler):
            at = ("schedulers", index) if scheduler.given("metrics_enabled") else ("defaults",)
            message = f'leaves the queues of "{scheduler.name}" out of the alerts and the dashboard'
            yield Rule.IDLE_SETTING.at((*at, "metricsEnabled"), message, "remove it")
    asked = alerts.enabled and alerts.given("certificate_ending") and alerts.certificate_ending.enabled
    if asked and profile.admission.certificate.mode == "existing-secret":
        yield Rule.IDLE_SETTING.at(
            ("monitoring", "alerts", "certificateEnding"),
            "does nothing: no metric reports when the certificate in your own Secret expires",
            "remove it, and run `volchart doctor` on a schedule",
        )
