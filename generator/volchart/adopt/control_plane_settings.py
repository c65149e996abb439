"""Reads the settings that only the controller or only admission has."""

from collections.abc import Sequence

from semver import Version

from volchart.adopt.component import LiveComponent, Section
from volchart.adopt.install import WEBHOOK_KINDS
from volchart.catalog.agents import SHARDING_CONFIG_KEY
from volchart.catalog.upstream_chart import CONTAINER_SECURITY
from volchart.catalog.webhooks import POD_MUTATION, webhooks
from volchart.errors import InputError
from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, text_at
from volchart.model.objects import labels_of, name_of
from volchart.model.owners import users_own
from volchart.profile.component_rules import reserved_labels
from volchart.profile.sharding_rules import check_sharding_config
from volchart.profile.upstream import parse_config

USER_ROLES = ("vcjob-editor-role", "vcjob-viewer-role")

_NO_CONFIG = "it starts with an empty config"
_PROGRAM_DEFAULT_WEBHOOKS = (
    "/jobs/mutate /jobs/validate /podgroups/mutate /pods/validate /pods/mutate /queues/mutate /queues/validate"
)
_WEBHOOK_DEFAULTS = {"timeoutSeconds": 10, "objectSelector": {}, "matchConditions": []}


def controller_config_map(container: Manifest) -> str:
    """The controller reads this ConfigMap by name, and does not mount it."""
    env = {each["name"]: each.get("value") for each in container.get("env", [])}
    return f"{env.get('HELM_RELEASE_NAME') or 'volcano'}-controller-configmap"


def controller_settings(live: LiveComponent) -> Section:
    section: Section = {"schedulerNames": live.arguments.take_all("scheduler-name") or ["volcano"]}
    config_map = controller_config_map(live.container)
    if live.install.find("ConfigMap", config_map):
        section["config"] = live.config(config_map, "volcano-controller.conf", _NO_CONFIG) or {}
    role_labels = users_own(labels_of(live.install.find("ClusterRole", USER_ROLES[0])))
    taken = {*labels_of(live.deployment), *(finding.path[-1] for finding in reserved_labels(role_labels, ()))}
    section["userRoleLabels"] = {key: value for key, value in role_labels.items() if key not in taken}
    return section | _sharding(live)


def _sharding(live: LiveComponent) -> Section:
    """If the chart cannot take over the config, it stays in its ConfigMap, and its flags go in `extraArgs`."""
    program, enabled = live.program, live.program.makes_shards
    name = program.flag("sharding-configmap")
    here = program.flag("sharding-configmap-namespace", "volcano-system") == live.install.namespace
    config_map = live.install.find("ConfigMap", name) if here else None
    text = text_at(config_map, "data", SHARDING_CONFIG_KEY).strip()
    config = _valid_sharding(text) if name == f"{live.name.removesuffix('-controllers')}-sharding-configmap" else {}
    # Upstream passes these flags even if the ConfigMap is empty.
    if config or not (text or (enabled and config_map is None)):
        live.arguments.take("sharding-configmap")
        live.arguments.take("sharding-configmap-namespace")
    elif name:
        live.remarks.note(f"the sharding config stays in the ConfigMap {name}, outside any Helm release")
    if enabled and program.list_flag("controllers") == ["*"]:
        live.arguments.take("controllers")
    return {"sharding": {"enabled": enabled, "config": config}} if config else {"sharding": True} if enabled else {}


def _valid_sharding(text: str) -> Section:
    try:
        config = parse_config(text, SHARDING_CONFIG_KEY)
    except InputError:
        return {}
    return {} if any(check_sharding_config(config, ())) else config


def admission_settings(live: LiveComponent, version: Version) -> Section:
    live.arguments.take("scheduler-name")
    port = live.arguments.take("port", "8443")
    has_config = live.arguments.has("admission-conf")
    service = live.install.find("Service", f"{live.name}-service")
    return {
        **_webhooks(live, version),
        "config": (has_config and live.take_config("admission-conf", _NO_CONFIG)) or {},
        "port": int(port) if port.isdecimal() else port,
        "servicePort": service["spec"]["ports"][0]["port"] if service else 443,
        "hostNetwork": live.pod.get("hostNetwork", False),
        **_certificate(live),
        **_init_container(live),
    }


