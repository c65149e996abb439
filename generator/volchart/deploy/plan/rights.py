"""Asks the API server, before any write, whether this user may do all that a plan needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from volchart.checks.remedies import without_kube_system
from volchart.checks.rules import Rule
from volchart.deploy.lock import LOCK_NAMESPACE
from volchart.deploy.plan.plan import Plan
from volchart.errors import Finding
from volchart.helm.adapter import HISTORY_LIMIT
from volchart.kube.client import Kube, in_parallel
from volchart.model import kinds
from volchart.model.changes import ReleasePlan
from volchart.model.kinds import Kind
from volchart.model.objects import is_queue
from volchart.wording import listed


class Right(NamedTuple):
    verb: str
    kind: Kind
    namespace: str = ""  # empty for the whole cluster


_LISTED = (
    kinds.SECRET,
    kinds.NAMESPACE,
    kinds.NODE,
    kinds.DEPLOYMENT,
    kinds.STATEFUL_SET,
    kinds.POD,
    kinds.QUEUE,
    kinds.POD_GROUP,
    kinds.VOLCANO_JOB,
    *kinds.WEBHOOKS,
)
READING = (
    *(Right("list", kind) for kind in _LISTED),
    *(Right("get", kind) for kind in (kinds.SECRET, kinds.CONFIG_MAP, kinds.LEASE)),
)
_VERBS = {"create": ("create",), "update": ("update", "patch"), "delete": ("delete",), "keep": ()}
_EVERYTHING = Kind("*/*", "*", "*", namespaced=False)


def rights_for(kube: Kube, plan: Plan) -> Iterator[Right]:
    if not plan.changed:
        return
    yield from (Right(verb, kinds.LEASE, LOCK_NAMESPACE) for verb in ("get", "create", "update", "delete"))
    if plan.namespaces:
        yield Right("create", kinds.NAMESPACE)
    if plan.released_queues:
        yield Right("update", kinds.QUEUE)
    if plan.commands_queues:
        yield from (Right(verb, kinds.COMMAND, LOCK_NAMESPACE) for verb in ("create", "delete"))
    for release in plan.releases:
        yield from (Right(verb, kinds.SECRET, release.namespace) for verb in _record_verbs(release))
        for change in release.objects:
            if kind := kinds.QUEUE if is_queue(change.ref) else kube.kind_of(change.manifest):
                yield from (Right(verb, kind, change.ref.namespace) for verb in _VERBS[change.action])


def _record_verbs(release: ReleasePlan) -> tuple[str, ...]:
    if release.action not in ("install", "upgrade"):
        return ("delete",) if release.action == "uninstall" else ()
    # With a full history, Helm deletes the oldest record first, and fails if it may not.
    full = release.live is not None and len(release.live.records) >= HISTORY_LIMIT
    return ("create", "update", "delete") if full else ("create", "update")


def missing_rights(kube: Kube, rights: Iterable[Right]) -> list[Finding]:
    needed = sorted(set(rights))
    if not needed or kube.can("*", _EVERYTHING):
        return []
    allowed = in_parallel(lambda right: kube.can(right.verb, right.kind, right.namespace), needed)
    lacking: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    workarounds: dict[str, str] = {}
    for right, granted in zip(needed, allowed, strict=True):
        if not granted:
            workarounds[right.namespace] = workarounds.get(right.namespace) or without_kube_system(
                right.namespace, right.kind.name
            )
            lacking[right.namespace][right.verb].append(right.kind.resource)
    return [
        Rule.MISSING_RIGHTS.finding(
            f"{f'in the namespace {namespace}' if namespace else 'across the cluster'}, you may not "
            + "; ".join(f"{verb} {listed(resources, 30)}" for verb, resources in verbs.items()),
            "; ".join(filter(None, ["ask for those rights, or use another --context", workarounds.get(namespace)])),
        )
        for namespace, verbs in sorted(lacking.items())
    ]
