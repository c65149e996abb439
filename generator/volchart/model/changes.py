"""A planned change: the releases, objects and fields that a command will change."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from volchart.files.manifests import Manifest
from volchart.model.helm_releases import Inventory, LiveRelease, of_profile
from volchart.model.objects import ObjectRef
from volchart.model.owners import ReleaseKey, with_helm_metadata

Command = Literal["apply", "rollback", "uninstall", "gitops"]  # with `gitops`, a GitOps tool applies the change
# `repair` restores drifted objects without a new revision, because the release's record is already right.
ReleaseAction = Literal["install", "upgrade", "repair", "uninstall", "none"]
ObjectAction = Literal["create", "update", "delete", "keep"]

_PLAIN_KEY = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Target:
    """What a release should become: a chart, and the objects that it renders to."""

    key: ReleaseKey
    version: str
    files: Mapping[str, bytes] = field(repr=False)
    manifests: list[Manifest] = field(repr=False)
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    rollback_to: int = 0

    @cached_property
    def objects(self) -> dict[ObjectRef, Manifest]:
        return {ObjectRef.of(each): with_helm_metadata(each, self.key) for each in self.manifests}


@dataclass(frozen=True)
class PlanOptions:
    prune: bool = False
    take_over: frozenset[str] = frozenset()  # names of releases and queues
    force_queues: frozenset[str] = frozenset()  # may be moved or removed although they have work
    adopting: frozenset[ObjectRef] = frozenset()  # objects of an install that is being adopted
    forgetting: ReleaseKey | None = None  # that install's release, whose records are deleted before the plan runs


@dataclass(frozen=True)
class Intent:
    """What a command is asked to achieve, before it is compared with the cluster."""

    command: Command
    profile: str
    targets: tuple[Target, ...] = ()  # in install order
    options: PlanOptions = PlanOptions()

    @cached_property
    def objects(self) -> dict[ObjectRef, Manifest]:
        return {ref: each for target in self.targets for ref, each in target.objects.items()}

    @property
    def namespaces(self) -> list[str]:
        """The namespaces that get an object or a release's record."""
        homes = {target.key.namespace for target in self.targets}
        return sorted(homes | {ref.namespace for ref in self.objects if ref.namespace})

    @property
    def prunes(self) -> bool:
        return self.options.prune or self.command == "uninstall"

    def stale_releases(self, inventory: Inventory) -> list[LiveRelease]:
        """The installed releases of the profile that it no longer declares."""
        keys = {target.key for target in self.targets}
        own = of_profile(inventory, self.profile) if self.command != "rollback" else []
        return [release for release in own if release.key not in keys]


class FieldChange(NamedTuple):
    """None stands for a field that is not there."""

    path: tuple[str, ...]
    before: Any
    after: Any
    drift: bool = False  # the live value is not what was installed

    @property
    def field(self) -> str:
        parts = (
            part if part.startswith("[") else f".{part}" if _PLAIN_KEY.fullmatch(part) else f'["{part}"]'
            for part in self.path
        )
        return "".join(parts).removeprefix(".")


@dataclass(frozen=True)
class ObjectChange:
    ref: ObjectRef
    action: ObjectAction
    fields: tuple[FieldChange, ...] = ()  # with credentials masked
    drift: bool = False
    manifest: Manifest = field(
        default_factory=dict, repr=False, compare=False
    )  # as it will be; for a deletion, as it is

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
    def installed(self) -> dict[ObjectRef, Manifest]:
        return self.live.objects if self.live else {}

    @property
    def manifests(self) -> list[Manifest]:
        """As rendered, with the label and annotations that Helm adds."""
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
class Change:
    """An intent, once it has been compared with a cluster."""

    intent: Intent
    releases: tuple[ReleasePlan, ...]  # in the order in which they are applied
    released_queues: tuple[str, ...] = ()  # stay in the cluster, without an owner
    abandoned_queues: tuple[str, ...] = ()  # stay and keep their owner, as happens under GitOps

    def objects(self, *actions: ObjectAction) -> list[ObjectChange]:
        return [each for release in self.releases for each in release.objects if each.action in actions]
