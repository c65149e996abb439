"""The values and claims of node pools: who adds tolerations to a pool's pods, and who keeps other pods out."""

from collections.abc import Iterable, Iterator

from volchart.model.objects import ObjectRef
from volchart.profile.model import Profile
from volchart.profile.schedulers import SchedulerBase, VolcanoScheduler
from volchart.releases.components import RBAC, policy_objects
from volchart.releases.values import NodePoolValues, SquatterValues, TaintValues


def node_pool_values(profile: Profile, scheduler: SchedulerBase) -> NodePoolValues:
    pool = scheduler.node_pool
    return NodePoolValues(
        label=pool.label if pool else "",
        values=sorted(set(pool.values)) if pool else [],
        dedicated=bool(pool and pool.dedicated),
        taints=[TaintValues(**taint.model_dump()) for taint in pool.taints] if pool else [],
        selector=bool(pool and pool.selected),
        webhook=bool(pool and pool.tainted and profile.webhook_can_tolerate),
    )


def control_plane_squatters(profile: Profile) -> SquatterValues:
    """One policy covers all the profile's dedicated pools, because each extra policy slows down every pod creation."""
    names = _dedicated_names(profile, profile.all_schedulers)
    if names and profile.webhook_can_tolerate:
        # The webhook cannot tell the pods of tainted pools apart, and gives all of them this toleration.
        tainted = (each for each in profile.all_schedulers if each.node_pool and each.node_pool.tainted)
        names |= {name for each in tainted for name in profile.names_of(each)}
    if "volcano" in names:
        # A pod that names `volcano` may get the toleration before it is routed, and the webhook never removes one.
        names |= {each.name for each in profile.volcano_schedulers if profile.route_via(each) == "webhook"}
    return SquatterValues(enforce=profile.ownership.enforce, scheduler_names=sorted(names))


def scheduler_squatters(profile: Profile, scheduler: SchedulerBase) -> SquatterValues:
    ownership = profile.ownership_of(scheduler) if isinstance(scheduler, VolcanoScheduler) else profile.ownership
    names = set() if profile.has("controller") else _dedicated_names(profile, [scheduler])
    return SquatterValues(enforce=ownership.enforce, scheduler_names=sorted(names))


def _dedicated_names(profile: Profile, schedulers: Iterable[SchedulerBase]) -> set[str]:
    dedicated = (each for each in schedulers if each.node_pool and each.node_pool.dedicated)
    return {name for each in dedicated for name in profile.names_of(each)}


def pool_objects(pool: NodePoolValues, release: str) -> Iterator[ObjectRef]:
    if pool.dedicated or pool.taints or pool.selector:
        yield from policy_objects("MutatingAdmissionPolicy", f"{release}-pool")


def squatter_objects(squatters: SquatterValues, release: str) -> Iterator[ObjectRef]:
    if squatters.scheduler_names:
        yield from (ObjectRef(RBAC, kind, "", f"{release}-dedicated") for kind in ("ClusterRole", "ClusterRoleBinding"))
        if squatters.enforce != "none":
            yield from policy_objects("ValidatingAdmissionPolicy", f"{release}-squatters")
