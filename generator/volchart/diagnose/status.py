"""The live health of a profile. It is read from the objects, so it needs no Helm record."""

import shlex
from dataclasses import dataclass, replace
from typing import Literal

from volchart.checks.health import crd_trouble
from volchart.diagnose.lag import find_lag
from volchart.diagnose.queue_status import QueueStatus, queue_statuses
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.kube.errors import ForbiddenError
from volchart.live.delivery import deliverer_of
from volchart.live.helm_releases import read_inventory
from volchart.live.reader import Reader
from volchart.live.rollouts import deployment_trouble
from volchart.live.state import WORKLOAD_KINDS, read_state
from volchart.model import kinds
from volchart.model.components import ready_pods, wanted_pods
from volchart.model.delivery import Deliverer, chart_version
from volchart.model.gitops_owners import gitops_engine
from volchart.model.helm_releases import Inventory, of_profile
from volchart.model.objects import ObjectRef, is_queue
from volchart.model.owners import ReleaseKey, profile_of, release_of
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState
from volchart.model.teams import Team
from volchart.releases.model import Release
from volchart.releases.stack import Stack
from volchart.wording import listed

Health = Literal["healthy", "degraded", "missing"]

_WORKLOADS = (kinds.DEPLOYMENT.name, kinds.DAEMON_SET.name)
_WATCHED = {
    (kind.group, kind.name): kind
    for kind in (
        kinds.CRD,
        kinds.DEPLOYMENT,
        kinds.DAEMON_SET,
        kinds.QUEUE,
        kinds.CONFIG_MAP,
        kinds.SERVICE,
        kinds.SERVICE_ACCOUNT,
        kinds.CLUSTER_ROLE,
        kinds.CLUSTER_ROLE_BINDING,
        kinds.ROLE,
        kinds.ROLE_BINDING,
        *kinds.WEBHOOKS,
        kinds.VALIDATING_POLICY,
        kinds.VALIDATING_POLICY_BINDING,
    )
}


@dataclass(frozen=True)
class ReleaseStatus:
    name: str
    namespace: str
    health: Health
    managed_by: str = ""  # volchart, Helm, Flux or Argo CD; empty if nothing says
    revision: int | None = None
    helm_status: str = ""
    version: str = ""
    ready: int = 0
    replicas: int = 0
    problems: tuple[str, ...] = ()
    behind: str = ""  # how it differs from the lock file; empty if it is up to date


@dataclass(frozen=True)
class SchedulerStatus:
    name: str
    namespace: str
    engine: str
    primary: bool
    view: str
    leader_election: bool
    leader: str  # empty while nobody holds its lease
    names: tuple[str, ...]  # all scheduler names that it serves
    dispatch: str
    pool: str
    dedicated: bool


@dataclass(frozen=True)
class Status:
    profile: str
    context: str
    server: str
    healthy: bool
    releases: list[ReleaseStatus]
    schedulers: list[SchedulerStatus]
    queues: list[QueueStatus]
    teams: list[Team]
    notes: list[str]
    behind: bool


