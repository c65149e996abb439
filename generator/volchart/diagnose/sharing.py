"""How the schedulers of one cluster share its nodes and queues."""

from collections.abc import Iterator
from itertools import combinations

from volchart.cluster.live_schedulers import LiveScheduler, config_source
from volchart.cluster.marks import profile_of
from volchart.cluster.wording import counted, listed
from volchart.diagnose.advice import Advisor, resource_of
from volchart.diagnose.findings import Finding, Remedy, kubectl, kubectl_patch
from volchart.diagnose.install import Install
from volchart.files.manifests import Manifest
from volchart.kube.kinds import QUEUE
from volchart.kube.objects import labels_of, name_of
from volchart.profile.isolation import Leak, leaks
from volchart.profile.queues import DEFAULT_QUEUE, ROOT_QUEUE
from volchart.releases.model import SCHEDULER_LABEL, SECONDARY_LABEL
from volchart.workloads.fields import text_at
from volchart.workloads.rules import Rule


def pool_text(scheduler: LiveScheduler) -> str:
    return " or ".join(f"{label}={value}" for label, value in sorted(scheduler.pool))


def is_autoscaled(scheduler: LiveScheduler) -> bool:
    return any(options.get("enableJobEnqueued") is False for options in scheduler.plugins.values())


def overlapping_pools(install: Install, advisor: Advisor) -> Iterator[Finding]:
    active = [each for each in install.volcano_schedulers if each.program.replicas]
    pools = [(each, {node.name for node in install.pool_of(each)}) for each in active]
    reported = set()
    for (first, ours), (second, theirs) in combinations(pools, 2):
        shared = sorted(ours & theirs)
        certain = not first.pool or not second.pool or first.pool & second.pool
        # The one to change is the one without a pool, else the newcomer.
        culprit, other = sorted((second, first), key=lambda each: (bool(each.pool), each.primary))
        if first.names != second.names and (shared or certain) and culprit.name not in reported:
            reported.add(culprit.name)
            nodes = f"{counted(len(shared), 'node')} ({listed(shared, 3)})" if shared else "the same nodes"
            message = f'it and "{other.name}" both hand out {nodes}, and may overfill them or evict each other\'s pods'
            yield Finding(Rule.POOLS_OVERLAP, f"scheduler {culprit.name}", message, _own_pool(culprit, advisor))


def _own_pool(scheduler: LiveScheduler, advisor: Advisor) -> Remedy:
    program = scheduler.program
    if scheduler.profile:
        change = f'give "{scheduler.name}" a `nodePool` whose label values no other scheduler has'
        return advisor.in_profile(program, change, "nodePool")
    hint = "give it nodes of its own with --node-selector=LABEL:VALUE; Volcano drops an entry that has no colon"
    return Remedy(hint, (kubectl("edit", resource_of(program), namespace=program.namespace),))


def empty_pools(install: Install) -> Iterator[Finding]:
    for scheduler in install.volcano_schedulers if install.nodes else ():
        if not install.pool_of(scheduler) and not is_autoscaled(scheduler):
            yield empty_pool(scheduler)


def empty_pool(scheduler: LiveScheduler) -> Finding:
    label, value = min(scheduler.pool)
    hint = "label its nodes, or set `nodePool.autoscaled: true` if an autoscaler adds them"
    remedy = Remedy(hint, (kubectl("label", "node", "NODE", f"{label}={value}"),))
    if is_autoscaled(scheduler):
        remedy = Remedy("the pool is autoscaled, so see why the autoscaler adds no node for the pending pods")
    message = f'scheduler "{scheduler.name}" has no nodes: none is labelled {pool_text(scheduler)}'
    return Finding(Rule.EMPTY_POOL, f"scheduler {scheduler.name}", message, remedy)


def quota_leaks(install: Install, advisor: Advisor) -> Iterator[Finding]:
    queues = list((install.queues or {}).values())
    known = [each for each in install.volcano_schedulers if each.name not in install.unread_configs]
    for leak in leaks([each.traits(queues) for each in known]):
        subject = f"Queue {leak.queue}" if leak.queue else f"scheduler {leak.scheduler}"
        yield Finding(Rule.QUOTA_LEAK, subject, leak.message, _plug(leak, install, advisor))


def _plug(leak: Leak, install: Install, advisor: Advisor) -> Remedy:
    exposed = install.by_name[leak.other if leak.queue else leak.scheduler]
    program = exposed.program
    if leak.queue and not profile_of((install.queues or {})[leak.queue]):
        hint = "drop the guarantee and rely on `deserved`"
        hint += f', or set `ownership.view: private` on "{exposed.name}"' if exposed.profile else ""
        return Remedy(hint, (kubectl_patch(QUEUE.resource, leak.queue, {"spec": {"guarantee": None}}),))
    if exposed.profile:
        return advisor.in_profile(program, leak.hint, "ownership", "view")
    if leak.queue:
        change = f'drop the guarantee of "{leak.queue}" and rely on `deserved`'
        return advisor.in_profile(install.by_name[leak.scheduler].program, change, "queues")
    hint = {
        "proportion": "replace the plugin `proportion` with `capacity`",
        "overcommit": "remove the plugin `overcommit`",
        "hierarchy": "upgrade to Volcano 1.14.2 or later, or turn off `enableHierarchy`",
    }[leak.cause]
    source = config_source(program)
    target = f"configmap/{source[0]}" if source else resource_of(program)
    return Remedy(f"{hint} in the scheduler's config", (kubectl("edit", target, namespace=program.namespace),))


def ownerless_queues(install: Install) -> Iterator[Finding]:
    if not install.volcano_schedulers:
        return
    queues, layout = install.queues or {}, install.layout
    for name, queue in queues.items():
        label = labels_of(queue).get(SCHEDULER_LABEL)
        above = install.by_name.get(layout.owner_of(text_at(queue, "spec", "parent")))
        if name == ROOT_QUEUE or label in install.by_name:
            continue
        if above and not above.primary:
            message = f'its parent belongs to "{above.name}" but it does not, which can crash a private scheduler'
        elif label:
            message = f'its owner, scheduler "{label}", does not run in this cluster'
        elif not layout.primary and name != DEFAULT_QUEUE and any(each.profile for each in install.volcano_schedulers):
            message = "no scheduler declares it, and there is no primary to serve it"
        else:
            continue
        heir = above or install.by_name.get(layout.primary) or install.volcano_schedulers[0]
        hint = f'declare it under a scheduler in a profile, delete it, or hand it to "{heir.name}"'
        yield Finding(Rule.QUEUE_WITHOUT_OWNER, f"Queue {name}", message, Remedy(hint, (_hand_over(queue, heir),)))


def _hand_over(queue: Manifest, heir: LiveScheduler) -> str:
    secondary = f"{SECONDARY_LABEL}-" if heir.primary else f"{SECONDARY_LABEL}=true"
    return kubectl("label", QUEUE.resource, name_of(queue), f"{SCHEDULER_LABEL}={heir.name}", secondary, "--overwrite")
