"""Deleting the test jobs and pods of this run, or of an earlier run that was killed."""

import time

from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube
from volchart.model import kinds
from volchart.model.fields import list_at
from volchart.model.objects import name_of, namespace_of, title_of, uid_of
from volchart.verify.manifests import LABEL, PREFIX
from volchart.wording import listed

_POLL_SECONDS = 0.5
_TIMEOUT_SECONDS = 30


def leftovers(kube: Kube) -> list[Manifest]:
    """The test jobs, and then the test pods. An object counts only if it has both the label and the name prefix."""
    labelled = (
        each for kind in (kinds.VOLCANO_JOB, kinds.POD) for each in kube.list(kind, labels=LABEL, metadata_only=True)
    )
    return [each for each in labelled if name_of(each).startswith(PREFIX)]


def clean_up(kube: Kube) -> None:
    """Deletes until two lookups in a row find nothing, because a controller may still create a pod or a PodGroup."""
    deadline, was_clean = time.monotonic() + _TIMEOUT_SECONDS, False
    owners: dict[str, str] = {}  # each UID's namespace
    while True:
        found = leftovers(kube)
        owners |= {uid_of(each): namespace_of(each) for each in found}
        # The garbage collector would delete these too, but perhaps only after this run has ended.
        groups = (
            each for name in set(owners.values()) for each in kube.list(kinds.POD_GROUP, name, metadata_only=True)
        )
        found += [
            each
            for each in groups
            if any(owner["uid"] in owners for owner in list_at(each, "metadata", "ownerReferences"))
        ]
        if was_clean and not found:
            return
        if found and time.monotonic() > deadline:
            raise VolchartError(
                f"{listed(map(title_of, found))} did not go", "see their finalizers; the next `verify` tries again"
            )
        for each in found:
            kube.delete(kube.served(each), name_of(each), namespace_of(each))
        was_clean = not found
        time.sleep(_POLL_SECONDS)
