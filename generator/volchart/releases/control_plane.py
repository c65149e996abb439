"""The release of Volcano's controller and admission. It uses upstream's object names, so `adopt` keeps the objects."""

from volchart.catalog import images
from volchart.catalog.rbac import rules
from volchart.model.component_kinds import CONTROL_PLANE_RELEASE, CRDS_RELEASE
from volchart.model.objects import ObjectRef
from volchart.model.queues import DEFAULT_QUEUE
from volchart.profile.control_plane import Admission
from volchart.profile.load import LoadedProfile
from volchart.profile.model import Profile
from volchart.profile.schedulers import VolcanoScheduler
from volchart.releases.components import (
    ADMISSION_REGISTRATION,
    RBAC,
    component_claims,
    election_settings,
    joined,
    pod_settings,
    policy_objects,
    security_contexts,
)
from volchart.releases.model import Claims, Release
from volchart.releases.pools import control_plane_squatters, squatter_objects
from volchart.releases.sharding import sharding_controller_arguments
from volchart.releases.values import (
    AdmissionValues,
    CertificateValues,
    ControllerValues,
    ControlPlaneValues,
    Map,
    PolicyValues,
)
from volchart.releases.webhooks import admission_config, enabled_webhooks, webhook_values

CONTROLLER_NAME, ADMISSION_NAME = "volcano-controllers", "volcano-admission"
_VALIDATING = ("check-jobs", "check-queues", "check-pods", "check-hypernodes", "check-jobflows")
_MUTATING = ("complete-jobs", "complete-queues", "job-scheduler", "namespace-queue")
_HEALTH_PORT = 11251


def control_plane_release(loaded: LoadedProfile) -> Release:
    profile = loaded.profile
    names = served_scheduler_names(profile)
    values = ControlPlaneValues(
        profile=profile.name,
        scheduler_names=names,
        controller=_controller(profile),
        admission=_admission(profile, names),
        squatters=control_plane_squatters(profile),
    )
    squatters = Claims(tuple(squatter_objects(values.squatters, CONTROL_PLANE_RELEASE)))
    claims = [_controller_claims(profile, values.controller), squatters, _policy_claims(values.admission.policies)]
    if values.admission.enabled:
        claims.append(_admission_claims(profile, values.admission))
    return Release(
        name=CONTROL_PLANE_RELEASE,
        namespace=profile.volcano_namespace,
        kind="control-plane",
        profile=profile.name,
        version=profile.initial_chart_version,
        app_version=str(profile.volcano_version),
        needs=(CRDS_RELEASE,) if profile.has("crds") else (),
        values=values,
        claims=joined(claims),
        origin=loaded.where("type"),
    )


def served_scheduler_names(profile: Profile) -> list[str]:
    """The schedulers that the controller makes PodGroups for. Admission uses the first as the default for jobs."""
    own = sorted(name for each in profile.volcano_schedulers for name in profile.names_of(each))
    more, primary = profile.controller.scheduler_names, profile.owner_of(DEFAULT_QUEUE)
    first = default_scheduler_name(profile, primary) if primary else more[0] if more else "volcano"
    return list(dict.fromkeys([first, *own, *more]))


def default_scheduler_name(profile: Profile, primary: VolcanoScheduler) -> str:
    """The scheduler name for a job that names none. With dispatch by queue, `volcano` lets it follow its queue."""
    return "volcano" if profile.ownership_of(primary).dispatch == "queue" else primary.name


def _controller(profile: Profile) -> ControllerValues:
    controller, version = profile.controller, profile.volcano_version
    grants = rules("controller", version)
    return ControllerValues(
        **pod_settings(profile, controller, image=images.VOLCANO_CONTROLLER, tag=f"v{version}", rules=grants),
        **election_settings(profile, controller),
        enabled=controller.enabled,
        config=controller.config,
        sharding_args=sharding_controller_arguments(controller),
        sharding_config=controller.sharding.config,
        user_role_labels=controller.user_role_labels,
    )


