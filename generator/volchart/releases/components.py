"""What all components have in common: the values for their pod settings, and the objects that those create."""

from collections.abc import Iterable
from typing import Any

from volchart.model.objects import Lease, ObjectRef
from volchart.profile.model import Profile
from volchart.profile.pods import Component, ServiceMonitor
from volchart.releases.model import Claims, PodClaim
from volchart.releases.values import ElectedValues, Map, PodValues

RBAC = "rbac.authorization.k8s.io"
ADMISSION_REGISTRATION = "admissionregistration.k8s.io"

CONTROL_PLANE_NODE = "node-role.kubernetes.io/control-plane"
_CONTROL_PLANE_TOLERATIONS = [
    {"key": key, "operator": "Exists", "effect": "NoSchedule"}
    for key in (CONTROL_PLANE_NODE, "node-role.kubernetes.io/master")
]
_RESTRICTED_POD = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
_FIXED_IDS = {"runAsUser": 1000, "runAsGroup": 1000}  # the images name no user
_RESTRICTED_CONTAINER = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_TAKEN_AS_GIVEN = (
    "image_pull_policy",
    "replicas",
    "log_level",
    "env",
    "resources",
    "node_selector",
    "tolerations",
    "affinity",
    "topology_spread_constraints",
    "priority_class_name",
    "extra_volumes",
    "extra_volume_mounts",
)


def image_reference(image: str, tag: str, registry: str) -> str:
    """Move the image to `registry`, if one is given. Add `tag` unless the image has a tag or a digest."""
    if ":" not in image.rpartition("/")[2]:
        image = f"{image}:{tag}"
    if not registry or image.startswith(f"{registry}/"):
        return image
    host, slash, path = image.partition("/")
    has_host = slash and (host == "localhost" or "." in host or ":" in host)
    return f"{registry}/{path if has_host else image}"


def pod_settings(profile: Profile, *components: Component, image: str, tag: str, rules: list[Map]) -> dict[str, Any]:
    """The fields of `PodValues` for the first of `components`. It inherits from the others, then from `defaults`."""
    own = components[0]

    def setting(field: str) -> Any:
        return profile.setting(field, *components)

    settings = {field: setting(field) for field in _TAKEN_AS_GIVEN}
    for field in ("pod_labels", "pod_annotations", "common_labels"):
        layers = (getattr(each, field) for each in (profile.defaults, *reversed(components)))
        settings[field] = {key: value for layer in layers for key, value in layer.items()}
    if setting("placement") == "control-plane":
        settings["node_selector"] = {CONTROL_PLANE_NODE: "", **settings["node_selector"]}
        more = [each for each in _CONTROL_PLANE_TOLERATIONS if each not in settings["tolerations"]]
        settings["tolerations"] = [*more, *settings["tolerations"]]
    pod, container = security_contexts(
        setting("platform"), setting("security_context"), setting("container_security_context")
    )
    service = setting("service")
    return settings | {
        "fullname_override": own.fullname_override or "",
        "selector_labels": own.selector_labels,
        "image": image_reference(own.image or image, tag, setting("image_registry")),
        "image_pull_secrets": [{"name": secret.name} for secret in setting("image_pull_secrets")],
        "extra_args": own.arguments,
        "service": {"ip_family_policy": service.ip_family_policy or "", "ip_families": service.ip_families},
        "security_context": pod,
        "container_security_context": container,
        "rules": [*rules, *own.extra_rules],
    }


def security_contexts(platform: str, pod: Map, container: Map) -> tuple[Map, Map]:
    """Merge the user's security contexts into the restricted defaults. A default that contradicts them is relaxed."""
    as_root = {"runAsNonRoot": False} if (pod | container).get("runAsUser") == 0 else {}
    escalates = container.get("privileged") or "CAP_SYS_ADMIN" in container.get("capabilities", {}).get("add", [])
    return (
        _RESTRICTED_POD | ({} if platform == "openshift" else _FIXED_IDS) | as_root | pod,
        _RESTRICTED_CONTAINER | ({"allowPrivilegeEscalation": True} if escalates else {}) | container,
    )


def election_settings(profile: Profile, *components: Component) -> dict[str, Any]:
    """The fields that `ElectedValues` adds."""
    operated = profile.monitoring.uses_operator
    monitor = profile.setting("service_monitor", *components) or ServiceMonitor(enabled=operated)
    if operated:
        monitor = monitor.model_copy(update={"labels": profile.monitoring.labels | monitor.labels})
    settings = {field: profile.setting(field, *components) for field in ("leader_election", "metrics_enabled")}
    return settings | {"service_monitor": monitor.model_dump()}


def policy_objects(kind: str, name: str) -> list[ObjectRef]:
    """An admission policy and its binding."""
    return [ObjectRef(ADMISSION_REGISTRATION, kind + suffix, "", name) for suffix in ("", "Binding")]


def component_claims(values: PodValues, namespace: str, name: str, app: str, service: str, lease: str = "") -> Claims:
    """The Deployment, and the objects that the templates in `_component.tpl` create."""
    elected = isinstance(values, ElectedValues) and values.leader_election
    served = not isinstance(values, ElectedValues) or values.metrics_enabled
    monitored = isinstance(values, ElectedValues) and served and values.service_monitor.enabled
    objects = [
        (True, ObjectRef("apps", "Deployment", namespace, name)),
        (True, ObjectRef("", "ServiceAccount", namespace, name)),
        (served, ObjectRef("", "Service", namespace, service)),
        (values.rules, ObjectRef(RBAC, "ClusterRole", "", name)),
        (values.rules, ObjectRef(RBAC, "ClusterRoleBinding", "", f"{name}-role")),
        (elected, ObjectRef(RBAC, "Role", namespace, f"{name}-lease")),
        (elected, ObjectRef(RBAC, "RoleBinding", namespace, f"{name}-lease")),
        (values.replicas > 1, ObjectRef("policy", "PodDisruptionBudget", namespace, name)),
        (values.priority_class_name.startswith("system-"), ObjectRef("", "ResourceQuota", namespace, name)),
        (monitored, ObjectRef("monitoring.coreos.com", "ServiceMonitor", namespace, name)),
    ]
    selector = values.selector_labels or {"app": app}
    return Claims(
        objects=tuple(ref for present, ref in objects if present),
        leases=(Lease(namespace, lease or name),) if elected else (),
        images=(values.image,),
        pods=(PodClaim(name, selector, values.common_labels | values.pod_labels | selector),),
    )


def joined(parts: Iterable[Claims]) -> Claims:
    claims = list(parts)
    return Claims(
        objects=tuple(ref for part in claims for ref in part.objects),
        leases=tuple(lease for part in claims for lease in part.leases),
        scheduler_names=tuple(name for part in claims for name in part.scheduler_names),
        queues=tuple(queue for part in claims for queue in part.queues),
        images=tuple(dict.fromkeys(image for part in claims for image in part.images)),
        pods=tuple(pod for part in claims for pod in part.pods),
    )
