"""Facts about Volcano's colocation agent, its agent scheduler, and node sharding."""

from typing import Any, NamedTuple

from semver import Version

from volchart.catalog.versions import ALWAYS, SINCE_1_13, SINCE_1_14, SINCE_1_15, Span

AGENT_SCHEDULER_SPAN = SHARDING_SPAN = SINCE_1_14
SHARDING_CONFIG_SPAN = SINCE_1_15
EXTENDED_RESOURCES_SPAN = SINCE_1_13

# The agent has no flag for either name.
AGENT_CONFIG_MAP, AGENT_CONFIG_KEY = "volcano-agent-configuration", "colocation-config"
AGENT_ENV = ("SYS_FS_PATH", "CNI_CONF_FILE_PATH", "KUBE_NODE_NAME", "KUBE_POD_NAME", "KUBE_POD_NAMESPACE")
AGENT_TAINT = "volcano.sh/offline-job-evicting"
AGENT_FEATURES: dict[str, Span] = {
    **dict.fromkeys(("OverSubscription", "Eviction", "Resources"), ALWAYS),
    **dict.fromkeys(("CPUQoS", "CPUBurst", "MemoryQoS", "NetworkQoS"), ALWAYS),
    **dict.fromkeys(("CPUThrottle", "MemoryQoSV2"), SINCE_1_14),
}
# The sections of its config, each with its keys.
AGENT_SETTINGS: dict[str, tuple[Span, str]] = {
    "nodeLabelConfig": (ALWAYS, "nodeColocationEnable nodeOverSubscriptionEnable"),
    "cpuQosConfig": (ALWAYS, "enable"),
    "cpuBurstConfig": (ALWAYS, "enable"),
    "memoryQosConfig": (ALWAYS, "enable"),
    "memoryQosV2Config": (SINCE_1_14, "enable"),
    "networkQosConfig": (
        ALWAYS,
        "enable onlineBandwidthWatermarkPercent offlineLowBandwidthPercent offlineHighBandwidthPercent "
        "qosCheckInterval",
    ),
    "overSubscriptionConfig": (ALWAYS, "enable overSubscriptionTypes"),
    "evictingConfig": (
        ALWAYS,
        "evictingCPUHighWatermark evictingMemoryHighWatermark evictingCPULowWatermark evictingMemoryLowWatermark",
    ),
    "cpuThrottlingConfig": (SINCE_1_14, "enable cpuThrottlingThreshold cpuJitterLimitPercent cpuRecoverLimitPercent"),
}
# The agent writes these defaults into its ConfigMap if they are missing there, which would then differ from the chart.
AGENT_WRITTEN_DEFAULTS: dict[str, Any] = {
    "overSubscriptionConfig": {"enable": True, "overSubscriptionTypes": "cpu,memory"},
    "evictingConfig": {
        "evictingCPUHighWatermark": 80,
        "evictingMemoryHighWatermark": 60,
        "evictingCPULowWatermark": 30,
        "evictingMemoryLowWatermark": 30,
    },
}


class HostMount(NamedTuple):
    name: str
    host_path: str
    mount_path: str
    type: str
    writable: bool
    at_start: bool = False  # whether the init container has it too
    span: Span = ALWAYS


_HOST_MOUNTS = (
    HostMount("host-sys-fs", "/sys/fs", "/host/sys/fs", "Directory", writable=True),
    HostMount("host-proc-sys", "/proc/sys", "/host/proc/sys", "Directory", writable=True, at_start=True),
    HostMount("host-etc", "/etc", "/host/etc", "Directory", writable=True),
    HostMount("cni-plugin-dir", "/opt/cni/bin", "/opt/cni/bin", "Directory", writable=True),
    HostMount("bwm-dir", "/usr/share/bwmcli", "/usr/share/bwmcli", "DirectoryOrCreate", writable=True),
    HostMount("log", "/var/log/volcano/agent", "/var/log/volcano/agent", "", writable=True, at_start=True),
    HostMount("kubelet-cpu-manager-policy", "/var/lib/kubelet", "/var/lib/kubelet", "", writable=False),
    HostMount("localtime", "/etc/localtime", "/etc/localtime", "", writable=False),
    HostMount("proc-stat", "/proc/stat", "/host/proc/stat", "File", writable=False),
    HostMount("proc-meminfo", "/proc/meminfo", "/host/proc/meminfo", "File", writable=False, span=SINCE_1_14),
)

AGENT_SCHEDULER_NAME = "agent-scheduler"
AGENT_SCHEDULER_ACTIONS = ("allocate",)
AGENT_SCHEDULER_PLUGINS = ("predicates", "nodeorder")
AGENT_SCHEDULER_CONFIG: dict[str, Any] = {
    "actions": ", ".join(AGENT_SCHEDULER_ACTIONS),
    "tiers": [{"plugins": [{"name": name} for name in AGENT_SCHEDULER_PLUGINS]}],
}

SHARDING_CONTROLLER = "sharding-controller"
SHARDING_CONFIG_KEY = "sharding.yaml"
SHARD_MODE_FLAG, SHARD_NAME_FLAG = "scheduler-sharding-mode", "scheduler-sharding-name"
BUILT_IN_SHARDS = ("volcano", AGENT_SCHEDULER_NAME)  # what the controller makes without a config
SHARD_POLICIES = {
    "allocation-rate": ("minCPUUtil", "maxCPUUtil"),
    "warmup": ("warmupLabel", "warmupLabelValue"),
    "node-limit": ("minNodes", "maxNodes"),
}


def host_mounts(version: Version) -> list[HostMount]:
    return [mount for mount in _HOST_MOUNTS if mount.span.has(version)]
