"""Which plugins take part in each decision of a scheduler. Volcano asks one tier after another until one answers."""

from typing import Any

from volchart.model.fields import list_at, text_at
from volchart.model.schedulers import BUILT_IN_CONFIG, QUOTA_PLUGINS, PluginOptions, Scheduler

ENQUEUE_GATES = (*QUOTA_PLUGINS, "overcommit")
OBJECTORS = ("conformance", "pdb", "cdp")  # they protect some pods, and allow all others to be evicted

# Each switch, with the plugins on which it has an effect.
_DECIDERS = {
    "enableJobEnqueued": (*ENQUEUE_GATES, "resourcequota", "sla", "extender"),
    "enableJobStarving": ("gang", "priority", "tdm"),
    "enablePreemptable": ("gang", "priority", "drf", "tdm", "extender", *OBJECTORS),
    "enableReclaimable": ("gang", "drf", "extender", *QUOTA_PLUGINS, *OBJECTORS),
    "enableQueueOrder": ("drf", *QUOTA_PLUGINS),
}
_DRF_NEEDS_HIERARCHY = ("enableReclaimable", "enableQueueOrder")


def is_on(plugin: PluginOptions, switch: str) -> bool:
    """Only for switches that are on by default, which is all of them except `enableHierarchy`."""
    return plugin.get(switch) not in (False, "n", "N")


def deciding_tiers(scheduler: Scheduler, switch: str) -> list[list[str]]:
    """The names of the plugins that take part, for each tier that has any."""
    tiers = (list_at(tier, "plugins") for tier in list_at(scheduler.config or BUILT_IN_CONFIG, "tiers"))
    return list(filter(None, ([each["name"] for each in tier if _decides(each, switch)] for tier in tiers)))


def _decides(plugin: Any, switch: str) -> bool:
    name = text_at(plugin, "name")
    if name == "drf" and switch in _DRF_NEEDS_HIERARCHY and not plugin.get("enableHierarchy"):
        return False
    return name in _DECIDERS[switch] and is_on(plugin, switch)


def enqueue_gates(scheduler: Scheduler) -> list[str]:
    """The plugins that can refuse to enqueue a job indefinitely. Tiers after one that enqueues it are not asked."""
    for tier in deciding_tiers(scheduler, "enableJobEnqueued") if "enqueue" in scheduler.actions else ():
        if gates := [name for name in tier if name in ENQUEUE_GATES]:
            return gates
        if "extender" in tier or ("sla" in tier and text_at(scheduler.plugins["sla"], "arguments", "sla-waiting-time")):
            break
    return []
