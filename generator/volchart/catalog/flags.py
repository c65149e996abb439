"""The flags of Volcano's programs. A program exits if it gets an unknown flag."""

from typing import Literal

from semver import Version

from volchart.catalog.versions import ALWAYS, SINCE_1_13, SINCE_1_14, SINCE_1_14_2, SINCE_1_15, Span

Program = Literal["scheduler", "controller", "admission", "agent-scheduler", "agent"]

_SHARED = """
    kubeconfig master ca-cert-file tls-cert-file tls-private-key-file listen-address healthz-address scheduler-name
    kube-api-qps kube-api-burst enable-healthz version log-flush-frequency v vmodule logtostderr alsologtostderr
    stderrthreshold add-dir-header log-backtrace-at log-dir log-file log-file-max-size one-output skip-headers
    skip-log-headers
"""
_NEWER_LOGGING = "alsologtostderrthreshold legacy-stderr-threshold-behavior"
_ELECTED = """
    leader-elect leader-elect-lease-duration leader-elect-renew-deadline leader-elect-retry-period
    leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace lock-object-namespace
    feature-gates enable-metrics
"""
_SCHEDULER = """
    scheduler-conf default-queue plugins-dir cache-dump-dir node-selector ignored-provisioners schedule-period
    resync-period priority-class csi-storage enable-pprof cache-dumper node-worker-threads minimum-feasible-nodes
    minimum-percentage-nodes-to-find percentage-nodes-to-find
"""
_CONTROLLER = """
    worker-threads worker-threads-for-podgroup worker-threads-for-queue worker-threads-for-gc max-requeue-num
    inherit-owner-annotations controllers
"""
_SHARDING = """
    sharding-configmap sharding-configmap-namespace scheduler-configs shard-sync-period enable-node-event-trigger
"""
_ADMISSION = "enabled-admission admission-conf webhook-namespace webhook-service-name webhook-url port"
_AGENT_SCHEDULER = """
    scheduler-conf cache-dump-dir node-selector resync-period csi-storage cache-dumper node-worker-threads
    minimum-feasible-nodes minimum-percentage-nodes-to-find percentage-nodes-to-find disable-default-scheduler-config
    scheduler-worker-count scheduler-sharding-mode scheduler-sharding-name
"""
_AGENT = """
    supported-features healthz-address healthz-port kube-cgroup-root kube-node-name kube-pod-name kube-pod-namespace
    oversubscription-policy oversubscription-ratio include-system-usage v vmodule log-flush-frequency
"""

_FLAGS: dict[Program, list[tuple[Span, str]]] = {
    "scheduler": [
        (ALWAYS, _SHARED + _ELECTED + _SCHEDULER),
        (Span("1.12.4", "1.13.0"), "resource-sync-timeout"),
        (Span("1.13.3", "1.14.0"), "resource-sync-timeout"),
        (SINCE_1_14_2, "resource-sync-timeout"),
        (SINCE_1_14, "disable-default-scheduler-config scheduler-sharding-mode scheduler-sharding-name"),
        (SINCE_1_15, "gate-removal-worker-num"),
        (SINCE_1_15, _NEWER_LOGGING),
    ],
    "controller": [
        (ALWAYS, _SHARED + _ELECTED + _CONTROLLER),
        (SINCE_1_13, "worker-threads-for-cronjob"),
        (SINCE_1_15, _SHARDING),
        (SINCE_1_15, _NEWER_LOGGING),
    ],
    "agent-scheduler": [
        (SINCE_1_14, _SHARED + _ELECTED + _AGENT_SCHEDULER),
        (SINCE_1_14_2, "resource-sync-timeout"),
        (SINCE_1_15, _NEWER_LOGGING),
    ],
    "agent": [(ALWAYS, _AGENT), (SINCE_1_13, "extend-resource-cpu-name extend-resource-memory-name")],
    "admission": [
        (ALWAYS, _SHARED + _ADMISSION + " graceful-shutdown-time"),
        (SINCE_1_14_2, "enable-root-queue-protection enable-queue-allocated-pods-check max-queue-depth"),
        (SINCE_1_15, "feature-gates"),
        (SINCE_1_15, _NEWER_LOGGING),
    ],
}

_CONNECTION = {"kubeconfig": "", "master": "", "v": "logLevel", "version": ""}
_ELECTION = {
    "leader-elect": "leaderElection",
    "leader-elect-resource-name": "",
    "leader-elect-resource-namespace": "",
    "leader-elect-resource-lock": "",
    "lock-object-namespace": "",
}
_ENDPOINTS = {"enable-healthz": "", "healthz-address": "", "enable-metrics": "metricsEnabled", "listen-address": ""}

# Flags that the charts set or rely on, each with the profile key that changes it, if there is one.
MANAGED_FLAGS: dict[str, dict[str, str]] = {
    "scheduler": {
        **_CONNECTION,
        **_ELECTION,
        **_ENDPOINTS,
        "scheduler-name": "name",
        "scheduler-conf": "plugins",
        "node-selector": "nodePool",
        "ignored-provisioners": "ignoredProvisioners",
        "default-queue": "",
        "disable-default-scheduler-config": "",
    },
    "controller": {**_CONNECTION, **_ELECTION, **_ENDPOINTS, "scheduler-name": "controller.schedulerNames"},
    "admission": {
        **_CONNECTION,
        "scheduler-name": "controller.schedulerNames",
        "enabled-admission": "webhooks",
        "admission-conf": "config",
        "port": "port",
        "listen-address": "",
        "ca-cert-file": "certificate",
        "tls-cert-file": "certificate",
        "tls-private-key-file": "certificate",
        "webhook-namespace": "",
        "webhook-service-name": "",
        "webhook-url": "",
    },
    "agent-scheduler": {
        **_CONNECTION,
        **_ELECTION,
        **_ENDPOINTS,
        "scheduler-name": "name",
        "scheduler-conf": "config",
        "node-selector": "nodePool",
        "scheduler-worker-count": "workers",
        "scheduler-sharding-mode": "sharding",
        "scheduler-sharding-name": "sharding",
        "disable-default-scheduler-config": "",
    },
    "agent": {
        "v": "logLevel",
        "supported-features": "features",
        "kube-cgroup-root": "cgroupRoot",
        "extend-resource-cpu-name": "extendedResources",
        "extend-resource-memory-name": "extendedResources",
        **dict.fromkeys(("healthz-address", "healthz-port", "kube-node-name", "kube-pod-name"), ""),
        "kube-pod-namespace": "namespace",
    },
    "kube-scheduler": {**_CONNECTION, **_ELECTION, "config": "pluginConfig", "secure-port": "", "bind-address": ""},
}


def flags(program: Program, version: Version) -> set[str]:
    """The names of the program's flags, without leading dashes."""
    return {name for span, names in _FLAGS[program] if span.has(version) for name in names.split()}


def flag_name(argument: str) -> str:
    return argument.lstrip("-").partition("=")[0].replace("_", "-")
