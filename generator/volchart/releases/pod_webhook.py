"""What Volcano's pod webhook does for routes and tainted pools, and which pods reach it.

The webhook chooses a resource group by namespace or annotation, and never by scheduler name. So a CEL condition selects
the pods, and a final group gives each pod the tolerations of every tainted pool. The extra tolerations do no harm,
because a scheduler sees only its own nodes.
"""

import json
from collections.abc import Iterable, Iterator

from volchart.catalog.webhooks import POD_MUTATION
from volchart.model.labels import QUEUE_ANNOTATION, QUEUE_LABEL
from volchart.model.queues import DEFAULT_QUEUE
from volchart.profile.model import Profile
from volchart.profile.schedulers import NodePool, SchedulerBase, VolcanoScheduler
from volchart.releases.values import Map, Strings

_QUEUE_ANNOTATIONS = (QUEUE_ANNOTATION, QUEUE_LABEL)
# This matches every pod, because the webhook reads a missing annotation as empty. A group without `object` would miss
# pods that name a resource group.
_EVERY_POD = {"key": "annotation", "value": ['volchart.io/never-set: ""']}


def is_needed(profile: Profile) -> bool:
    return bool(_routers(profile) or _tainted(profile))


def resource_groups(profile: Profile) -> list[Map]:
    """Volcano applies only the first group that matches a pod. So routes come first, and each group has tolerations."""
    tainted = _tainted(profile)
    own_pools = {each.name: [pool] for each, pool in tainted}
    groups = [
        {
            "resourceGroup": f"route-{scheduler.name}",
            "object": {"key": "namespace", "value": namespaces},
            "schedulerName": scheduler.name,
            **_settings(own_pools.get(scheduler.name, []), known=True),
        }
        for scheduler, namespaces in _routers(profile)
    ]
    if tainted:
        pools = [pool for _, pool in tainted]
        known = len(tainted) == 1 and profile.has_own_names(tainted[0][0])
        groups += () if known else _queue_groups(profile, _settings(pools, known=False))
        groups.append({"resourceGroup": "tainted-pools", "object": _EVERY_POD, **_settings(pools, known=known)})
    return groups


def _queue_groups(profile: Profile, tolerations: Map) -> Iterator[Map]:
    """Choose a pod's pool by its queue. Teams' queues are left out, so that adding a team never restarts admission."""
    of_teams = {queue.name for team in profile.teams for queue in team.queues}
    for scheduler, pool in _tainted(profile):
        queues = scheduler.queues if pool.selected and isinstance(scheduler, VolcanoScheduler) else []
        for name in sorted({queue.name for queue in queues} - of_teams - {DEFAULT_QUEUE}):
            match = {"key": "annotation", "value": [f'{key}: "{name}"' for key in _QUEUE_ANNOTATIONS]}
            yield {"resourceGroup": f"queue-{name}", "object": match, **tolerations, **_selector(pool)}


def _settings(pools: list[NodePool], *, known: bool) -> Map:
    if not pools:
        return {}
    return {"tolerations": _tolerations(pools), **(_selector(pools[0]) if known and pools[0].selected else {})}


def _tolerations(pools: Iterable[NodePool]) -> list[Strings]:
    return [taint.toleration() for taint in dict.fromkeys(taint for pool in pools for taint in pool.all_taints)]


def _selector(pool: NodePool) -> Map:
    values = sorted(set(pool.values))
    if len(values) == 1:
        return {"labels": {pool.label: values[0]}}
    term = {"matchExpressions": [{"key": pool.label, "operator": "In", "values": values}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {"affinity": json.dumps({"nodeAffinity": required})}


def pods_to_mutate(profile: Profile, managed: str) -> tuple[str, list[str]]:
    """A CEL condition, and the namespaces to which the webhook can be limited."""
    targets = dict(sorted((each, scheduler.name) for scheduler, places in _routers(profile) for each in places))
    target = f"{json.dumps(targets)}[request.namespace]"
    # An operator's webhook may set `volcano` after this one has run. The API server calls a webhook again only if it
    # called it the first time, so the condition must also match pods that have no such name yet.
    routed = (
        'object.spec.schedulerName == "volcano" || '
        '(has(object.metadata.annotations) && "scheduling.k8s.io/group-name" in object.metadata.annotations && '
        f'object.spec.schedulerName in ["default-scheduler", {target}])'
    )
    if tainted := _tainted(profile):
        elsewhere = _lacks_toleration(profile, tainted)
        # In a routed namespace the route's group matches first, and would take over another scheduler's pod.
        names = {each.name: profile.names_of(each) for each, _ in _routers(profile)}
        routed += f" || object.spec.schedulerName in {json.dumps(names)}[{target}] && {elsewhere}"
    elif POD_MUTATION in (profile.admission.webhooks or []):
        # A user's own resource groups exist to give a scheduler to pods that name none.
        elsewhere = "true" if profile.admission.config.get("resourceGroups") else managed
    else:
        return routed, list(targets)
    return (
        f"request.namespace in {json.dumps(list(targets))} ? ({routed}) : {elsewhere}" if targets else elsewhere
    ), []


def _lacks_toleration(profile: Profile, tainted: list[tuple[SchedulerBase, NodePool]]) -> str:
    """The webhook appends tolerations on every call, so a pod that already has them must not be sent to it."""
    pools: dict[str, list[NodePool]] = {}
    for scheduler, pool in tainted:
        for name in profile.names_of(scheduler):
            pools.setdefault(name, []).append(pool)
    wanted = json.dumps({name: _tolerations(each) for name, each in pools.items()})
    return (
        f"{wanted}[?object.spec.schedulerName].orValue([]).exists(wanted, "
        '!object.spec.?tolerations.orValue([]).exists(held, ["key", "operator", "value", "effect"].all(field, '
        'held[?field].orValue("") == wanted[?field].orValue(""))))'
    )


def _routers(profile: Profile) -> list[tuple[VolcanoScheduler, list[str]]]:
    return [
        (scheduler, sorted(set(scheduler.route.namespaces)))
        for scheduler in sorted(profile.volcano_schedulers, key=lambda each: each.name)
        if scheduler.route and profile.route_via(scheduler) == "webhook"
    ]


def _tainted(profile: Profile) -> list[tuple[SchedulerBase, NodePool]]:
    schedulers = sorted(profile.all_schedulers, key=lambda each: each.name) if profile.webhook_can_tolerate else []
    return [(each, each.node_pool) for each in schedulers if each.node_pool and each.node_pool.tainted]
