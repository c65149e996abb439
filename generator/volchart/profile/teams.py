"""A team as a profile declares it."""

from typing import Literal

from pydantic import Field

from volchart.profile.fields import GroupName, Model, Namespace, QueueName, SchedulerName, TeamName
from volchart.profile.queues import Queue

Capture = Literal["volcano", "all"]

MAX_TEAMS = 2000
_MAX_ENTRIES = 100  # of each of a team's lists


class Team(Model):
    name: TeamName = Field(description="The team's name, which must be unique in the cluster.")
    scheduler: SchedulerName | None = Field(
        default=None,
        description="The Volcano scheduler of this profile that runs the team's work. The default is the primary.",
    )
    namespaces: list[Namespace] = Field(
        min_length=1,
        max_length=_MAX_ENTRIES,
        description="The team's namespaces. A namespace can belong to only one team.",
    )
    queues: list[Queue] = Field(
        default=[],
        max_length=_MAX_ENTRIES,
        description="The team's own queues, which no other namespace may use. The first is the team's default queue.",
    )
    shared_queues: list[QueueName] = Field(
        default=[],
        max_length=_MAX_ENTRIES,
        description="Other queues that the team may use. If it has no `queues`, the first is its default queue.",
    )
    capture: Capture = Field(
        default="volcano",
        description="Which pods must use the team's queues. `volcano` means work that asks for Volcano. `all` means "
        "every pod except those of DaemonSets.",
    )
    groups: list[GroupName] = Field(
        default=[],
        max_length=_MAX_ENTRIES,
        description="The Kubernetes groups that get permission to run work in the team's namespaces.",
    )

    @property
    def usable_queues(self) -> list[str]:
        """The team's own and shared queues, with its default queue first."""
        return list(dict.fromkeys([*(queue.name for queue in self.queues), *self.shared_queues]))

    def queues_with_namespaces(self) -> list[Queue]:
        return [queue.model_copy(update={"namespaces": self.namespaces}) for queue in self.queues]
