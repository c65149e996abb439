"""Rules for one scheduler's names, its pool's taints, and the size of its policies."""

from collections.abc import Iterator

from volchart.catalog.webhooks import POD_MUTATION
from volchart.checks.rules import Rule
from volchart.errors import Finding, KeyPath, error
from volchart.model.labels import DEDICATED
from volchart.profile.model import Profile
from volchart.profile.queues import ancestors
from volchart.profile.schedulers import AnyScheduler, VolcanoScheduler

# Within these limits, a release's record fits in Helm's Secret, and each policy fits in etcd.
MAX_TEAMS_OF_SCHEDULER = 1000
MAX_QUEUES_WITH_TEAMS = 5000
MAX_POLICY_CHARACTERS = 500_000
_ENTRY_CHARACTERS = 8
MAX_QUEUE_ANNOTATION_BYTES = 260_000  # Kubernetes allows 256 KiB, and the chart and Helm add their own


def check_names(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    for index, alias in enumerate(scheduler.aliases):
        where = (*at, "aliases", index)
        if alias == "default-scheduler":
            hint = "to take a team's ordinary pods, set its `capture: all`"
            yield error(where, "this scheduler and Kubernetes' own would both bind every ordinary pod", hint)
        elif alias in (scheduler.name, *scheduler.aliases[:index]):
            yield error(where, f'the scheduler has the name "{alias}" already', "remove it")
    if profile.ownership_of(scheduler).dispatch == "queue":
        own = scheduler.ownership
        written, where = (own, at) if own.given("view") or own.given("dispatch") else (profile.ownership, ())
        if written.given("view") and written.view == "shared":
            message = "`dispatch: queue` needs the private view, or several schedulers would bind one pod"
            yield error((*where, "ownership", "view"), message, "remove `view`, or set `dispatch: name`")


def check_pool(profile: Profile, scheduler: AnyScheduler, at: KeyPath) -> Iterator[Finding]:
    if not (pool := scheduler.node_pool):
        return
    seen = set()
    for index, taint in enumerate(pool.taints):
        where = (*at, "nodePool", "taints", index)
        if taint.key == DEDICATED:
            yield error(where, f"{DEDICATED} is set through `dedicated: true`", "set that, and remove this taint")
        elif taint in seen:
            yield error(where, f'the taint "{taint.key}" is listed twice', "remove one")
        seen.add(taint)
    if pool.tainted and profile.has("admission") and POD_MUTATION in (profile.admission.webhooks or []):
        message = f"{POD_MUTATION} also handles other pods, so only a MutatingAdmissionPolicy can add the tolerations"
        yield Rule.TOLERATIONS_BY_POLICY.at(
            (*at, "nodePool"),
            message,
            "if the cluster does not serve that kind, remove the path from `admission.webhooks`",
        )


def _check_annotation_size(scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    """A Queue lists its allowed namespaces, which it may inherit, in an annotation."""
    queues = {queue.name: queue for queue in scheduler.queues}
    list_sizes = {queue.name: len(",".join(set(queue.namespaces))) for queue in scheduler.queues}
    for index, queue in enumerate(scheduler.queues):
        size = next((list_sizes[each.name] for each in (queue, *ancestors(queue, queues)) if each.namespaces), 0)
        size += sum(len(f"{key}{value}".encode(errors="replace")) for key, value in queue.annotations.items())
        if size > MAX_QUEUE_ANNOTATION_BYTES:
            message = (
                f'the namespaces and annotations of the queue "{queue.name}" take {size} bytes, '
                f"and the limit is {MAX_QUEUE_ANNOTATION_BYTES}"
            )
            yield error((*at, "queues", index), message, "split the namespaces between queues, or remove annotations")
            return  # its children would only repeat the error


def check_size(profile: Profile, scheduler: VolcanoScheduler, at: KeyPath) -> Iterator[Finding]:
    yield from _check_annotation_size(scheduler, at)
    teams = profile.teams_of(scheduler)
    lists = {frozenset(queue.namespaces) for queue in scheduler.queues}
    entries = [queue.name for queue in scheduler.queues] + [name for names in lists for name in names]
    entries += [team.name + name for team in teams for name in (*team.namespaces, *team.usable_queues)]
    characters = sum(len(entry) + _ENTRY_CHARACTERS for entry in entries)
    for count, limit, what in (
        (len(teams), MAX_TEAMS_OF_SCHEDULER, "teams"),
        (len(scheduler.queues), MAX_QUEUES_WITH_TEAMS, "queues"),
        (characters, MAX_POLICY_CHARACTERS, "characters of queue, team and namespace names"),
    ):
        if count > limit:
            message = f'"{scheduler.name}" has {count} {what}, and the limit is {limit}'
            yield error(at, message, "give some of them to another scheduler")
