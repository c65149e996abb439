"""Builds the profile's `controller`, `admission` and `agent` sections from the values."""

from volchart.catalog.agents import AGENT_CONFIG_MAP, SHARDING_CONTROLLER, SHARDING_SPAN
from volchart.catalog.upstream_chart import CONTAINER_SECURITY, POD_POLICY_DIFFERS
from volchart.catalog.webhooks import POD_MUTATION, webhooks
from volchart.from_values.configs import inline_config, program_config
from volchart.from_values.pods import Section, Source, comma_list, deployment, image, labels, names, placement, tuning
from volchart.from_values.values import Sourced, Values
from volchart.model.components import runs_controller
from volchart.profile.upstream import agent_security
from volchart.releases.agent import AGENT_INIT_SECURITY, AGENT_SECURITY

_CONTROLLER_FLAGS = "kube_api_qps kube_api_burst worker_threads worker_threads_for_gc worker_threads_for_podgroup"
_AGENT_LOG_LEVEL = 2


def controller(source: Source) -> Section:
    values = source.values
    roles = {"userRoleLabels": labels(values, "aggregationRule_labels")}
    if not values["controller_enable"]:
        return {"enabled": False, **roles}
    chosen = "controller_enabled_controllers"
    return {
        **names(source, "controller"),
        **deployment(source, "controller"),
        "metricsEnabled": bool(values["controller_metrics_enable"]),
        **tuning(values, "controller", "controller", *_CONTROLLER_FLAGS.split(), controllers=chosen),
        "config": inline_config(values, "controller_config_override"),
        "sharding": _sharding(source, comma_list(values, chosen)),
        **roles,
    }


def _sharding(source: Source, controllers: Sourced) -> Section:
    on = SHARDING_SPAN.has(source.version) and runs_controller(controllers.value, SHARDING_CONTROLLER)
    if source.values["sharding_configmap_enable"] and source.values["sharding_configmap_data"]:
        return {"enabled": on, "config": inline_config(source.values, "sharding_configmap_data")}
    return {"enabled": True} if on else {}


def admission(source: Source) -> Section:
    values = source.values
    policies = {key: True for key, name in (("validating", "vap_enable"), ("mutating", "map_enable")) if values[name]}
    if "mutating" in policies:
        values.warn("map_enable", POD_POLICY_DIFFERS, "for resource groups, use `admission.config`")
    if not values["admission_enable"] or (values.is_written("enabled_admissions") and not values["enabled_admissions"]):
        return {"enabled": False, "policies": policies}
    secret, expressions = (
        values.needed("admission_secret_name"),
        values.first("webhooks_namespace_selector_expressions"),
    )
    usual_secret = secret == f"{source.release}-admission-secret"
    return {
        **names(source, "admission"),
        **deployment(source, "admission"),
        "initContainerSecurityContext": _init_security(values),
        **tuning(values, "admission", "admission", "feature_gates"),
        "port": Sourced(values.needed("admission_port"), "admission_port"),
        "certificate": {} if usual_secret else {"secretName": Sourced(secret, "admission_secret_name")},
        **_webhooks(source),
        "namespaceSelector": {"matchExpressions": expressions} if expressions.value else {},
        "config": program_config(values, "admission", {}),
        "policies": policies,
    }


def _init_security(values: Values) -> Sourced:
    """Upstream's init container defaults to `default_csc`. volchart's defaults to the main container's context."""
    own, main = (values.first(f"admission_{each}_csc", "default_csc", otherwise={}) for each in ("init", "main"))
    if own == main:
        return Sourced({}, own.name)
    return Sourced({"runAsUser": own.value["runAsUser"]}, own.name) if own.value == CONTAINER_SECURITY else own


def _webhooks(source: Source) -> Section:
    paths = comma_list(source.values, "enabled_admissions")
    if POD_MUTATION in paths.value:
        source.values.note(f"while admission is down, pods are admitted without {POD_MUTATION}")
    usual = {path for path, webhook in webhooks(source.version).items() if webhook.default}
    return {"webhooks": paths} if paths.value and set(paths.value) != usual else {}


def agent(source: Source) -> Section:
    values = source.values
    if not values["colocation_enable"]:
        return {}
    values.note(f"values do not hold the agent's config; copy any edits of {AGENT_CONFIG_MAP} to `agent.config`")
    resources = {each: values.first(f"agent_extend_resource_{each}_name") for each in ("cpu", "memory")}
    pod_security = values.first("agent_sc", "default_sc", otherwise={})
    return {
        "enabled": Sourced(True, "colocation_enable"),
        "namespace": source.namespace,
        **names(source, "agent"),
        **image(source, "agent"),
        "logLevel": _AGENT_LOG_LEVEL,
        "features": comma_list(values, "agent_supported_features"),
        "extendedResources": {key: name for key, name in resources.items() if name.value},
        "cgroupRoot": values.first("agent_kube_cgroup_root", otherwise=""),
        "cniConfigPath": Sourced(values.needed("agent_cni_config_path"), "agent_cni_config_path"),
        "resources": values.first("agent_resources", otherwise={}),
        **placement(values, "agent"),
        "securityContext": pod_security,
        "containerSecurityContext": _agent_security(values, "agent_main_csc", pod_security, AGENT_SECURITY),
        "initContainerSecurityContext": _agent_security(values, "agent_init_csc", pod_security, AGENT_INIT_SECURITY),
    }


def _agent_security(values: Values, name: str, pod: Sourced, chart: Section) -> Sourced:
    context = values.first(name, "default_csc", otherwise={})
    return Sourced(agent_security(pod.value, context.value, chart), context.name)
