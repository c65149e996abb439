"""The pod settings that every component accepts."""

from typing import Annotated, Literal

from pydantic import Field

from volchart.profile import kubernetes_shapes as shapes
from volchart.profile.fields import (
    Annotations,
    Duration,
    FullName,
    Image,
    Labels,
    Model,
    ObjectName,
    OptionalName,
    Registry,
    shorthand,
)
from volchart.profile.tuning import Tuning

Platform = Literal["kubernetes", "openshift"]
IpFamily = Literal["IPv4", "IPv6"]
IpFamilyPolicy = Literal["SingleStack", "PreferDualStack", "RequireDualStack"]


class ServiceMonitor(Model):
    enabled: bool = Field(default=True, description="Create a ServiceMonitor for the Prometheus Operator.")
    labels: Labels = Field(default={}, description="The labels by which your Prometheus selects the ServiceMonitor.")
    interval: Duration = Field(default="30s", description="Time between scrapes.")


class Service(Model):
    ip_family_policy: IpFamilyPolicy | None = Field(
        default=None, description="The Service's IP family policy. The default is a single stack."
    )
    ip_families: list[IpFamily] = Field(
        default=[],
        max_length=2,
        description="The Service's IP families. The default is the cluster's. The first family cannot change after "
        "the install.",
    )


class SecretReference(Model):
    name: ObjectName = Field(description="The name of a Secret in the component's namespace.")


class PodSettings(Model):
    """You can set these keys on a component or in `defaults`.

    The component's value wins, but labels and annotations from both places are merged.
    """

    placement: Literal["any", "control-plane"] = Field(
        default="any",
        description="With `control-plane`, the pods get the node selector and tolerations for control-plane nodes.",
    )
    platform: Platform = Field(
        default="kubernetes", description="With `openshift`, the pods have no fixed user and group IDs."
    )
    image_registry: Registry = Field(default="", description="A mirror that replaces the registry of every image.")
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = Field(
        default="IfNotPresent", description="When the kubelet pulls the image."
    )
    image_pull_secrets: list[Annotated[SecretReference, shorthand("name", str, SecretReference)]] = Field(
        default=[], description="The names of Secrets for pulling images."
    )
    replicas: int = Field(
        default=1,
        ge=0,
        le=100,
        description="The number of pods. With more than one, the chart spreads them over nodes and zones, and adds a "
        "PodDisruptionBudget.",
    )
    leader_election: bool = Field(
        default=True,
        description="Elect one active replica. Admission ignores this, because all its replicas are active.",
    )
    log_level: int = Field(default=2, ge=0, le=10, description="Log verbosity.")
    resources: shapes.ResourceRequirements = Field(
        default={"requests": {"cpu": "100m", "memory": "128Mi"}}, description="Requests and limits of the container."
    )
    node_selector: Labels = Field(
        default={},
        description="The nodes on which the component's own pods run. To choose the nodes for a scheduler's work, use "
        "`nodePool`.",
    )
    tolerations: list[shapes.Toleration] = Field(default=[], description="Taints that the pods tolerate.")
    affinity: shapes.Affinity = Field(default={}, description="Node and pod affinity.")
    topology_spread_constraints: list[shapes.TopologySpreadConstraint] = Field(
        default=[], description="Replaces the default spreading over nodes and zones."
    )
    priority_class_name: OptionalName = Field(
        default="system-cluster-critical",
        description="The pods' PriorityClass. An empty string means none. For a `system-*` class, the chart adds a "
        "ResourceQuota that allows it.",
    )
    security_context: shapes.PodSecurityContext = Field(
        default={},
        description="Overrides fields of the pods' security context, whose defaults meet Pod Security `restricted`.",
    )
    container_security_context: shapes.ContainerSecurityContext = Field(
        default={},
        description="Overrides fields of every container's security context, whose defaults meet Pod Security "
        "`restricted`.",
    )
    pod_labels: Labels = Field(default={}, description="Labels on the pods.")
    pod_annotations: Annotations = Field(default={}, description="Annotations on the pods.")
    common_labels: Labels = Field(default={}, description="Labels on every object.")
    env: list[shapes.EnvVar] = Field(default=[], description="Environment variables for the main container.")
    extra_volumes: list[shapes.Volume] = Field(default=[], description="Extra volumes for the pods.")
    extra_volume_mounts: list[shapes.VolumeMount] = Field(
        default=[], description="Extra volume mounts for the main container."
    )
    service: Service = Field(default_factory=Service, description="The IP families of the component's Service.")
    metrics_enabled: bool = Field(
        default=True, description="Serve metrics, and create a Service for them. Admission has no metrics."
    )
    service_monitor: Annotated[ServiceMonitor, shorthand("enabled", bool, ServiceMonitor)] | None = Field(
        default=None,
        description="`true` to create a ServiceMonitor, or a map of its settings. Admission has no metrics.",
    )


class Component(PodSettings):
    image: Image | None = Field(
        default=None, description="A custom image. If it has no tag, the component's version is used as its tag."
    )
    extra_args: list[str] = Field(default=[], description="Extra command-line flags, each written as `--name=value`.")
    extra_rules: list[shapes.PolicyRule] = Field(default=[], description="Extra rules for the component's ClusterRole.")
    fullname_override: FullName | None = Field(
        default=None, description="Replaces the name of the Deployment and its related objects."
    )
    selector_labels: Labels = Field(
        default={}, description="Replaces the Deployment's selector. A selector cannot change after the install."
    )

    @property
    def tuned_flags(self) -> dict[str, str]:
        """The flags that `tuning` sets. Not every component has that key."""
        return getattr(self, "tuning", Tuning()).flags()

    @property
    def arguments(self) -> list[str]:
        """All the flags that the profile adds to the chart's."""
        return [*(f"--{name}={value}" for name, value in self.tuned_flags.items()), *self.extra_args]
