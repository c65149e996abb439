"""The Volcano scheduler's actions and plugins. It ignores most wrong names and types, with a log line at most."""

from fnmatch import fnmatchcase
from functools import cache

from semver import Version

from volchart.catalog.versions import ALWAYS, BEFORE_1_16, SINCE_1_13, SINCE_1_14, SINCE_1_15, SINCE_1_16, Span

CONFIG_KEYS = ("actions", "tiers", "configurations", "metrics")  # the top level of a scheduler's config

ACTIONS = {
    **dict.fromkeys(("enqueue", "allocate", "backfill", "preempt", "reclaim", "shuffle"), ALWAYS),
    **dict.fromkeys(("gangpreempt", "gangreclaim"), SINCE_1_15),
}

REMOVED = ("elect", "reserve", "reservation")  # two actions and their plugin, which old guides still show

_PLUGINS = """
    binpack capacity cdp conformance deviceshare drf extender gang network-topology-aware nodegroup nodeorder numa-aware
    overcommit pdb predicates priority proportion rescheduling resourcequota sla task-topology tdm usage
"""
PLUGINS = {**dict.fromkeys(_PLUGINS.split(), ALWAYS), "resource-strategy-fit": SINCE_1_13}

RESCHEDULING_STRATEGIES = {"lowNodeUtilization": ALWAYS}  # Volcano's docs list others, which were never implemented

_SWITCHES = """
    enableJobOrder enableHierarchy enableJobReady enableJobPipelined enableTaskOrder enablePreemptable enableReclaimable
    enablePreemptive enableQueueOrder enablePredicate enableBestNode enableNodeOrder enableTargetJob
    enableReservedNodes enableJobEnqueued enabledVictim enableJobStarving enabledOverused enabledAllocatable
    enabledHyperNodeOrder
"""
_SUB_JOB_SWITCHES = "enabledSubJobReady enabledSubJobPipelined enabledSubJobOrder enabledHyperNodeGradient"
SWITCHES = {
    **dict.fromkeys(_SWITCHES.split(), ALWAYS),
    **dict.fromkeys(_SUB_JOB_SWITCHES.split(), SINCE_1_14),
    "EnabledClusterOrder": BEFORE_1_16,
    "enabledClusterOrder": SINCE_1_16,
}

_ONLY_1_12 = Span(until="1.13.0")
_NODE_ORDER = "nodeaffinity podaffinity leastrequested mostrequested balancedresource tainttoleration imagelocality"
_PREDICATES = "NodeAffinity NodePorts TaintToleration PodAffinity NodeVolumeLimits VolumeZone PodTopologySpread"
_VERBS = "onSessionOpen onSessionClose predicate prioritize preemptable reclaimable queueOverused jobEnqueueable"


def _each(pattern: str, words: str) -> str:
    return " ".join(pattern.format(word) for word in words.split())


