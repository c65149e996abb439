"""Builds one release's Prometheus rules. No rule names another release, so a new scheduler changes no other."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from volchart.monitoring.queries import (
    CYCLES,
    QUEUE_OWNER,
    SCHEDULER_INFO,
    Series,
    one_of,
    quote,
    unstarted_jobs,
    waiting_groups,
)
from volchart.monitoring.subjects import Program, QueueOwner, Subjects, Webhooks
from volchart.profile.monitoring import Alert, Alerts, CertificateAlert, Monitoring, WaitingAlert

PrometheusRule = dict[str, Any]

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DAY = _SECONDS["d"]
# These match certificate.sh: how long a new certificate lasts, and the days that a starting pod needs left.
_GENERATED_DAYS, _ACCEPTED_DAYS = 3650, 365
_QUEUE = "{{ $labels.queue_name }}"
_WHY = "Run `volchart usage` to see which work is waiting, then `volchart why KIND/NAME -n NAMESPACE` for the cause."


class _Draft(NamedTuple):
    name: str
    settings: Alert
    expression: str
    lasting: str
    labels: dict[str, str]
    summary: str
    description: str


def rule_groups(release: str, subjects: Subjects, monitoring: Monitoring) -> list[dict[str, Any]]:
    """Return at most one group. Its recording rules come first, because its alerts read them."""
    cluster, alerts = Series(monitoring.match_labels), monitoring.alerts
    rules = list(_records(subjects.owner, cluster)) if subjects.owner else []
    if alerts.enabled:
        rules += [_alert(each, monitoring) for each in _drafts(subjects, cluster, alerts) if each.settings.enabled]
    return [{"name": f"volchart.{release}", "rules": rules}] if rules else []


def _records(owner: QueueOwner, cluster: Series) -> Iterator[PrometheusRule]:
    """Record which scheduler owns each queue, because a scheduler with the shared view reports all queues."""
    program = owner.program
    labels = {**cluster.labels, **program.target_labels, "scheduler": program.scheduler}
    if program.serves_metrics:
        yield {"record": SCHEDULER_INFO, "expr": "vector(1)", "labels": labels}
    if not (owner.primary or owner.queues):
        return
    names = 'queue_name!="root"' if owner.primary else f"queue_name=~{one_of(owner.queues)}"
    own = cluster.having(**program.target_labels)("volcano_queue_request_milli_cpu", names)
    queues = f"group by (queue_name) ({own} or {cluster('volcano_queue_pod_group_pending_count', names)})"
    if owner.primary:
        queues += f"\nunless on (queue_name) {cluster(QUEUE_OWNER, f'scheduler!={quote(program.scheduler)}')}"
    yield {"record": QUEUE_OWNER, "expr": queues, "labels": dict(labels)}


def _drafts(subjects: Subjects, cluster: Series, alerts: Alerts) -> Iterator[_Draft]:
    yield from (_no_leader(each, cluster, alerts) for each in subjects.programs if each.replicas)
    if webhooks := subjects.webhooks:
        yield _admission_down(webhooks, cluster, alerts)
        if webhooks.certificate_mode == "generated":
            yield _generated_certificate(webhooks, cluster, alerts.certificate_ending)
        elif webhooks.certificate_mode == "cert-manager":
            yield _issued_certificate(webhooks, cluster, alerts.certificate_ending)
    if (owner := subjects.owner) and (owner.primary or owner.queues):
        if owner.plugins & {"capacity", "proportion"}:
            yield _starving(owner, cluster, alerts)
        yield _waiting(owner, cluster, alerts.work_waiting)


def _alert(draft: _Draft, monitoring: Monitoring) -> PrometheusRule:
    alerts = monitoring.alerts
    return {
        "alert": draft.name,
        "expr": draft.expression,
        "for": draft.lasting,
        "labels": {
            "severity": draft.settings.severity,
            **draft.labels,
            **_as_text(monitoring.match_labels | alerts.labels),
        },
        "annotations": {"summary": draft.summary, "description": draft.description, **_as_text(alerts.annotations)},
    }


def _as_text(texts: dict[str, str]) -> dict[str, str]:
    """Escape `{{`, because Prometheus reads an alert's labels and annotations as templates."""
    return {name: text.replace("{{", '{{ "{{" }}') for name, text in texts.items()}


