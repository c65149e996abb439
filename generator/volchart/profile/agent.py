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
)
from volchart.profile.pods import SecretReference, shorthand

_INHERITED = "Default: that of `defaults`."


class ExtendedResources(Model):
    cpu: LabelKey | None = Field(default=None, description="Default: `kubernetes.io/batch-cpu`.")
    memory: LabelKey | None = Field(default=None, description="Default: `kubernetes.io/batch-memory`.")


class Agent(Model):
    """It runs on worker nodes, so from `defaults` it takes only image settings, log level, labels and annotations."""

    enabled: bool = Field(default=False, description="Run the agent. It needs the host's network and cgroups.")
    namespace: Namespace = Field(default="volcano-agent", description="It must admit privileged pods.")
    features: CommaList = Field(
        default=[], description="What it may do, such as `CPUBurst`. Default: OverSubscription, Eviction, Resources."
    )
    extended_resources: ExtendedResources = Field(
        default_factory=ExtendedResources, description="The names under which it reports a node's idle resources."
    )
    cgroup_root: str = Field(default="", description="The kubelet's `--cgroup-root`, if that is set.")
    cni_config_path: str = Field(
        default="/etc/cni/net.d/cni.conflist", description="The node's CNI config, which network QoS edits."
    )
    config: FreeForm = Field(default={}, description="The agent's config: `globalConfig` and `nodesConfig`.")
    node_selector: Labels = Field(default={}, description="The nodes that it runs on. Default: all without a taint.")
    tolerations: list[shapes.Toleration] = Field(
        default=[{"key": AGENT_TAINT, "operator": "Exists", "effect": "NoSchedule"}],
        description="Taints that its pods tolerate. The default is the one that the agent sets itself.",
    )
    affinity: shapes.Affinity = Field(default={}, description="Node and pod affinity.")
    image: Image | None = Field(default=None, description="An image of your own. Without a tag it gets the version's.")
    image_registry: Registry = Field(default="", description=_INHERITED)
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = Field(default=None, description=_INHERITED)
    image_pull_secrets: list[Annotated[SecretReference, shorthand("name", str, SecretReference)]] = Field(
        default=[], description=f"Secrets in the agent's namespace. {_INHERITED}"
    )
    log_level: int | None = Field(default=None, ge=0, le=10, description=_INHERITED)
    resources: shapes.ResourceRequirements = Field(
        default={"requests": {"cpu": "50m", "memory": "64Mi"}}, description="Requests and limits of both containers."
    )
    priority_class_name: OptionalName = Field(
        default="system-node-critical", description="A `system-*` class brings a ResourceQuota that allows it."
    )
    security_context: shapes.PodSecurityContext = Field(default={}, description="The pods' security context.")
    container_security_context: shapes.ContainerSecurityContext = Field(
        default={}, description="Laid over user 1000 with the five capabilities that the agent needs."
    )
    init_container_security_context: shapes.ContainerSecurityContext = Field(
        default={}, description="Laid over root with the three capabilities that the init container needs."
    )
    pod_labels: Labels = Field(default={}, description="Labels on the pods.")
    pod_annotations: Annotations = Field(default={}, description="Annotations on the pods.")
    common_labels: Labels = Field(default={}, description="Labels on every object.")
    env: list[shapes.EnvVar] = Field(default=[], description="More environment of the main container.")
    extra_volumes: list[shapes.Volume] = Field(default=[], description="More volumes.")
    extra_volume_mounts: list[shapes.VolumeMount] = Field(default=[], description="More mounts in the main container.")
    extra_args: list[str] = Field(default=[], description="More flags, each as `--name=value`.")
    extra_rules: list[shapes.PolicyRule] = Field(default=[], description="More rules for its ClusterRole.")
    fullname_override: FullName | None = Field(default=None, description="The name of the DaemonSet and its objects.")
    selector_labels: Labels = Field(
        default={}, description="Replaces the DaemonSet's selector, which can never change."
    )
