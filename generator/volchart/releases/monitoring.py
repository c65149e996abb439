"""What to monitor in each release, and the alerting rules and dashboard that the release gets for it."""

from dataclasses import replace

from volchart.model.components import runs_controller
from volchart.model.objects import ObjectRef
from volchart.model.schedulers import plugins_of
from volchart.monitoring.dashboard import dashboard
from volchart.monitoring.rules import rule_groups
from volchart.monitoring.subjects import Program, Pulse, QueueOwner, Subjects, Webhooks
from volchart.profile.model import Profile
from volchart.releases.agent_scheduler import AgentSchedulerValues
from volchart.releases.control_plane import ADMISSION_NAME, CONTROLLER_NAME
from volchart.releases.model import Release
from volchart.releases.values import (
    ControlPlaneValues,
    ElectedValues,
    KubeSchedulerValues,
    Map,
    MonitoredValues,
    MonitoringValues,
    VolcanoSchedulerValues,
)


def monitored(profile: Profile, release: Release) -> Release:
    """The release, with the values and claims that the profile's `monitoring` adds."""
    monitoring, dashboards = profile.monitoring, profile.monitoring.dashboards
    if not (monitoring.enabled and isinstance(release.values, MonitoredValues)):
        return release
    values = MonitoringValues(
        made_for=f"{release.namespace}/{release.name}",
        rule_labels=monitoring.labels,
        rule_groups=rule_groups(release.name, subjects_of(release), monitoring) if monitoring.operator else [],
        dashboard_labels=dashboards.labels,
        dashboard_annotations=dashboards.annotations,
        dashboard_namespace=dashboards.namespace or release.namespace,
        dashboard=_dashboard_of(profile, release) if dashboards.enabled else {},
    )
    objects = [
        (values.rule_groups, ObjectRef("monitoring.coreos.com", "PrometheusRule", release.namespace, release.name)),
        (values.dashboard, ObjectRef("", "ConfigMap", values.dashboard_namespace, f"{release.name}-dashboard")),
    ]
    claims = replace(release.claims, objects=(*release.claims.objects, *(ref for present, ref in objects if present)))
    return replace(release, values=release.values.model_copy(update={"monitoring": values}), claims=claims)


def _dashboard_of(profile: Profile, release: Release) -> Map:
    """The control plane has one dashboard for the cluster. In a profile without it, each scheduler has its own."""
    if isinstance(release.values, ControlPlaneValues):
        return dashboard(profile.monitoring.match_labels)
    if isinstance(release.values, VolcanoSchedulerValues) and not profile.has("controller"):
        return dashboard(profile.monitoring.match_labels, release.values.scheduler_name)
    return {}


def subjects_of(release: Release) -> Subjects:
    match values := release.values:
        case ControlPlaneValues():
            return _control_plane(release, values)
        case VolcanoSchedulerValues():
            return _volcano_scheduler(release, values)
        case KubeSchedulerValues():
            program = _program(release, values, "scheduler", release.name, "lease" if values.leader_election else "up")
            return Subjects((replace(program, scheduler=values.scheduler_name, https=True),))
        case AgentSchedulerValues():
            program = _program(release, values, "agent-scheduler", release.name, "ready-pods")
            return Subjects((replace(program, scheduler=values.scheduler_name),))
    return Subjects()


def _program(release: Release, values: ElectedValues, component: str, default_name: str, pulse: Pulse) -> Program:
    name = values.fullname_override or default_name
    selector = next(pod.selector for pod in release.claims.pods if pod.deployment == name)
    pulse = pulse if values.metrics_enabled else "ready-pods"
    return Program(component, release.namespace, name, f"{name}-service", selector, values.replicas, pulse)


def _control_plane(release: Release, values: ControlPlaneValues) -> Subjects:
    admission, pulse = values.admission, _controller_pulse(values.controller.extra_args)
    webhooks = Webhooks(
        namespace=release.namespace,
        deployment=admission.fullname_override or ADMISSION_NAME,
        names=tuple(each.name for each in admission.webhooks),
        certificate_mode=admission.certificate.mode,
        secret=admission.certificate.secret_name,
        certificates=tuple(ref.name for ref in release.claims.objects if ref.kind == "Certificate"),
    )
    own = values.controller
    programs = (_program(release, own, "controller", CONTROLLER_NAME, pulse),) if own.enabled else ()
    return Subjects(programs, webhooks=webhooks if admission.enabled else None)


def _controller_pulse(arguments: list[str]) -> Pulse:
    """Only the leader reports the queues' PodGroup counts, so they show that there is one, if that controller runs."""
    lists = [each.partition("=")[2] for each in arguments if each.startswith("--controllers=")]
    return "queue-counts" if runs_controller(",".join(lists or ["*"]).split(","), "queue-controller") else "up"


def _volcano_scheduler(release: Release, values: VolcanoSchedulerValues) -> Subjects:
    programs = [_program(release, values, "scheduler", release.name, "cycles")]
    if values.pod_group_controller.enabled:
        own = _program(release, values.pod_group_controller, "podgroup-controller", f"{release.name}-podgroups", "up")
        programs.append(replace(own, service=own.name))
    programs = [replace(each, scheduler=values.scheduler_name) for each in programs]
    owner = QueueOwner(
        program=programs[0],
        primary=values.primary,
        queues=tuple(queue.name for queue in values.queues),
        parents=tuple(queue.spec["parent"] for queue in values.queues if queue.depth),
        plugins=frozenset(plugins_of(values.config) if values.metrics_enabled else ()),
    )
    return Subjects(tuple(programs), owner)
