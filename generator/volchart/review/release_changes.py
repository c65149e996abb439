"""How the rendered objects differ. This alone decides whether there is a change."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from volchart.deploy.plan.field_diff import exact_changes
from volchart.deploy.plan.masking import masked
from volchart.files.manifests import Manifest
from volchart.model.changes import ObjectChange, Target
from volchart.model.fields import value_at
from volchart.model.labels import CHART_LABEL
from volchart.model.objects import ObjectRef, holds_user_data
from volchart.model.owners import ReleaseKey, is_kept
from volchart.review.rendering import Rendered


@dataclass(frozen=True)
class ReleaseChange:
    key: ReleaseKey
    action: Literal["install", "upgrade", "uninstall"]
    versions: tuple[str | None, str | None]  # of its chart, before and after
    objects: tuple[ObjectChange, ...]  # without those in which only the chart's version changes

    def to_json(self) -> dict[str, Any]:
        return {
            **self.key._asdict(),
            "action": self.action,
            "version": dict(zip(("before", "after"), self.versions, strict=True)),
            "objects": [each.to_json() for each in self.objects],
        }


def release_changes(rendered: Rendered) -> Iterator[ReleaseChange]:
    before = {ref: each for target in rendered.old.values() for ref, each in _objects(target).items()}
    wanted = {ref for target in rendered.new.values() for ref in _objects(target)}
    for key in {**rendered.new, **rendered.old}:
        old, new = rendered.old.get(key), rendered.new.get(key)
        had, has = _objects(old), _objects(new)
        if had != has:
            action: Literal["install", "upgrade", "uninstall"] = (
                "upgrade" if old and new else "install" if new else "uninstall"
            )
            objects = (*_written(has, had, before), *_leaving(had, has, wanted))
            yield ReleaseChange(key, action, (old.version if old else None, new.version if new else None), objects)


def object_changes(had: Mapping[ObjectRef, Manifest], has: Mapping[ObjectRef, Manifest]) -> list[ObjectChange]:
    """Compares two renderings of one release."""
    return [*_written(has, had, had), *_leaving(had, has, ())]


def restarts(changes: Iterable[ObjectChange]) -> list[ObjectRef]:
    """The workloads whose pod template changes."""
    return [
        change.ref
        for change in changes
        if value_at(change.manifest, "spec", "replicas") != 0
        and any(field.path[:2] == ("spec", "template") for field in change.fields)
    ]


def _objects(target: Target | None) -> dict[ObjectRef, Manifest]:
    return {ObjectRef.of(each): each for each in target.manifests} if target else {}


def _written(
    has: Mapping[ObjectRef, Manifest], had: Collection[ObjectRef], before: Mapping[ObjectRef, Manifest]
) -> Iterator[ObjectChange]:
    """`before` has every release's objects, so an object that moves between releases does not count as new."""
    for ref, manifest in has.items():
        if ref not in before:
            yield ObjectChange(ref, "create", manifest=manifest)
        elif (old := _without_chart_label(before[ref])) != (new := _without_chart_label(manifest)) or ref not in had:
            fields = tuple(masked(ref, each) for each in exact_changes(old, new))
            yield ObjectChange(ref, "update", fields, manifest=manifest)


def _leaving(
    had: Mapping[ObjectRef, Manifest], has: Collection[ObjectRef], wanted: Collection[ObjectRef]
) -> Iterator[ObjectChange]:
    for ref, manifest in had.items():
        if ref not in has:
            stays = ref in wanted or holds_user_data(ref) or is_kept(manifest)
            yield ObjectChange(ref, "keep" if stays else "delete", manifest=manifest)


def _without_chart_label(manifest: Manifest) -> Manifest:
    labels = {key: value for key, value in manifest["metadata"].get("labels", {}).items() if key != CHART_LABEL}
    return manifest | {"metadata": manifest["metadata"] | {"labels": labels}}
