"""The live scheduler's own settings: its name, its nodes and its config."""

from semver import Version

from volchart.adopt.component import LiveComponent, Section
from volchart.adopt.install import STOCK_IMAGES
from volchart.catalog.plugins import PLUGINS, available
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.schedulers import plugins_of

_CONFIG_KEYS = ("actions", "tiers", "configurations", "metrics")
_DEFAULT_CONFIG = "volchart's default config takes its place"


def scheduler_settings(live: LiveComponent, version: Version) -> Section:
    name, *more_names = dict.fromkeys(live.arguments.take_all("scheduler-name") or ["volcano"])
    if DEFAULT_SCHEDULER in more_names:
        more_names.remove(DEFAULT_SCHEDULER)
        message = f"also answers to {DEFAULT_SCHEDULER}, which a profile's scheduler may not"
        live.lose("scheduler-name", message, "ordinary pods are left to Kubernetes' own scheduler")
    return {
        "name": name,
        "primary": True,
        "aliases": more_names,
        **_node_pool(live),
        "ignoredProvisioners": live.arguments.take_list("ignored-provisioners"),
        **_config(live, version),
    }


def _node_pool(live: LiveComponent) -> Section:
    pool: dict[str, list[str]] = {}
    for entry in live.arguments.take_list("node-selector"):
        label, _, value = (part.strip() for part in entry.partition(":"))
        if value:
            pool.setdefault(label, []).append(value)
        else:
            live.remarks.note(f"--node-selector={entry} is left out: Volcano ignores all but label:value")
    if len(pool) > 1:
        message = f"selects nodes by the labels {' and '.join(pool)}, and a `nodePool` has one"
        live.lose("node-selector", message, f"only {next(iter(pool))} is kept")
    return next(({"nodePool": {"label": label, "values": values}} for label, values in pool.items()), {})


def _config(live: LiveComponent, version: Version) -> Section:
    config = live.take_config("scheduler-conf", _DEFAULT_CONFIG)
    if config is None:
        return {}
    if not config.get("actions") or not config.get("tiers"):
        live.lose("config", "has a config without `actions` or `tiers`", _DEFAULT_CONFIG)
        return {}
    for key in (key for key in config if key not in _CONFIG_KEYS):
        live.remarks.note(f"`{key}` in the scheduler's config is left out: Volcano ignores it")
    section = {key: config[key] for key in _CONFIG_KEYS if config.get(key)}
    if live.container["image"] != f"{STOCK_IMAGES['scheduler']}:v{version}" or live.arguments.has("plugins-dir"):
        section["customPlugins"] = sorted(_plugin_names(config) - available(PLUGINS, version))
    return section


def _plugin_names(config: Section) -> set[str]:
    try:
        return set(map(str, plugins_of(config)))
    except (AttributeError, KeyError, TypeError):
        return set()  # validating the profile says what is wrong with them
