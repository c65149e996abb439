"""Queues that have no valid owner, or that are too large for their scheduler's pool."""

from collections.abc import Iterator

from volchart.catalog.versions import SINCE_1_14
from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model import kinds
from volchart.model.labels import SCHEDULER_LABEL, SECONDARY_LABEL
from volchart.model.queues import DEFAULT_QUEUE, ROOT_QUEUE, Queue
from volchart.model.resources import Amounts, largest, measure, total
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState


@check(ClusterState)
def queue_owners(state: ClusterState) -> Iterator[Finding]:
    any_profile = any(each.profile for each in state.volcano_schedulers)
    for queue in (each for each in state.queues.values() if state.volcano_schedulers and each.name != ROOT_QUEUE):
        parent = state.queues.get(queue.parent) if queue.parent != ROOT_QUEUE else None
        split_from_parent = parent is not None and parent.view != queue.view
        if split_from_parent:
            message = f'would have another scheduler than its parent "{queue.parent}", which can crash a private one'
        elif not state.knows_all_components or queue.scheduler in state.by_name:
            continue
        elif queue.scheduler:
            message = f'belongs to the scheduler "{queue.scheduler}", which does not run in this cluster'
        elif any_profile and not state.primary and queue.name != DEFAULT_QUEUE:
            message = "is declared by no scheduler, and there is no primary to serve it"
        else:
            continue
        remedy = _new_owner_remedy(queue, state)
        if split_from_parent and queue.profile:
            remedy = Remedy("declare it on the same scheduler", (), queue.profile, (*queue.section, "parent"))
        fields = {"blocking": split_from_parent, "factors": frozenset({queue.parent} if split_from_parent else ())}
        yield Rule.QUEUE_WITHOUT_OWNER.about(
            f"Queue {queue.name}", f'the queue "{queue.name}" {message}', remedy, **fields
        )


def _new_owner_remedy(queue: Queue, state: ClusterState) -> Remedy:
    candidate = state.by_name.get(state.owner_of(queue.parent) or state.primary) or state.volcano_schedulers[0]
    secondary = f"{SECONDARY_LABEL}-" if candidate.primary else f"{SECONDARY_LABEL}=true"
    owner = f"{SCHEDULER_LABEL}={candidate.scheduler_name}"
    hint = f'declare it under a scheduler in a profile, delete it, or hand it to "{candidate.scheduler_name}"'
    return Remedy(hint, (kubectl("label", kinds.QUEUE.resource, queue.name, owner, secondary, "--overwrite"),))


@check(ClusterState)
def no_headroom(state: ClusterState) -> Iterator[Finding]:
    """Up to 1.13, top-level queues that outgrow the pool stop a hierarchical scheduler altogether."""
    for scheduler in state.volcano_schedulers:
        name, version = scheduler.scheduler_name, scheduler.version
        pool = [node.allocatable for node in state.pool_of(scheduler)]
        if not pool or not scheduler.hierarchical or version is None or SINCE_1_14.has(version):
            continue
        whole, biggest = total(pool), largest(*pool)
        for key, claimant, claims in _top_level_claims(state, scheduler):
            for resource, claim in claims.items():
                if claim > whole.get(resource, 0) - biggest.get(resource, 0):
                    message = (
                        f'{claimant} {measure(resource, claim)}, which the pool of "{name}" lacks '
                        f"if one node fails; Volcano {version} then schedules nothing"
                    )
                    remedy = in_profile(scheduler, f"lower `{key}`, or use Volcano 1.14.2 or later", "queues")
                    yield Rule.NO_HEADROOM.about(f"scheduler {name}", message, remedy)


def _top_level_claims(state: ClusterState, scheduler: Scheduler) -> Iterator[tuple[str, str, Amounts]]:
    """The amounts that Volcano compares with the pool: each `capability`, and the sum of `deserved`."""
    seen = (each for each in state.queues.values() if scheduler.sees(each))
    top = [each for each in seen if each.name != ROOT_QUEUE and each.parent == ROOT_QUEUE]
    yield from (("capability", f'the queue "{each.name}" may use', each.capability) for each in top)
    yield "deserved", "the top-level queues together deserve", total(each.deserved for each in top)
