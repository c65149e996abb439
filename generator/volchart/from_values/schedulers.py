"""Builds the profile's `schedulers` from the values."""

from typing import Any

from volchart.catalog.agents import AGENT_SCHEDULER_NAME
from volchart.catalog.plugins import CONFIG_KEYS
from volchart.from_values.configs import UPSTREAM_SCHEDULER_CONFIG, inline_config, program_config
from volchart.from_values.pods import Section, Source, comma_list, deployment, names, tuning
from volchart.from_values.values import Sourced, Values
from volchart.model.components import VOLCANO
from volchart.profile.fields import shown, split_commas
from volchart.profile.upstream import Config, agent_scheduler_config, custom_plugins

_SHARED_FLAGS = ("kube_api_qps", "kube_api_burst", "node_worker_threads", "feature_gates")
_OWN_FLAGS = ("schedule_period", "percentage_nodes_to_find", "plugins_dir")


def scheduler_name(values: Values) -> Sourced:
    return values.first("scheduler_name", otherwise=VOLCANO)


def volcano_scheduler(source: Source) -> Section:
    values, name = source.values, scheduler_name(source.values)
    section = {
        "name": name,
        **names(source, "scheduler", name.value),
        **deployment(source, "scheduler"),
        "metricsEnabled": bool(values["scheduler_metrics_enable"]),
        **tuning(values, "scheduler", "scheduler", *_SHARED_FLAGS, *_OWN_FLAGS, enable_pprof="scheduler_pprof_enable"),
        "ignoredProvisioners": comma_list(values, "ignored_provisioners"),
        "sharding": _sharding(values.first("scheduler_sharding_mode"), Sourced(VOLCANO, name.name), name),
    }
    config = program_config(values, "scheduler", UPSTREAM_SCHEDULER_CONFIG)
    if "image" in section or values["scheduler_plugins_dir"]:
        section["customPlugins"] = custom_plugins(config.value, source.version)
    return section | _config(values, config)


def _config(values: Values, config: Sourced) -> Section:
    written: Config = config.value
    for key in (key for key in written if key not in CONFIG_KEYS):
        values.warn(config.name, f"the key {shown(key)} of this config is not carried: Volcano ignores it")
    if not (written.get("actions") and written.get("tiers")):
        if all(each.location != values.where(config.name) or each.severity != "error" for each in values.findings):
            values.refuse(config.name, "a scheduler's config needs `actions` and `tiers`", "add them")
        return {}
    kept = written | {"actions": split_commas(written["actions"]), "tiers": _shortened(written["tiers"])}
    return {key: Sourced(kept[key], config.name) for key in CONFIG_KEYS if kept.get(key)}


def _shortened(data: Any) -> Any:
    """A plugin with no settings is written as its name."""
    if isinstance(data, list):
        return [
            each["name"] if isinstance(each, dict) and list(each) == ["name"] else _shortened(each) for each in data
        ]
    return data | {"plugins": _shortened(data["plugins"])} if isinstance(data, dict) and "plugins" in data else data


def _sharding(mode: Sourced, shard: Sourced, name: Sourced) -> Section:
    if mode.value in (None, "none"):
        return {}
    return {"mode": mode} if shard == name else {"mode": mode, "name": shard}


def agent_scheduler(source: Source) -> Section:
    """Upstream's chart gives it the Volcano scheduler's replicas, resources, labels, log level and flags."""
    values = source.values
    name = values.first("agent_scheduler_name", otherwise=AGENT_SCHEDULER_NAME)
    mode = values.first("agent_scheduler_sharding_mode")
    sharded = mode.value not in (None, "none")
    shard = values.first("agent_scheduler_sharding_name", otherwise=AGENT_SCHEDULER_NAME) if sharded else name
    section = {
        "name": name,
        "engine": Sourced("agent-scheduler", "agent_scheduler_enable"),
        "namespace": source.namespace,
        **names(source, "agent-scheduler", name.value),
        **deployment(source, "agent_scheduler", sized_like="scheduler"),
        **tuning(values, "agent-scheduler", "scheduler", *_SHARED_FLAGS),
        "workers": Sourced(values.needed("agent_scheduler_worker_count"), "agent_scheduler_worker_count"),
        "sharding": _sharding(mode, shard, name),
    }
    written = inline_config(values, "scheduler_config_override")
    config, remark = agent_scheduler_config(written.value, stock_image="image" not in section)
    if remark:
        values.warn(written.name, remark)
    return section | {"config": Sourced(config, written.name)}
