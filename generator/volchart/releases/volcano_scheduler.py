"""The values and claims of one Volcano scheduler's release."""

from collections.abc import Iterator

from volchart.catalog import images
from volchart.catalog.flags import flags
from volchart.catalog.rbac import rules
from volchart.model.component_kinds import scheduler_release
from volchart.model.objects import ObjectRef
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.schedulers import plugins_of
from volchart.profile.model import Profile
from volchart.profile.queues import allowed_namespaces, ancestors, declared_state
from volchart.profile.scheduler_config import scheduler_config
from volchart.profile.schedulers import VolcanoScheduler
from volchart.releases.components import (
    component_claims,
    election_settings,
    image_reference,
    joined,
    pod_settings,
    policy_objects,
)
from volchart.releases.model import Claims
from volchart.releases.pools import node_pool_values, pool_objects, scheduler_squatters, squatter_objects
from volchart.releases.sharding import shard_arguments
from volchart.releases.teams import team_objects, team_values
from volchart.releases.values import (
    OwnershipValues,
    PodGroupControllerValues,
    QueueValues,
    RouteValues,
    ViewProxyValues,
    VolcanoSchedulerValues,
)

# Without this flag, the scheduler silently replaces an invalid config with its default, whose quotas leak.
_NO_FALLBACK = "disable-default-scheduler-config"


def volcano_scheduler_values(profile: Profile, scheduler: VolcanoScheduler) -> VolcanoSchedulerValues:
    version, config, ownership = profile.volcano_version, scheduler_config(scheduler), profile.ownership_of(scheduler)
    grants = rules("scheduler", version) + (
        rules("deviceshare", version) if "deviceshare" in plugins_of(config) else []
    )
    primary = profile.owner_of(DEFAULT_QUEUE)
    proxy, registry = scheduler.view_proxy, profile.setting("image_registry", scheduler)
    return VolcanoSchedulerValues(
        **pod_settings(profile, scheduler, image=images.VOLCANO_SCHEDULER, tag=f"v{version}", rules=grants),
        **election_settings(profile, scheduler),
        profile=profile.name,
        scheduler_name=scheduler.name,
        aliases=scheduler.aliases,
        primary=scheduler.name == profile.primary_name,
        node_pool=node_pool_values(profile, scheduler),
        queues=_queues(profile, scheduler),
        teams=team_values(profile, scheduler),
        squatters=scheduler_squatters(profile, scheduler),
        ownership=OwnershipValues(
            enforce=ownership.enforce,
            view=ownership.view,
            dispatch=ownership.dispatch,
            # With dispatch by queue, another scheduler may take this name later, and this release must not change then.
            shared_name=scheduler is not primary and (ownership.dispatch == "queue" or profile.shares_name(scheduler)),
            primary_names=profile.names_of(primary) if primary else [],
            namespace_queues=profile.namespaces_name_queues,
            primary_enforces=primary is not None
            and primary is not scheduler
            and profile.ownership_of(primary).enforce != "none",
        ),
        route=RouteValues(
            namespaces=sorted(set(scheduler.route.namespaces)) if scheduler.route else [],
            via=profile.route_via(scheduler) or "policy",
        ),
        ignored_provisioners=profile.ignored_provisioners_of(scheduler),
        config=config,
        version_args=[f"--{_NO_FALLBACK}=true"] * (_NO_FALLBACK in flags("scheduler", version))
        + shard_arguments(scheduler),
        view_proxy=ViewProxyValues(
            image=image_reference(proxy.image or images.VIEW_PROXY, images.VIEW_PROXY_TAG, registry),
            resources=proxy.resources,
            run_copy=proxy.run_copy,
        ),
        pod_group_controller=_pod_group_controller(profile, scheduler),
    )


