"""One gang that waits, with all that is known about it. Every cause is a function of this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.live.workload_tree import WorkloadTree
from volchart.model.components import DEFAULT_SCHEDULER, VOLCANO
from volchart.model.fields import count_at, map_at, text_at
from volchart.model.labels import QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.model.nodes import Node
from volchart.model.objects import annotations_of, condition, controller_of, is_finished, namespace_of, title_of, uid_of
from volchart.model.queues import DEFAULT_QUEUE, Queue, pod_group_of
from volchart.model.resources import footprint
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.workloads.admission import scheduler_for
from volchart.workloads.kinds import read_workload


@dataclass(frozen=True)
class WaitingGang:
    tree: WorkloadTree
    state: LiveState
    pending: list[Manifest]  # pods without a node; none while a controller holds them back
    group_name: str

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
        """Whether the scheduler has let the PodGroup into its queue."""
        return text_at(self.group, "status", "phase") not in ("", "Pending")

    @property
    def templates(self) -> list[Manifest]:
        """The pending pods or, until there are any, what the workload says they will be."""
        return self.pending or self.written_templates

    @cached_property
    def written_templates(self) -> list[Manifest]:
        maker = self._maker
        workload = read_workload(maker)
        specs = [map_at(maker, *role.metadata[:-1], "spec") for role in workload.roles] if workload else []
        return [{"metadata": {"name": ""}, "spec": spec} for spec in specs if "containers" in spec]

    @cached_property
    def _maker(self) -> Manifest:
        owner = text_at(controller_of(self.group), "uid")
        return next((each for each in self.tree.between if uid_of(each) == owner), self.tree.top)

    @cached_property
    def given_name(self) -> str:
        """The scheduler name that its pods give, which several schedulers may answer to."""
        if self.pending:
            return text_at(self.pending[0], "spec", "schedulerName")
        workload, state = read_workload(self._maker), self.state
        named = scheduler_for(workload.roles[0], self.namespace, state) if workload and workload.roles else ""
        # A PodGroup with no pods is anybody's, so its queue's owner stands in.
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
        """Empty if the pods use no queue, or if it cannot be told."""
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
        """The scheduler's nodes. None if either is unknown."""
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
    def next_pods(self) -> list[Manifest]:
        """The fewest and smallest pods that must start together for anything to happen."""
        waiting = [pod for pod in self.members if not pod["spec"].get("nodeName")] if self.group else self.pending
        missing = self.minimum - (len(self.members) - len(waiting)) if self.group else 1
        candidates = waiting if missing > 1 else self.pending
        return sorted(candidates, key=lambda pod: sorted(footprint(pod).items()))[: max(1, missing)]

    @cached_property
    def reports(self) -> list[str]:
        """What the scheduler and the controllers have said, the most telling first."""
        said = [text_at(condition(pod, "PodScheduled"), "message") for pod in self.pending[:20]]
        said += [text_at(event, "message") for event in self.tree.warnings if not self._is_neighbours(event)]
        unschedulable = condition(self.group, "Unschedulable")
        said += [text_at(unschedulable, "message")] if unschedulable.get("status") == "True" else []
        lines = dict.fromkeys(" ".join(each.split()) for each in said if each)
        return sorted(lines, key=lambda line: "tasks in gang unschedulable" in line or "pod group is not ready" in line)

    def _is_neighbours(self, event: Manifest) -> bool:
        """Every scheduler that can see a PodGroup comments on it, by the measure of its own nodes."""
        source = text_at(event, "source", "component")
        names = self.scheduler.scheduler_names if self.scheduler else (self.scheduler_name,)
        names += (VOLCANO,) if len(names) > 1 else ()  # under which a scheduler of several names reports
        about_group = text_at(event, "involvedObject", "kind") == "PodGroup"
        return about_group and bool(source and self.scheduler_name) and source not in names

    def cause(self, rule: Rule, message: str, hint: str, *commands: str) -> Finding:
        return rule.about(self.subject, message, Remedy(hint, commands))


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
