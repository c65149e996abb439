"""ClusterRoles of a chart whose rights are aggregated into other roles, or are replaced by aggregation."""

from collections.abc import Iterator

from volchart.checks.registry import check
from volchart.checks.remedies import kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.objects import ObjectRef, name_of
from volchart.model.owners import profile_of
from volchart.model.roles import is_aggregating, is_for_users, selecting_labels
from volchart.model.state import LiveState
from volchart.wording import listed, quoted


@check(LiveState)
def aggregated_roles(state: LiveState) -> Iterator[Finding]:
    aggregates = [each for each in state.cluster_roles if each.get("aggregationRule")]
    for role in filter(profile_of, state.cluster_roles):
        if role.get("aggregationRule"):
            message = "it has an aggregationRule, so other roles' rights replace those of its chart"
            remedy = Remedy(f'restore it from the profile "{profile_of(role)}"', profile=profile_of(role))
            yield Rule.AGGREGATED_ROLE.about(ObjectRef.of(role), message, remedy)
        takers = {name_of(each): keys for each in aggregates if (keys := selecting_labels(each, role)) is not None}
        if takers and not is_for_users(role):
            labels = sorted(set().union(*takers.values()))
            cause = f"through the label {listed(labels)}, " if labels else ""
            message = f"{cause}all who hold {quoted(sorted(takers))} have its rights too"
            yield Rule.AGGREGATED_ROLE.about(ObjectRef.of(role), message, _unlabel(role, labels))


def _unlabel(role: Manifest, labels: list[str]) -> Remedy:
    added = [key for key in labels if not key.startswith(("app.kubernetes.io/", "helm.sh/", "volchart.io/"))]
    if not added:
        return Remedy("narrow the aggregationRule that selects it")
    hint = "remove the label, from `commonLabels` too if it is there"
    if all(map(is_aggregating, added)):
        return Remedy(hint, profile=profile_of(role))
    return Remedy(hint, (kubectl("label", "clusterrole", name_of(role), *(f"{key}-" for key in added)),))