def _queues(profile: Profile, scheduler: VolcanoScheduler) -> list[QueueValues]:
    teams = {queue.name: team.name for team in profile.teams_of(scheduler) for queue in team.queues}
    by_name = {queue.name: queue for queue in scheduler.queues}
    queues = [
        QueueValues(
            name=queue.name,
            depth=len(ancestors(queue, by_name)),
            namespaces=allowed_namespaces(queue, by_name),
            state=declared_state(queue, by_name),
            team=teams.get(queue.name, ""),
            labels=queue.labels,
            annotations=queue.annotations,
            spec=queue.spec(),
        )
        for queue in by_name.values()
    ]
    return sorted(queues, key=lambda queue: (queue.depth, queue.name))


def _pod_group_controller(profile: Profile, scheduler: VolcanoScheduler) -> PodGroupControllerValues:
    own, version = scheduler.pod_group_controller, profile.volcano_version
    enabled = profile.type == "scheduler-only" and own.enabled
    # It inherits the scheduler's pod settings, except those that belong to the scheduler program itself.
    placed_like = scheduler.model_copy()
    placed_like.model_fields_set.difference_update(("resources", "env", "extra_volumes", "extra_volume_mounts"))
    layers = (own, placed_like) if enabled else (own,)
    grants = rules("podgroup-controller", version)
    return PodGroupControllerValues(
        **pod_settings(profile, *layers, image=images.VOLCANO_CONTROLLER, tag=f"v{version}", rules=grants),
        **election_settings(profile, *layers),
        enabled=enabled,
    )


def volcano_scheduler_claims(values: VolcanoSchedulerValues, namespace: str) -> Claims:
    release = scheduler_release(values.scheduler_name)
    name, private = values.fullname_override or release, values.ownership.view == "private"
    objects = [ObjectRef("", "ConfigMap", namespace, f"{name}-configmap")]
    if private:
        objects.append(ObjectRef("", "ConfigMap", namespace, f"{name}-view"))
    objects += [ObjectRef("scheduling.volcano.sh", "Queue", "", queue.name) for queue in values.queues]
    objects += [ref for kind, suffix in _policies(values) for ref in policy_objects(kind, f"{release}-{suffix}")]
    objects += [*pool_objects(values.node_pool, release), *squatter_objects(values.squatters, release)]
    objects += _closed_and_former_queue_objects(values, release)
    objects += team_objects(values.teams, release, namespace)
    dispatched = ["volcano"] if values.ownership.dispatch == "queue" else []
    claims = [
        component_claims(values, namespace, name, release, f"{name}-service"),
        Claims(
            objects=tuple(objects),
            scheduler_names=tuple(dict.fromkeys([values.scheduler_name, *values.aliases, *dispatched])),
            queues=tuple(queue.name for queue in values.queues),
            images=(values.view_proxy.image,) if private else (),
        ),
    ]
    if (controller := values.pod_group_controller).enabled:
        app = f"{release}-podgroups"
        name = controller.fullname_override or app
        claims.append(component_claims(controller, namespace, name, app, name))
    return joined(claims)


def _policies(values: VolcanoSchedulerValues) -> list[tuple[str, str]]:
    suffixes = ["ownership", "advice"] if values.ownership.enforce != "none" else []
    if suffixes and not values.primary and values.queues:
        suffixes.append("child-queues")
    if suffixes and values.teams:
        suffixes.append("teams")
    mutating = ["route"] if values.route.namespaces and values.route.via == "policy" else []
    if values.teams:
        mutating.append("placement")
    return [
        *(("ValidatingAdmissionPolicy", suffix) for suffix in suffixes),
        *(("MutatingAdmissionPolicy", suffix) for suffix in mutating),
    ]


def _closed_and_former_queue_objects(values: VolcanoSchedulerValues, release: str) -> Iterator[ObjectRef]:
    if any(queue.state.endswith("closed") for queue in values.queues):
        yield from policy_objects("ValidatingAdmissionPolicy", f"{release}-closed-queues")
    if values.ownership.enforce != "none":
        policy, binding = policy_objects("ValidatingAdmissionPolicy", f"{release}-former-queues")
        yield from (policy, binding)
        if not values.ownership.primary_enforces:
            yield binding._replace(name=f"{binding.name}-released")