def _labels_of(program: Program) -> dict[str, str]:
    scheduler = {"scheduler": program.scheduler} if program.scheduler else {}
    return {"namespace": program.namespace, "component": program.component, **scheduler}


def _no_leader(program: Program, cluster: Series, alerts: Alerts) -> _Draft:
    own = cluster.having(**program.target_labels)
    cycles = own(f"{CYCLES}_count")
    expression = {
        # The rate detects a leader that hangs. The series disappears as soon as its pod does.
        "cycles": f"absent(rate({cycles}[5m]) > 0 and {cycles})",
        "queue-counts": f"absent(count({own('volcano_queue_pod_group_pending_count')}))",
        "lease": f"absent({own('leader_election_master_status')} == 1)",
        "up": f"absent({own('up')} == 1)",
        "ready-pods": _no_ready_pod(cluster, program.namespace, program.name),
    }[program.pulse]
    scraped = f" If neither shows a problem, check that Prometheus scrapes the Service {program.service}."
    effect = "Its pods stay Pending" if program.component.endswith("scheduler") else "New work does not start"
    return _Draft(
        "VolcanoNoLeader",
        alerts.no_leader,
        expression,
        alerts.no_leader.after,
        _labels_of(program),
        f"No replica of {program.name} is working.",
        f"{effect}. Run `volchart doctor`, then `kubectl logs -n {program.namespace} deployment/{program.name}`."
        + (scraped if program.serves_metrics else ""),
    )


def _no_ready_pod(cluster: Series, namespace: str, deployment: str) -> str:
    ready = cluster.having(namespace=namespace, deployment=deployment)("kube_deployment_status_replicas_available")
    return f"max({ready}) == 0"


def _admission_down(webhooks: Webhooks, cluster: Series, alerts: Alerts) -> _Draft:
    """Check both pods and calls. An idle cluster makes no calls, and a ready pod can be unreachable."""
    namespace, name = webhooks.namespace, webhooks.deployment

    def calls(*matchers: str) -> str:
        series = cluster("apiserver_admission_webhook_request_total", f"name=~{one_of(webhooks.names)}", *matchers)
        return f"sum(rate({series}[5m]))"

    failed = calls('code=~"5.."')
    return _Draft(
        "VolcanoAdmissionDown",
        alerts.admission_down,
        f"{_no_ready_pod(cluster, namespace, name)}\nor {failed} / {calls()} > 0.5",
        alerts.admission_down.after,
        {"namespace": namespace, "component": "admission"},
        "Volcano's admission has no ready pod, or most of the API server's calls to it fail.",
        "Jobs and queues are refused, or are admitted without checks. "
        f"Run `volchart doctor`, then `kubectl logs -n {namespace} deployment/{name}`.",
    )


def _generated_certificate(webhooks: Webhooks, cluster: Series, settings: CertificateAlert) -> _Draft:
    """Estimate the expiry, because no metric reports it.

    It is at least ten years after the Secret was created, and at least a year after the pod started.
    """
    namespace, name = webhooks.namespace, webhooks.deployment
    here = cluster.having(namespace=namespace)
    # Generated pod suffixes have no vowels, so this does not match the pods of a Job such as admission-init.
    started = here("kube_pod_start_time", f"pod=~{quote(f'{name}-[^aeiou]+')}")
    made = here.having(secret=webhooks.secret)("kube_secret_created")
    return _Draft(
        "VolcanoCertificateEnding",
        settings,
        f"time() - min({started}) > {_ACCEPTED_DAYS - settings.days} * {_DAY}\n"
        f"unless time() - max({made}) < {_GENERATED_DAYS - settings.days} * {_DAY}",
        "1h",
        {"namespace": namespace, "component": "admission"},
        f"The certificate of Volcano's admission may expire within {settings.days} days.",
        "Every call to the webhooks then fails. `volchart doctor` checks the date. "
        f"Run `kubectl rollout restart -n {namespace} deployment/{name}`, which renews it if necessary.",
    )