def read_status(kube: Kube, stack: Stack) -> Status:
    profile, notes = stack.profile.name, []
    try:
        inventory = read_inventory(kube)
    except ForbiddenError:
        inventory = {}
        notes.append("you may not list Secrets, so Helm's revisions are not shown")
    lag = find_lag(kube, stack)
    releases = [
        replace(_release(kube, each, inventory), behind=lag.behind.get(each.name, "")) for each in stack.releases
    ]
    notes += lag.notes
    if lag.behind:
        way = deliverer_of(kube, profile).way or f"run `{shlex.join(['volchart', 'apply', stack.loaded.label])}`"
        notes.append(f"this cluster is behind; to bring it up to date, {way}")
    keys = {ReleaseKey(each.namespace, each.name) for each in releases}
    if stale := [each.key for each in of_profile(inventory, profile) if each.key not in keys]:
        by_apply = deliverer_of(kube, profile) is Deliverer.APPLY
        remover = "`apply --prune`" if by_apply else "`helm uninstall`"
        notes.append(f"installed, but no longer in the profile: {listed(stale)}; {remover} uninstalls them")
    reader = Reader(kube, required=(*WORKLOAD_KINDS, kinds.CONFIG_MAP))
    state = read_state(reader)
    if reader.unread:
        notes.append(f"you may not read {listed(reader.unread)}, so leaders or queues may be missing here")
    if len(state.volcano_schedulers) > 1:
        notes.append(
            "use is summed from pods; with several Volcano schedulers a Queue's `status.allocated` is unreliable"
        )
    schedulers = [_scheduler(state, each) for each in state.schedulers if each.profile == profile]
    healthy = all(each.health == "healthy" for each in releases) and not any(
        each.leader_election and not each.leader for each in schedulers
    )
    queues = (
        queue_statuses(kube, state)
        if any(each.kind not in ("kube-scheduler", "agent-scheduler") for each in stack.releases)
        else []
    )
    teams = [team for team in state.teams.values() if team.profile == profile]
    return Status(
        profile, kube.context, kube.server, healthy, releases, schedulers, queues, teams, notes, bool(lag.behind)
    )


def _release(kube: Kube, release: Release, inventory: Inventory) -> ReleaseStatus:
    watched = [ref for ref in release.claims.objects if (ref.group, ref.kind) in _WATCHED]
    found = in_parallel(lambda ref: Reader(kube).get(_WATCHED[ref.group, ref.kind], ref.name, ref.namespace), watched)
    # What this user may not read, such as RBAC, is left out.
    readable = {ref: live for ref, live in zip(watched, found, strict=True) if live is not None}
    own = {ref: live for ref, live in readable.items() if profile_of(live) == release.profile}
    helms = inventory.get(ReleaseKey(release.namespace, release.name))
    if helms and helms.profile not in ("", release.profile):
        problem = f'it belongs to the profile "{helms.profile}"'
        return ReleaseStatus(release.name, release.namespace, "missing", problems=(problem,))
    record = helms.latest if helms and helms.installed else None
    running = [live for ref, live in own.items() if not is_queue(ref)]
    if not record and not running:
        return ReleaseStatus(release.name, release.namespace, "missing")
    problems = [f"revision {record.revision} is {record.status}"] if record and record.status != "deployed" else []
    problems += [
        f"{ref} {'does not belong to this profile' if readable[ref] else 'is missing'}"
        for ref in readable
        if ref not in own
    ]
    problems += [f"{ref}: {cause}" for ref, live in own.items() if (cause := _trouble(kube, ref, live))]
    deployments = [live for ref, live in own.items() if ref.kind in _WORKLOADS]
    sample = next(iter(running), None)
    by_helm = (
        "volchart" if helms and helms.profile else "Helm" if record or (release_of(sample) and not inventory) else ""
    )
    return ReleaseStatus(
        release.name,
        release.namespace,
        "degraded" if problems else "healthy",
        managed_by=gitops_engine(sample) or by_helm,
        revision=record.revision if record else None,
        helm_status=record.status if record else "",
        version=chart_version(sample),
        ready=sum(map(ready_pods, deployments)),
        replicas=sum(map(wanted_pods, deployments)),
        problems=tuple(problems),
    )


def _trouble(kube: Kube, ref: ObjectRef, live: Manifest) -> str:
    if ref.is_a(kinds.CRD):
        return crd_trouble(live)
    if ref.kind not in _WORKLOADS:
        return ""
    return "scaled to zero" if live["spec"].get("replicas") == 0 else deployment_trouble(kube, live)


def _scheduler(state: LiveState, scheduler: Scheduler) -> SchedulerStatus:
    return SchedulerStatus(
        scheduler.scheduler_name,
        scheduler.namespace,
        scheduler.engine,
        scheduler.primary,
        ("private" if scheduler.private else "shared") if scheduler.volcano else "",
        scheduler.lease is not None,
        state.lease_holder(scheduler.lease).partition("_")[0],  # the pod's name; the rest is random
        scheduler.scheduler_names,
        "queue" if scheduler.dispatches_by_queue else "name",
        scheduler.pool_text,
        scheduler.dedicated,
    )
