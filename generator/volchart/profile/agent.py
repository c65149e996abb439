"""Volcano's colocation agent, as a profile declares it."""

from typing import Annotated, Literal

from pydantic import Field

from volchart.catalog.agents import AGENT_TAINT
from volchart.profile import kubernetes_shapes as shapes
from volchart.profile.fields import (
    Annotations,
    CommaList,
    FreeForm,
    FullName,
    Image,
    LabelKey,
    Labels,
    Model,
    Namespace,
    OptionalName,
    Registry,
    shorthand,
)
from volchart.profile.pods import SecretReference

_INHERITED = "Defaults to the value in `defaults`."


class ExtendedResources(Model):
    cpu: LabelKey | None = Field(
        default=None, description="The resource name for a node's idle CPU. The default is `kubernetes.io/batch-cpu`."
    )
    memory: LabelKey | None = Field(
        default=None,
        description="The resource name for a node's idle memory. The default is `kubernetes.io/batch-memory`.",
    )


class Agent(Model):
    """The agent runs on worker nodes.

    From `defaults` it takes only image settings, log level, labels and annotations.
    """

    enabled: bool = Field(
        default=False, description="Run the agent. It needs the network and the cgroups of each node."
    )
    namespace: Namespace = Field(
        default="volcano-agent", description="The agent's namespace, which must allow privileged pods."
    )
    features: CommaList = Field(
        default=[],
        description="The features to turn on, such as `CPUBurst`. The default is OverSubscription, Eviction and "
        "Resources.",
    )
    extended_resources: ExtendedResources = Field(
        default_factory=ExtendedResources,
        description="The names under which the agent reports a node's idle resources.",
    )
    cgroup_root: str = Field(
        default="", description="The value of the kubelet's `--cgroup-root` flag, if your nodes set it."
    )
    cni_config_path: str = Field(
        default="/etc/cni/net.d/cni.conflist",
        description="The path of the node's CNI config file, which the network QoS feature edits.",
    )
    config: FreeForm = Field(
        default={}, description="The agent's config file, with the keys `globalConfig` and `nodesConfig`."
    )
    node_selector: Labels = Field(
        default={}, description="The nodes on which the agent runs. The default is every node without a taint."
    )
    tolerations: list[shapes.Toleration] = Field(
        default=[{"key": AGENT_TAINT, "operator": "Exists", "effect": "NoSchedule"}],
        description="The pods' tolerations. The default tolerates the taint that the agent itself sets.",
    )
    affinity: shapes.Affinity = Field(default={}, description="Node and pod affinity.")
    image: Image | None = Field(
        default=None, description="A custom image. If it has no tag, the Volcano version is used as its tag."
    )
    image_registry: Registry = Field(
        default="", description=f"A mirror that replaces the image's registry. {_INHERITED}"
    )
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = Field(
        default=None, description=f"When the kubelet pulls the image. {_INHERITED}"
    )
    image_pull_secrets: list[Annotated[SecretReference, shorthand("name", str, SecretReference)]] = Field(
        default=[], description=f"Pull Secrets in the agent's namespace. {_INHERITED}"
    )
    log_level: int | None = Field(default=None, ge=0, le=10, description=f"Log verbosity. {_INHERITED}")
    resources: shapes.ResourceRequirements = Field(
        default={"requests": {"cpu": "50m", "memory": "64Mi"}}, description="Requests and limits of both containers."
    )
    priority_class_name: OptionalName = Field(
        default="system-node-critical",
        description="The pods' PriorityClass. For a `system-*` class, the chart adds a ResourceQuota that allows it.",
    )
    security_context: shapes.PodSecurityContext = Field(default={}, description="The pods' security context.")
    container_security_context: shapes.ContainerSecurityContext = Field(
        default={},
        description="Overrides fields of the agent's security context. By default it runs as user 1000, with the five "
        "capabilities that it needs.",
    )
    init_container_security_context: shapes.ContainerSecurityContext = Field(
        default={},
        description="Overrides fields of the init container's security context. By default it runs as root, with the "
        "three capabilities that it needs.",
    )
    pod_labels: Labels = Field(default={}, description="Labels on the pods.")
    pod_annotations: Annotations = Field(default={}, description="Annotations on the pods.")
    common_labels: Labels = Field(default={}, description="Labels on every object.")
    env: list[shapes.EnvVar] = Field(default=[], description="Extra environment variables for the main container.")
    extra_volumes: list[shapes.Volume] = Field(default=[], description="Extra volumes for the pods.")
    extra_volume_mounts: list[shapes.VolumeMount] = Field(
        default=[], description="Extra volume mounts for the main container."
    )
    extra_args: list[str] = Field(default=[], description="Extra command-line flags, each written as `--name=value`.")
    extra_rules: list[shapes.PolicyRule] = Field(default=[], description="Extra rules for the agent's ClusterRole.")
    fullname_override: FullName | None = Field(
        default=None, description="Replaces the name of the DaemonSet and its related objects."
    )
    selector_labels: Labels = Field(
        default={}, description="Replaces the DaemonSet's selector. A selector cannot change after the install."
    )