def _issued_certificate(webhooks: Webhooks, cluster: Series, settings: CertificateAlert) -> _Draft:
    def moment(which: str) -> str:
        # Without honorLabels, Prometheus moves the Certificate's namespace to another label.
        metric, names = f"certmanager_certificate_{which}_timestamp_seconds", f"name=~{one_of(webhooks.certificates)}"
        scraped = cluster.having(namespace=webhooks.namespace, exported_namespace="")(metric, names)
        moved = cluster.having(exported_namespace=webhooks.namespace)(metric, names)
        return f"max by (name) ({scraped} or {moved})"

    # An expiry of 0 means not yet issued. A short-lived certificate is fine until its renewal is due.
    return _Draft(
        "VolcanoCertificateEnding",
        settings,
        f"({moment('expiration')} > 0) - time() < {settings.days} * {_DAY}\nunless {moment('renewal')} > time()",
        "1h",
        {"namespace": webhooks.namespace, "component": "admission"},
        f"The Certificate {{{{ $labels.name }}}} expires within {settings.days} days, and its renewal is overdue.",
        "Every call to Volcano's webhooks then fails. "
        f"Run `kubectl describe certificate -n {webhooks.namespace} {{{{ $labels.name }}}}`.",
    )


def _watched_queues(owner: QueueOwner, cluster: Series, settings: WaitingAlert) -> str:
    """Select the scheduler's queues, except parents, which would only repeat their children's alerts."""
    ignored = [*owner.parents, *settings.ignored_queues]
    matchers = [f"queue_name!~{one_of(ignored)}"] if ignored else []
    return cluster.having(scheduler=owner.program.scheduler)(QUEUE_OWNER, *matchers)


def _by_queue(scheduler: Series, metric: str) -> str:
    return f"max by (queue_name) ({scheduler(f'volcano_queue_{metric}')})"


def _demand(scheduler: Series, cluster: Series) -> str:
    """Select queues with waiting work. The scheduler counts only pods, and a job has none until it is enqueued."""
    unmet = f"{_by_queue(scheduler, 'request_milli_cpu')} > {_by_queue(scheduler, 'allocated_milli_cpu')}"
    return f"({waiting_groups(cluster)} > 0 or {unmet})"


def _starving(owner: QueueOwner, cluster: Series, alerts: Alerts) -> _Draft:
    own, settings = cluster.having(**owner.program.target_labels), alerts.queue_starving
    resources = ("milli_cpu", "memory_bytes", "scalar_resources")
    # Without `deserved`, the share is always 0 or always 1, depending on Volcano's version.
    deserves = " or ".join(f"{_by_queue(own, f'deserved_{each}')} > 0" for each in resources)
    short = f"{_by_queue(own, 'share')} < {settings.below_percent / 100} and ({deserves})"
    empty = " and ".join(f"{_by_queue(own, f'allocated_{each}')} == 0" for each in resources[:2])
    return _Draft(
        "VolcanoQueueStarving",
        settings,
        f"{_demand(own, cluster)}\nand (({short})\n  or ({empty}))\n"
        f"and on (queue_name) {_watched_queues(owner, cluster, settings)}",
        settings.after,
        _labels_of(owner.program),
        f"The queue {_QUEUE} has waiting work, and holds nothing or less than {settings.below_percent}% of its share.",
        f"This has lasted {settings.after}. {_WHY}",
    )


def _waiting(owner: QueueOwner, cluster: Series, settings: WaitingAlert) -> _Draft:
    """Fire once for each queue, however many of its jobs are waiting."""
    own = cluster.having(**owner.program.target_labels)
    expression = f"{_demand(own, cluster)}\nand on (queue_name) {_watched_queues(owner, cluster, settings)}"
    lasting = settings.after
    if "gang" in owner.plugins:
        # A busy queue is never empty, so use the age of its jobs. Only this plugin reports which have started.
        seconds = sum(int(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(\w)", settings.after))
        late = f"count by (queue_name) (time() - {unstarted_jobs(own, settings.after)} > {seconds})"
        expression, lasting = f"{late}\nand {expression}", settings.after if seconds < 300 else "5m"
    return _Draft(
        "VolcanoWorkWaiting",
        settings,
        expression,
        lasting,
        _labels_of(owner.program),
        f"Work in the queue {_QUEUE} has waited more than {settings.after} to start.",
        _WHY,
    )