def _admission(profile: Profile, scheduler_names: list[str]) -> AdmissionValues:
    admission, version, certificate = profile.admission, profile.volcano_version, profile.admission.certificate
    grants = rules("admission", version)
    teams = profile.teams if admission.policies.mutating else []
    return AdmissionValues(
        **pod_settings(profile, admission, image=images.VOLCANO_ADMISSION, tag=f"v{version}", rules=grants),
        enabled=admission.enabled,
        port=admission.port,
        health_port=_health_port(admission),
        service_port=admission.service_port,
        host_network=admission.host_network,
        certificate=CertificateValues(
            mode=certificate.mode,
            secret_name=certificate.secret_name or f"{admission.fullname_override or ADMISSION_NAME}-secret",
            issuer_ref=certificate.issuer_ref.model_dump() if certificate.issuer_ref else {},
            revision=certificate.revision,
        ),
        config=admission_config(profile),
        namespace_selector=admission.namespace_selector,
        webhooks=[webhook_values(profile, webhook, scheduler_names) for webhook in enabled_webhooks(profile)],
        init_container_security_context=_init_security_context(profile),
        policies=PolicyValues(
            **admission.policies.model_dump(),
            team_namespaces=sorted({name for team in teams for name in team.namespaces}),
        ),
    )


def _init_security_context(profile: Profile) -> Map:
    if not (own := profile.admission.init_container_security_context):
        return {}
    as_root = {"runAsNonRoot": False} if own.get("runAsUser") == 0 else {}  # overrides the pod's runAsNonRoot
    return as_root | security_contexts(profile.setting("platform", profile.admission), {}, own)[1]


def _policy_claims(values: PolicyValues) -> Claims:
    wanted = [("ValidatingAdmissionPolicy", name) for name in _VALIDATING if values.validating]
    wanted += [("MutatingAdmissionPolicy", name) for name in _MUTATING if values.mutating]
    return Claims(tuple(ref for kind, name in wanted for ref in policy_objects(kind, f"volcano-{name}")))


def _health_port(admission: Admission) -> int:
    """Return 0 if the profile configures the health endpoint itself, or uses its port for the webhooks."""
    flags = (each.removeprefix("--").replace("_", "-").partition("=") for each in admission.extra_args)
    usual = {"enable-healthz": ("", "true"), "healthz-address": (f":{_HEALTH_PORT}",)}
    is_own = any(name in usual and value not in usual[name] for name, _, value in flags)
    return 0 if is_own or admission.port == _HEALTH_PORT else _HEALTH_PORT


def _controller_claims(profile: Profile, values: ControllerValues) -> Claims:
    name, namespace = values.fullname_override or CONTROLLER_NAME, profile.volcano_namespace
    roles = Claims(tuple(ObjectRef(RBAC, "ClusterRole", "", f"vcjob-{each}-role") for each in ("editor", "viewer")))
    if not values.enabled:
        return roles
    prefix, uses = (
        name.removesuffix("-controllers"),
        ("controller", "sharding") if values.sharding_config else ("controller",),
    )
    configs = tuple(ObjectRef("", "ConfigMap", namespace, f"{prefix}-{each}-configmap") for each in uses)
    common = component_claims(values, namespace, name, "volcano-controller", f"{name}-service", "vc-controller-manager")
    return joined([common, Claims(configs), roles])


def _admission_claims(profile: Profile, values: AdmissionValues) -> Claims:
    name, namespace = values.fullname_override or ADMISSION_NAME, profile.volcano_namespace
    objects = [
        ObjectRef("", "ConfigMap", namespace, f"{name}-configmap"),
        ObjectRef(RBAC, "ClusterRole", "", f"{name}-webhooks"),
        ObjectRef(RBAC, "ClusterRoleBinding", "", f"{name}-webhooks"),
        *(ObjectRef(ADMISSION_REGISTRATION, each.kind, "", each.configuration) for each in enabled_webhooks(profile)),
    ]
    if values.certificate.mode == "generated":
        kinds = (("", "ConfigMap"), (RBAC, "Role"), (RBAC, "RoleBinding"))
        objects += [ObjectRef(group, kind, namespace, f"{name}-certificate") for group, kind in kinds]
    if values.certificate.mode == "cert-manager":
        objects.append(ObjectRef("cert-manager.io", "Certificate", namespace, name))
        if not values.certificate.issuer_ref:
            own = (("Issuer", "self-signed"), ("Certificate", "ca"), ("Issuer", "ca"))
            objects += [ObjectRef("cert-manager.io", kind, namespace, f"{name}-{suffix}") for kind, suffix in own]
    return joined(
        [component_claims(values, namespace, name, ADMISSION_NAME, f"{name}-service"), Claims(tuple(objects))]
    )
