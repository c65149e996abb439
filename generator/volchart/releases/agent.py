"""The release of Volcano's colocation agent. It uses upstream's object names, so `adopt` keeps the objects."""

from typing import Any, Literal

from pydantic import Field

from volchart.catalog import images
from volchart.catalog.agents import AGENT_CONFIG_MAP, AGENT_WRITTEN_DEFAULTS, host_mounts
from volchart.catalog.rbac import rules
from volchart.model.component_kinds import AGENT_RELEASE
from volchart.model.objects import ObjectRef
from volchart.profile.agent import Agent
from volchart.profile.load import LoadedProfile
from volchart.profile.model import Profile
from volchart.releases.components import RBAC, image_reference
from volchart.releases.model import Claims, PodClaim, Release
from volchart.releases.values import ChartValues, Map, Strings, Values

AGENT_SELECTOR = {"name": AGENT_RELEASE}
# The agent copies its CNI plugin onto the node with sudo, so privilege escalation must stay allowed.
AGENT_SECURITY: Map = {
    "runAsNonRoot": True,
    "runAsUser": 1000,
    "capabilities": {"add": ["DAC_OVERRIDE", "SETUID", "SETGID", "SETFCAP", "BPF"], "drop": ["ALL"]},
}
AGENT_INIT_SECURITY: Map = {
    "runAsUser": 0,
    "allowPrivilegeEscalation": False,
    "capabilities": {"add": ["CHOWN", "DAC_OVERRIDE", "FOWNER"], "drop": ["ALL"]},
}
_TAKEN_AS_GIVEN = (
    "cni_config_path",
    "node_selector",
    "tolerations",
    "affinity",
    "resources",
    "priority_class_name",
    "security_context",
    "env",
    "extra_volumes",
    "extra_volume_mounts",
    "extra_args",
    "selector_labels",
)


class HostMountValues(Values):
    name: str = Field(description="The volume's name.")
    host_path: str = Field(description="The path on the node.")
    mount_path: str = Field(description="The path in the container.")
    type: str = Field(description="The hostPath type.")
    writable: bool = Field(description="Whether the agent may write to it.")
    at_start: bool = Field(description="Whether the init container also mounts it.")


class AgentValues(ChartValues):
    fullname_override: str = Field(description="Replaces the name of the DaemonSet and its related objects.")
    selector_labels: Strings = Field(description="Replaces the selector, which cannot change after the install.")
    image: str = Field(description="The image, with its tag or digest.")
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = Field(
        description="When the kubelet pulls the image."
    )
    image_pull_secrets: list[Strings] = Field(description="Secrets for pulling images.")
    log_level: int = Field(ge=0, description="Log verbosity.")
    args: list[str] = Field(
        description="Flags for the agent's features, the names of its resources, and the cgroup root."
    )
    extra_args: list[str] = Field(description="Extra command-line flags, each written as --name=value.")
    cni_config_path: str = Field(
        description="The path of the node's CNI config file, which the network QoS feature edits."
    )
    config: Map = Field(description="The agent's config. It reads changes without a restart.")
    host_mounts: list[HostMountValues] = Field(description="The paths that the agent mounts from each node.")
    env: list[Map] = Field(description="Extra environment variables for the main container.")
    resources: Map = Field(default={}, description="Requests and limits of both containers.")
    node_selector: Strings = Field(default={}, description="The nodes on which the agent runs.")
    tolerations: list[Map] = Field(description="Taints that its pods tolerate.")
    affinity: Map = Field(default={}, description="Node and pod affinity.")
    priority_class_name: str = Field(description="For a system-* class, the chart adds a ResourceQuota that allows it.")
    security_context: Map = Field(default={}, description="The pods' security context.")
    container_security_context: Map = Field(default={}, description="The agent's security context.")
    init_container_security_context: Map = Field(default={}, description="The init container's security context.")
    pod_labels: Strings = Field(description="Labels on the pods.")
    pod_annotations: Strings = Field(description="Annotations on the pods.")
    common_labels: Strings = Field(description="Labels on every object.")
    extra_volumes: list[Map] = Field(description="Extra volumes for the pods.")
    extra_volume_mounts: list[Map] = Field(description="Extra volume mounts for the main container.")
    rules: list[Map] = Field(description="The rules of the ClusterRole.")


