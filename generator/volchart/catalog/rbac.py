"""The cluster-wide rights that each of Volcano's programs needs. Leases and Secrets are granted per namespace."""

from typing import Literal, NamedTuple

from semver import Version

from volchart.catalog.versions import ALWAYS, SINCE_1_13, SINCE_1_14, SINCE_1_15, Span

Role = Literal["scheduler", "deviceshare", "controller", "podgroup-controller", "admission", "agent-scheduler", "agent"]


class _Grant(NamedTuple):
    group: str
    resources: str
    verbs: str
    span: Span = ALWAYS


_READ = "get list watch"
_MANAGE = f"{_READ} create update delete"
_EVENTS = _Grant("", "events", "list watch create update patch")

# A PodGroup sets blockOwnerDeletion, which needs these rights if the API server enforces owner reference permissions.
_OWNERS = [
    _Grant("", "pods/finalizers replicationcontrollers/finalizers", "update patch"),
    _Grant("apps", "replicasets/finalizers statefulsets/finalizers daemonsets/finalizers", "update"),
    _Grant("batch", "jobs/finalizers", "update"),
    _Grant("apps", "replicasets statefulsets", _READ),
    _Grant("apps", "daemonsets", "get"),
    _Grant("batch", "jobs", "get"),
]

_GRANTS: dict[Role, list[_Grant]] = {
    "scheduler": [
        _EVENTS,
        _Grant("", "pods", f"{_READ} patch delete"),
        _Grant("", "pods/status", "update"),
        _Grant("", "pods/binding", "create"),
        _Grant("", "nodes", f"{_READ} update patch"),
        _Grant("", "persistentvolumeclaims persistentvolumes", "list watch update"),
        _Grant("", "namespaces services replicationcontrollers resourcequotas configmaps", _READ),
        _Grant("apps", "daemonsets replicasets statefulsets", _READ),
        _Grant("policy", "poddisruptionbudgets", "list watch"),
        _Grant("scheduling.k8s.io", "priorityclasses", _READ),
        _Grant("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities volumeattachments", _READ),
        _Grant("resource.k8s.io", "deviceclasses resourceslices", _READ),
        _Grant("resource.k8s.io", "devicetaintrules", _READ, SINCE_1_13),
        _Grant("resource.k8s.io", "resourceclaims", f"{_READ} create update patch"),
        _Grant("resource.k8s.io", "resourceclaims/status", "update"),
        _Grant("resource.k8s.io", "resourceclaims/binding", "update patch", SINCE_1_15),
        _Grant("batch.volcano.sh", "jobs", _READ),
        _Grant("scheduling.volcano.sh", "queues", f"{_READ} create update"),
        _Grant("scheduling.volcano.sh", "queues/status", "update"),
        _Grant("scheduling.volcano.sh", "queues/status", "patch", Span(until="1.12.1")),  # it used server-side apply
        _Grant("scheduling.volcano.sh", "podgroups", "list watch update"),
        _Grant("nodeinfo.volcano.sh", "numatopologies", f"{_READ} delete"),
        _Grant("topology.volcano.sh", "hypernodes hypernodes/status", _READ),
        _Grant("shard.volcano.sh", "nodeshards", _READ, SINCE_1_14),
        _Grant("shard.volcano.sh", "nodeshards/status", "update", SINCE_1_14),
    ],
    # Some of this plugin's devices keep their state in ConfigMaps.
    "deviceshare": [_Grant("", "configmaps", "create update delete")],
    "controller": [
        _EVENTS,
        _Grant("", "pods", f"{_READ} create patch delete"),
        _Grant("", "pods", "update", SINCE_1_14),
        _Grant("", "persistentvolumeclaims", f"{_READ} create"),
        _Grant("", "services", f"{_READ} create delete"),
        _Grant("", "configmaps", _MANAGE),
        _Grant("", "secrets", "get create update delete"),
        _Grant("", "nodes", "list watch"),
        *_OWNERS,
        _Grant("networking.k8s.io", "networkpolicies", "get create delete"),
        _Grant("scheduling.k8s.io", "priorityclasses", _READ),
        _Grant("batch.volcano.sh", "jobs", _MANAGE),
        _Grant("batch.volcano.sh", "jobs/status jobs/finalizers", "update patch"),
        _Grant("batch.volcano.sh", "cronjobs", _MANAGE, SINCE_1_13),
        _Grant("batch.volcano.sh", "cronjobs/status cronjobs/finalizers", "update patch", SINCE_1_13),
        _Grant("bus.volcano.sh", "commands", f"{_READ} delete"),
        _Grant("scheduling.volcano.sh", "podgroups queues queues/status", f"{_MANAGE} patch"),
        _Grant("flow.volcano.sh", "jobflows jobtemplates", _MANAGE),
        _Grant("flow.volcano.sh", "jobflows/status jobflows/finalizers", "update patch"),
        _Grant("flow.volcano.sh", "jobtemplates/status jobtemplates/finalizers", "update patch"),
        _Grant("topology.volcano.sh", "hypernodes hypernodes/status", f"{_MANAGE} patch"),
        _Grant("shard.volcano.sh", "nodeshards nodeshards/status", f"{_MANAGE} patch", SINCE_1_14),
        _Grant("config.volcano.sh", "colocationconfigurations", _READ, SINCE_1_14),
    ],
    "podgroup-controller": [
        _Grant("", "events", "create patch"),
        _Grant("", "pods", f"{_READ} patch"),
        *_OWNERS,
        _Grant("scheduling.volcano.sh", "podgroups", _MANAGE),
    ],
    "agent-scheduler": [
        _EVENTS,
        _Grant("", "pods", f"{_READ} patch"),
        _Grant("", "pods/status", "update"),
        _Grant("", "pods/binding", "create"),
        _Grant("", "nodes namespaces services replicationcontrollers", _READ),
        _Grant("", "persistentvolumeclaims persistentvolumes", "list watch update"),
        _Grant("apps", "replicasets statefulsets", _READ),
        _Grant("policy", "poddisruptionbudgets", "list watch"),
        _Grant(
            "storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities volumeattachments", "list watch"
        ),
        _Grant("resource.k8s.io", "deviceclasses resourceslices", _READ),
        _Grant("resource.k8s.io", "resourceclaims", f"{_READ} create update patch"),
        _Grant("resource.k8s.io", "resourceclaims/status", "update"),
        _Grant("resource.k8s.io", "resourceclaims/binding", "update patch", SINCE_1_15),
        _Grant("shard.volcano.sh", "nodeshards", _READ),
        _Grant("shard.volcano.sh", "nodeshards/status", "update"),
    ],
    # Its one ConfigMap is granted in its namespace.
    "agent": [
        _Grant("", "events", "create update patch"),
        _Grant("", "nodes nodes/status", f"{_READ} update patch"),
        _Grant("", "pods", _READ),
        _Grant("", "pods/eviction", "create"),
    ],
    "admission": [
        _Grant("", "events", "create patch"),
        _Grant("", "configmaps", _READ),
        _Grant("", "namespaces services", "get"),
        _Grant("scheduling.volcano.sh", "queues podgroups", _READ),
    ],
}


def rules(role: Role, version: Version) -> list[dict[str, list[str]]]:
    return [
        {"apiGroups": [grant.group], "resources": grant.resources.split(), "verbs": grant.verbs.split()}
        for grant in _GRANTS[role]
        if grant.span.has(version)
    ]
