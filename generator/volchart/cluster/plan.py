"""A plan, as plain data: `plan` prints it, and `apply`, `rollback` and `uninstall` carry it out."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from volchart.cluster.diff import FieldChange
from volchart.cluster.inventory import LiveRelease
from volchart.cluster.marks import ReleaseKey
from volchart.cluster.targets import Target
from volchart.cluster.wording import counted
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.releases.model import ObjectRef

Command = Literal["apply", "rollback", "uninstall"]
# `repair` puts drifted objects back without a new revision, since the release's record is right.
ReleaseAction = Literal["install", "upgrade", "repair", "uninstall", "none"]
ObjectAction = Literal["create", "update", "delete", "keep"]


@dataclass(frozen=True)
class PlanOptions:
    prune: bool = False
    take_over: frozenset[str] = frozenset()  # names of releases and queues
    force_queues: frozenset[str] = frozenset()  # may move or be dropped although they have live work
    adopting: frozenset[ObjectRef] = frozenset()  # objects of an install that is being adopted
    forgetting: ReleaseKey | None = None  # its release, whose records will be gone before the plan is carried out


@dataclass(frozen=True)
class Intent:
    """What a command is after, before anything has been compared."""

    command: Command
    profile: str
    targets: tuple[Target, ...] = ()  # in install order
    options: PlanOptions = PlanOptions()


@dataclass(frozen=True)
class Concern:
    """Something to tell the user. Scripts may rely on `code`."""

    code: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


@dataclass(frozen=True)
class Obstacle(Concern):
    """Stops the command before its first write."""


@dataclass(frozen=True)
class Caution(Concern):
    """A warning."""


@dataclass(frozen=True)
class Note(Concern):
    """Worth knowing, though nothing is wrong."""


@dataclass(frozen=True)
class ObjectChange:
    ref: ObjectRef
    action: ObjectAction
    fields: tuple[FieldChange, ...] = ()  # with credentials masked
    drift: bool = False
    manifest: Manifest = field(default_factory=dict, repr=False, compare=False)  # as it will be, or else as it is

    def to_json(self) -> dict[str, Any]:
        fields = [
            {"field": each.field, "before": each.before, "after": each.after, "drift": each.drift}
            for each in self.fields
        ]
        return {**self.ref._asdict(), "action": self.action, "drift": self.drift, "fields": fields}


@dataclass(frozen=True)
class ReleasePlan:
    key: ReleaseKey
    action: ReleaseAction
    objects: tuple[ObjectChange, ...] = ()
    reason: str = ""
    target: Target | None = field(default=None, repr=False, compare=False)
    live: LiveRelease | None = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def namespace(self) -> str:
        return self.key.namespace

    @property
    def revision(self) -> int | None:
        return self.live.latest.revision if self.live else None

    @property
    def manifests(self) -> list[Manifest]:
        """As rendered, with Helm's ownership marks."""
        return list(self.target.objects.values()) if self.target else []

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "namespace": self.namespace,
            "action": self.action,
            "reason": self.reason,
            "revision": self.revision,
            "version": self.target.version if self.target else None,
            "objects": [each.to_json() for each in self.objects],
        }


@dataclass(frozen=True)
class Plan:
    profile: str
    context: str
    server: str
    releases: tuple[ReleasePlan, ...] = ()  # in the order of work
    namespaces: tuple[str, ...] = ()  # to create
    released_queues: tuple[str, ...] = ()  # stay in the cluster, without an owner
    concerns: tuple[Concern, ...] = ()
    has_controller: bool = False  # whether anything will open the queues
    basis: frozenset[tuple[ReleaseKey, int, str]] = field(default=frozenset(), repr=False)

    @property
    def obstacles(self) -> tuple[Concern, ...]:
        return tuple(each for each in self.concerns if isinstance(each, Obstacle))

    @property
    def warnings(self) -> tuple[Concern, ...]:
        return tuple(each for each in self.concerns if isinstance(each, Caution))

    @property
    def notes(self) -> tuple[Concern, ...]:
        return tuple(each for each in self.concerns if isinstance(each, Note))

    @property
    def changed(self) -> bool:
        return bool(self.released_queues) or any(release.action != "none" for release in self.releases)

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
            "obstacles": [asdict(each) for each in self.obstacles],
            "warnings": [asdict(each) for each in self.warnings],
            "notes": [asdict(each) for each in self.notes],
        }
