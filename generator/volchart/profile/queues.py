"""A Queue as a profile declares it."""

from typing import Any, Literal

from pydantic import Field
from pydantic.alias_generators import to_camel

from volchart.model.queues import ROOT_QUEUE
from volchart.profile.fields import Annotations, Labels, Model, Namespace, QueueName, Resources

DeclaredState = Literal["", "open", "closed", "parent-closed"]

_INT32_MAX = 2**31 - 1
_NOT_IN_SPEC = {"name", "state", "namespaces", "labels", "annotations"}


class Guarantee(Model):
    resource: Resources = Field(
        default={}, description="The resources that are reserved for the queue, even while it is idle."
    )


class NodeGroupRule(Model):
    required_during_scheduling_ignored_during_execution: list[str] = Field(
        default=[], description="The node groups to which the rule must apply."
    )
    preferred_during_scheduling_ignored_during_execution: list[str] = Field(
        default=[], description="The node groups to which the rule should apply, if possible."
    )


class QueueAffinity(Model):
    node_group_affinity: NodeGroupRule | None = Field(default=None, description="Node groups to use.")
    node_group_anti_affinity: NodeGroupRule | None = Field(default=None, description="Node groups to avoid.")


class ExtendCluster(Model):
    name: str = Field(description="The cluster's name.")
    weight: int = Field(
        default=1, ge=0, le=_INT32_MAX, description="The cluster's weight, relative to the other clusters."
    )
    capacity: Resources = Field(default={}, description="The cluster's resources.")


class Queue(Model):
    name: QueueName = Field(
        description="The queue's name, which must be unique in the cluster. Only the primary scheduler may declare "
        "`default`."
    )
    parent: QueueName = Field(
        default=ROOT_QUEUE, description="The parent queue, which must belong to the same scheduler."
    )
    capability: Resources = Field(default={}, description="The hard limit on the resources that the queue may use.")
    deserved: Resources = Field(
        default={},
        description="The queue's fair share under the `capacity` plugin. Other queues can reclaim what it uses above "
        "this.",
    )
    guarantee: Guarantee | None = Field(
        default=None, description="Resources to reserve for the queue, written as `{resource: {cpu: 8}}`."
    )
    weight: int = Field(
        default=1,
        ge=1,
        le=65535,
        description="The queue's share under the `proportion` plugin, relative to other queues.",
    )
    reclaimable: bool = Field(
        default=True, description="Whether other queues may reclaim what this queue uses above its share."
    )
    priority: int | None = Field(
        default=None, ge=-_INT32_MAX, le=_INT32_MAX, description="Queues with a higher priority are served first."
    )
    dequeue_strategy: Literal["fifo", "traverse"] | None = Field(
        default=None, description="Sets the Queue's field of the same name. It needs Volcano 1.14 or later."
    )
    affinity: QueueAffinity | None = Field(
        default=None, description="The node groups that the queue uses or avoids. This needs the `nodegroup` plugin."
    )
    extend_clusters: list[ExtendCluster] = Field(
        default=[], description="The clusters to which the queue's jobs may go, in a multi-cluster setup."
    )
    type: str | None = Field(default=None, max_length=253, description="The queue's type, in a multi-cluster setup.")
    namespaces: list[Namespace] = Field(
        default=[],
        description="The namespaces that may use the queue. By default a child queue inherits its parent's list, and "
        "a top-level queue is open to all.",
    )
    state: Literal["open", "closed"] | None = Field(
        default=None,
        description="With `closed`, the queue and its children refuse new work. If this is not set, volchart does not "
        "change the state.",
    )
    labels: Labels = Field(default={}, description="Extra labels on the Queue.")
    annotations: Annotations = Field(default={}, description="Extra annotations on the Queue.")

    @property
    def guaranteed(self) -> dict[str, str]:
        return self.guarantee.resource if self.guarantee else {}

    def spec(self) -> dict[str, Any]:
        """The Queue's spec. Fields that Volcano's controller or webhook would default, and then own, are always set."""
        declared = self.model_dump(by_alias=True, exclude_unset=True, exclude=_NOT_IN_SPEC)
        return {"parent": self.parent, "weight": self.weight, "reclaimable": self.reclaimable, **declared}


SPEC_KEYS = tuple(to_camel(name) for name in Queue.model_fields if name not in _NOT_IN_SPEC)


def ancestors(queue: Queue, queues: dict[str, Queue]) -> list[Queue]:
    """The queue's ancestors, nearest first. The list stops at `root`, at a missing parent, or at a cycle."""
    found: dict[str, Queue] = {}
    while queue.parent in queues and queue.parent not in found:
        queue = found[queue.parent] = queues[queue.parent]
    return list(found.values())


def allowed_namespaces(queue: Queue, queues: dict[str, Queue]) -> list[str]:
    """The namespaces that may use the queue. An empty list means all."""
    return next((sorted(set(each.namespaces)) for each in [queue, *ancestors(queue, queues)] if each.namespaces), [])


def declared_state(queue: Queue, queues: dict[str, Queue]) -> DeclaredState:
    """Volcano closes a queue's descendants with it."""
    return queue.state or ("parent-closed" if any(each.state == "closed" for each in ancestors(queue, queues)) else "")
