"""Rendering what each release should become."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from volchart.charts.chart import chart_files, spec_path
from volchart.charts.values import values_data
from volchart.deploy.session import Session
from volchart.files.manifests import Manifest
from volchart.helm.adapter import chart_folder, probed_kinds
from volchart.kube.client import in_parallel
from volchart.model.changes import Target
from volchart.model.fields import text_at
from volchart.model.helm_records import Record
from volchart.model.helm_releases import Inventory, LiveRelease
from volchart.model.labels import LIKE_LABEL
from volchart.model.objects import ObjectRef
from volchart.model.owners import ReleaseKey
from volchart.releases.model import Release

# These files are either compared as parsed data, or have no effect on any object.
_DESCRIPTIVE_FILES = frozenset({"Chart.yaml", "values.yaml", "values.schema.json", "README.md", ".helmignore"})


def profile_targets(session: Session, releases: tuple[Release, ...], inventory: Inventory) -> list[Target]:
    """Helm renders only the charts that differ from the one in the release's record."""

    def target(chart: tuple[Release, dict[str, bytes]]) -> Target:
        release, files = chart
        key = ReleaseKey(release.namespace, release.name)
        live = inventory.get(key)
        if live and _made_from(live, release, files):
            manifests = live.latest.manifests
        else:
            manifests = _render_around_specs(session, key, files, release.crds)
        return Target(key, release.version, files, manifests)

    # The files are made in this thread, as other threads would each fill the same caches. The slowest chart, that of
    # the CRDs, is made last, while Helm renders the others.
    return in_parallel(target, ((release, chart_files(release)) for release in reversed(releases)))[::-1]


def revision_target(session: Session, record: Record) -> Target:
    key, files = ReleaseKey(record.namespace, record.name), record.chart_files
    manifests = _render(session, key, files, record.values)
    return Target(key, record.chart_metadata["version"], files, manifests, record.values, record.revision)


def _made_from(live: LiveRelease, release: Release, files: Mapping[str, bytes]) -> bool:
    if live.latest.status != "deployed" or live.latest.values:
        return False
    record = live.latest
    return (
        record.chart_metadata.get("appVersion", "") == release.app_version
        and text_at(record.chart_metadata, "annotations", LIKE_LABEL) == release.like
        and _templates(record.chart_files) == _templates(files)
        and (record.chart.get("values") or {}) == json.loads(json.dumps(values_data(release)))
        # After a cluster upgrade, the same chart may choose a newer API version.
        and {kind for _, kind in probed_kinds(files)}.isdisjoint(ref.kind for ref in live.objects)
    )


def _templates(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: content for name, content in files.items() if name not in _DESCRIPTIVE_FILES}


def _render_around_specs(
    session: Session, key: ReleaseKey, files: Mapping[str, bytes], crds: Sequence[Manifest]
) -> list[Manifest]:
    """The specs of exact CRDs are a megabyte of YAML. They are put in afterwards, so that nothing parses them again."""
    rendered = _render(session, key, {**files, **{spec_path(crd): b"{}" for crd in crds}}, {})
    specs = {ObjectRef.of(crd): {"spec": json.loads(json.dumps(crd["spec"]))} for crd in crds}
    return [each | specs.get(ObjectRef.of(each), {}) for each in rendered]


def _render(session: Session, key: ReleaseKey, files: Mapping[str, bytes], values: Mapping[str, Any]) -> list[Manifest]:
    served = [f"{version}/{kind}" for version, kind in probed_kinds(files) if kind in session.kube.kinds(version)]
    with chart_folder(files) as chart:
        flags = [f"--api-versions={each}" for each in served]
        return session.helm.template(key.name, chart, key.namespace, *flags, values=values)
