"""Finds the permissions that a user added to one of upstream's ClusterRoles."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from semver import Version

from volchart.catalog.flags import Program
from volchart.catalog.rbac import rules
from volchart.files.manifests import Manifest

_INCUBATOR = ("scheduling.incubator.k8s.io", "podgroups queues queues/status")
_ELECTED = [_INCUBATOR, ("apiextensions.k8s.io", "customresourcedefinitions"), ("coordination.k8s.io", "leases")]
# On these resources, upstream grants more than the program uses, or needs outside its own namespace.
_NARROWED: dict[Program, list[tuple[str, str]]] = {
    "scheduler": [
        *_ELECTED,
        ("", "configmaps"),
        ("batch.volcano.sh", "jobs jobs/status"),
        ("resource.k8s.io", "deviceclasses resourceslices"),
        ("scheduling.volcano.sh", "queues"),
    ],
    "controller": [*_ELECTED, ("flow.volcano.sh", "jobs/finalizers"), ("scheduling.k8s.io", "priorityclasses")],
    "agent-scheduler": [
        *_ELECTED,
        ("", "pods nodes configmaps resourcequotas"),
        ("apps", "daemonsets"),
        ("resource.k8s.io", "deviceclasses resourceslices"),
        ("scheduling.k8s.io", "priorityclasses"),
        ("scheduling.volcano.sh", "podgroups"),
    ],
    "agent": [("", "configmaps events secrets")],
    "admission": [
        _INCUBATOR,
        ("admissionregistration.k8s.io", "mutatingwebhookconfigurations validatingwebhookconfigurations"),
        ("certificates.k8s.io", "certificatesigningrequests certificatesigningrequests/approval"),
    ],
}


def added_rules(live: Iterable[Manifest], program: Program, version: Version) -> list[Manifest]:
    """The part of `live` that neither volchart's chart nor upstream's grants."""
    granted = {
        grant
        for rule in rules(program, version)
        for grant in product(rule["apiGroups"], rule["resources"], rule["verbs"])
    }
    narrowed = {(group, resource) for group, resources in _NARROWED[program] for resource in resources.split()}
    added = []
    for rule in live:
        if "nonResourceURLs" in rule:
            added.append(rule)
            continue
        resources_by_verbs = defaultdict(list)
        for group, resource in product(rule["apiGroups"], rule["resources"]):
            verbs = tuple(verb for verb in rule["verbs"] if (group, resource, verb) not in granted)
            if verbs and (group, resource) not in narrowed:
                resources_by_verbs[group, verbs].append(resource)
        added += [
            rule | {"apiGroups": [group], "resources": resources, "verbs": list(verbs)}
            for (group, verbs), resources in resources_by_verbs.items()
        ]
    return added