# Plugin, releases, type and argument names. A * stands for a resource name.
_ARGUMENTS: list[tuple[str, Span, type, str]] = [
    ("binpack", ALWAYS, int, "binpack.weight binpack.cpu binpack.memory binpack.resources.*"),
    ("binpack", ALWAYS, str, "binpack.resources"),
    ("capacity", SINCE_1_15, bool, _each("capacity.{}Enable", "DynamicResourceAllocation DRAConsumableCapacity")),
    ("capacity", SINCE_1_15, int, "ancestorReclaimLevel"),
    ("deviceshare", ALWAYS, bool, _each("deviceshare.{}Enable", "GPUSharing GPUNumber NodeLock VGPU")),
    ("deviceshare", SINCE_1_14, bool, _each("deviceshare.Ascend{}VNPUEnable", "MindCluster HAMi")),
    ("deviceshare", ALWAYS, int, "deviceshare.ScheduleWeight"),
    ("deviceshare", ALWAYS, str, "deviceshare.SchedulePolicy"),
    ("deviceshare", ALWAYS, str, _each("deviceshare.KnownGeometriesCM{}", "Name Namespace")),
    ("deviceshare", SINCE_1_15, object, "deviceshare.GPUExclusiveRules"),
    ("extender", ALWAYS, str, _each("extender.{}Verb", _VERBS + " jobReady")),
    ("extender", ALWAYS, str, "extender.urlPrefix extender.httpTimeout"),
    ("extender", ALWAYS, bool, "extender.ignorable"),
    ("extender", SINCE_1_13, str, "extender.allocateFuncVerb extender.deallocateFuncVerb"),
    ("extender", SINCE_1_13, list, "extender.managedResources"),
    ("extender", SINCE_1_16, str, "extender.jobEnqueuedVerb"),
    ("network-topology-aware", ALWAYS, int, "weight"),
    ("network-topology-aware", SINCE_1_14, int, _each("hypernode.binpack.{}", "cpu memory resources.*")),
    ("network-topology-aware", SINCE_1_14, str, "hypernode.binpack.resources"),
    ("network-topology-aware", SINCE_1_14, bool, "hypernode.binpack.normal-pod.enable"),
    ("network-topology-aware", SINCE_1_14, float, "hypernode.binpack.normal-pod.fading"),
    ("network-topology-aware", SINCE_1_15, int, "hypernode.gradient.evict.max-hypernodes"),
    ("nodegroup", SINCE_1_13, bool, "strict"),
    ("nodegroup", SINCE_1_15, bool, "enablePreferredOrder"),
    ("nodeorder", ALWAYS, int, _each("{}.weight", _NODE_ORDER + " podtopologyspread")),
    ("numa-aware", ALWAYS, int, "weight"),
    ("overcommit", ALWAYS, float, "overcommit-factor"),
    ("predicates", ALWAYS, bool, _each("predicate.{}Enable", _PREDICATES + " VolumeBinding Cache")),
    ("predicates", Span(until="1.15.0"), bool, "predicate.DynamicResourceAllocationEnable"),
    ("predicates", ALWAYS, int, "volumebinding.weight volumebinding.bindTimeoutSeconds"),
    ("predicates", ALWAYS, list, "volumebinding.shape"),
    ("predicates", SINCE_1_14, int, "dynamicresources.filterTimeoutSeconds"),
    ("predicates", _ONLY_1_12, bool, "predicate.ProportionalEnable"),
    ("predicates", _ONLY_1_12, str, "predicate.resources"),
    ("predicates", _ONLY_1_12, float, "predicate.resources.*"),
    ("rescheduling", ALWAYS, str, "interval metricsPeriod"),
    ("rescheduling", ALWAYS, list, "strategies"),
    ("resource-strategy-fit", SINCE_1_13, int, "resourceStrategyFitWeight"),
    ("resource-strategy-fit", SINCE_1_13, dict, "resources proportional sra"),
    ("sla", ALWAYS, str, "sla-waiting-time"),
    ("task-topology", ALWAYS, int, "task-topology.weight"),
    ("tdm", ALWAYS, str, "tdm.evict.period tdm.revocable-zone.*"),
    ("usage", ALWAYS, int, "usage.weight cpu.weight memory.weight"),
    ("usage", ALWAYS, dict, "thresholds"),
    ("usage", SINCE_1_16, dict, "estimator"),
]

_CANDIDATES = "minCandidateNodesPercentage minCandidateNodesAbsolute maxCandidateNodesAbsolute"
_ACTION_ARGUMENTS: list[tuple[str, Span, type, str]] = [
    *((action, ALWAYS, bool, "predicateErrorCacheEnable") for action in ("allocate", "backfill", "preempt")),
    ("reclaim", SINCE_1_14, bool, "predicateErrorCacheEnable"),
    ("preempt", ALWAYS, bool, "enableTopologyAwarePreemption"),
    ("preempt", ALWAYS, int, f"topologyAwarePreemptWorkerNum {_CANDIDATES}"),
    *((action, SINCE_1_15, int, "maxDomains") for action in ("gangpreempt", "gangreclaim")),
    *((action, SINCE_1_15, bool, "allowWholeBundle") for action in ("gangpreempt", "gangreclaim")),
]

# Arguments that are read without a check of their type, by how their names start.
_UNCHECKED = {
    "extender": ("extender.managedResources",),
    "predicates": ("volumebinding.", "dynamicresources."),
    "rescheduling": ("interval", "metricsPeriod"),
    "resource-strategy-fit": ("",),
    "tdm": ("",),
}


def available(table: dict[str, Span], version: Version) -> set[str]:
    return {name for name, span in table.items() if span.has(version)}


def is_available(name: str, table: dict[str, Span], version: Version) -> bool:
    return name in table and table[name].has(version)


@cache
def plugin_arguments(plugin: str, version: Version) -> dict[str, type]:
    """Each argument's name, or a glob of names, with the type that the plugin reads."""
    return _arguments(_ARGUMENTS, plugin, version)


def action_arguments(action: str, version: Version) -> dict[str, type]:
    return _arguments(_ACTION_ARGUMENTS, action, version)


def _arguments(table: list[tuple[str, Span, type, str]], wanted: str, version: Version) -> dict[str, type]:
    return {
        name: kind
        for owner, span, kind, names in table
        if owner == wanted and span.has(version)
        for name in names.split()
    }


def argument_span(plugin_or_action: str, argument: str) -> Span | None:
    """The releases that read an argument, if any does."""
    rows = (row for row in (*_ARGUMENTS, *_ACTION_ARGUMENTS) if row[0] == plugin_or_action)
    return next(
        (span for _, span, _, names in rows if any(fnmatchcase(argument, each) for each in names.split())), None
    )


def crashes_on_wrong_type(plugin: str, argument: str) -> bool:
    return argument.startswith(_UNCHECKED.get(plugin, ()))
