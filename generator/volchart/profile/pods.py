"""Settings that every component's pods take."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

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
)
from volchart.profile.tuning import Tuning

Platform = Literal["kubernetes", "openshift"]
IpFamily = Literal["IPv4", "IPv6"]
IpFamilyPolicy = Literal["SingleStack", "PreferDualStack", "RequireDualStack"]


def shorthand(key: str, short_type: Any, long_type: Any) -> BeforeValidator:
    """Lets a scalar stand for a map that holds it under `key`."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | list | Model) else {key: value},
        json_schema_input_type=short_type | long_type,
    )


class ServiceMonitor(Model):
    enabled: bool = Field(default=True, description="Render a Prometheus Operator ServiceMonitor.")
    labels: Labels = Field(default={}, description="Labels by which your Prometheus selects it.")
    interval: Duration = Field(default="30s", description="Time between scrapes.")


class Service(Model):
    ip_family_policy: IpFamilyPolicy | None = Field(default=None, description="Default: one family.")
    ip_families: list[IpFamily] = Field(
        default=[], max_length=2, description="Default: the cluster's. The first cannot change after the install."
    )


class SecretReference(Model):
    name: ObjectName = Field(description="A Secret in the component's namespace.")


class PodSettings(Model):
    """A component takes each of these from its own section, else from `defaults`. Labels and annotations add up."""

    placement: Literal["any", "control-plane"] = Field(
        default="any", description="`control-plane` adds the selector and tolerations for control-plane nodes."
    )
    platform: Platform = Field(default="kubernetes", description="`openshift` drops fixed user and group IDs.")
    image_registry: Registry = Field(default="", description="A mirror that replaces the registry of every image.")
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = Field(
        default="IfNotPresent", description="When the kubelet pulls the image."
    )
    image_pull_secrets: list[Annotated[SecretReference, shorthand("name", str, SecretReference)]] = Field(
        default=[], description="Secrets for pulling images, by name."
    )
    replicas: int = Field(
        default=1, ge=0, le=100, description="More than one brings spreading and a PodDisruptionBudget."
    )
    leader_election: bool = Field(default=True, description="Elect one active replica. Admission needs no election.")
    log_level: int = Field(default=2, ge=0, le=10, description="Log verbosity.")
    resources: shapes.ResourceRequirements = Field(
        default={"requests": {"cpu": "100m", "memory": "128Mi"}}, description="Requests and limits of the container."
    )
    node_selector: Labels = Field(default={}, description="Where the component's own pods run.")
    tolerations: list[shapes.Toleration] = Field(default=[], description="Taints that the pods tolerate.")
    affinity: shapes.Affinity = Field(default={}, description="Node and pod affinity.")
    topology_spread_constraints: list[shapes.TopologySpreadConstraint] = Field(
        default=[], description="Replaces the default spreading over nodes and zones."
    )
    priority_class_name: OptionalName = Field(
        default="system-cluster-critical",
        description='A `system-*` class brings a ResourceQuota that allows it. "" is none.',
    )
    security_context: shapes.PodSecurityContext = Field(default={}, description="Laid over the restricted defaults.")
    container_security_context: shapes.ContainerSecurityContext = Field(
        default={}, description="Laid over the restricted defaults, for every container."
    )
    pod_labels: Labels = Field(default={}, description="Labels on the pods.")
    pod_annotations: Annotations = Field(default={}, description="Annotations on the pods.")
    common_labels: Labels = Field(default={}, description="Labels on every object.")
    env: list[shapes.EnvVar] = Field(default=[], description="Environment of the main container.")
    extra_volumes: list[shapes.Volume] = Field(default=[], description="More volumes.")
    extra_volume_mounts: list[shapes.VolumeMount] = Field(default=[], description="More mounts in the main container.")
    service: Service = Field(default_factory=Service, description="The IP families of the component's Service.")
    metrics_enabled: bool = Field(default=True, description="Serve metrics, behind a Service. Admission has none.")
    service_monitor: Annotated[ServiceMonitor, shorthand("enabled", bool, ServiceMonitor)] | None = Field(
        default=None, description="`true`, or its settings. Admission has no metrics."
    )


class Component(PodSettings):
    image: Image | None = Field(default=None, description="An image of your own. Without a tag it gets the version's.")
    extra_args: list[str] = Field(default=[], description="More flags, each as `--name=value`.")
    extra_rules: list[shapes.PolicyRule] = Field(default=[], description="More rules for the component's ClusterRole.")
    fullname_override: FullName | None = Field(default=None, description="The name of the Deployment and its objects.")
    selector_labels: Labels = Field(
        default={}, description="Replaces the Deployment's selector, which can never change."
    )

    @property
    def tuned_flags(self) -> dict[str, str]:
        """What `tuning` sets, in the components that have that key."""
        return getattr(self, "tuning", Tuning()).flags()

    @property
    def arguments(self) -> list[str]:
        """All the flags that the profile adds to the chart's."""
        return [*(f"--{name}={value}" for name, value in self.tuned_flags.items()), *self.extra_args]
