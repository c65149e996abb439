"""The cluster state that profiles describe, in the same form as a live one. A test compares it with the charts."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from volchart.catalog.agents import AGENT_SCHEDULER_CONFIG
from volchart.catalog.crds import crd_names
from volchart.catalog.versions import like_of
from volchart.errors import Location
from volchart.files.manifests import Manifest
from volchart.model.component_kinds import (
    ADMISSION,
    AGENT,
    AGENT_RELEASE,
    AGENT_SCHEDULER,
    CONTROLLER,
    KUBE_SCHEDULER,
    SCHEDULER,
    scheduler_release,
)
from volchart.model.components import VOLCANO, Component
from volchart.model.containers import parse_flags
from volchart.model.fields import list_at, text_at
from volchart.model.kinds import DAEMON_SET
from volchart.model.labels import (
    DEDICATED,
    DISPATCH_ANNOTATION,
    ENFORCE_ANNOTATION,
    INSTANCE,
    LIKE_LABEL,
    NAMESPACE_QUEUES_ANNOTATION,
    NAMESPACES_ANNOTATION,
    PROFILE_LABEL,
    RESTRICTED_LABEL,
    ROUTES_ANNOTATION,
    SCHEDULER_LABEL,
    SECONDARY_LABEL,
    SHARDS_ANNOTATION,
    STATE_ANNOTATION,
    TAINTS_ANNOTATION,
    TEAM_LABEL,
    VERSION_LABEL,
    VIEW_LABEL,
)
from volchart.model.objects import annotated, name_of
from volchart.model.queues import DEFAULT_QUEUE, Queue
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState
from volchart.model.teams import Team
from volchart.profile import pods
from volchart.profile.load import LoadedProfile
from volchart.profile.model import Profile
from volchart.profile.queues import allowed_namespaces, declared_state
from volchart.profile.scheduler_config import scheduler_config
from volchart.profile.schedulers import AgentScheduler, AnyScheduler, KubeScheduler, SchedulerBase
from volchart.releases.control_plane import ADMISSION_NAME, CONTROLLER_NAME, served_scheduler_names
from volchart.releases.sharding import shard_arguments, sharding_controller_arguments
from volchart.releases.webhooks import enabled_webhooks


def state_of(profiles: Sequence[LoadedProfile]) -> ClusterState:
    """If two components or queues have the same name, only one is kept. The collision check reports the pair."""
    components: dict[object, Component] = {}
    queues: dict[str, Queue] = {}
    for loaded in profiles:
        for component in _components(loaded):
            components.setdefault((component.section, component.kind is CONTROLLER), component)
        queues |= {queue.name: queue for queue in _queues(loaded.profile)}
    queues.setdefault(DEFAULT_QUEUE, Queue({"metadata": {"name": DEFAULT_QUEUE}}))  # schedulers create it at start-up
    return ClusterState(
        components=list(components.values()),
        queues=queues,
        teams={team.name: team for loaded in profiles for team in _teams(loaded.profile)},
        knows_all_components=any(
            each.profile.type == "full-stack" and each.profile.controller.enabled for each in profiles
        ),
        crds=next((_crds(each.profile) for each in profiles if each.profile.has("crds")), None),
    )


def with_assumed_schedulers(state: ClusterState, names: Iterable[str]) -> ClusterState:
    """Add schedulers that another profile runs. Only their names are known."""
    workload = _deployment("", "", {PROFILE_LABEL: "another", SECONDARY_LABEL: "true"})
    config = {"actions": "enqueue", "tiers": [{"plugins": [{"name": "capacity"}]}]}
    unknown = (name for name in names if name not in state.by_name)
    assumed = [Scheduler(SCHEDULER, workload, {}, {"scheduler-name": [name]}, config=config) for name in unknown]
    return replace(state, components=[*state.components, *assumed])


def _crds(profile: Profile) -> dict[str, Manifest]:
    labels = {PROFILE_LABEL: profile.name, **_version_labels(profile)}
    return {name: {"metadata": {"labels": labels}} for name in crd_names(profile.volcano_version)}


def _queues(profile: Profile) -> Iterator[Queue]:
    for scheduler in profile.volcano_schedulers:
        labels, declared = _owner_labels(profile, scheduler), {queue.name: queue for queue in scheduler.queues}
        teams = {queue.name: {TEAM_LABEL: team.name} for team in profile.teams_of(scheduler) for queue in team.queues}
        for queue in scheduler.queues:
            allowed, wanted = allowed_namespaces(queue, declared), declared_state(queue, declared)
            annotations = {NAMESPACES_ANNOTATION: ",".join(allowed), STATE_ANNOTATION: wanted}
            restricted = wanted.endswith("closed") or (allowed and profile.ownership_of(scheduler).enforce == "deny")
            marks = labels | teams.get(queue.name, {}) | ({RESTRICTED_LABEL: queue.name} if restricted else {})
            metadata = {"name": queue.name, "labels": marks, "annotations": annotations}
            yield Queue({"metadata": metadata, "spec": queue.spec()})


def _teams(profile: Profile) -> Iterator[Team]:
    for team in (each for each in profile.teams if each.usable_queues):
        yield Team(
            name=team.name,
            profile=profile.name,
            scheduler=profile.scheduler_name_of(team) or "",
            namespaces=tuple(sorted(set(team.namespaces))),
            queues=tuple(queue.name for queue in team.queues),
            shared_queues=tuple(dict.fromkeys(team.shared_queues)),
            captures_all=team.capture == "all",
            placed=False,
        )


def _components(loaded: LoadedProfile) -> Iterator[Component]:
    profile = loaded.profile
    if profile.has("controller"):
        served, origin = {"scheduler-name": served_scheduler_names(profile)}, loaded.where("type")
        labels = {PROFILE_LABEL: profile.name, **_version_labels(profile)}
        workload, flags = _program(profile, profile.controller, profile.volcano_namespace, CONTROLLER_NAME, labels)
        del flags["leader-elect-resource-name"]  # the controller uses Volcano's default lease name
        flags |= parse_flags(sharding_controller_arguments(profile.controller))
        if profile.controller.enabled:
            shards = (text_at(each, "name") for each in list_at(profile.controller.sharding.config, "schedulerConfigs"))
            facts = {SHARDS_ANNOTATION: ",".join(shards)}
            facts |= {NAMESPACE_QUEUES_ANNOTATION: "true"} if profile.admission.policies.mutating else {}
            yield Component(CONTROLLER, annotated(workload, facts), {}, flags | served, origin)
        if profile.admission.enabled:
            workload, flags = _program(profile, profile.admission, profile.volcano_namespace, ADMISSION_NAME, labels)
            flags["enabled-admission"] = [",".join(each.path for each in enabled_webhooks(profile))]
            yield Component(ADMISSION, workload, {}, flags | served, origin)
        if (agent := profile.agent).enabled:
            workload = _deployment(agent.namespace, agent.fullname_override or AGENT_RELEASE, labels)
            yield Component(AGENT, workload | {"kind": DAEMON_SET.name}, {}, {}, loaded.where("agent"))
    for index, scheduler in enumerate(profile.all_schedulers):
        yield from _scheduler_components(profile, scheduler, loaded.where("schedulers", index))


def _scheduler_components(profile: Profile, scheduler: AnyScheduler, origin: Location) -> Iterator[Component]:
    release, namespace = scheduler_release(scheduler.name), profile.namespace_of(scheduler)
    labels = _owner_labels(profile, scheduler) | {INSTANCE: release}
    pool = scheduler.node_pool
    own = {
        "scheduler-name": profile.names_of(scheduler),
        "node-selector": [f"{pool.label}:{v}" for v in pool.values] if pool else [],
    }
    facts = {TAINTS_ANNOTATION: json.dumps([taint.model_dump() for taint in pool.taints])} if pool else {}
    facts |= {DEDICATED: "true"} if pool and pool.dedicated else {}
    if isinstance(scheduler, KubeScheduler):
        workload, flags = _program(profile, scheduler, namespace, release, labels)
        election = {"resourceNamespace": namespace, "resourceName": name_of(workload)}
        config = {"leaderElection": election | {"leaderElect": profile.setting("leader_election", scheduler)}}
        yield Scheduler(KUBE_SCHEDULER, annotated(workload, facts), {}, flags | own, origin, config)
        return
    labels |= _version_labels(profile)
    own |= parse_flags(shard_arguments(scheduler))
    if isinstance(scheduler, AgentScheduler):
        workload, flags = _program(profile, scheduler, namespace, release, labels)
        settings = scheduler.config or AGENT_SCHEDULER_CONFIG
        yield Scheduler(AGENT_SCHEDULER, annotated(workload, facts), {}, flags | own, origin, settings)
        return
    ownership = profile.ownership_of(scheduler)
    labels |= {VIEW_LABEL: ownership.view}
    workload, flags = _program(profile, scheduler, namespace, release, labels)
    routed = ",".join(sorted(set(scheduler.route.namespaces))) if scheduler.route else ""
    facts |= {ENFORCE_ANNOTATION: ownership.enforce, DISPATCH_ANNOTATION: ownership.dispatch, ROUTES_ANNOTATION: routed}
    container = {"image": scheduler.image or ""}
    yield Scheduler(SCHEDULER, annotated(workload, facts), container, flags | own, origin, scheduler_config(scheduler))
    if profile.type == "scheduler-only" and scheduler.pod_group_controller.enabled:
        workload, flags = _program(profile, scheduler.pod_group_controller, namespace, f"{release}-podgroups", labels)
        names = [scheduler.name, *(alias for alias in scheduler.aliases if alias != VOLCANO)]
        flags |= {"scheduler-name": names, "controllers": ["pg-controller"]}
        yield Component(CONTROLLER, workload, {}, flags, origin)


def _version_labels(profile: Profile) -> dict[str, str]:
    like = like_of(profile.volcano_version)
    return {VERSION_LABEL: str(profile.volcano_version)} | ({LIKE_LABEL: like} if like else {})


def _owner_labels(profile: Profile, scheduler: SchedulerBase) -> dict[str, str]:
    labels = {PROFILE_LABEL: profile.name, SCHEDULER_LABEL: scheduler.name}
    return labels if scheduler.name == profile.primary_name else labels | {SECONDARY_LABEL: "true"}


def _program(
    profile: Profile, settings: pods.Component, namespace: str, usual_name: str, labels: dict[str, str]
) -> tuple[Manifest, dict[str, list[str]]]:
    """The Deployment and the flags that any component has."""
    name = settings.fullname_override or usual_name
    flags = {
        "leader-elect": [str(profile.setting("leader_election", settings))],
        "leader-elect-resource-namespace": [namespace],
        "leader-elect-resource-name": [name],
    }
    workload = _deployment(namespace, name, labels) | {"spec": {"replicas": profile.setting("replicas", settings)}}
    return workload, parse_flags(settings.arguments) | flags


def _deployment(namespace: str, name: str, labels: dict[str, str]) -> Manifest:
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {}}
