"""Every value of upstream's chart, from 1.12 on: its section, its kind and its default."""

from typing import Any, Literal, NamedTuple

from volchart.catalog.agents import AGENT_SCHEDULER_NAME, AGENT_TAINT
from volchart.catalog.upstream_chart import CONTAINER_SECURITY, POD_SECURITY
from volchart.releases.agent import AGENT_INIT_SECURITY, AGENT_SECURITY

Kind = Literal["switch", "number", "text", "map", "list", "config"]


class Key(NamedTuple):
    section: str
    kind: Kind
    default: Any = None


def _keys(section: str, kind: Kind, unset: str = "", **defaults: Any) -> dict[str, Key]:
    return {name: Key(section, kind, value) for name, value in (dict.fromkeys(unset.split()) | defaults).items()}


def _each(owners: str, *suffixes: str) -> str:
    return " ".join(f"{owner}_{suffix}" for owner in owners.split() for suffix in suffixes)


_MAIN = "admission controller scheduler"
# The chart's templates also read these keys for the agent scheduler, although values.yaml does not list them.
_PLACED = f"{_MAIN} agent agent_scheduler"

# No name occurs in two sections. The defaults of the image tag and `enabled_admissions` depend on the version.
KEYS: dict[str, Key] = {
    **_keys(
        "basic",
        "text",
        f"image_pull_secret image_tag_version {_each(_PLACED, 'image_tag_version')}",
        image_registry="docker.io",
        image_pull_policy="Always",
        admission_image_name="volcanosh/vc-webhook-manager",
        controller_image_name="volcanosh/vc-controller-manager",
        scheduler_image_name="volcanosh/vc-scheduler",
        agent_image_name="volcanosh/vc-agent",
        agent_scheduler_image_name="volcanosh/vc-agent-scheduler",
        admission_secret_name="volcano-admission-secret",
        admission_config_file="config/volcano-admission.conf",
        scheduler_config_file="config/volcano-scheduler.conf",
        agent_scheduler_config_file="config/agent-scheduler.conf",
    ),
    **_keys("basic", "number", admission_port=8443),
    **_keys(
        "custom",
        "switch",
        _each("go_memlimit metrics agent_scheduler scheduler_pprof leader_elect vap map colocation", "enable"),
        **dict.fromkeys(
            _each(f"{_MAIN} controller_metrics scheduler_metrics sharding_configmap", "enable").split(), True
        ),
    ),
    **_keys(
        "custom",
        "number",
        "scheduler_percentage_nodes_to_find",
        **dict.fromkeys(_each(f"{_MAIN} agent_scheduler", "replicas").split(), 1),
        admission_init_ttl=3600,
        admission_log_level=4,
        controller_log_level=4,
        scheduler_log_level=3,
        controller_kube_api_qps=50,
        controller_kube_api_burst=100,
        controller_worker_threads=3,
        controller_worker_threads_for_gc=5,
        controller_worker_threads_for_podgroup=5,
        scheduler_kube_api_qps=2000,
        scheduler_kube_api_burst=2000,
        scheduler_node_worker_threads=20,
        agent_scheduler_worker_count=1,
    ),
    **_keys(
        "custom",
        "text",
        f"""scheduler_name scheduler_plugins_dir controller_enabled_controllers enabled_admissions ignored_provisioners
        {_each("scheduler admission", "feature_gates")}
        {_each("scheduler agent_scheduler", "sharding_mode", "sharding_name")}
        agent_supported_features agent_extend_resource_cpu_name agent_extend_resource_memory_name
        agent_kube_cgroup_root""",
        agent_scheduler_name=AGENT_SCHEDULER_NAME,
        scheduler_schedule_period="1s",
        agent_cni_config_path="/etc/cni/net.d/cni.conflist",
    ),
    **_keys("custom", "config", f"{_each(_MAIN, 'config_override')} sharding_configmap_data"),
    **_keys(
        "custom",
        "map",
        f"""{_each(_PLACED, "affinity", "sc", "ns", "main_csc")} {_each(_MAIN, "podLabels", "labels", "resources")}
        default_affinity default_ns kube_state_metrics_ns common_labels aggregationRule_labels agent_resources
        admission_init_csc""",
        default_sc=POD_SECURITY,
        default_csc=CONTAINER_SECURITY,
        agent_main_csc=AGENT_SECURITY,
        agent_init_csc=AGENT_INIT_SECURITY,
    ),
    **_keys(
        "custom",
        "list",
        f"{_each(_PLACED, 'tolerations')} default_tolerations webhooks_namespace_selector_expressions",
        agent_tolerations=[{"key": AGENT_TAINT, "operator": "Exists", "effect": "NoSchedule"}],
    ),
    **_keys("service", "text", "ipFamilyPolicy"),
    **_keys("service", "list", "ipFamilies"),
}
SECTIONS = ("basic", "custom", "service")

# The values that each minor version added.
ADDED_IN = {
    (1, 13): """ignored_provisioners agent_supported_features agent_extend_resource_cpu_name
        agent_extend_resource_memory_name""",
    (1, 14): f"""go_memlimit_enable vap_enable map_enable agent_kube_cgroup_root
        {_each("scheduler agent_scheduler", "sharding_mode", "sharding_name")}
        {_each("agent_scheduler", "enable", "name", "replicas", "worker_count", "image_name", "config_file")}""",
    (1, 15): f"""{_each(_PLACED, "image_tag_version")} sharding_configmap_enable sharding_configmap_data
        scheduler_percentage_nodes_to_find admission_feature_gates controller_enabled_controllers""",
}

# The values that no profile gets, each with the reason and with what to do instead.
NOT_CARRIED = {
    "kube_state_metrics_ns": ("volchart installs no kube-state-metrics", "set it where you install your own"),
    "agent_scheduler_replicas": (
        "upstream's chart ignores it, and takes `scheduler_replicas`",
        "to change that, set the agent scheduler's `replicas`",
    ),
    "scheduler_sharding_name": (
        "upstream's chart ignores it, so the shard is named volcano",
        "to change that, set the scheduler's `sharding.name`",
    ),
    "agent_scheduler_config_file": (
        "upstream's chart never reads this file",
        "to change the config, set the agent scheduler's `config`",
    ),
    "admission_init_ttl": ("an init container makes the certificate, so there is no Job to keep", ""),
}
