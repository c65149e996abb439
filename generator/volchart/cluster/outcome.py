"""The cluster as a plan would leave it. The checks judge this."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from semver import Version

from volchart.cluster.live_schedulers import LiveScheduler, schedulers_in
from volchart.cluster.marks import disowned, is_queue
from volchart.cluster.observe import Observation
from volchart.cluster.plan import Intent, ObjectChange, ReleasePlan
from volchart.cluster.programs import Program, programs_in
from volchart.files.manifests import Manifest
from volchart.releases.model import ObjectRef


@dataclass(frozen=True)
class Outcome:
    intent: Intent
    seen: Observation
    releases: tuple[ReleasePlan, ...]
    dropped_queues: tuple[str, ...]

    @cached_property
    def wanted(self) -> dict[ObjectRef, Manifest]:
        return {ref: each for target in self.intent.targets for ref, each in target.objects.items()}

    @property
    def namespaces(self) -> list[str]:
        """Those that get an object, or a release's record."""
        homes = {target.key.namespace for target in self.intent.targets}
        return sorted(homes | {ref.namespace for ref in self.wanted if ref.namespace})

    def changes(self, *actions: str) -> Iterator[tuple[ReleasePlan, ObjectChange]]:
        return ((release, each) for release in self.releases for each in release.objects if each.action in actions)

    @cached_property
    def own_programs(self) -> list[Program]:
        return list(programs_in(each for ref, each in self.wanted.items() if ref.kind == "Deployment"))

    @cached_property
    def own_schedulers(self) -> list[LiveScheduler]:
        return schedulers_in(self.wanted.values())

    @cached_property
    def other_programs(self) -> list[Program]:
        """Those that this command leaves running as they are."""
        replaced = {*self.wanted, *self.intent.options.adopting, *(each.ref for _, each in self.changes("delete"))}
        return [each for each in self.seen.programs if each.replicas and ObjectRef.of(each.workload) not in replaced]

    @cached_property
    def other_schedulers(self) -> list[LiveScheduler]:
        return [each for each in self.seen.schedulers if any(each.program is other for other in self.other_programs)]

    @property
    def programs(self) -> list[Program]:
        return self.own_programs + self.other_programs

    @property
    def schedulers(self) -> list[LiveScheduler]:
        return self.own_schedulers + self.other_schedulers

    @cached_property
    def queues(self) -> dict[str, Manifest]:
        released = {name: disowned(self.seen.queues[name], self.intent.profile) for name in self.dropped_queues}
        return self.seen.queues | released | {ref.name: each for ref, each in self.wanted.items() if is_queue(ref)}


def admission_version(programs: Iterable[Program]) -> Version | None:
    """The Volcano version whose rules Queues are held to."""
    by_role = {program.role: program.version for program in programs if program.version}
    return by_role.get("admission") or by_role.get("controller")