def _init_container(live: LiveComponent) -> Section:
    """Helm deletes upstream's certificate Job when it succeeds, so only installs without Helm still have it."""
    containers = list_at(live.install.find("Job", f"{live.name}-init"), "spec", "template", "spec", "containers")
    context = containers[0].get("securityContext") if containers else None
    own = context not in (None, {}, CONTAINER_SECURITY, live.container.get("securityContext"))
    return {"initContainerSecurityContext": context} if own and not live.install.certificate_renewed else {}


def _certificate(live: LiveComponent) -> Section:
    files = {"tls-cert-file": "tls.crt", "tls-private-key-file": "tls.key", "ca-cert-file": "ca.crt"}
    sources = [live.take_volume(flag, "secret") for flag in files]
    secrets = {source[0]["secretName"] for source in sources if source}
    if len(secrets) != 1 or [source and source[1] for source in sources] != list(files.values()):
        message = "does not read tls.crt, tls.key and ca.crt from one Secret"
        live.lose("certificate", message, "a new certificate is generated")
        return {}
    secret = secrets.pop()
    if live.install.certificate_renewed:
        live.remarks.note(f"cert-manager writes the Secret {secret}, so it is used as an `existing-secret`")
        return {"certificate": {"mode": "existing-secret", "secretName": secret}}
    return {} if secret == f"{live.name}-secret" else {"certificate": {"secretName": secret}}


def _webhooks(live: LiveComponent, version: Version) -> Section:
    known = webhooks(version)
    served = live.arguments.take_list("enabled-admission") or _PROGRAM_DEFAULT_WEBHOOKS.split()
    registered = {}
    for configuration in live.install.of_kind(*WEBHOOK_KINDS):
        name, hooks = name_of(configuration), configuration.get("webhooks", [])
        path = next((path for path in served if path in known and known[path].configuration == name), None)
        if path and len(hooks) == 1:
            registered[path] = hooks[0]
        else:
            message = f"{configuration['kind']} {name} does not match a webhook that this Volcano {version} serves"
            live.remarks.lose(f"webhooks.{name}", message, "it is removed")
    paths = [path for path in served if path in registered] or served
    section: Section = {} if set(paths) == {path for path in known if known[path].default} else {"webhooks": paths}
    if not registered:
        live.remarks.note("no webhook is registered, so they are added with `failurePolicy: Ignore` and block nothing")
        return section | {"failurePolicy": "Ignore"}
    for key, default in _WEBHOOK_DEFAULTS.items():
        if changed := [path for path, hook in registered.items() if hook.get(key, default) != default]:
            message = f"the webhook for {', '.join(changed)} sets `{key}`, for which a profile has no key"
            live.remarks.lose(f"webhooks.{key}", message, "the chart's value is used")
    namespaced = [hook for path, hook in registered.items() if known[path].resource not in ("queues", "hypernodes")]
    selectors = [_own_selector(hook.get("namespaceSelector", {}), live.install.namespace) for hook in namespaced]
    policies = [hook["failurePolicy"] for path, hook in registered.items() if path != POD_MUTATION]
    if POD_MUTATION in registered:
        live.remarks.note(f"while admission is down, pods are admitted without {POD_MUTATION}")
    return section | {
        "failurePolicy": _agreed(live, "failurePolicy", policies or ["Fail"]),
        "namespaceSelector": _agreed(live, "namespaceSelector", selectors or [{}]),
    }


def _own_selector(selector: Manifest, namespace: str) -> Manifest:
    """Remove the expression that both upstream's chart and volchart's always add."""
    stock = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [namespace, "kube-system"]}
    expressions = [each for each in selector.get("matchExpressions", []) if each != stock]
    return {key: value for key, value in (selector | {"matchExpressions": expressions}).items() if value}


def _agreed(live: LiveComponent, key: str, values: Sequence[object]) -> object:
    commonest = max(values, key=values.count)
    if any(value != commonest for value in values):
        message = f"the webhooks differ in `{key}`, and a profile has one value for all of them"
        live.remarks.lose(f"webhooks.{key}", message, "they all get the most common value")
    return commonest
