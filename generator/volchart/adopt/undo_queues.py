"""Removes volchart's labels and annotations from Queues when an adoption is undone. Their specs do not change."""

from collections.abc import Iterable, Mapping

from volchart.adopt.backup import Backup
from volchart.files.manifests import Manifest
from volchart.model.labels import CHART_LABEL, RELEASED_BY, RESOURCE_POLICY
from volchart.model.objects import ObjectRef, annotations_of, labels_of, name_of, with_metadata
from volchart.model.owners import profile_of, release_of

_MARKS = ("volchart.io/", "app.kubernetes.io/", "meta.helm.sh/", "argocd.argoproj.io/", CHART_LABEL, RESOURCE_POLICY)


def marked_queues(queues: Iterable[Manifest], backup: Backup) -> tuple[str, ...]:
    """Skips the Queues of a release that was added after the adoption, because that release stays."""
    return tuple(
        name_of(queue)
        for queue in queues
        if (profile_of(queue) == backup.profile and release_of(queue) in backup.releases)
        or annotations_of(queue).get(RELEASED_BY) == backup.profile
    )


def unmarked(backup: Backup, rendered: Mapping[ObjectRef, Manifest], live: Manifest | None) -> Manifest | None:
    """Return the Queue with its labels from before the adoption, and any that others have added since."""
    if live is None:
        return None
    ref = ObjectRef.of(live)
    saved = next((each for each in backup.objects if ObjectRef.of(each) == ref), None)
    given = labels_of(rendered.get(ref)) if saved else {}
    labels = {key: value for key, value in labels_of(live).items() if not key.startswith(_MARKS) and key not in given}
    annotations = {key: value for key, value in annotations_of(live).items() if not key.startswith(_MARKS)}
    return with_metadata(live, labels=labels_of(saved) | labels, annotations=annotations_of(saved) | annotations)
