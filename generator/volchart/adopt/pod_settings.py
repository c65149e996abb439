"""Reads the pod settings that all of Volcano's workloads have, and reports those that a profile cannot hold."""

from semver import Version

from volchart.adopt.component import LiveComponent, Section
from volchart.adopt.rights import added_rules
from volchart.catalog.flags import MANAGED_FLAGS
from volchart.catalog.upstream_chart import CONTAINER_SECURITY, POD_SECURITY
from volchart.deploy.plan.field_diff import SERVER_DEFAULTS
from volchart.files.manifests import Manifest
from volchart.model.containers import go_bool
from volchart.model.objects import annotations_of, labels_of, selector_of
from volchart.model.owners import users_own
from volchart.profile.component_rules import reserved_labels
from volchart.profile.tuning import TUNINGS, as_setting

_POD_SETTINGS = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "imagePullSecrets")
_READ_FROM_POD = (*_POD_SETTINGS, "containers", "initContainers", "volumes", "securityContext", "priorityClassName")
_READ_FROM_CONTAINER = ("name", "image", "imagePullPolicy", "command", "args", "env", "resources", "securityContext")
_CHART_ENV = ("KUBE_POD_NAMESPACE", "HELM_RELEASE_NAME", "DEBUG_SOCKET_DIR")
_WRITES_FILES = ("log-dir", "log-file", "cache-dump-dir")


# The chart sets these flags itself, to these values or to others with the same effect.
_DEFAULT_FLAGS = {
    "scheduler": {"healthz-address": ":11251", "listen-address": ":8080", "default-queue": "default"},
    "controller": {"healthz-address": ":11251", "listen-address": ":8081"},
    "admission": {"listen-address": ""},
    "agent-scheduler": {"healthz-address": ":11251", "listen-address": ":8080"},
    "agent": {"healthz-address": "", "healthz-port": "3300"},
}
_REPLACED_FLAGS = """
    enable-healthz enable-metrics disable-default-scheduler-config webhook-namespace webhook-service-name
    leader-elect-resource-name leader-elect-resource-namespace leader-elect-resource-lock lock-object-namespace
"""


def pod_settings(live: LiveComponent, version: Version) -> Section:
    """Read a Deployment's pod settings. Call this after the program's own settings took their flags and volumes."""
    section = {
        "replicas": live.deployment["spec"]["replicas"],
        **shared_pod_settings(live, version),
        "env": [each for each in live.container.get("env", []) if each["name"] not in _CHART_ENV],
        **_security(live),
        **flag_settings(live),
        **_service(live),
    }
    _report_the_rest(live)
    return section


def shared_pod_settings(live: LiveComponent, version: Version) -> Section:
    """Read the pod settings that the agent's DaemonSet has too."""
    template = live.deployment["spec"]["template"]
    selector = selector_of(live.deployment)
    role = live.install.find("ClusterRole", live.name) or {}
    return {
        "imagePullPolicy": live.container["imagePullPolicy"],
        "resources": live.container.get("resources", {}),
        "priorityClassName": live.pod.get("priorityClassName", ""),
        **{key: live.pod[key] for key in _POD_SETTINGS if key in live.pod},
        "podLabels": _labels(live, "podLabels", labels_of(template), selector),
        "podAnnotations": {k: v for k, v in users_own(annotations_of(template)).items() if k != "checksum/config"},
        "commonLabels": _labels(live, "commonLabels", labels_of(live.deployment), selector),
        **_volumes(live),
        "extraRules": added_rules(role.get("rules") or [], live.role, version),
    }


def _labels(live: LiveComponent, key: str, labels: dict[str, str], selector: dict[str, str]) -> dict[str, str]:
    own = {name: value for name, value in users_own(labels).items() if name not in (*selector, "app")}
    reserved = sorted(str(finding.path[-1]) for finding in reserved_labels(own, ()))
    if reserved:
        where = "its pods" if key == "podLabels" else "itself"
        message = f"has labels on {where} that the chart reserves: {', '.join(reserved)}"
        live.lose(key, message, "they get the chart's values")
    return {name: value for name, value in own.items() if name not in reserved}


def _security(live: LiveComponent) -> Section:
    pod, container = live.pod.get("securityContext", {}), live.container.get("securityContext", {})
    fixed_user = "runAsUser" in pod or "runAsUser" in container
    if pod == POD_SECURITY:
        pod = {}
    if container == CONTAINER_SECURITY:
        container = {}
    if not (pod and container):
        live.remarks.note("pods get volchart's security context, which meets Pod Security `restricted`")
    if container.get("runAsUser", pod.get("runAsUser")) == 0:
        container = {"runAsNonRoot": False} | container
    if container.get("privileged"):
        container = {"allowPrivilegeEscalation": True} | container
    if live.arguments.has(*_WRITES_FILES):
        container = {"readOnlyRootFilesystem": False} | container
    platform = "openshift" if live.install.openshift and not fixed_user else "kubernetes"
    return {"platform": platform, "securityContext": pod, "containerSecurityContext": container}


