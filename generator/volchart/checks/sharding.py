"""Schedulers and the shards of nodes that they use."""

from collections.abc import Iterator

from volchart.catalog.agents import BUILT_IN_SHARDS, SHARD_NAME_FLAG, SHARDING_CONTROLLER
from volchart.checks.components import are_copies, settled_first
from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl_on
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.components import Component
from volchart.model.labels import SHARDS_ANNOTATION
from volchart.model.objects import list_annotation
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState
from volchart.wording import quoted


def _sharded(state: ClusterState) -> list[Scheduler]:
    return settled_first(state, [each for each in state.schedulers if each.sharding])


def _change(scheduler: Scheduler, in_a_profile: str, in_flags: str) -> Remedy:
    if scheduler.profile:
        return in_profile(scheduler, in_a_profile, "sharding")
    return Remedy(in_flags, (kubectl_on(scheduler, "edit"),))


@check(ClusterState)
def shared_shards(state: ClusterState) -> Iterator[Finding]:
    firsts: dict[str, Scheduler] = {}
    for scheduler in _sharded(state):
        if not are_copies(first := firsts.setdefault(scheduler.shard, scheduler), scheduler):
            message = (
                f'the shard "{scheduler.shard}" is claimed by "{scheduler.scheduler_name}", and already by {first}; '
                "each would overwrite the other's record of the nodes in use"
            )
            remedy = _change(scheduler, "give it another `sharding.name`", f"give it another --{SHARD_NAME_FLAG}")
            # Only warn if both have Volcano's default name, which older profiles could get through `extraArgs`.
            chosen = SHARD_NAME_FLAG in scheduler.flags or SHARD_NAME_FLAG in first.flags
            yield Rule.SHARED_SHARD.about(scheduler.ref, message, remedy, blocking=chosen)


def _shards_of(controller: Component) -> list[str] | None:
    """The shards that the controller makes, or None if volchart did not write its config."""
    if names := list_annotation(controller.workload, SHARDS_ANNOTATION):
        return names
    return None if {"sharding-configmap", "scheduler-configs"} & controller.flags.keys() else list(BUILT_IN_SHARDS)


@check(ClusterState)
def missing_shards(state: ClusterState) -> Iterator[Finding]:
    if not any(each.runs_jobs for each in state.components):
        return
    maker = next((each for each in state.components if each.makes_shards), None)
    made = _shards_of(maker) if maker else []
    for scheduler in _sharded(state):
        if made is None or scheduler.shard in made:
            continue
        effect = "it binds no pod" if scheduler.sharding == "hard" else "sharding does nothing for it"
        message = f'no controller makes the shard "{scheduler.shard}" of "{scheduler.scheduler_name}", so {effect}'
        if maker:
            use = f"or use one of {quoted(made)}"
            hints = f"add it to `controller.sharding.config`, {use}", f"add it to the sharding config, {use}"
        else:
            hints = "set `controller.sharding: true`", f"add {SHARDING_CONTROLLER} to the controller's --controllers"
        remedy = in_profile(scheduler, hints[0], "sharding") if scheduler.profile else Remedy(hints[1])
        yield Rule.MISSING_SHARD.about(scheduler.ref, f"{message} unless you make that NodeShard", remedy)


@check(ClusterState)
def shards_across_pools(state: ClusterState) -> Iterator[Finding]:
    tainted = next((each for each in state.schedulers if each.pool and each.pool_taints), None)
    for scheduler in (each for each in _sharded(state) if each.sharding == "hard"):
        if scheduler.pool:
            danger = f"none of its pool {scheduler.pool_text}"
        elif tainted:
            danger = f'only the tainted nodes of "{tainted.scheduler_name}"'
        else:
            continue
        message = (
            f'shards are chosen from all nodes, so the hard shard of "{scheduler.scheduler_name}" may hold {danger}'
        )
        remedy = _change(scheduler, "use `sharding: soft`, or split nodes one way only", "use the mode soft")
        yield Rule.SHARD_ACROSS_POOLS.about(scheduler.ref, message, remedy)
