"""Which nodes the `nodegroup` plugin lets a queue use."""

from collections.abc import Mapping
from typing import NamedTuple

from volchart.catalog.versions import SINCE_1_13
from volchart.model.containers import go_bool
from volchart.model.fields import list_at, text_at
from volchart.model.queues import ROOT_QUEUE, Queue, lineage
from volchart.model.schedulers import Scheduler

NODE_GROUP_LABEL = "volcano.sh/nodegroup-name"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class NodeGroups(NamedTuple):
    allowed: frozenset[str]
    barred: frozenset[str]
    lenient: bool  # whether a queue with no affinity may use the nodes that are in no group

    def admit(self, group: str | None) -> bool:
        return group in self.allowed or (group is None and self.lenient and not (self.allowed or self.barred))


def node_groups_of(queue: Queue, queues: Mapping[str, Queue], scheduler: Scheduler) -> NodeGroups | None:
    """None if the plugin rules out no node."""
    plugin = scheduler.plugins.get("nodegroup")
    if not plugin or plugin.get("enablePredicate") is False:
        return None
    recent = not scheduler.version or SINCE_1_13.has(scheduler.version)
    line = [*lineage(queue.name, queues), *filter(None, [queues.get(ROOT_QUEUE)])]
    inherits = plugin.get("enableHierarchy") and recent
    affinity = next((each for each in line if inherits and "affinity" in each.spec), queue).spec.get("affinity")
    wanted = {name for key in (_REQUIRED, _PREFERRED) for name in list_at(affinity, "nodeGroupAffinity", key)}
    barred = frozenset(list_at(affinity, "nodeGroupAntiAffinity", _REQUIRED))
    # A group under the preferred anti-affinity is allowed too.
    allowed = frozenset(wanted - barred).union(list_at(affinity, "nodeGroupAntiAffinity", _PREFERRED))
    lenient = recent and go_bool(text_at(plugin, "arguments", "strict")) is False
    return NodeGroups(allowed, barred, lenient)
