"""Each kind of chart's values. These models give `values.yaml` its comments, and the chart its schema."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from volchart.model.schedulers import Enforcement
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
from volchart.profile.model import CertificateMode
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
    profile: ProfileName = Field(description="The volchart profile that owns this release. It labels every object.")


class MonitoringValues(Values):
    made_for: str = Field(default="", description="The namespace/name of the release that the rules watch.")
    rule_labels: Strings = Field(default={}, description="Labels by which your Prometheus selects the rules.")
    rule_groups: list[Map] = Field(default=[], description="For a PrometheusRule. They follow no other value.")
    dashboard_labels: Strings = Field(default={}, description="Labels by which Grafana's sidecar finds the dashboard.")
    dashboard_annotations: Strings = Field(default={}, description="Annotations on the dashboard's ConfigMap.")
    dashboard_namespace: str = Field(default="", description="Where that ConfigMap goes. Empty: with the release.")
    dashboard: Map = Field(default={}, description="A Grafana dashboard. Empty: none.")


class MonitoredValues(ChartValues):
    monitoring: MonitoringValues = Field(default_factory=MonitoringValues, description="Alerts and a dashboard.")


class CrdValues(ChartValues):
    crds: dict[str, bool] = Field(description="Which CRDs to install. One that is turned off stays in the cluster.")
    schemas: Literal["builtin", "exact"] = Field(description="Whether the specs are Volcano's own, or compact ones.")
    common_labels: Strings = Field(description="Labels on every object.")


class ServiceMonitorValues(Values):
    enabled: bool = Field(description="Needs the Prometheus Operator's CRDs.")
    labels: Strings = Field(description="Labels by which your Prometheus selects it.")
    interval: str = Field(description="Time between scrapes.")


class ServiceValues(Values):
    ip_family_policy: IpFamilyPolicy | Literal[""] = Field(description="Empty: one family.")
    ip_families: list[IpFamily] = Field(description="Empty: the cluster's.")


class PodValues(Values):
    fullname_override: str = Field(description="Replaces the name of the Deployment and its objects.")
    selector_labels: Strings = Field(description="Replaces the selector, which cannot change after the install.")
    image: str = Field(description="The image, with its tag or digest.")
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = Field(description="When the kubelet pulls it.")
    image_pull_secrets: list[Strings] = Field(description="Secrets for pulling images.")
    replicas: int = Field(ge=0, description="More than one brings spreading and a PodDisruptionBudget.")
    log_level: int = Field(ge=0, description="Log verbosity.")
    extra_args: list[str] = Field(description="More flags, each as --name=value.")
    env: list[Map] = Field(description="Environment of the main container.")
    resources: Map = Field(default={}, description="Requests and limits of the main container.")
    node_selector: Strings = Field(default={}, description="Where these pods run.")
    tolerations: list[Map] = Field(description="Taints that these pods tolerate.")
    affinity: Map = Field(default={}, description="Node and pod affinity.")
    topology_spread_constraints: list[Map] = Field(description="Replaces the default spreading over nodes and zones.")
    priority_class_name: str = Field(description="A system-* class brings a ResourceQuota that allows it.")
    security_context: Map = Field(default={}, description="The pods' security context.")
    container_security_context: Map = Field(default={}, description="Every container's security context.")
    pod_labels: Strings = Field(description="Labels on the pods.")
    pod_annotations: Strings = Field(description="Annotations on the pods.")
    common_labels: Strings = Field(description="Labels on every object.")
    extra_volumes: list[Map] = Field(description="More volumes.")
    extra_volume_mounts: list[Map] = Field(description="More mounts in the main container.")
    service: ServiceValues = Field(description="The IP families of its Service.")
    rules: list[Map] = Field(description="Its rights across the cluster.")


class ElectedValues(PodValues):
    """A program of which one replica is active, and which has metrics."""

    leader_election: bool = Field(description="Must be on for more than one replica.")
    metrics_enabled: bool = Field(description="Serve metrics, behind a Service.")
    service_monitor: ServiceMonitorValues = Field(description="Scraping by the Prometheus Operator.")


class ControllerValues(ElectedValues):
    enabled: bool = Field(description="Without a controller in the cluster, no queue opens and no job starts.")
    config: Map = Field(description="The controller's config file, for network topology discovery.")
    sharding_args: list[str] = Field(description="The flag that turns the sharding controller on.")
    sharding_config: Map = Field(description="The sharding controller's config. Empty: Volcano's built-in shards.")
    user_role_labels: Strings = Field(description="Labels on vcjob-editor-role and vcjob-viewer-role.")


class WebhookValues(Values):
    path: str = Field(description="Where admission serves it. This also fixes the configuration's name.")
    name: str = Field(description="The webhook's name.")
    rule: Map = Field(description="The requests that it sees.")
    failure_policy: Literal["Fail", "Ignore"] = Field(description="What becomes of them while admission is down.")
    condition: str = Field(description="A CEL expression that narrows them further.")
    namespaces: list[Namespace] = Field(description="Limits it to these namespaces, unless empty.")


class CertificateValues(Values):
    mode: CertificateMode = Field(description="generated (by an init container), cert-manager or existing-secret.")
    secret_name: str = Field(description="The Secret with tls.crt, tls.key and ca.crt.")
    issuer_ref: Strings = Field(description="For cert-manager. Empty: a CA of the chart's own.")
    revision: int = Field(ge=0, le=999_999, description="Raise it to restart the pods, with a new one if generated.")


class PolicyValues(Values):
    validating: bool = Field(description="Refuse faulty jobs, queues, pods, HyperNodes and JobFlows.")
    mutating: bool = Field(description="Give jobs, queues and PodGroups their defaults. Needs MutatingAdmissionPolicy.")
    team_namespaces: list[Namespace] = Field(description="Where a team's own policy names the scheduler and queue.")


class AdmissionValues(PodValues):
    enabled: bool = Field(description="Run Volcano's admission webhooks.")
    port: int = Field(ge=1024, le=65535, description="Where the pod listens.")
    health_port: int = Field(ge=0, le=65535, description="Where probes ask it. 0: they connect to `port` instead.")
    service_port: int = Field(ge=1, le=65535, description="Where the Service listens.")
    host_network: bool = Field(description="For clusters whose API server cannot reach the pod network.")
    certificate: CertificateValues = Field(description="The certificate with which it answers the API server.")
    config: Map = Field(description="The admission config file.")
    namespace_selector: Map = Field(description="Narrows the namespaces that the webhooks see.")
    webhooks: list[WebhookValues] = Field(min_length=1, description="The webhooks to serve and register.")
    init_container_security_context: Map = Field(default={}, description="Empty: the same as the main container's.")
    policies: PolicyValues = Field(description="Volcano's checks as CEL. They do not depend on `enabled`.")


class SquatterValues(Values):
    enforce: Enforcement = Field(description="deny, warn or none: what the API server does with such a pod.")
    scheduler_names: list[ObjectName] = Field(
        description="Names whose pods may tolerate it, beside those that other releases list. Empty: no policy here."
    )


_SQUATTERS = "Pods that tolerate the taint volchart.io/dedicated and name no dedicated scheduler."


class _ControlPlane(ChartValues):
    scheduler_names: list[str] = Field(
        min_length=1, description="Schedulers whose pods get PodGroups. A job that names none gets the first."
    )
    controller: ControllerValues = Field(description="Volcano's controller manager.")
    admission: AdmissionValues = Field(description="Volcano's webhooks.")
    squatters: SquatterValues = Field(description=_SQUATTERS)


class ControlPlaneValues(MonitoredValues, _ControlPlane):
    pass


class TaintValues(Values):
    key: LabelKey = Field(description="The taint's key.")
    value: LabelValue = Field(description="Empty: any value.")
    effect: TaintEffect = Field(description="The taint's effect.")


class NodePoolValues(Values):
    label: str = Field(description="A node label. Empty: every node.")
    values: list[str] = Field(description="The pool is the nodes with any of these values.")
    dedicated: bool = Field(description="Its nodes carry volchart.io/dedicated:NoSchedule, and its pods tolerate that.")
    taints: list[TaintValues] = Field(description="Other taints that its nodes carry, and that its pods tolerate.")
    selector: bool = Field(description="With the tolerations, its pods get a selector that an autoscaler can see.")
    webhook: bool = Field(description="Volcano's pod webhook adds these too, so a MutatingAdmissionPolicy is optional.")


class QueueValues(Values):
    name: QueueName = Field(description="Unique in the cluster.")
    depth: int = Field(ge=0, description="Levels below a top-level queue, so that Argo CD makes parents first.")
    namespaces: list[Namespace] = Field(description="Who may submit to it. Empty: everyone.")
    state: DeclaredState = Field(description="With closed or parent-closed, a policy refuses new work in it.")
    team: str = Field(description="The team whose own queue it is, if any.")
    labels: Strings = Field(description="More labels.")
    annotations: Strings = Field(description="More annotations.")
    spec: Map = Field(description="The Queue's spec.")


class TeamValues(Values):
    name: TeamName = Field(description="Unique in the cluster.")
    namespaces: list[Namespace] = Field(min_length=1, description="With `groups`, they must exist before the install.")
    queues: list[QueueName] = Field(description="Its own, from the scheduler's `queues`. The first is its default.")
    shared_queues: list[QueueName] = Field(description="The other queues that it may use.")
    parent_queues: list[QueueName] = Field(description="Queues above those, which its groups may read too.")
    other_schedulers: list[SchedulerName] = Field(description="The other schedulers that own its shared queues.")
    capture: Capture = Field(description="volcano, or all to send every pod but a DaemonSet's through its queues.")
    groups: list[str] = Field(description="Kubernetes groups that may run work in its namespaces.")


class OwnershipValues(Values):
    enforce: Enforcement = Field(description="deny, warn or none: what the API server does with misplaced work.")
    view: View = Field(description="shared, or private to hide other schedulers' queues from this one.")
    dispatch: Dispatch = Field(description="name, or queue to answer to volcano too. That needs the private view.")
    shared_name: bool = Field(description="Whether work may name this secondary and another scheduler's queue.")
    primary_names: list[ObjectName] = Field(description="The names that the primary answers to. Empty: not known.")
    namespace_queues: bool = Field(description="Whether admission lets a namespace name the queue of its PodGroups.")
    primary_enforces: bool = Field(description="Whether the primary's policies do the part that a cluster needs once.")


class RouteValues(Values):
    namespaces: list[Namespace] = Field(description="Pods there that ask for volcano come to this scheduler.")
    via: Literal["webhook", "policy"] = Field(description="policy is in this chart; webhook is the control plane's.")


class ViewProxyValues(Values):
    image: str = Field(description="A Caddy image, version 2.11 or later.")
    resources: Map = Field(description="Its requests and limits.")
    run_copy: bool = Field(description="Run a copy of Caddy from an emptyDir, which needs no added capability.")


class PodGroupControllerValues(ElectedValues):
    enabled: bool = Field(description="Needed unless the cluster's controller was given this scheduler's name.")


class _Volcano(ChartValues):
    scheduler_name: SchedulerName = Field(description="The schedulerName that pods use.")
    aliases: list[ObjectName] = Field(description="More scheduler names that it answers to.")
    primary: bool = Field(description="Whether it also serves `default` and undeclared queues. One per cluster.")
    node_pool: NodePoolValues = Field(description="The nodes that it schedules onto.")
    queues: list[QueueValues] = Field(description="The queues that it owns. An uninstall leaves them in place.")
    teams: list[TeamValues] = Field(description="The teams whose work it runs.")
    squatters: SquatterValues = Field(description=_SQUATTERS)
    ownership: OwnershipValues = Field(description="How its queues are kept apart from other schedulers'.")
    route: RouteValues = Field(description="For operators that force the scheduler name volcano on their pods.")
    ignored_provisioners: list[str] = Field(description="Provisioners with no CSI driver, whose volumes are free.")
    config: Map = Field(description="The scheduler's config file.")
    version_args: list[str] = Field(description="Flags that only some Volcano versions take.")


class VolcanoSchedulerValues(MonitoredValues, ElectedValues, _Volcano):
    view_proxy: ViewProxyValues = Field(description="The sidecar of the private view.")
    pod_group_controller: PodGroupControllerValues = Field(description="Makes PodGroups for its plain pods.")


class _Kube(ChartValues):
    scheduler_name: SchedulerName = Field(description="The schedulerName that pods use.")
    node_pool: NodePoolValues = Field(description="The nodes that it schedules onto.")
    squatters: SquatterValues = Field(description=_SQUATTERS)
    plugins: Map = Field(description="As in a KubeSchedulerProfile.")
    plugin_config: list[Map] = Field(description="As in a KubeSchedulerProfile.")
    authentication_lookup: bool = Field(description="Accept client certificates, through a RoleBinding in kube-system.")


class KubeSchedulerValues(MonitoredValues, ElectedValues, _Kube):
    pass
