"""Rendering what each release should become."""

import json
from collections.abc import Mapping
from typing import Any

from volchart.charts.chart import chart_files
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
from volchart.model.owners import ReleaseKey
from volchart.releases.model import Release

# These files are either compared as parsed data, or have no effect on any object.
_DESCRIPTIVE_FILES = frozenset({"Chart.yaml", "values.yaml", "values.schema.json", "README.md", ".helmignore"})


def profile_targets(session: Session, releases: tuple[Release, ...], inventory: Inventory) -> list[Target]:
    """Helm renders only the charts that differ from the one in the release's record."""

    def target(release: Release) -> Target:
        key, files = ReleaseKey(release.namespace, release.name), chart_files(release)
        live = inventory.get(key)
        if live and _made_from(live, release, files):
            manifests = live.latest.manifests
        else:
            manifests = _render(session, key, files, {})
        return Target(key, release.version, files, manifests)

    return in_parallel(target, releases)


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


def _render(session: Session, key: ReleaseKey, files: Mapping[str, bytes], values: Mapping[str, Any]) -> list[Manifest]:
    served = [f"{version}/{kind}" for version, kind in probed_kinds(files) if kind in session.kube.kinds(version)]
    with chart_folder(files) as chart:
        flags = [f"--api-versions={each}" for each in served]
        return session.helm.template(key.name, chart, key.namespace, *flags, values=values)
