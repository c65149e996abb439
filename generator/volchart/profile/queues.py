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
    resource: Resources = Field(default={}, description="Amounts reserved for the queue, even while it is idle.")


class NodeGroupRule(Model):
    required_during_scheduling_ignored_during_execution: list[str] = Field(
        default=[], description="Node groups, as a must."
    )
    preferred_during_scheduling_ignored_during_execution: list[str] = Field(
        default=[], description="Node groups, as a wish."
    )


class QueueAffinity(Model):
    node_group_affinity: NodeGroupRule | None = Field(default=None, description="Node groups to use.")
    node_group_anti_affinity: NodeGroupRule | None = Field(default=None, description="Node groups to avoid.")


class ExtendCluster(Model):
    name: str = Field(description="The cluster's name.")
    weight: int = Field(default=1, ge=0, le=_INT32_MAX, description="Its share.")
    capacity: Resources = Field(default={}, description="Its size.")


class Queue(Model):
    name: QueueName = Field(description="Unique in the cluster. Only the primary may declare `default`.")
    parent: QueueName = Field(default=ROOT_QUEUE, description="Another queue of the same scheduler.")
    capability: Resources = Field(default={}, description="The most that the queue may use.")
    deserved: Resources = Field(
        default={}, description="Its fair share under `capacity`; use above it can be reclaimed."
    )
    guarantee: Guarantee | None = Field(default=None, description="A reservation, as `{resource: {cpu: 8}}`.")
    weight: int = Field(default=1, ge=1, le=65535, description="Its share under `proportion`.")
    reclaimable: bool = Field(default=True, description="Whether other queues may take back what it borrowed.")
    priority: int | None = Field(
        default=None, ge=-_INT32_MAX, le=_INT32_MAX, description="Higher queues are served first."
    )
    dequeue_strategy: Literal["fifo", "traverse"] | None = Field(default=None, description="Volcano 1.14 and later.")
    affinity: QueueAffinity | None = Field(default=None, description="Node groups, for the `nodegroup` plugin.")
    extend_clusters: list[ExtendCluster] = Field(default=[], description="For multi-cluster dispatch.")
    type: str | None = Field(default=None, max_length=253, description="For multi-cluster dispatch.")
    namespaces: list[Namespace] = Field(
        default=[], description="Who may submit to it. Unset: as its parent, and at the top, everyone."
    )
    state: Literal["open", "closed"] | None = Field(
        default=None, description="`closed` refuses new work, here and in its children. Unset: the state is left alone."
    )
    labels: Labels = Field(default={}, description="More labels on the Queue.")
    annotations: Annotations = Field(default={}, description="More annotations on the Queue.")

    @property
    def guaranteed(self) -> dict[str, str]:
        return self.guarantee.resource if self.guarantee else {}

    def spec(self) -> dict[str, Any]:
        """The Queue's spec. It always has the fields that the controller or webhook would otherwise come to own."""
        declared = self.model_dump(by_alias=True, exclude_unset=True, exclude=_NOT_IN_SPEC)
        return {"parent": self.parent, "weight": self.weight, "reclaimable": self.reclaimable, **declared}


SPEC_KEYS = tuple(to_camel(name) for name in Queue.model_fields if name not in _NOT_IN_SPEC)


def ancestors(queue: Queue, queues: dict[str, Queue]) -> list[Queue]:
    """From its parent upwards. Stops at `root`, at a missing parent, and where a cycle closes."""
    found: dict[str, Queue] = {}
    while queue.parent in queues and queue.parent not in found:
        queue = found[queue.parent] = queues[queue.parent]
    return list(found.values())


def allowed_namespaces(queue: Queue, queues: dict[str, Queue]) -> list[str]:
    """Who may submit to the queue; empty for everyone."""
    return next((sorted(set(each.namespaces)) for each in [queue, *ancestors(queue, queues)] if each.namespaces), [])


def declared_state(queue: Queue, queues: dict[str, Queue]) -> DeclaredState:
    """Volcano closes a queue's descendants with it."""
    return queue.state or ("parent-closed" if any(each.state == "closed" for each in ancestors(queue, queues)) else "")