def _volumes(live: LiveComponent) -> Section:
    volumes = {each["name"]: each for each in live.pod.get("volumes", []) if each["name"] not in live.chart_volumes}
    mounts = [each for each in live.container.get("volumeMounts", []) if each["name"] in volumes]
    # The chart has a scratch /tmp of its own.
    mounts = [each for each in mounts if not (each["mountPath"] == "/tmp" and "emptyDir" in volumes[each["name"]])]
    used = {each["name"] for each in mounts}
    return {"extraVolumes": [each for name, each in volumes.items() if name in used], "extraVolumeMounts": mounts}


def flag_settings(live: LiveComponent) -> Section:
    arguments = live.arguments
    level = arguments.take("v", "0")
    section: Section = {"logLevel": int(level) if level.isdecimal() else level}
    if live.program.kind.default_lease:
        arguments.take("leader-elect")
        section["leaderElection"] = live.program.lease is not None
    if live.role in ("scheduler", "controller"):
        section["metricsEnabled"] = go_bool(live.program.flag("enable-metrics")) is True
    if live.program.flag("logtostderr") == "true":  # the default
        arguments.take("logtostderr")
    for name in _REPLACED_FLAGS.split():
        arguments.take(name)
    for name in filter(arguments.has, MANAGED_FLAGS[live.role]):
        if arguments.take(name) != _DEFAULT_FLAGS[live.role].get(name):
            live.lose(name, f"passes --{name}, which the chart manages")
    return section | _tuning(live) | {"extraArgs": arguments.rest()}


def _tuning(live: LiveComponent) -> Section:
    tuning: Section = {}
    for name, values in live.program.flags.items():
        once = live.role in TUNINGS and len(values) == 1 and live.arguments.has(name)
        if once and (setting := as_setting(TUNINGS[live.role], name, values[0])):
            live.arguments.take(name)
            tuning |= setting
    return {"tuning": tuning} if tuning else {}


def _service(live: LiveComponent) -> Section:
    """The API server fills in both fields, so carry over only values that differ from an IPv4 cluster's defaults."""
    spec = (live.install.find("Service", f"{live.name}-service") or {}).get("spec", {})
    usual = {"ipFamilyPolicy": "SingleStack", "ipFamilies": ["IPv4"]}
    own = {key: spec[key] for key in usual if spec.get(key, usual[key]) != usual[key]}
    return {"service": own} if own else {}


def _report_the_rest(live: LiveComponent) -> None:
    container = live.container
    command = container.get("command", [""])[0].rpartition("/")[2]
    if command not in ("", live.program.kind.program):
        live.lose("command", f'starts "{command}" in place of the image\'s own program')
    if any("hostPort" in port for port in container.get("ports", [])) and not live.pod.get("hostNetwork"):
        live.lose("hostPort", "sets `hostPort`")
    service = live.install.find("Service", f"{live.name}-service")
    if service and (service["spec"]["type"], len(service["spec"]["ports"])) != ("ClusterIP", 1):
        message = f"has a Service of the type {service['spec']['type']} with {len(service['spec']['ports'])} port(s)"
        live.lose("service", message, "it becomes a ClusterIP Service with one port")
    on_host = live.role == "admission" and live.pod.get("hostNetwork")
    report_unread(
        live, SERVER_DEFAULTS | ({"hostNetwork": True, "dnsPolicy": live.pod["dnsPolicy"]} if on_host else {})
    )


def report_unread(live: LiveComponent, stock: Section, init: Manifest | None = None) -> None:
    """Record a loss for each container and field that no setting has read.

    `stock` holds values that the chart sets to the same effect. `init` is an init container that the chart has too.
    """
    for other in (*live.pod["containers"], *live.pod.get("initContainers", [])):
        if other is not live.container and other is not init:
            live.lose(f"containers.{other['name']}", f'has another container, "{other["name"]}"')
    account = {
        "automountServiceAccountToken": True,
        "serviceAccount": live.pod.get("serviceAccountName"),
        "serviceAccountName": live.name,
    }
    _report_fields(live, live.deployment["spec"], ("replicas", "selector", "template"), stock)
    _report_fields(live, live.pod, _READ_FROM_POD, stock | account)
    _report_fields(live, live.container, (*_READ_FROM_CONTAINER, "volumeMounts", "ports"), stock)


def _report_fields(live: LiveComponent, fields: Manifest, read: tuple[str, ...], defaults: Section) -> None:
    for key, value in fields.items():
        if key not in read and value != defaults.get(key):
            live.lose(key, f"sets `{key}`, for which a profile has no key", "the chart's value is used")
