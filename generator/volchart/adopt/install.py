"""An upstream install of Volcano as plain data: its live objects, and the workload that runs each program."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from volchart.catalog import images
from volchart.catalog.flags import Program as Role
from volchart.catalog.upstream_chart import STOCK_NAMES, STOCK_SELECTORS, stock_name
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.components import Component
from volchart.model.objects import ObjectRef, name_of, selector_of
from volchart.model.recognition import components_in

STOCK_IMAGES: dict[Role, str] = {
    "scheduler": images.VOLCANO_SCHEDULER,
    "controller": images.VOLCANO_CONTROLLER,
    "admission": images.VOLCANO_ADMISSION,
    "agent-scheduler": images.VOLCANO_AGENT_SCHEDULER,
    "agent": images.VOLCANO_AGENT,
}
OPTIONAL_ROLES = ("agent", "agent-scheduler")  # `--without` leaves these running, outside any release
WORKLOADS = (kinds.DEPLOYMENT, kinds.DAEMON_SET)

WEBHOOK_KINDS = [kind.name for kind in kinds.WEBHOOKS]


@dataclass
class Remarks:
    losses: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lose(self, name: str, message: str, consequence: str) -> None:
        """Record a setting or component that a profile cannot hold. The user accepts it with `--without NAME`."""
        self.losses.append(Rule.NOT_CARRIED_OVER.finding(message, consequence, subject=name))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


@dataclass(frozen=True)
class Install:
    namespace: str
    release: str | None  # None if it is not a Helm release
    objects: tuple[Manifest, ...]  # as the API server gave them, without the CRDs
    app_version: str = ""  # of the Helm chart
    openshift: bool = False
    certificate_renewed: bool = False  # cert-manager writes admission's Secret
    left: tuple[str, ...] = ()  # the optional roles that stay out of the adoption

    @property
    def title(self) -> str:
        return f'the Helm release "{self.release}"' if self.release else f"the install in {self.namespace}"

    def of_kind(self, *names: str) -> list[Manifest]:
        return [each for each in self.objects if each["kind"] in names]

    def find(self, kind: str, name: str) -> Manifest | None:
        return next((each for each in self.of_kind(kind) if name_of(each) == name), None)

    @cached_property
    def programs(self) -> dict[Role, Component]:
        return {role: each for role, each in self.all_programs.items() if role not in self.left}

    @cached_property
    def all_programs(self) -> dict[Role, Component]:
        return main_programs(self.of_kind(*(kind.name for kind in WORKLOADS)), self.release)

    def leaving(self, names: Iterable[str]) -> "Install":
        return replace(self, left=tuple(role for role in OPTIONAL_ROLES if role in (*self.left, *names)))

    @property
    def anchor(self) -> Manifest:
        """The Deployment whose UID identifies the install."""
        return (self.programs.get("controller") or next(iter(self.programs.values()))).workload

    @property
    def refs(self) -> set[ObjectRef]:
        return {ObjectRef.of(each) for each in self.objects}


def runs_pods(ref: ObjectRef) -> bool:
    return any(map(ref.is_a, WORKLOADS))


def main_programs(deployments: Iterable[Manifest], release: str | None) -> dict[Role, Component]:
    """Find one workload for each role. If a user added a second scheduler, prefer the one with upstream's name."""
    programs = list(components_in(deployments))
    found = {}
    for role in STOCK_NAMES:
        candidates = [each for each in programs if each.kind.role == role]
        named = [each for each in candidates if each.name == stock_name(role, release or "volcano")]
        selected = [each for each in candidates if selector_of(each.workload) == STOCK_SELECTORS[role]]
        if candidates:
            found[role] = (named or selected or candidates)[0]
    return found
