"""Rules for turning upstream's settings into a profile's. `adopt` and `init --from-values` share them."""

from typing import Any

from semver import Version

from volchart.catalog.agents import AGENT_SCHEDULER_ACTIONS, AGENT_SCHEDULER_CONFIG, AGENT_SCHEDULER_PLUGINS
from volchart.catalog.plugins import CONFIG_KEYS, PLUGINS, available
from volchart.files.manifests import load_yaml
from volchart.files.reading import refusal
from volchart.model.fields import list_at, text_at
from volchart.wording import quoted

Config = dict[str, Any]


def parse_config(text: str | bytes, where: str) -> Config:
    """Read a config file as Volcano does: only the first document, as YAML 1.1."""
    config = next(iter(load_yaml(text, where)), None) or {}
    if not isinstance(config, dict):
        raise refusal(where, 0, "does not hold keys and values")
    return config


def custom_plugins(config: Config, version: Version) -> list[str]:
    """The plugins in a scheduler's config that this version of Volcano does not have."""
    return sorted(_plugin_names(config) - available(PLUGINS, version))


def agent_scheduler_config(config: Config, *, stock_image: bool) -> tuple[Config, str]:
    """The config that the agent scheduler really runs with, and a sentence on what was left out, if anything was.

    Upstream's chart gives it the Volcano scheduler's `scheduler_config_override`. The program skips a plugin that it
    does not have, and falls back on its default config if it lacks an action. An empty result means that default.
    """
    config, remark = {key: config[key] for key in CONFIG_KEYS if config.get(key)}, ""
    if config and stock_image:
        if not set(map(str.strip, str(config.get("actions")).split(","))) <= set(AGENT_SCHEDULER_ACTIONS):
            return {}, "the agent scheduler has only the action `allocate`, so it keeps running its default config"
        if lacking := sorted(_plugin_names(config) - set(AGENT_SCHEDULER_PLUGINS)):
            remark = f"the agent scheduler has no plugin {quoted(lacking)}, so that is left out of its config"
            kept = (
                [each for each in list_at(tier, "plugins") if text_at(each, "name") in AGENT_SCHEDULER_PLUGINS]
                for tier in config["tiers"]
            )
            config["tiers"] = [{"plugins": plugins} for plugins in kept if plugins]
    return {} if config == AGENT_SCHEDULER_CONFIG else config, remark


def _plugin_names(config: Config) -> set[str]:
    """Skips entries of the wrong shape, which are reported when the profile is validated."""
    plugins = (each for tier in list_at(config, "tiers") for each in list_at(tier, "plugins"))
    return {each if isinstance(each, str) else text_at(each, "name") for each in plugins} - {""}


def agent_security(pod: Config, container: Config, chart: Config) -> Config:
    """The keys to set over the chart's context, so that an agent's container keeps its user and its capabilities."""
    # With no user named, the container runs as the image's user, which is root.
    user = chart["runAsUser"] if (pod | container).get("runAsNonRoot") else 0
    wanted: Config = {"runAsUser": pod.get("runAsUser", user), "capabilities": {}} | container
    return {key: value for key, value in wanted.items() if value != chart.get(key)}
