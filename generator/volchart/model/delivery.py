"""Which tool installed a release, and which chart version, as far as the labels of its objects show."""

import re
from enum import StrEnum

from semver import Version

from volchart.files.manifests import Manifest
from volchart.model.labels import CHART_LABEL, INSTANCE
from volchart.model.objects import labels_of

# Every kind that a chart can hold, by API group. If a release has no record, only these kinds are searched.
CHART_KINDS = {
    "": ("ConfigMap", "ResourceQuota", "Service", "ServiceAccount"),
    "admissionregistration.k8s.io": (
        *("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration"),
        *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"),
    ),
    "apiextensions.k8s.io": ("CustomResourceDefinition",),
    "apps": ("DaemonSet", "Deployment"),
    "cert-manager.io": ("Certificate", "Issuer"),
    "monitoring.coreos.com": ("PrometheusRule", "ServiceMonitor"),
    "policy": ("PodDisruptionBudget",),
    "rbac.authorization.k8s.io": ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"),
    "scheduling.volcano.sh": ("Queue",),
}

_LONGEST_LABEL = 63
_CHART_NAME = re.compile(r"^[^.]*-(?=\d+(\.|$))")  # a name has no dot
_SHARED_VERSION = re.compile(r"\d+\.\d+\.\d+-c[0-9a-f]{12}(_.*)?")


class Deliverer(StrEnum):
    APPLY = "volchart"
    ARGO_CD = "Argo CD"
    FLUX = "Flux"
    HELM = "Helm"  # helmfile, or Helm alone
    UNKNOWN = ""

    @property
    def is_gitops(self) -> bool:
        """Whether a tool other than `apply` is known to manage the releases, so that plain `plan` refuses them."""
        return self not in (Deliverer.APPLY, Deliverer.UNKNOWN)

    @property
    def advice(self) -> str:
        return self.way or "apply the profile"

    @property
    def way(self) -> str:
        """How a change of a profile reaches the cluster. Empty for `apply`, which has a command."""
        if self is Deliverer.APPLY:
            return ""
        if self is Deliverer.UNKNOWN:
            return "deliver the profile in the way that it was installed"
        if self is Deliverer.HELM:
            return "commit what `volchart gitops` writes to Git and run `helmfile sync`, or else upgrade with Helm"
        return f"commit what `volchart gitops` writes to Git, and check that {self} syncs it"


def instance_of(manifest: Manifest) -> str:
    """The name of its release or, where Argo CD tracks by label, of its Application."""
    return labels_of(manifest).get(INSTANCE, "")


def chart_version(manifest: Manifest | None) -> str:
    """As the object's label has it, with `_` for `+`."""
    return _CHART_NAME.sub("", labels_of(manifest).get(CHART_LABEL, ""))


def from_shared_chart(manifest: Manifest) -> bool:
    """Whether the object is from a shared chart, whose version does not change with a release's values."""
    return bool(_SHARED_VERSION.fullmatch(chart_version(manifest)))


def comparable_version(manifest: Manifest) -> Version | None:
    """The chart version without build metadata, which Flux sets. None if the label may have been truncated."""
    version, has_build, _ = chart_version(manifest).partition("_")
    is_whole = has_build or len(labels_of(manifest).get(CHART_LABEL, "")) < _LONGEST_LABEL - 1
    return Version.parse(version) if is_whole and Version.is_valid(version) else None
