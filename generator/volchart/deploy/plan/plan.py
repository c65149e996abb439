"""A plan, as plain data: `plan` prints it, and `apply`, `rollback` and `uninstall` carry it out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from volchart.checks.acknowledging import unacknowledged
from volchart.checks.queue_admission import TreeRules
from volchart.checks.rules import RULES
from volchart.checks.run import as_verdict
from volchart.errors import Finding, Severity, VolchartError
from volchart.model import kinds
from volchart.model.changes import ReleasePlan
from volchart.model.owners import ReleaseKey
from volchart.model.queue_ends import QueueStep
from volchart.model.schedulers import Scheduler
from volchart.wording import counted


@dataclass(frozen=True)
class Plan:
    profile: str
    context: str
    server: str
    releases: tuple[ReleasePlan, ...] = ()  # in the order in which they are changed
    namespaces: tuple[str, ...] = ()  # to create
    released_queues: tuple[str, ...] = ()  # stay in the cluster, without an owner
    restrictions: Mapping[str, list[str]] = field(default_factory=dict)  # the allowed namespaces of released queues
    queue_steps: tuple[QueueStep, ...] = ()
    disturbed_queues: Mapping[str, str] = field(default_factory=dict)  # what would happen to each
    tree_rules: TreeRules = field(default=TreeRules(), repr=False)
    findings: tuple[Finding, ...] = ()
    has_controller: bool = False  # whether a Volcano controller will be there to open the queues
    # By release: its scheduler, and the other schedulers whose old pods may have to end before it starts.
    competitors: Mapping[str, tuple[Scheduler, list[Scheduler]]] = field(
        default_factory=dict, repr=False, compare=False
    )
    basis: frozenset[tuple[ReleaseKey, int, str]] = field(default=frozenset(), repr=False)

    @property
    def obstacles(self) -> list[Finding]:
        return self._with_severity("error")

    @property
    def warnings(self) -> list[Finding]:
        return self._with_severity("warning")

    @property
    def notes(self) -> list[Finding]:
        return self._with_severity("note")

    def _with_severity(self, severity: Severity) -> list[Finding]:
        return [each for each in map(as_verdict, self.findings) if each.severity == severity]

    @property
    def changed(self) -> bool:
        return (
            bool(self.released_queues)
            or self.commands_queues
            or any(release.action != "none" for release in self.releases)
        )

    @property
    def commands_queues(self) -> bool:
        return any(step.action != "drain" for step in self.queue_steps)

    @cached_property
    def creates_queue_crd(self) -> bool:
        created = (each.ref for release in self.releases for each in release.objects if each.action == "create")
        return any((ref.kind, ref.name) == (kinds.CRD.name, kinds.QUEUE.resource) for ref in created)

    def without(self, acknowledged: Collection[str]) -> "Plan":
        return replace(self, findings=tuple(unacknowledged(map(as_verdict, self.findings), acknowledged)))

    def raise_obstacles(self) -> None:
        if self.obstacles:
            raise VolchartError(f"{counted(len(self.obstacles), 'obstacle')} in the way, so nothing was changed")

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "context": self.context,
            "server": self.server,
            "changed": self.changed,
            "releases": [release.to_json() for release in self.releases],
            "newNamespaces": list(self.namespaces),
            "releasedQueues": list(self.released_queues),
            "queueSteps": [step.to_json() for step in self.queue_steps],
            "obstacles": [_as_json(each) for each in self.obstacles],
            "warnings": [_as_json(each) for each in self.warnings],
            "notes": [_as_json(each) for each in self.notes],
        }


def _as_json(finding: Finding) -> dict[str, Any]:
    details = {"message": finding.message, "hint": finding.hint, "commands": list(finding.commands)}
    return {"code": RULES[finding.rule].plan_code, **details}
