"""Labels and annotations that say which tool manages an object, as opposed to those that its user chose."""

from collections.abc import Mapping

from volchart.model.labels import INSTANCE, MANAGED_BY

_TOOLS = (
    MANAGED_BY,
    INSTANCE,
    "helm.sh/",
    "meta.helm.sh/",
    "rollme/",
    "kubectl.kubernetes.io/",
    "argocd.argoproj.io/",
    "helm.toolkit.fluxcd.io/",
    "kustomize.toolkit.fluxcd.io/",
)


def users_own(entries: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in entries.items() if not key.startswith(_TOOLS)}
