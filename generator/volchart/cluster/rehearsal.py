"""Sends each planned write as a dry run. Helm's own dry run validates no object against the live one."""

from collections.abc import Collection
from typing import NamedTuple

from volchart.cluster.diff import changes
from volchart.cluster.marks import is_queue
from volchart.cluster.outcome import Outcome
from volchart.cluster.plan import Concern, ObjectChange, Obstacle
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import ForbiddenError, KubeError, UnauthorizedError, UnreachableError
from volchart.releases.model import ObjectRef

_STAND_IN_NAMESPACE = "default"


class Rehearsal(NamedTuple):
    settled: frozenset[ObjectRef]  # writing these changes nothing, as when a webhook rewrites their images
    refusals: list[Concern]


def rehearse(kube: Kube, outcome: Outcome, skip: Collection[ObjectRef]) -> Rehearsal:
    """Not Queues, whose CRD, parents and webhook may all change earlier in the same run."""
    seen = outcome.seen

    def attempt(change: ObjectChange) -> Manifest | Concern | None:
        manifest, ref = change.manifest, change.ref
        homeless = bool(ref.namespace) and ref.namespace not in seen.namespaces
        if homeless:
            manifest = manifest | {"metadata": manifest["metadata"] | {"namespace": _STAND_IN_NAMESPACE}}
        try:
            return (kube.create if change.action == "create" else kube.replace)(manifest, dry_run=True)
        except (UnreachableError, UnauthorizedError):
            raise
        except ForbiddenError:
            return None  # reported with the other missing rights
        except KubeError as error:
            # What another namespace's policies or quotas say does not count.
            final = f'"{ref.name}" is invalid' in error.reason if homeless else error.status in (400, 403, 422)
            return Obstacle("refused", f"the cluster would refuse {ref}: {error.reason[:600]}") if final else None

    writes = [
        change
        for _, change in outcome.changes("create", "update")
        if not is_queue(change.ref) and change.ref not in seen.unserved and change.ref not in skip
    ]
    answers = list(zip(writes, in_parallel(attempt, writes), strict=True))
    settled = frozenset(
        change.ref
        for change, answer in answers
        if change.action == "update" and isinstance(answer, dict) and not changes(seen.objects[change.ref], answer)
    )
    return Rehearsal(settled, [answer for _, answer in answers if isinstance(answer, Concern)])
