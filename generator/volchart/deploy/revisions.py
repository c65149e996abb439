"""The revisions of a profile's releases."""

from dataclasses import dataclass
from datetime import UTC, datetime

from volchart.errors import VolchartError, suggest
from volchart.kube.client import Kube
from volchart.live.helm_releases import load_record, loaded, read_inventory
from volchart.model.helm_records import Record
from volchart.model.helm_releases import Inventory, LiveRelease, of_profile
from volchart.model.labels import ROLLBACK_LABEL
from volchart.model.owners import profile_of


@dataclass(frozen=True)
class Revision:
    release: str
    namespace: str
    revision: int
    status: str
    updated: str
    version: str
    app_version: str
    description: str


def history(kube: Kube, profile: str, release: str | None = None) -> list[LiveRelease]:
    """Return the releases in install order, with the content of all their revisions."""
    inventory = read_inventory(kube)
    chosen = [_find(inventory, profile, release)] if release else of_profile(inventory, profile)
    return list(loaded(kube, chosen, every_revision=True).values())


def revision_of(record: Record) -> Revision:
    about = record.chart_metadata
    made = datetime.fromisoformat(record.info.get("last_deployed") or record.secret["metadata"]["creationTimestamp"])
    return Revision(
        record.name,
        record.namespace,
        record.revision,
        record.status,
        made.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        about.get("version", ""),
        about.get("appVersion", ""),
        " ".join(record.info.get("description", "").split()),
    )


def rollback_record(kube: Kube, inventory: Inventory, profile: str, release: str, revision: int | None) -> Record:
    """Find the revision to roll back to. The default is the last earlier one that was installed successfully."""
    live = _find(inventory, profile, release)
    successful = {each.revision: each for each in live.records if each.came_up}
    if revision is None and live.begun_by_volchart and live.latest.revision not in successful:
        revision = int(live.latest.labels.get(ROLLBACK_LABEL, 0)) or None  # resume an interrupted rollback
    if revision is None:
        revision = max((number for number in successful if number < live.latest.revision), default=None)
        if revision is None:
            raise VolchartError(f"{release} has no earlier revision to go back to", "change the profile and apply it")
    if revision not in successful:
        state = (
            "was never installed successfully"
            if any(each.revision == revision for each in live.records)
            else "does not exist"
        )
        choices = (
            f"choose one of {', '.join(map(str, successful))}" if successful else "change the profile and apply it"
        )
        raise VolchartError(f"revision {revision} of {release} {state}", choices)
    record = load_record(kube, successful[revision])
    profiles = set(map(profile_of, record.manifests))
    if profiles != {profile}:
        raise VolchartError(
            f'revision {revision} of {release} was not made from the profile "{profile}"', "choose a later one"
        )
    return record


def _find(inventory: Inventory, profile: str, release: str) -> LiveRelease:
    own = {each.key.name: each for each in of_profile(inventory, profile)}
    if release not in own:
        hint = suggest(release, own) or "check --context, or apply the profile first"
        raise VolchartError(f'the profile "{profile}" has no release "{release}" in this cluster', hint)
    return own[release]