def agent_release(loaded: LoadedProfile) -> Release:
    profile, values = loaded.profile, _values(loaded.profile)
    return Release(
        name=AGENT_RELEASE,
        namespace=profile.agent.namespace,
        kind="agent",
        profile=profile.name,
        version=profile.initial_chart_version,
        app_version=str(profile.volcano_version),
        needs=(),
        values=values,
        claims=_claims(values, profile.agent.namespace),
        origin=loaded.where("agent"),
    )


def agent_config(written: Map) -> Map:
    """Add the default sections, which the agent would otherwise write into its ConfigMap itself."""
    settings = written.get("globalConfig")
    given = {key: value for key, value in settings.items() if value is not None} if isinstance(settings, dict) else {}
    return written | {"globalConfig": AGENT_WRITTEN_DEFAULTS | given}


def _values(profile: Profile) -> AgentValues:
    agent, defaults, version = profile.agent, profile.defaults, profile.volcano_version

    def inherited(field: str) -> Any:
        return getattr(agent if agent.given(field) else defaults, field)

    as_root = {"runAsNonRoot": False} if agent.container_security_context.get("runAsUser") == 0 else {}
    # The init container runs as root, so it must not inherit the pod's `runAsNonRoot`.
    root_at_start = {"runAsNonRoot": False} if agent.security_context.get("runAsNonRoot") else {}
    root_at_start |= (
        {"allowPrivilegeEscalation": True} if agent.init_container_security_context.get("privileged") else {}
    )
    return AgentValues(
        **{field: getattr(agent, field) for field in _TAKEN_AS_GIVEN},
        profile=profile.name,
        fullname_override=agent.fullname_override or "",
        image=image_reference(agent.image or images.VOLCANO_AGENT, f"v{version}", inherited("image_registry")),
        image_pull_policy=inherited("image_pull_policy"),
        image_pull_secrets=[{"name": secret.name} for secret in inherited("image_pull_secrets")],
        log_level=inherited("log_level"),
        args=_arguments(agent),
        config=agent_config(agent.config),
        host_mounts=[
            HostMountValues(**{key: value for key, value in mount._asdict().items() if key != "span"})
            for mount in host_mounts(version)
        ],
        container_security_context=AGENT_SECURITY | as_root | agent.container_security_context,
        init_container_security_context=AGENT_INIT_SECURITY | root_at_start | agent.init_container_security_context,
        pod_labels=defaults.pod_labels | agent.pod_labels,
        pod_annotations=defaults.pod_annotations | agent.pod_annotations,
        common_labels=defaults.common_labels | agent.common_labels,
        rules=[*rules("agent", version), *agent.extra_rules],
    )


def _arguments(agent: Agent) -> list[str]:
    flags = {
        "supported-features": ",".join(agent.features),
        "kube-cgroup-root": agent.cgroup_root,
        "extend-resource-cpu-name": agent.extended_resources.cpu,
        "extend-resource-memory-name": agent.extended_resources.memory,
    }
    return [f"--{name}={value}" for name, value in flags.items() if value]


def _claims(values: AgentValues, namespace: str) -> Claims:
    name, selector = values.fullname_override or AGENT_RELEASE, values.selector_labels or AGENT_SELECTOR
    objects = [
        ObjectRef("apps", "DaemonSet", namespace, name),
        ObjectRef("", "ConfigMap", namespace, AGENT_CONFIG_MAP),
        ObjectRef("", "ServiceAccount", namespace, name),
        ObjectRef(RBAC, "ClusterRole", "", name),
        ObjectRef(RBAC, "ClusterRoleBinding", "", f"{name}-role"),
        *(ObjectRef(RBAC, kind, namespace, f"{name}-config") for kind in ("Role", "RoleBinding")),
    ]
    if values.priority_class_name.startswith("system-"):
        objects.append(ObjectRef("", "ResourceQuota", namespace, name))
    pods = PodClaim(name, selector, values.common_labels | values.pod_labels | selector)
    return Claims(tuple(objects), images=(values.image,), pods=(pods,))
