"""The profile as a whole, and the control plane's sections of it."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field
from semver import Version

from volchart.model.queues import DEFAULT_QUEUE
from volchart.profile import kubernetes_shapes as shapes
from volchart.profile.fields import FreeForm, Labels, Model, Namespace, ObjectName, ProfileName, VersionText
from volchart.profile.pods import Component, Defaults, Platform, shorthand
from volchart.profile.schedulers import KubeScheduler, Ownership, Scheduler, SchedulerBase, VolcanoScheduler

ProfileType = Literal["crds-only", "control-plane", "scheduler-only", "full-stack"]
CertificateMode = Literal["generated", "cert-manager", "existing-secret"]

API_VERSION = "volchart/v1"
BUILTIN_CRDS = "builtin"
MAX_SCHEDULERS = 1000

# The sections that only some types of profile have.
SECTIONS: dict[str, tuple[ProfileType, ...]] = {
    "crds": ("crds-only", "full-stack"),
    "controller": ("control-plane", "full-stack"),
    "admission": ("control-plane", "full-stack"),
    "schedulers": ("scheduler-only", "full-stack"),
    "ownership": ("scheduler-only", "full-stack"),
    "defaults": ("control-plane", "scheduler-only", "full-stack"),
    "platform": ("control-plane", "scheduler-only", "full-stack"),
}


class Volcano(Model):
    version: VersionText = Field(description="1.12 to 1.15, with its patch number. A leading v is fine.")
    namespace: Namespace = Field(default="volcano-system", description="For the CRD and control-plane releases.")


class Crds(Model):
    source: str | None = Field(
        default=None,
        min_length=1,
        description="A manifest or folder, relative to the file that names it, or `builtin`.",
    )
    skip: list[str] = Field(default=[], description="CRDs that something else installs, by full name.")


class Controller(Component):
    config: FreeForm = Field(default={}, description="The controller's config file, for network topology discovery.")
    scheduler_names: list[ObjectName] = Field(
        default=[],
        description="More scheduler names to serve, beside the profile's own. Default for a control plane: volcano.",
    )
    user_role_labels: Labels = Field(
        default={}, description="Labels on both ClusterRoles for users, to aggregate them."
    )


class IssuerRef(Model):
    name: ObjectName = Field(description="The issuer's name. It must put `ca.crt` in the Secret.")
    kind: str = Field(default="Issuer", description="Issuer, ClusterIssuer or an external kind.")
    group: ObjectName = Field(default="cert-manager.io", description="The issuer's API group.")


class Certificate(Model):
    mode: CertificateMode = Field(default="generated", description="Who makes the webhook's certificate.")
    secret_name: ObjectName | None = Field(
        default=None, description="The Secret with `tls.crt`, `tls.key` and `ca.crt`. Required for `existing-secret`."
    )
    issuer_ref: IssuerRef | None = Field(
        default=None, description="For `cert-manager`. Default: a CA of the chart's own."
    )
    revision: int = Field(
        default=0,
        ge=0,
        le=999_999,
        description="Raise it to restart every admission pod, with a new certificate if generated.",
    )


class Admission(Component):
    enabled: bool = Field(default=True, description="Run Volcano's admission webhooks.")
    webhooks: list[str] | None = Field(
        default=None,
        min_length=1,
        description="Replaces the default paths, such as `/jobs/validate`: those of Volcano's chart, none for pods.",
    )
    config: FreeForm = Field(default={}, description="The admission config file: `resourceGroups`.")
    namespace_selector: shapes.LabelSelector = Field(
        default={}, description="Narrows the namespaces that webhooks see."
    )
    failure_policy: Literal["Fail", "Ignore"] = Field(
        default="Fail", description="What becomes of jobs and queues while admission is down."
    )
    port: int = Field(default=8443, ge=1024, le=65535, description="Where the pod listens.")
    service_port: int = Field(default=443, ge=1, le=65535, description="Where the Service listens.")
    host_network: bool = Field(default=False, description="For clusters whose API server cannot reach the pod network.")
    certificate: Annotated[Certificate, shorthand("mode", CertificateMode, Certificate)] = Field(
        default_factory=Certificate, description="A mode, or its settings."
    )


class Profile(Model):
    """What one team wants of Volcano and its schedulers in one cluster."""

    api_version: Literal["volchart/v1"] = Field(description="The format of this file.")
    name: ProfileName = Field(description="Its identity in a cluster and a registry. Never inherited.")
    type: ProfileType = Field(description="Which releases it makes.")
    extends: str | None = Field(
        default=None, description="A profile to lay this one over: a relative path or a bundled name."
    )
    initial_chart_version: VersionText = Field(
        default="0.1.0", description="Each chart's version until `bump` changes it."
    )
    volcano: Volcano | None = Field(default=None, description="Required unless the profile has only kube-schedulers.")
    crds: Crds = Field(default_factory=Crds, description="Where the CRDs come from.")
    platform: Platform = Field(default="kubernetes", description="Short for `defaults.platform`.")
    ownership: Ownership = Field(default_factory=Ownership, description="For every Volcano scheduler.")
    defaults: Defaults = Field(default_factory=Defaults, description="For every component.")
    controller: Controller = Field(default_factory=Controller, description="Volcano's controller manager.")
    admission: Admission = Field(default_factory=Admission, description="Volcano's webhooks.")
    schedulers: list[Scheduler] = Field(
        default=[],
        max_length=MAX_SCHEDULERS,
        description="One release each. Default for a full-stack: one, named volcano.",
    )

    def has(self, section: str) -> bool:
        return self.type in SECTIONS[section]

    @property
    def volcano_version(self) -> Version:
        """Only for a profile that uses Volcano; loading refuses one that then lacks a version."""
        assert self.volcano is not None
        return Version.parse(self.volcano.version)

    @property
    def volcano_namespace(self) -> str:
        return self.volcano.namespace if self.volcano else "volcano-system"

    @property
    def all_schedulers(self) -> list[VolcanoScheduler | KubeScheduler]:
        """In the order written, so that an index leads back to a line."""
        if self.type == "full-stack" and not self.given("schedulers"):
            return [VolcanoScheduler.model_validate({"name": "volcano"})]
        return self.schedulers if self.has("schedulers") else []

    @property
    def volcano_schedulers(self) -> list[VolcanoScheduler]:
        return [scheduler for scheduler in self.all_schedulers if isinstance(scheduler, VolcanoScheduler)]

    @cached_property
    def scheduler_indexes(self) -> dict[str, int]:
        return {each.name: index for index, each in reversed(list(enumerate(self.all_schedulers)))}

    @cached_property
    def primary_name(self) -> str | None:
        """The scheduler that also serves `default` and undeclared queues, if this profile has it."""
        candidates = [scheduler for scheduler in self.volcano_schedulers if scheduler.primary is not False]
        chosen = [each for each in candidates if each.primary] or [
            each for each in candidates if each.name == "volcano"
        ]
        if not chosen and self.type == "full-stack" and len(self.volcano_schedulers) == 1:
            chosen = candidates
        return chosen[0].name if chosen else None

    @cached_property
    def declares_default_queue(self) -> bool:
        return any(queue.name == DEFAULT_QUEUE for each in self.volcano_schedulers for queue in each.queues)

    def namespace_of(self, scheduler: SchedulerBase) -> str:
        default = self.volcano_namespace if scheduler.name == self.primary_name else f"{scheduler.name}-system"
        return scheduler.namespace or default

    def ownership_of(self, scheduler: VolcanoScheduler) -> Ownership:
        return self.ownership.model_copy(update=scheduler.ownership.model_dump(exclude_unset=True))

    def ignored_provisioners_of(self, scheduler: VolcanoScheduler) -> list[str]:
        own = scheduler.given("ignored_provisioners")
        return sorted(set(scheduler.ignored_provisioners if own else self.defaults.ignored_provisioners))

    def route_via(self, scheduler: VolcanoScheduler) -> Literal["webhook", "policy"] | None:
        if scheduler.route is None:
            return None
        return scheduler.route.via or ("webhook" if self.has("admission") and self.admission.enabled else "policy")

    def setting(self, field: str, *components: Component) -> Any:
        """A pod setting, from the first of `components` that gives it, else from `defaults`."""
        for settings in (*components, self.defaults):
            if settings.given(field):
                return getattr(settings, field)
        return self.platform if field == "platform" else getattr(self.defaults, field)
