"""Changes to queues that would strand work, or that Volcano would refuse."""

from collections.abc import Iterator, Mapping

from semver import Version

from volchart.catalog.versions import SINCE_1_14, supported
from volchart.cluster.live_schedulers import LiveScheduler
from volchart.cluster.marks import is_queue, profile_of, release_of
from volchart.cluster.outcome import Outcome, admission_version
from volchart.cluster.plan import Caution, Concern, Note, Obstacle
from volchart.cluster.wording import listed, quoted
from volchart.files.manifests import Manifest
from volchart.kube.objects import dig, labels_of
from volchart.profile.queue_rules import DEFAULT_MAX_DEPTH, Fault, spec_faults, tree_faults
from volchart.profile.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.releases.model import SCHEDULER_LABEL, SECONDARY_LABEL, ObjectRef
from volchart.workloads.resources import Amounts, amounts, largest, measure, total


def disturbed_queues(outcome: Outcome) -> dict[str, str]:
    """The queues that should have no live work, each with what would happen to it."""
    seen, found, adopting = outcome.seen, {}, outcome.intent.options.adopting
    kept = {each.ref.name for _, each in outcome.changes("keep") if is_queue(each.ref)}
    parents = set(map(_parent, outcome.queues.values())) - set(map(_parent, seen.queues.values()))
    new_primary = next((each.name for each in outcome.schedulers if each.primary), "")
    running = (each.name for each in seen.schedulers if each.primary and each.program.replicas)
    old_primary = next(running, new_primary)
    for name, live in seen.queues.items():
        before, after = _scheduler(live) or old_primary, _scheduler(outcome.queues[name]) or new_primary
        if name == ROOT_QUEUE:
            continue
        if outcome.intent.command == "uninstall":
            if name in kept or before != after:
                found[name] = "lose its scheduler"
        elif name in outcome.dropped_queues and name != DEFAULT_QUEUE:
            if release_of(live) in seen.releases:
                found[name] = "be dropped"
        elif before != after and ObjectRef.of(live) not in adopting:
            source = f' from "{before}"' if before else ""
            found[name] = f'move{source} to "{after}"' if after else "lose its scheduler"
        elif name in parents:
            found[name] = "become a parent, in which work stops all scheduling,"
    return found


def queue_concerns(outcome: Outcome, work: Mapping[str, list[str]]) -> Iterator[Concern]:
    for name, fate in disturbed_queues(outcome).items():
        if name not in work:
            continue
        message = f'the queue "{name}" would {fate} while it has live work: {listed(work[name], 10)}'
        if outcome.intent.command == "uninstall":
            yield Caution("live-work", message, "running pods go on, and pending ones wait for the next apply")
        elif name in outcome.intent.options.force_queues:
            yield Caution("live-work", message)
        else:
            yield Obstacle("live-work", message, f"let that finish or delete it, or pass --force-queue {name}")
    if outcome.intent.command == "uninstall":
        return
    written = {each.ref.name for _, each in outcome.changes("update") if is_queue(each.ref)}
    for name in sorted(written | set(outcome.dropped_queues)):
        if dig(outcome.seen.queues.get(name), "status", "state") == "Closing":
            message = f'the queue "{name}" is Closing, and Volcano takes no change to it'
            yield Obstacle("queue-closing", message, "wait until it is Closed, or open it again")
    if outcome.dropped_queues:
        message = (
            f"no longer declared, {quoted(outcome.dropped_queues)} will stay in the cluster, served by the primary"
        )
        yield Note("queue-released", message, "`kubectl delete queue NAME` removes one")
    yield from _split_families(outcome)
    yield from _refused(outcome)
    yield from _headroom(outcome)


def _scheduler(queue: Manifest) -> str:
    return labels_of(queue).get(SCHEDULER_LABEL, "")


def _parent(queue: Manifest) -> str:
    return dig(queue, "spec", "parent") or ROOT_QUEUE


