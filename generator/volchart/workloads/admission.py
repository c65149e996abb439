"""The ownership policies' verdict on a workload, worked out without an API server."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from volchart.files.manifests import Manifest
from volchart.profile.schedulers import Enforcement
from volchart.workloads.fields import list_at, text_at
from volchart.workloads.kinds import KINDS, kind_of
from volchart.workloads.layout import Layout
from volchart.workloads.model import DEFAULT_SCHEDULER, title_of
from volchart.workloads.roles import controller_of
from volchart.workloads.rules import Rule

POLICED_KINDS = tuple(kind for kind in KINDS if kind.policed)

# Those of a Pod or PodGroup, a Volcano Job, a SparkApplication and a RayJob. Other jobs have conditions.
_STATE_FIELDS = (("phase",), ("state", "phase"), ("applicationState", "state"), ("jobDeploymentStatus",))
_FINISHED = ("Succeeded", "Failed", "Complete", "Completed", "Terminated", "Aborted")


class Breach(NamedTuple):
    rule: Rule
    policy: str  # the scheduler whose policy objects
    message: str


class Offence(NamedTuple):
    workload: str  # as in `Deployment data/web`
    rule: Rule
    scheduler: str  # whose policy objects
    enforce: Enforcement  # `deny` or `warn`
    message: str


def breaches(layout: Layout, scheduler: str, queue: str, namespace: str) -> Iterator[Breach]:
    """What is against the rules of ownership, whether or not they are enforced. An empty argument is unknown."""
    if not queue or scheduler == DEFAULT_SCHEDULER:
        return
    owner = layout.owner_of(queue)
    if scheduler and owner and owner != scheduler:
        yield Breach(Rule.FOREIGN_QUEUE, owner, f'queue "{queue}" belongs to scheduler "{owner}", not "{scheduler}"')
    facts = layout.schedulers.get(scheduler)
    if facts and not facts.primary and scheduler in layout.owned and owner != scheduler:
        message = f'scheduler "{scheduler}" takes work only in its own queues, and "{queue}" is not one of them'
        yield Breach(Rule.FOREIGN_QUEUE, scheduler, message)
    target = layout.queues.get(queue)
    closed = target and namespace and target.namespaces and namespace not in target.namespaces
    if target and closed and (owner or scheduler in ("", target.owner)):
        message = f'namespace "{namespace}" may not submit to queue "{queue}"'
        yield Breach(Rule.NAMESPACE_NOT_ALLOWED, target.owner, message)


def offences(manifest: Manifest, layout: Layout) -> list[Offence]:
    """What the policies would deny or warn about if this object were created now."""
    kind = kind_of(manifest)
    if not kind or not kind.policed:
        return []
    workload = kind.read(manifest)
    namespace = workload.namespace
    found = (
        Offence(title_of(manifest), breach.rule, breach.policy, policy.enforce, breach.message)
        for role in workload.roles
        for breach in breaches(
            layout, layout.scheduler_for(role, namespace), layout.queue_for(role, namespace), namespace
        )
        if (policy := layout.schedulers.get(breach.policy)) and policy.enforce != "none"
    )
    return list(dict.fromkeys(found))


def live_offences(manifests: Iterable[Manifest], layout: Layout) -> Iterator[Offence]:
    """The offences among live objects of `POLICED_KINDS`, each under the object that a person has to mend."""
    for manifest in manifests:
        if not is_finished(manifest) and not _has_policed_owner(manifest):
            yield from offences(manifest, layout)


def _has_policed_owner(manifest: Manifest) -> bool:
    owner = kind_of(controller_of(manifest))
    return bool(owner and owner.policed)


def is_finished(manifest: Manifest) -> bool:
    states = [text_at(manifest, "status", *path).capitalize() for path in _STATE_FIELDS]
    conditions = list_at(manifest, "status", "conditions")
    states += [text_at(each, "type") for each in conditions if text_at(each, "status") == "True"]
    return any(state in _FINISHED for state in states)
