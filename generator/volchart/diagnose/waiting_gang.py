"""A pending gang and everything that is known about it. This is the input of every function that finds a cause."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from volchart.checks.rules import Remedy, Rule
from volchart.diagnose.attempt import MOST_PODS, Attempt, Session, attempt_of, fewest_by_task
from volchart.diagnose.outlook import Outlook
from volchart.diagnose.topology import domains_of, is_hard
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.live.surroundings import Surroundings
from volchart.live.workload_tree import WorkloadTree
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.fields import count_at, map_at, text_at
from volchart.model.holders import Holder
from volchart.model.labels import QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.model.node_groups import NodeGroups, node_groups_of
from volchart.model.nodes import Node
from volchart.model.objects import (
    annotations_of,
    condition,
    controller_of,
    is_finished,
    labels_of,
    namespace_of,
    title_of,
    uid_of,
)
from volchart.model.pods import Group, Pod
from volchart.model.queues import DEFAULT_QUEUE, Queue, pod_group_of
from volchart.model.resources import total
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.workloads.admission import scheduler_for
from volchart.workloads.kinds import read_workload
from volchart.workloads.model import templates_of

TASK_ANNOTATION = "volcano.sh/task-spec"


@dataclass(frozen=True)
class WaitingGang:
    tree: WorkloadTree
    state: LiveState
    pending: list[Manifest]  # pods without a node; none while a controller holds them back
    group_name: str
    surroundings: Surroundings = field(default_factory=Surroundings)
    looks_ahead: bool = True  # whether to find the work that must end, which is slow for many gangs

    @property
    def subject(self) -> str:
        return title_of(self.tree.top)

    @property
    def namespace(self) -> str:
        return namespace_of(self.tree.top)

    @property
    def group(self) -> Manifest:
        return (self.tree.groups or {}).get(self.group_name, {})

    @property
    def is_admitted(self) -> bool:
        """Whether the scheduler has enqueued the PodGroup."""
        return text_at(self.group, "status", "phase") not in ("", "Pending")

    @property
    def templates(self) -> list[Manifest]:
        """The pending pods, or the workload's pod templates if there are no such pods yet."""
        return self.pending or self.written_templates

    @cached_property
    def written_templates(self) -> list[Manifest]:
        return [template for _, template, _ in self._roles]

    @cached_property
    def _roles(self) -> list[tuple[str, Manifest, int]]:
        """The task name, the pod template and the number of pods of each role."""
        workload = read_workload(self._maker)
        templates = templates_of(workload) if workload else ()
        return [(role.name.removeprefix("task "), template, role.replicas) for role, template in templates]

    @cached_property
    def _maker(self) -> Manifest:
        owner = text_at(controller_of(self.group), "uid")
        return next((each for each in self.tree.between if uid_of(each) == owner), self.tree.top)

    @cached_property
    def given_name(self) -> str:
        """The `schedulerName` of the pods. Several schedulers may serve the same name."""
        if self.pending:
            return text_at(self.pending[0], "spec", "schedulerName")
        workload, state = read_workload(self._maker), self.state
        named = scheduler_for(workload.roles[0], self.namespace, state) if workload and workload.roles else ""
        # A PodGroup with no pods names no scheduler, so the owner of its queue is assumed.
        return named or state.owner_of(text_at(self.group, "spec", "queue")) or state.primary

    @cached_property
    def scheduler(self) -> Scheduler | None:
        return self.state.scheduler_of(self.given_name, self.queue_name)

    @property
    def scheduler_name(self) -> str:
        return self.scheduler.scheduler_name if self.scheduler else self.given_name

    @property
    def uses_volcano(self) -> bool:
        if known := self.state.by_name.get(self.given_name):
            return known.volcano
        signs = self.group_name or self.given_name == VOLCANO or QUEUE_ANNOTATION in self._annotations
        return bool(signs) and self.given_name != DEFAULT_SCHEDULER

    @property
    def _annotations(self) -> dict[str, str]:
        return annotations_of(self.pending[0]) if self.pending else {}

    @cached_property
    def queue_name(self) -> str:
        """Empty if the pods use no queue, or if the queue is unknown."""
        if not self.uses_volcano:
            return ""
        recorded = self._annotations.get(QUEUE_LABEL) if self.group_name else ""
        asked = recorded or self._annotations.get(QUEUE_ANNOTATION)
        return text_at(self.group, "spec", "queue") or asked or ("" if self.group_name else DEFAULT_QUEUE)

    @property
    def queue(self) -> Queue | None:
        return self.state.queues.get(self.queue_name)

    @cached_property
    def pool(self) -> list[Node] | None:
        """The scheduler's nodes. None if the scheduler or the nodes are unknown."""
        if self.state.nodes is None or not (self.scheduler or self.scheduler_name == DEFAULT_SCHEDULER):
            return None
        return self.state.pool_of(self.scheduler)

    @property
    def members(self) -> list[Manifest]:
        """The gang's pods that count towards its minimum."""
        pods = self.tree.members.get(self.group_name, [])
        return [pod for pod in pods if text_at(pod, "status", "phase") != "Failed"]

    @property
    def minimum(self) -> int:
        return count_at(self.group, "spec", "minMember", default=1) if self.uses_volcano else 1

    @cached_property
    def unplaced(self) -> list[Pod]:
        """The gang's pods that have no node, from any workload. Before they exist, they come from the templates."""
        return [pod for pods in self._unplaced_by_task.values() for pod in pods]

    @cached_property
    def _unplaced_by_task(self) -> dict[str, list[Pod]]:
        found: dict[str, list[Pod]] = {}
        waiting = (pod for pod in self.members if not pod["spec"].get("nodeName"))
        for pod in waiting if self.pending and self._missing > 1 else self.pending:
            found.setdefault(task_of(pod), []).append(Pod.of(pod, {}))
        for task, template, count in () if self.pending else self._roles:
            made = Pod.from_template(template["spec"], self.namespace, self.given_name)
            found.setdefault(task, []).extend([made] * min(count, MOST_PODS))
        return found

    @property
    def task_floors(self) -> dict[str, int]:
        """The minimum of each task. Volcano ignores these if the gang's minimum is below their sum."""
        floors = {
            task: count_at(self.group, "spec", "minTaskMember", task)
            for task in map_at(self.group, "spec", "minTaskMember")
        }
        return floors if self.uses_volcano and self.is_gang and self.minimum >= sum(floors.values()) else {}

    @property
    def is_gang(self) -> bool:
        """Without the plugin `gang`, Volcano starts pods one by one."""
        scheduler = self.scheduler
        return bool(self.group) and not (scheduler and scheduler.config and "gang" not in scheduler.plugins)

    @property
    def _missing(self) -> int:
        if not self.is_gang:
            return 1
        return max(1, self.minimum - sum(bool(pod["spec"].get("nodeName")) for pod in self.members))

    @cached_property
    def attempt(self) -> Attempt:
        group = Group.of(self.group) if self.group else None
        own = Holder(group, self.unplaced[:1] if self.pending else [])
        holder = self.state.holders.get(own.title, own)
        if not (self.unplaced or self.pending):
            return attempt_of(holder, as_gang=self._missing > 1)
        unmade = {} if self.pending else total(pod.needs for pod in self.unplaced)
        domains = (
            domains_of(self.group, self.surroundings.hypernodes, self.pool or []) if self.has_hard_topology else None
        )
        placed = Counter(task_of(pod) for pod in self.members if pod["spec"].get("nodeName"))
        floors = Counter(self.task_floors) - placed
        return Attempt(holder, fewest_by_task(self._unplaced_by_task, floors, self._missing), unmade, domains)

    @cached_property
    def node_groups(self) -> NodeGroups | None:
        return node_groups_of(self.queue, self.state.queues, self.scheduler) if self.queue and self.scheduler else None

    @property
    def has_hard_topology(self) -> bool:
        has_plugin = bool(self.scheduler and "network-topology-aware" in self.scheduler.plugins)
        return has_plugin and is_hard(self.group)

    @cached_property
    def outlook(self) -> Outlook | None:
        """None unless the nodes and all the work on them are known."""
        knows_groups = self.group and self.queue and self.state.groups
        if not self.pool or self.state.pods is None or (self.uses_volcano and not knows_groups):
            return None
        return Outlook(Session(self.state, self.scheduler, self.pool), self.attempt)

    @cached_property
    def reports(self) -> list[str]:
        """The messages of the scheduler and the controllers, with the most specific first."""
        said = [text_at(condition(pod, "PodScheduled"), "message") for pod in self.pending[:20]]
        said += [
            text_at(event, "message") for event in self.tree.warnings if not self._is_from_another_scheduler(event)
        ]
        unschedulable = condition(self.group, "Unschedulable")
        said += [text_at(unschedulable, "message")] if unschedulable.get("status") == "True" else []
        lines = dict.fromkeys(" ".join(each.split()) for each in said if each)
        return sorted(lines, key=lambda line: "tasks in gang unschedulable" in line or "pod group is not ready" in line)

    def _is_from_another_scheduler(self, event: Manifest) -> bool:
        """Whether another scheduler wrote the event.

        Every scheduler that sees a PodGroup writes events about it, based on its own nodes.
        """
        source = text_at(event, "source", "component")
        names = self.scheduler.scheduler_names if self.scheduler else (self.scheduler_name,)
        names += (VOLCANO,) if len(names) > 1 else ()  # a scheduler with several names reports as `volcano`
        about_group = text_at(event, "involvedObject", "kind") == "PodGroup"
        return about_group and bool(source and self.scheduler_name) and source not in names

    def cause(self, rule: Rule, message: str, hint: str, *commands: str) -> Finding:
        return rule.about(self.subject, message, Remedy(hint, commands))


def task_of(pod: Manifest) -> str:
    return annotations_of(pod).get(TASK_ANNOTATION) or labels_of(pod).get(TASK_ANNOTATION, "")


def waiting_gangs(tree: WorkloadTree) -> Iterator[tuple[str, list[Manifest]]]:
    """Each PodGroup's name with its pods that have no node. Pods without a PodGroup come under an empty name."""
    gangs: dict[tuple[str, str], list[Manifest]] = {}
    for pod in tree.pods:
        if pod["spec"].get("nodeName") or pod["metadata"].get("deletionTimestamp") or is_finished(pod):
            continue
        key = pod_group_of(pod), text_at(pod, "spec", "schedulerName")
        gangs.setdefault(key, []).append(pod)
    yield from ((name, pods) for (name, _), pods in gangs.items())
    for name, group in (tree.groups or {}).items():
        if not tree.members.get(name) and text_at(group, "status", "phase") in ("", "Pending", "Inqueue"):
            yield name, []
