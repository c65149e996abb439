"""Rules for the colocation agent and for agent schedulers."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from semver import Version

from volchart.catalog.agents import (
    AGENT_ENV,
    AGENT_FEATURES,
    AGENT_SCHEDULER_ACTIONS,
    AGENT_SCHEDULER_PLUGINS,
    AGENT_SCHEDULER_SPAN,
    AGENT_SETTINGS,
    EXTENDED_RESOURCES_SPAN,
    host_mounts,
)
from volchart.catalog.plugins import CONFIG_KEYS
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, error, suggest
from volchart.model.components import VOLCANO
from volchart.profile.common_rules import too_new, unknown_keys
from volchart.profile.component_rules import check_component, check_program
from volchart.profile.fields import shown
from volchart.profile.model import Profile
from volchart.profile.schedulers import AgentScheduler


def check_agent(profile: Profile) -> Iterator[Finding]:
    agent, version, at = profile.agent, profile.volcano_version, ("agent",)
    if not agent.enabled:
        if agent.model_fields_set and not agent.given("enabled"):
            yield Rule.IDLE_SETTING.at(
                at, "does nothing, because the agent is not enabled", "add `enabled: true`, or remove it"
            )
        return
    yield from check_program(profile, agent, "agent", at)
    for index, feature in enumerate(agent.features):
        if (name := feature.removeprefix("-")) in AGENT_FEATURES:
            yield from too_new(f"agent feature {name}", AGENT_FEATURES[name], version, (*at, "features", index))
        elif feature != "*":
            message = f"the agent has no feature {shown(name)}"
            yield error((*at, "features", index), message, suggest(name, AGENT_FEATURES))
    if agent.extended_resources.model_fields_set:
        yield from too_new("setting for these names", EXTENDED_RESOURCES_SPAN, version, (*at, "extendedResources"))
    if not PurePosixPath(agent.cni_config_path).is_relative_to("/etc"):
        message = f"the agent cannot see {shown(agent.cni_config_path)}"
        yield error((*at, "cniConfigPath"), message, "give the file's full path under /etc")
    mounts = host_mounts(version)
    for key, items, field, taken in (
        ("env", agent.env, "name", AGENT_ENV),
        ("extraVolumes", agent.extra_volumes, "name", [each.name for each in mounts]),
        ("extraVolumeMounts", agent.extra_volume_mounts, "mountPath", [each.mount_path for each in mounts]),
    ):
        for index, item in enumerate(items):
            if item[field] in taken:
                yield error((*at, key, index, field), f"the chart uses {shown(item[field])}", "choose another value")
    yield from _agent_config(agent.config, version, (*at, "config"))


def _agent_config(config: dict[str, Any], version: Version, at: KeyPath) -> Iterator[Finding]:
    yield from unknown_keys(config, ("globalConfig", "nodesConfig"), at)
    yield from _agent_settings(config.get("globalConfig") or {}, version, (*at, "globalConfig"))
    if not isinstance(groups := config.get("nodesConfig") or [], list):
        yield error((*at, "nodesConfig"), f"expected a list, not {shown(groups)}")
        return
    for index, group in enumerate(groups):
        yield from _agent_settings(group, version, (*at, "nodesConfig", index), "selector")


def _agent_settings(settings: Any, version: Version, at: KeyPath, *more: str) -> Iterator[Finding]:
    yield from unknown_keys(settings, (*AGENT_SETTINGS, *more), at)
    for section, (span, keys) in AGENT_SETTINGS.items() if isinstance(settings, dict) else ():
        if (values := settings.get(section)) is None:
            continue
        yield from too_new(section, span, version, (*at, section))
        yield from unknown_keys(values, keys.split(), (*at, section))
        for key in keys.split() if isinstance(values, dict) else ():
            kind, expected = _setting_type(key)
            if values.get(key) is not None and type(values[key]) is not kind:  # the agent would not start
                yield error((*at, section, key), f"expected {expected}, not {shown(values[key])}")


def _setting_type(key: str) -> tuple[type, str]:
    if key.lower().endswith("enable"):
        return bool, "true or false"
    return (str, "text") if key.endswith("Types") else (int, "a whole number")


def check_agent_scheduler(profile: Profile, scheduler: AgentScheduler, at: KeyPath) -> Iterator[Finding]:
    if refused := list(too_new("agent scheduler", AGENT_SCHEDULER_SPAN, profile.volcano_version, (*at, "engine"))):
        yield from refused
        return
    yield from check_component(profile, scheduler, "agent-scheduler", at)
    if scheduler.name == VOLCANO:
        message = "jobs and operators expect a scheduler with this name to support queues"
        yield error((*at, "name"), message, "choose another name")
    if scheduler.service_monitor and scheduler.service_monitor.enabled:
        yield Rule.IDLE_SETTING.at((*at, "serviceMonitor"), "does nothing: this engine serves no metrics", "remove it")
    if scheduler.config:
        yield from _scheduler_config(scheduler, (*at, "config"))


def _scheduler_config(scheduler: AgentScheduler, at: KeyPath) -> Iterator[Finding]:
    config, report = scheduler.config, Rule.UNKNOWN_ARGUMENT.at if scheduler.image else error
    yield from unknown_keys(config, CONFIG_KEYS, at)
    if not isinstance(actions := config.get("actions"), str):
        yield error((*at, "actions"), f"expected text, not {shown(actions)}", "write `actions: allocate`")
        return
    for action in map(str.strip, actions.split(",")):
        if action not in AGENT_SCHEDULER_ACTIONS:
            yield report((*at, "actions"), f"the agent scheduler has no action {shown(action)}", "use `allocate` alone")
    try:
        plugins = [
            ((*at, "tiers", number, "plugins", index), str(plugin["name"]))
            for number, tier in enumerate(config["tiers"])
            for index, plugin in enumerate(tier["plugins"])
        ]
    except (KeyError, TypeError):
        yield error((*at, "tiers"), "is not a list of tiers", "write `tiers: [{plugins: [{name: predicates}]}]`")
        return
    for where, name in plugins:
        if name not in AGENT_SCHEDULER_PLUGINS:
            yield report(where, f"the agent scheduler has no plugin {shown(name)}", "it has predicates and nodeorder")
    if all(name != "predicates" for _, name in plugins):
        message = "without `predicates`, pods are bound without regard to taints, selectors or volumes"
        yield Rule.INCOMPLETE_CONFIG.at((*at, "tiers"), message, "add it")
