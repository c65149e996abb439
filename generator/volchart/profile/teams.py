"""A team as a profile declares it."""

from typing import Literal

from pydantic import Field

from volchart.profile.fields import GroupName, Model, Namespace, QueueName, SchedulerName, TeamName
from volchart.profile.queues import Queue

Capture = Literal["volcano", "all"]

MAX_TEAMS = 2000
_MAX_ENTRIES = 100  # of each of a team's lists


class Team(Model):
    name: TeamName = Field(description="Unique in the cluster.")
    scheduler: SchedulerName | None = Field(
        default=None, description="A Volcano scheduler of this profile. Default: the primary."
    )
    namespaces: list[Namespace] = Field(
        min_length=1, max_length=_MAX_ENTRIES, description="Where it works. A namespace belongs to one team."
    )
    queues: list[Queue] = Field(
        default=[],
        max_length=_MAX_ENTRIES,
        description="Its own, closed to other namespaces. The first is its default.",
    )
    shared_queues: list[QueueName] = Field(
        default=[],
        max_length=_MAX_ENTRIES,
        description="The other queues that it may use. Without `queues`, the first is its default.",
    )
    capture: Capture = Field(
        default="volcano",
        description="What goes through its queues: work that asks for Volcano, or `all` pods but a DaemonSet's.",
    )
    groups: list[GroupName] = Field(
        default=[], max_length=_MAX_ENTRIES, description="Kubernetes groups that may run work in its namespaces."
    )

    @property
    def usable_queues(self) -> list[str]:
        """Its default first."""
        return list(dict.fromkeys([*(queue.name for queue in self.queues), *self.shared_queues]))

    def closed_queues(self) -> list[Queue]:
        return [queue.model_copy(update={"namespaces": self.namespaces}) for queue in self.queues]
