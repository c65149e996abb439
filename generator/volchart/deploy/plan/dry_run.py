"""Sends the planned writes as dry runs. Helm's own dry run does not validate objects against the live ones."""

from volchart.checks.api_server import immutable_changes
from volchart.checks.remedies import without_kube_system
from volchart.checks.rules import Rule
from volchart.deploy.plan.field_diff import changes
from volchart.deploy.plan.like_policies import without_like_policies
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import ForbiddenError, KubeError, UnauthorizedError, UnreachableError
from volchart.model.changes import ObjectChange
from volchart.model.objects import ObjectRef, is_queue, with_metadata
from volchart.model.state import PlannedState

_STAND_IN_NAMESPACE = "default"


def dry_run(kube: Kube, state: PlannedState) -> tuple[frozenset[ObjectRef], list[Finding]]:
    """Return the objects that an update would not change, and a finding for each write that is refused.

    An update changes nothing if, for example, a webhook rewrites the image again.
    Queues are skipped, because their CRD, parents and webhook may all change earlier in the same run.
    New policies that are alike share one dry run.
    """
    seen, reported = state.before, {finding.subject for finding in immutable_changes(state)}

    def attempt(change: ObjectChange) -> Manifest | Finding | None:
        manifest, ref = change.manifest, change.ref
        namespace_is_new = bool(ref.namespace) and ref.namespace not in seen.namespaces
        if namespace_is_new:
            manifest = with_metadata(manifest, namespace=_STAND_IN_NAMESPACE)
        try:
            if change.action == "create":
                return kube.create(manifest, dry_run=True, metadata_only=True)
            return kube.replace(manifest, dry_run=True)
        except (UnreachableError, UnauthorizedError):
            raise
        except ForbiddenError:
            return None  # reported with the other missing rights
        except KubeError as error:
            # The policies and quotas of the stand-in namespace do not count.
            final = f'"{ref.name}" is invalid' in error.reason if namespace_is_new else error.status in (400, 403, 422)
            hint = without_kube_system(ref.namespace, ref.kind)
            return Rule.REFUSED.finding(f"the cluster would refuse {ref}: {error.reason}", hint) if final else None

    writes = without_like_policies(
        change
        for change in state.change.objects("create", "update")
        if not is_queue(change.ref) and change.ref not in seen.unserved and str(change.ref) not in reported
    )
    answers = list(zip(writes, in_parallel(attempt, writes), strict=True))
    settled = frozenset(
        change.ref
        for change, answer in answers
        if change.action == "update" and isinstance(answer, dict) and not changes(seen.objects[change.ref], answer)
    )
    return settled, [answer for _, answer in answers if isinstance(answer, Finding)]
