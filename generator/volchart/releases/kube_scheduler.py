"""The values and claims of one secondary kube-scheduler's release."""

from volchart.catalog import images
from volchart.model.component_kinds import scheduler_release
from volchart.model.objects import ObjectRef
from volchart.profile.model import Profile
from volchart.profile.schedulers import KubeScheduler
from volchart.releases.components import (
    RBAC,
    component_claims,
    election_settings,
    joined,
    pod_settings,
)
from volchart.releases.model import Claims
from volchart.releases.pools import node_pool_values, pool_objects, scheduler_squatters, squatter_objects
from volchart.releases.values import KubeSchedulerValues


def kube_scheduler_version(scheduler: KubeScheduler) -> str:
    """The version that the profile gives, or else its image's tag."""
    tag = (scheduler.image or "").partition("@")[0].rpartition("/")[2].partition(":")[2]
    return scheduler.version or tag.removeprefix("v") or "unknown"


def kube_scheduler_values(profile: Profile, scheduler: KubeScheduler) -> KubeSchedulerValues:
    tag = f"v{kube_scheduler_version(scheduler)}".replace("+", "_")
    return KubeSchedulerValues(
        **pod_settings(profile, scheduler, image=images.KUBE_SCHEDULER, tag=tag, rules=[]),
        **election_settings(profile, scheduler),
        profile=profile.name,
        scheduler_name=scheduler.name,
        node_pool=node_pool_values(profile, scheduler),
        squatters=scheduler_squatters(profile, scheduler),
        plugins={point: plugins.model_dump(exclude_unset=True) for point, plugins in scheduler.plugins.items()},
        plugin_config=[config.model_dump() for config in scheduler.plugin_config],
        authentication_lookup=scheduler.authentication_lookup,
    )


def kube_scheduler_claims(values: KubeSchedulerValues, namespace: str) -> Claims:
    release = scheduler_release(values.scheduler_name)
    name = values.fullname_override or release
    reader = ObjectRef(RBAC, "RoleBinding", "kube-system", f"{name}-authentication-reader")
    objects = (
        ObjectRef("", "ConfigMap", namespace, f"{name}-configmap"),
        ObjectRef(RBAC, "ClusterRoleBinding", "", f"{name}-kube-scheduler"),
        ObjectRef(RBAC, "ClusterRoleBinding", "", f"{name}-volume-scheduler"),
        *([reader] if values.authentication_lookup else []),
        *pool_objects(values.node_pool, release),
        *squatter_objects(values.squatters, release),
    )
    own = Claims(objects, scheduler_names=(values.scheduler_name,))
    return joined([component_claims(values, namespace, name, release, f"{name}-service"), own])