def _split_families(outcome: Outcome) -> Iterator[Concern]:
    """A scheduler that sees a child but not its parent crashes."""

    def splits(queues: Mapping[str, Manifest]) -> set[tuple[str, str]]:
        views = {name: _scheduler(each) if SECONDARY_LABEL in labels_of(each) else "" for name, each in queues.items()}
        families = ((name, _parent(queue)) for name, queue in queues.items() if _parent(queue) != ROOT_QUEUE)
        return {(child, parent) for child, parent in families if views[child] != views.get(parent, views[child])}

    for child, parent in sorted(splits(outcome.queues) - splits(outcome.seen.queues)):
        message = f'the queue "{child}" would have another scheduler than its parent "{parent}"'
        yield Obstacle("queue-family", message, "declare it beside its parent, or delete it first")


def _refused(outcome: Outcome) -> Iterator[Concern]:
    """Faults that this change brings about, in undeclared queues too."""
    after = admission_version(outcome.programs)
    if after is None or not supported(after):
        return
    before = admission_version(outcome.seen.programs)
    depths = [each.flag("max-queue-depth") for each in outcome.programs if each.role == "admission"]
    depth = int(depths[0]) if depths and depths[0].isdecimal() else DEFAULT_MAX_DEPTH
    old = {(each.queue, each.key) for each in _faults(outcome.seen.queues, before, depth)} if before else set()
    for fault in _faults(outcome.queues, after, depth):
        # An older CRD drops a field that it does not know, and refuses nothing.
        if (fault.queue, fault.key) not in old and fault.key != ("dequeueStrategy",):
            profile = profile_of(outcome.queues[fault.queue])
            place = f'in the profile "{profile}"' if profile else f"with `kubectl edit queue {fault.queue}`"
            yield Obstacle("queue-refused", f'the queue "{fault.queue}": {fault.message}', f"{place}, {fault.hint}")


def _faults(queues: Mapping[str, Manifest], version: Version, depth: int) -> Iterator[Fault]:
    specs = {name: queue.get("spec") or {} for name, queue in queues.items() if name != ROOT_QUEUE}
    for name, spec in specs.items():
        yield from (fault._replace(queue=name) for fault in spec_faults(spec, version))
    yield from tree_faults(specs, version, depth)


def _headroom(outcome: Outcome) -> Iterator[Concern]:
    """Up to 1.13, top-level queues that outgrow the pool stop a hierarchical scheduler altogether."""
    for scheduler in outcome.own_schedulers:
        version = scheduler.program.version
        pool = [node.allocatable for node in outcome.seen.nodes if scheduler.in_pool(node.labels)]
        if not pool or not scheduler.traits().hierarchical or version is None or SINCE_1_14.has(version):
            continue
        whole, biggest = total(pool), largest(*pool)
        for field, claimant, claims in _top_level_claims(outcome, scheduler):
            for resource, claim in claims.items():
                if claim > whole.get(resource, 0) - biggest.get(resource, 0):
                    message = (
                        f'{claimant} {measure(resource, claim)}, which the pool of "{scheduler.name}" lacks '
                        f"if one node fails; Volcano {version} then schedules nothing"
                    )
                    yield Caution("no-headroom", message, f"lower `{field}`, or use Volcano 1.14.2 or later")


def _top_level_claims(outcome: Outcome, scheduler: LiveScheduler) -> Iterator[tuple[str, str, Amounts]]:
    """What Volcano holds against the pool: each capability, and the sum of the deserved shares."""
    shares = []
    for name, queue in outcome.queues.items():
        if name != ROOT_QUEUE and _parent(queue) == ROOT_QUEUE and scheduler.sees_queue(queue):
            yield "capability", f'the queue "{name}" may use', amounts(dig(queue, "spec", "capability") or {})
            shares.append(amounts(dig(queue, "spec", "deserved") or {}))
    yield "deserved", "the top-level queues together deserve", total(shares)
