"""The values and claims of one agent scheduler's release."""

from dataclasses import replace

from pydantic import Field

from volchart.catalog import images
from volchart.catalog.agents import AGENT_SCHEDULER_CONFIG
from volchart.catalog.rbac import rules
from volchart.model.component_kinds import scheduler_release
from volchart.model.objects import ObjectRef
from volchart.profile.fields import SchedulerName
from volchart.profile.model import Profile
from volchart.profile.schedulers import AgentScheduler
from volchart.releases.components import component_claims, election_settings, joined, pod_settings, policy_objects
from volchart.releases.model import Claims
from volchart.releases.pools import node_pool_values, pool_objects, scheduler_squatters, squatter_objects
from volchart.releases.sharding import shard_arguments
from volchart.releases.values import (
    SQUATTERS_DESCRIPTION,
    ChartValues,
    ElectedValues,
    Map,
    MonitoredValues,
    NodePoolValues,
    SquatterValues,
)


class _Agent(ChartValues):
    scheduler_name: SchedulerName = Field(description="The schedulerName that pods use.")
    workers: int = Field(ge=1, description="How many pods the scheduler handles in parallel.")
    node_pool: NodePoolValues = Field(description="The nodes on which the scheduler places pods.")
    squatters: SquatterValues = Field(description=SQUATTERS_DESCRIPTION)
    sharding_args: list[str] = Field(description="The flags that tie the scheduler to a NodeShard.")
    config: Map = Field(description="The scheduler's config file.")


class AgentSchedulerValues(MonitoredValues, ElectedValues, _Agent):
    pass


def agent_scheduler_values(profile: Profile, scheduler: AgentScheduler) -> AgentSchedulerValues:
    version, election = profile.volcano_version, election_settings(profile, scheduler)
    election["service_monitor"]["enabled"] = False  # the program has a metrics flag, but serves no metrics
    grants = rules("agent-scheduler", version)
    return AgentSchedulerValues(
        **pod_settings(profile, scheduler, image=images.VOLCANO_AGENT_SCHEDULER, tag=f"v{version}", rules=grants),
        **election,
        profile=profile.name,
        scheduler_name=scheduler.name,
        workers=scheduler.workers,
        node_pool=_node_pool(profile, scheduler),
        squatters=scheduler_squatters(profile, scheduler),
        sharding_args=shard_arguments(scheduler),
        config=scheduler.config or AGENT_SCHEDULER_CONFIG,
    )


def _node_pool(profile: Profile, scheduler: AgentScheduler) -> NodePoolValues:
    """Only a node selector keeps this engine's pods in the pool. One policy adds it, and another requires it."""
    pool = node_pool_values(profile, scheduler)
    needs_no_policy = pool.webhook or not (pool.dedicated or pool.taints)
    return pool.model_copy(update={"selector": True, "webhook": needs_no_policy}) if pool.label else pool


def agent_scheduler_claims(values: AgentSchedulerValues, namespace: str) -> Claims:
    release = scheduler_release(values.scheduler_name)
    name = values.fullname_override or release
    common = component_claims(values, namespace, name, release, service="")
    guarded = values.node_pool.label and values.squatters.enforce != "none"
    objects = (
        ObjectRef("", "ConfigMap", namespace, f"{name}-configmap"),
        *pool_objects(values.node_pool, release),
        *(policy_objects("ValidatingAdmissionPolicy", f"{release}-pool-selector") if guarded else ()),
        *squatter_objects(values.squatters, release),
    )
    without_service = replace(common, objects=tuple(ref for ref in common.objects if ref.kind != "Service"))
    return joined([without_service, Claims(objects, scheduler_names=(values.scheduler_name,))])
