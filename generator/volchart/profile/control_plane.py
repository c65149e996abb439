"""The `controller` and `admission` sections of a profile."""

from typing import Annotated, Literal

from pydantic import Field

from volchart.profile import kubernetes_shapes as shapes
from volchart.profile.fields import FreeForm, Labels, Model, ObjectName, shorthand
from volchart.profile.pods import Component
from volchart.profile.sharding import ShardingController, ShardingControllerEntry
from volchart.profile.tuning import ControllerTuning, Tuning

CertificateMode = Literal["generated", "cert-manager", "existing-secret"]


class Controller(Component):
    enabled: bool = Field(
        default=True, description="Run the controller. Turn this off only if something else installs one."
    )
    tuning: ControllerTuning = Field(
        default_factory=ControllerTuning, description="The controller's most common command-line flags."
    )
    config: FreeForm = Field(default={}, description="The controller's config file, for network topology discovery.")
    scheduler_names: list[ObjectName] = Field(
        default=[],
        description="Scheduler names for which the controller makes PodGroups, in addition to the profile's own. A "
        "control-plane profile defaults to `volcano`.",
    )
    sharding: ShardingControllerEntry = Field(
        default_factory=ShardingController,
        description="`true` to run the sharding controller, or a map of its settings.",
    )
    user_role_labels: Labels = Field(
        default={},
        description="Labels on the ClusterRoles `vcjob-editor-role` and `vcjob-viewer-role`, for example to aggregate "
        "them into other roles.",
    )


class IssuerRef(Model):
    name: ObjectName = Field(description="The issuer's name. The issuer must put `ca.crt` in the Secret.")
    kind: str = Field(default="Issuer", description="Issuer, ClusterIssuer or an external kind.")
    group: ObjectName = Field(default="cert-manager.io", description="The issuer's API group.")


class Certificate(Model):
    mode: CertificateMode = Field(default="generated", description="How the admission server gets its TLS certificate.")
    secret_name: ObjectName | None = Field(
        default=None, description="The Secret with `tls.crt`, `tls.key` and `ca.crt`. Required for `existing-secret`."
    )
    issuer_ref: IssuerRef | None = Field(
        default=None, description="The issuer to use in `cert-manager` mode. By default the chart creates its own CA."
    )
    revision: int = Field(
        default=0,
        ge=0,
        le=999_999,
        description="Raise this number to restart every admission pod. In `generated` mode, that also replaces the "
        "certificate.",
    )


class AdmissionPolicies(Model):
    validating: bool = Field(
        default=False, description="Install policies that refuse invalid jobs, queues, pods, HyperNodes and JobFlows."
    )
    mutating: bool = Field(
        default=False,
        description="Install policies that fill in the defaults of jobs, queues and PodGroups. The cluster must serve "
        "MutatingAdmissionPolicy.",
    )


class Admission(Component):
    enabled: bool = Field(default=True, description="Run Volcano's admission webhooks.")
    webhooks: list[str] | None = Field(
        default=None,
        min_length=1,
        description="The paths of the webhooks to enable, such as `/jobs/validate`. This replaces the default list, "
        "which is that of Volcano's chart and has no webhook for pods.",
    )
    config: FreeForm = Field(default={}, description="The admission config file. Its only key is `resourceGroups`.")
    namespace_selector: shapes.LabelSelector = Field(
        default={}, description="Limits the webhooks to the namespaces that match this label selector."
    )
    failure_policy: Literal["Fail", "Ignore"] = Field(
        default="Fail",
        description="While admission is down, `Fail` refuses jobs and queues, and `Ignore` accepts them unchecked.",
    )
    port: int = Field(default=8443, ge=1024, le=65535, description="The port on which the pod listens.")
    service_port: int = Field(default=443, ge=1, le=65535, description="The port of the Service.")
    host_network: bool = Field(
        default=False,
        description="Use the node's network. Turn this on if the API server cannot reach the pod network.",
    )
    certificate: Annotated[Certificate, shorthand("mode", CertificateMode, Certificate)] = Field(
        default_factory=Certificate,
        description="The webhooks' TLS certificate. Give the name of a mode, or a map of settings.",
    )
    init_container_security_context: shapes.ContainerSecurityContext = Field(
        default={},
        description="Replaces `containerSecurityContext` for the init container that generates the certificate.",
    )
    policies: AdmissionPolicies = Field(
        default_factory=AdmissionPolicies,
        description="Admission policies that do the checks of Volcano's webhooks in CEL. They run alongside the "
        "webhooks, or replace them if `enabled` is false.",
    )
    tuning: Tuning = Field(default_factory=Tuning, description="The admission server's most common command-line flags.")
