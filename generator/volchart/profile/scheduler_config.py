"""A Volcano scheduler's config file, from its profile."""

from itertools import permutations
from typing import Any

from pydantic import TypeAdapter

from volchart.catalog.plugins import SWITCHES
from volchart.model.queues import ROOT_QUEUE
from volchart.model.schedulers import QUOTA_PLUGINS, PluginOptions
from volchart.model.tiers import ENQUEUE_GATES
from volchart.profile.schedulers import Plugin, VolcanoScheduler

# `capacity` without a hierarchy is the only quota plugin whose limits do not depend on other schedulers' work.
_DEFAULT_TIERS: list[list[PluginOptions]] = [
    [{"name": "priority"}, {"name": "gang", "enablePreemptable": False}, {"name": "conformance"}],
    [
        {"name": "drf", "enablePreemptable": False},
        {"name": "predicates"},
        {"name": "capacity"},
        {"name": "nodeorder"},
        {"name": "binpack"},
    ],
]


def scheduler_config(scheduler: VolcanoScheduler) -> dict[str, Any]:
    tiers = _tiers(scheduler)
    if scheduler.node_pool and scheduler.node_pool.autoscaled:
        # These plugins enqueue a job only if it fits the pool now, so an empty pool would never get a pending pod.
        for plugin in (plugin for tier in tiers for plugin in tier if plugin["name"] in ENQUEUE_GATES):
            plugin.setdefault("enableJobEnqueued", False)
    config: dict[str, Any] = {"actions": ", ".join(scheduler.actions), "tiers": [{"plugins": tier} for tier in tiers]}
    if scheduler.configurations:
        config["configurations"] = [each.model_dump() for each in scheduler.configurations]
    if scheduler.metrics:
        config["metrics"] = scheduler.metrics
    return config


def switch_value(value: object) -> bool | None:
    """Read a plugin's switch as a boolean, in any spelling that the profile accepts. Return None if it is not one."""
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValueError:
        return None


def _options(plugin: Plugin) -> PluginOptions:
    switches = {
        key: switch_value(value) if key in SWITCHES else value for key, value in (plugin.model_extra or {}).items()
    }
    return {"name": plugin.name, **switches, **({"arguments": plugin.arguments} if plugin.arguments else {})}


def _tiers(scheduler: VolcanoScheduler) -> list[list[PluginOptions]]:
    """A scheduler has both `tiers` and `plugins` only where the tiers come from the profile's `defaults`."""
    written = [[_options(plugin) for plugin in tier.plugins] for tier in scheduler.tiers or ()]
    tiers = written or [[dict(plugin) for plugin in tier] for tier in _DEFAULT_TIERS]
    present = {plugin["name"]: plugin for tier in tiers for plugin in tier}
    added = {plugin.name: _options(plugin) for plugin in scheduler.plugins}
    if not written and any(queue.parent != ROOT_QUEUE for queue in scheduler.queues):
        present["capacity"]["enableHierarchy"] = True
    for new, old in permutations(QUOTA_PLUGINS):
        if new in added.keys() - present and old in present.keys() - added:  # one quota plugin replaces the other
            present[old].clear()
            present[old].update(added.pop(new))
    for name, options in added.items():
        if name in present:
            present[name].update(options)
        else:
            tiers[-1].append(options)
    return tiers
