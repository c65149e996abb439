"""Reads the settings that only a scheduler has: its name, nodes, shard and config."""

from semver import Version

from volchart.adopt.component import LiveComponent, Section
from volchart.adopt.install import STOCK_IMAGES
from volchart.catalog.agents import AGENT_SCHEDULER_NAME, SHARD_MODE_FLAG, SHARD_NAME_FLAG
from volchart.catalog.flags import flags
from volchart.catalog.plugins import CONFIG_KEYS
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.schedulers import Scheduler
from volchart.profile.upstream import agent_scheduler_config, custom_plugins

# Upstream's chart passes these to the agent scheduler too.
_VOLCANO_SCHEDULERS_FLAGS = ("ignored-provisioners", "enable-pprof", "plugins-dir")
_WORKERS = "scheduler-worker-count"
_DEFAULT_CONFIG = "volchart's default config is used"


def scheduler_settings(live: LiveComponent, version: Version) -> Section:
    name, *more_names = dict.fromkeys(live.arguments.take_all("scheduler-name") or ["volcano"])
    if DEFAULT_SCHEDULER in more_names:
        more_names.remove(DEFAULT_SCHEDULER)
        message = f"also answers to {DEFAULT_SCHEDULER}, which a profile does not allow"
        live.lose("scheduler-name", message, "ordinary pods are left to Kubernetes' own scheduler")
    return {
        "name": name,
        "primary": True,
        "aliases": more_names,
        **_node_pool(live),
        "ignoredProvisioners": live.arguments.take_list("ignored-provisioners"),
        **_sharding(live, name),
        **_config(live, version),
    }


def agent_scheduler_settings(live: LiveComponent, version: Version) -> Section:
    name, workers = live.arguments.take("scheduler-name", AGENT_SCHEDULER_NAME), live.arguments.take(_WORKERS, "1")
    if live.install.find("Service", f"{live.name}-service"):
        live.remarks.note("the agent scheduler serves no metrics, so its Service is deleted")
    stock_image = live.container["image"].endswith(f"volcanosh/vc-agent-scheduler:v{version}")
    for flag in _VOLCANO_SCHEDULERS_FLAGS if stock_image else ():
        if flag not in flags("agent-scheduler", version) and live.arguments.take_all(flag):
            live.remarks.note(f"the agent scheduler has no flag --{flag} and cannot start with it, so it is left out")
    return {
        "name": name,
        "engine": "agent-scheduler",
        "namespace": live.install.namespace,
        "workers": int(workers) if workers.isdecimal() else workers,
        **_node_pool(live),
        **_sharding(live, name),
        "config": _agent_scheduler_config(live, stock_image=stock_image),
    }


def _sharding(live: LiveComponent, name: str) -> Section:
    live.arguments.take(SHARD_MODE_FLAG)
    live.arguments.take(SHARD_NAME_FLAG)
    scheduler = live.program
    if not isinstance(scheduler, Scheduler) or not scheduler.sharding:
        return {}
    return {
        "sharding": scheduler.sharding
        if scheduler.shard == name
        else {"mode": scheduler.sharding, "name": scheduler.shard}
    }


def _agent_scheduler_config(live: LiveComponent, *, stock_image: bool) -> Section:
    written = live.take_config("scheduler-conf", _DEFAULT_CONFIG) if live.arguments.has("scheduler-conf") else None
    config, remark = agent_scheduler_config(written or {}, stock_image=stock_image)
    if remark:
        live.remarks.note(remark)
    return config


def _node_pool(live: LiveComponent) -> Section:
    pool: dict[str, list[str]] = {}
    for entry in live.arguments.take_list("node-selector"):
        label, _, value = (part.strip() for part in entry.partition(":"))
        if value:
            pool.setdefault(label, []).append(value)
        else:
            live.remarks.note(f"--node-selector={entry} is left out: Volcano reads only the form label:value")
    if len(pool) > 1:
        message = f"selects nodes by the labels {' and '.join(pool)}, but a `nodePool` has only one label"
        live.lose("node-selector", message, f"only {next(iter(pool))} is kept")
    return next(({"nodePool": {"label": label, "values": values}} for label, values in pool.items()), {})


def _config(live: LiveComponent, version: Version) -> Section:
    config = live.take_config("scheduler-conf", _DEFAULT_CONFIG)
    if config is None:
        return {}
    if not config.get("actions") or not config.get("tiers"):
        live.lose("config", "has a config without `actions` or `tiers`", _DEFAULT_CONFIG)
        return {}
    for key in (key for key in config if key not in CONFIG_KEYS):
        live.remarks.note(f"`{key}` in the scheduler's config is left out: Volcano ignores it")
    section = {key: config[key] for key in CONFIG_KEYS if config.get(key)}
    if live.container["image"] != f"{STOCK_IMAGES['scheduler']}:v{version}" or live.arguments.has("plugins-dir"):
        section["customPlugins"] = custom_plugins(config, version)
    return section
