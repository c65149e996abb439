"""Compact forms of unfinished pods and PodGroups, so that those of a large cluster fit in memory."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.components import DEFAULT_SCHEDULER
from volchart.model.containers import stuck_containers
from volchart.model.fields import count_at, list_at, map_at, text_at
from volchart.model.labels import QUEUE_ANNOTATION, QUEUE_GATE
from volchart.model.nodes import node_selector_terms, rule_holds
from volchart.model.objects import annotations_of, controller_of, name_of, namespace_of
from volchart.model.queues import pod_group_of, queue_of
from volchart.model.resources import Amounts, amounts, footprint, real

_CONSTRAINTS = ("nodeSelector", "affinity", "tolerations")


class Pod(NamedTuple):
    namespace: str
    name: str
    scheduler: str  # its `schedulerName`
    group: str
    queue: str  # empty if it is in none
    node: str  # empty while it waits for one
    needs: Amounts
    controller: str  # as in `apps/ReplicaSet`; empty for a bare pod
    constraints: dict[str, Any]  # the fields of its spec that rule nodes out, kept only while it waits
    created: str = ""  # in RFC 3339 and UTC, so it sorts as text
    leaving: bool = False  # Volcano stops counting a pod against its queue once it is being deleted
    endless: bool = False  # whether its containers are started again whenever they end
    broken: bool = False  # whether one of its containers cannot start
    gated: bool = False  # Volcano keeps no quota for a pod that a scheduling gate holds
    pinned_by_owner: bool = False  # whether its workload's own template rules out its scheduler's pool

    @classmethod
    def of(cls, pod: Manifest, group_queues: Mapping[tuple[str, str], str]) -> "Pod":
        spec, annotations, owner = pod["spec"], annotations_of(pod), controller_of(pod)
        scheduler, node, group = spec["schedulerName"], spec.get("nodeName", ""), pod_group_of(pod)
        asked = annotations.get(QUEUE_ANNOTATION, "") if scheduler != DEFAULT_SCHEDULER else ""
        return cls(
            namespace_of(pod),
            name_of(pod),
            scheduler,
            group,
            group_queues.get((namespace_of(pod), group), asked),
            node,
            footprint(pod),
            f"{owner['apiVersion'].partition('/')[0]}/{owner['kind']}" if owner else "",
            {} if node else {key: spec[key] for key in _CONSTRAINTS if key in spec},
            pod["metadata"].get("creationTimestamp", ""),
            "deletionTimestamp" in pod["metadata"],
            spec.get("restartPolicy") == "Always" and "activeDeadlineSeconds" not in spec,
            any(stuck_containers(pod)),
            any(text_at(gate, "name") != QUEUE_GATE for gate in list_at(spec, "schedulingGates")),
        )

    @classmethod
    def from_template(cls, spec: Manifest, namespace: str, scheduler: str) -> "Pod":
        """A pod that does not exist yet."""
        metadata = {"name": "", "namespace": namespace}
        return cls.of({"metadata": metadata, "spec": spec | {"schedulerName": scheduler, "nodeName": ""}}, {})

    @property
    def shape(self) -> str:
        """A key that is equal for pods which fit on the same nodes."""
        return repr((sorted(self.needs.items()), self.constraints))

    @property
    def belongs_to_its_node(self) -> bool:
        """Whether it is a DaemonSet's pod or a static pod."""
        return self.controller in ("apps/DaemonSet", "v1/Node")

    def may_have(self, label: str, value: str) -> bool:
        """Whether its selector and its node affinity allow a node with this label, whatever its other labels."""
        terms = [list_at(term, "matchExpressions") for term in node_selector_terms(self.constraints)]
        about_label = ([rule for rule in term if rule["key"] == label] for term in terms)
        by_affinity = not terms or any(all(rule_holds(rule, value) for rule in term) for term in about_label)
        return by_affinity and map_at(self.constraints, "nodeSelector").get(label, value) == value

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class Group(NamedTuple):
    """A PodGroup. It may have no pods, because a job's controller creates them only once it is enqueued."""

    namespace: str
    name: str
    queue: str
    created: str
    phase: str
    needs: Amounts  # its `minResources`
    minimum: int
    owner: str  # as in `Job data/train`; empty if it has none
    priority_class: str

    @classmethod
    def of(cls, group: Manifest) -> "Group":
        owner, namespace = controller_of(group), namespace_of(group)
        return cls(
            namespace,
            name_of(group),
            queue_of(group),
            group["metadata"]["creationTimestamp"],
            text_at(group, "status", "phase") or "Pending",
            real(amounts(map_at(group, "spec", "minResources"))),
            count_at(group, "spec", "minMember", default=1),
            f"{owner['kind']} {namespace}/{owner['name']}" if owner else "",
            text_at(group, "spec", "priorityClassName"),
        )

    @property
    def admitted(self) -> bool:
        return self.phase != "Pending"

    @property
    def started(self) -> bool:
        return self.phase not in ("Pending", "Inqueue")


class Work(NamedTuple):
    """An unfinished job, PodGroup or pod."""

    title: str
    schedulers: frozenset[str]  # the `schedulerName` of its current and future pods
