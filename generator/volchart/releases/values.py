"""The values of each kind of chart. These models supply the comments in `values.yaml`, and the chart's schema."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from volchart.model.schedulers import Enforcement
from volchart.profile.control_plane import CertificateMode
from volchart.profile.fields import (
    LabelKey,
    LabelValue,
    Namespace,
    ObjectName,
    ProfileName,
    QueueName,
    SchedulerName,
    TeamName,
)
from volchart.profile.pods import IpFamily, IpFamilyPolicy
from volchart.profile.queues import DeclaredState
from volchart.profile.schedulers import Dispatch, TaintEffect, View
from volchart.profile.teams import Capture

Map = dict[str, Any]
Strings = dict[str, str]


class Values(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True
    )


class ChartValues(Values):
    profile: ProfileName = Field(
        description="The volchart profile that owns this release. Every object gets it as a label."
    )


class MonitoringValues(Values):
    made_for: str = Field(default="", description="The release that the alerting rules watch, as namespace/name.")
    rule_labels: Strings = Field(default={}, description="Labels by which your Prometheus selects the rules.")
    rule_groups: list[Map] = Field(
        default=[], description="The groups of the PrometheusRule. They do not change when you override other values."
    )
    dashboard_labels: Strings = Field(default={}, description="Labels by which Grafana's sidecar finds the dashboard.")
    dashboard_annotations: Strings = Field(default={}, description="Annotations on the dashboard's ConfigMap.")
    dashboard_namespace: str = Field(
        default="", description="The namespace of the dashboard's ConfigMap. If empty, the release's namespace is used."
    )
    dashboard: Map = Field(default={}, description="The Grafana dashboard. If empty, no ConfigMap is created.")


class MonitoredValues(ChartValues):
    monitoring: MonitoringValues = Field(default_factory=MonitoringValues, description="Alerts and a dashboard.")


class CrdValues(ChartValues):
    crds: dict[str, bool] = Field(
        description="Which CRDs to install. Turning one off does not delete it from the cluster."
    )
    schemas: Literal["builtin", "exact"] = Field(
        description="Whether the CRDs are Volcano's own (exact), or volchart's simplified ones (builtin)."
    )
    common_labels: Strings = Field(description="Labels on every object.")


class ServiceMonitorValues(Values):
    enabled: bool = Field(description="Create a ServiceMonitor. The Prometheus Operator's CRDs must be installed.")
    labels: Strings = Field(description="Labels by which your Prometheus selects the ServiceMonitor.")
    interval: str = Field(description="Time between scrapes.")


class ServiceValues(Values):
    ip_family_policy: IpFamilyPolicy | Literal[""] = Field(description="If empty, the Service has a single stack.")
    ip_families: list[IpFamily] = Field(description="If empty, the cluster's default is used.")


class PodValues(Values):
    fullname_override: str = Field(description="Replaces the name of the Deployment and its related objects.")
    selector_labels: Strings = Field(description="Replaces the selector, which cannot change after the install.")
    image: str = Field(description="The image, with its tag or digest.")
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = Field(
        description="When the kubelet pulls the image."
    )
    image_pull_secrets: list[Strings] = Field(description="Secrets for pulling images.")
    replicas: int = Field(
        ge=0, description="With more than one, the pods are spread out and get a PodDisruptionBudget."
    )
    log_level: int = Field(ge=0, description="Log verbosity.")
    extra_args: list[str] = Field(description="Extra command-line flags, each written as --name=value.")
    env: list[Map] = Field(description="Environment variables for the main container.")
    resources: Map = Field(default={}, description="Requests and limits of the main container.")
    node_selector: Strings = Field(default={}, description="The nodes on which these pods run.")
    tolerations: list[Map] = Field(description="Taints that these pods tolerate.")
    affinity: Map = Field(default={}, description="Node and pod affinity.")
    topology_spread_constraints: list[Map] = Field(description="Replaces the default spreading over nodes and zones.")
    priority_class_name: str = Field(description="For a system-* class, the chart adds a ResourceQuota that allows it.")
    security_context: Map = Field(default={}, description="The pods' security context.")
    container_security_context: Map = Field(default={}, description="Every container's security context.")
    pod_labels: Strings = Field(description="Labels on the pods.")
    pod_annotations: Strings = Field(description="Annotations on the pods.")
    common_labels: Strings = Field(description="Labels on every object.")
    extra_volumes: list[Map] = Field(description="Extra volumes for the pods.")
    extra_volume_mounts: list[Map] = Field(description="Extra volume mounts for the main container.")
    service: ServiceValues = Field(description="The IP families of the Service.")
    rules: list[Map] = Field(description="The rules of the ClusterRole.")


class ElectedValues(PodValues):
    """The values of a component that elects one active replica and can serve metrics."""

    leader_election: bool = Field(description="Elect one active replica. This must be on if there is more than one.")
    metrics_enabled: bool = Field(description="Serve metrics, and create a Service for them.")
    service_monitor: ServiceMonitorValues = Field(description="A ServiceMonitor for the Prometheus Operator.")


class ControllerValues(ElectedValues):
    enabled: bool = Field(description="Run the controller. In a cluster without one, no queue opens and no job starts.")
    config: Map = Field(description="The controller's config file, for network topology discovery.")
    sharding_args: list[str] = Field(description="The flag that turns the sharding controller on.")
    sharding_config: Map = Field(
        description="The sharding controller's config. If empty, Volcano's built-in shards are used."
    )
    user_role_labels: Strings = Field(description="Labels on the ClusterRoles vcjob-editor-role and vcjob-viewer-role.")


class WebhookValues(Values):
    path: str = Field(description="The webhook's URL path. The name of its configuration is derived from this.")
    name: str = Field(description="The webhook's name.")
    rule: Map = Field(description="The API requests that the webhook receives.")
    failure_policy: Literal["Fail", "Ignore"] = Field(
        description="Whether those requests fail or pass while admission is down."
    )
    condition: str = Field(description="A CEL expression that a request must also match.")
    namespaces: list[Namespace] = Field(description="Limits the webhook to these namespaces, unless the list is empty.")


class CertificateValues(Values):
    mode: CertificateMode = Field(description="generated (by an init container), cert-manager or existing-secret.")
    secret_name: str = Field(description="The Secret with tls.crt, tls.key and ca.crt.")
    issuer_ref: Strings = Field(description="The issuer in cert-manager mode. If empty, the chart creates its own CA.")
    revision: int = Field(
        ge=0,
        le=999_999,
        description="Raise this to restart the pods. In generated mode, that also replaces the certificate.",
    )


class PolicyValues(Values):
    validating: bool = Field(description="Refuse invalid jobs, queues, pods, HyperNodes and JobFlows.")
    mutating: bool = Field(
        description="Fill in the defaults of jobs, queues and PodGroups. This needs MutatingAdmissionPolicy."
    )
    team_namespaces: list[Namespace] = Field(
        description="Namespaces in which a team's own policy sets the default scheduler and queue."
    )


class AdmissionValues(PodValues):
    enabled: bool = Field(description="Run Volcano's admission webhooks.")
    port: int = Field(ge=1024, le=65535, description="The port on which the pod listens.")
    health_port: int = Field(
        ge=0, le=65535, description="The port of the health endpoint. With 0, the probes connect to `port` instead."
    )
    service_port: int = Field(ge=1, le=65535, description="The port of the Service.")
    host_network: bool = Field(
        description="Use the node's network. Turn this on if the API server cannot reach the pod network."
    )
    certificate: CertificateValues = Field(description="The TLS certificate of the webhooks.")
    config: Map = Field(description="The admission config file.")
    namespace_selector: Map = Field(description="Limits the webhooks to the namespaces that match this label selector.")
    webhooks: list[WebhookValues] = Field(min_length=1, description="The webhooks to serve and register.")
    init_container_security_context: Map = Field(
        default={}, description="The init container's security context. If empty, containerSecurityContext is used."
    )
    policies: PolicyValues = Field(
        description="Admission policies that do Volcano's checks in CEL. They work even if `enabled` is false."
    )


class SquatterValues(Values):
    enforce: Enforcement = Field(description="What the API server does with such a pod: deny, warn or none.")
    scheduler_names: list[ObjectName] = Field(
        description="Schedulers whose pods may tolerate the taint, besides those that other releases list. If empty, "
        "this chart has no such policy."
    )


SQUATTERS_DESCRIPTION = "The policy against pods that tolerate volchart.io/dedicated but name no dedicated scheduler."


class _ControlPlane(ChartValues):
    scheduler_names: list[str] = Field(
        min_length=1,
        description="The controller makes PodGroups for these schedulers. The first is the default for jobs.",
    )
    controller: ControllerValues = Field(description="Volcano's controller manager.")
    admission: AdmissionValues = Field(description="Volcano's admission server and its webhooks.")
    squatters: SquatterValues = Field(description=SQUATTERS_DESCRIPTION)


class ControlPlaneValues(MonitoredValues, _ControlPlane):
    pass


class TaintValues(Values):
    key: LabelKey = Field(description="The taint's key.")
    value: LabelValue = Field(description="If empty, any value is tolerated.")
    effect: TaintEffect = Field(description="The taint's effect.")


class NodePoolValues(Values):
    label: str = Field(description="The key of the node label that selects the pool. If empty, all nodes are used.")
    values: list[str] = Field(description="A node is in the pool if its label has one of these values.")
    dedicated: bool = Field(
        description="The nodes have the taint volchart.io/dedicated:NoSchedule, and pods get a toleration for it."
    )
    taints: list[TaintValues] = Field(description="Other taints that the nodes have. Pods get tolerations for them.")
    selector: bool = Field(description="Also give pods a node selector for the pool, which an autoscaler can see.")
    webhook: bool = Field(
        description="If true, the chart also installs on a cluster that does not serve MutatingAdmissionPolicy."
    )


class QueueValues(Values):
    name: QueueName = Field(description="The queue's name, which must be unique in the cluster.")
    depth: int = Field(
        ge=0, description="The number of levels below a top-level queue. Argo CD uses it to create parents first."
    )
    namespaces: list[Namespace] = Field(description="The namespaces that may use the queue. If empty, all may.")
    state: DeclaredState = Field(description="With closed or parent-closed, a policy refuses new work in the queue.")
    team: str = Field(description="The team that owns the queue, if any.")
    labels: Strings = Field(description="Extra labels on the Queue.")
    annotations: Strings = Field(description="Extra annotations on the Queue.")
    spec: Map = Field(description="The Queue's spec.")


class TeamValues(Values):
    name: TeamName = Field(description="The team's name, which must be unique in the cluster.")
    namespaces: list[Namespace] = Field(
        min_length=1, description="The team's namespaces. If `groups` is set, they must exist before the install."
    )
    queues: list[QueueName] = Field(
        description="The team's own queues, from the scheduler's `queues`. The first is the default."
    )
    shared_queues: list[QueueName] = Field(description="Other queues that the team may use.")
    parent_queues: list[QueueName] = Field(
        description="The ancestors of the team's queues, which its groups may also read."
    )
    other_schedulers: list[SchedulerName] = Field(description="The other schedulers that own the team's shared queues.")
    capture: Capture = Field(
        description="Which pods must use the team's queues: volcano, or all (except those of DaemonSets)."
    )
    groups: list[str] = Field(description="Kubernetes groups that may run work in the team's namespaces.")


class OwnershipValues(Values):
    enforce: Enforcement = Field(
        description="What the API server does with work that names the wrong queue: deny, warn or none."
    )
    view: View = Field(description="shared, or private to hide other schedulers' queues from this one.")
    dispatch: Dispatch = Field(
        description="name, or queue to also answer to the name volcano. queue needs the private view."
    )
    shared_name: bool = Field(description="Whether another scheduler may also answer to this secondary's name.")
    primary_names: list[ObjectName] = Field(
        description="The names that the primary scheduler answers to. Empty if they are not known."
    )
    namespace_queues: bool = Field(
        description="Whether admission lets a namespace's annotation choose the queue of its PodGroups."
    )
    primary_enforces: bool = Field(
        description="Whether the primary's release has the checks that a cluster needs only once."
    )


class RouteValues(Values):
    namespaces: list[Namespace] = Field(
        description="Pods in these namespaces that ask for volcano are sent to this scheduler."
    )
    via: Literal["webhook", "policy"] = Field(
        description="What changes the pods: a policy in this chart, or the control plane's webhook."
    )


class ViewProxyValues(Values):
    image: str = Field(description="A Caddy image, version 2.11 or later.")
    resources: Map = Field(description="Requests and limits of the sidecar.")
    run_copy: bool = Field(description="Run a copy of Caddy from an emptyDir, which needs no added capability.")


class PodGroupControllerValues(ElectedValues):
    enabled: bool = Field(description="Turn this on unless the cluster's controller was given this scheduler's name.")


class _Volcano(ChartValues):
    scheduler_name: SchedulerName = Field(description="The schedulerName that pods use.")
    aliases: list[ObjectName] = Field(description="Other values of schedulerName that this scheduler answers to.")
    primary: bool = Field(
        description="Whether it also runs `default` and undeclared queues. A cluster has only one primary."
    )
    node_pool: NodePoolValues = Field(description="The nodes on which the scheduler places pods.")
    queues: list[QueueValues] = Field(
        description="The queues that this scheduler owns. Uninstalling the release does not delete them."
    )
    teams: list[TeamValues] = Field(description="The teams whose work this scheduler runs.")
    squatters: SquatterValues = Field(description=SQUATTERS_DESCRIPTION)
    ownership: OwnershipValues = Field(
        description="How this scheduler's queues are kept apart from those of other schedulers."
    )
    route: RouteValues = Field(description="For operators that force the scheduler name volcano on their pods.")
    ignored_provisioners: list[str] = Field(
        description="Storage provisioners with no CSI driver. Their volumes do not count against a queue."
    )
    config: Map = Field(description="The scheduler's config file.")
    version_args: list[str] = Field(description="Flags that only some Volcano versions accept.")


class VolcanoSchedulerValues(MonitoredValues, ElectedValues, _Volcano):
    view_proxy: ViewProxyValues = Field(description="The sidecar that provides the private view.")
    pod_group_controller: PodGroupControllerValues = Field(
        description="The controller that makes PodGroups for this scheduler's plain pods."
    )


class _Kube(ChartValues):
    scheduler_name: SchedulerName = Field(description="The schedulerName that pods use.")
    node_pool: NodePoolValues = Field(description="The nodes on which the scheduler places pods.")
    squatters: SquatterValues = Field(description=SQUATTERS_DESCRIPTION)
    plugins: Map = Field(description="The `plugins` of the KubeSchedulerProfile.")
    plugin_config: list[Map] = Field(description="The `pluginConfig` of the KubeSchedulerProfile.")
    authentication_lookup: bool = Field(
        description="Accept client certificates for metrics. This creates a RoleBinding in kube-system."
    )


class KubeSchedulerValues(MonitoredValues, ElectedValues, _Kube):
    pass
