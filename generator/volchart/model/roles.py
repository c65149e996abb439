"""ClusterRole aggregation, in which a label adds one role's rights to another role."""

from volchart.files.manifests import Manifest
from volchart.model.fields import list_at, map_at
from volchart.model.labels import COMPONENT_LABEL
from volchart.model.nodes import rule_holds
from volchart.model.objects import labels_of


def is_for_users(role: Manifest) -> bool:
    """Whether it is one of the control plane's roles for job submitters, which are meant to be aggregated."""
    return labels_of(role).get(COMPONENT_LABEL) == "user-roles"


def is_aggregating(label: str) -> bool:
    """Whether the label follows the usual convention for aggregation. A selector may still use any label."""
    return "aggregate-to" in label


def selecting_labels(aggregate: Manifest, role: Manifest) -> set[str] | None:
    """The role's labels that the aggregating role selects. None if it does not select the role."""
    labels, found = labels_of(role), []
    for selector in list_at(aggregate, "aggregationRule", "clusterRoleSelectors"):
        rules: list[Manifest] = [
            {"key": key, "operator": "In", "values": [value]} for key, value in map_at(selector, "matchLabels").items()
        ]
        rules += list_at(selector, "matchExpressions")
        if all(rule_holds(rule, labels.get(rule["key"])) for rule in rules):
            found.append({rule["key"] for rule in rules} & labels.keys())
    return set().union(*found) if found else None
