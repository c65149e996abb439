"""Problems that arise only when Argo CD, Flux or helmfile applies a change, because `apply` handles them itself."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from volchart.checks.hand_over import hand_over_steps
from volchart.checks.name_handover import name_handovers
from volchart.checks.registry import check
from volchart.checks.rules import Rule
from volchart.errors import Finding
from volchart.model.delivery import instance_of
from volchart.model.gitops_owners import gitops_engine
from volchart.model.objects import ObjectRef, is_queue
from volchart.model.owners import ReleaseKey, profile_of, release_of
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.state import PlannedState
from volchart.wording import listed, quoted


@check(PlannedState)
def delivery_faults(state: PlannedState) -> Iterator[Finding]:
    if state.intent.command == "gitops":
        yield from name_handovers(state.before, state)
        yield from _missing_namespaces(state)
        yield from _hand_overs(state)
        yield from _left_behind(state)


def _missing_namespaces(state: PlannedState) -> Iterator[Finding]:
    homes = {target.key.namespace for target in state.intent.targets}
    if missing := [name for name in state.intent.namespaces if name not in homes and name not in state.namespaces]:
        message = f"the charts hold objects for namespaces that do not exist: {listed(missing, 20)}"
        yield Rule.NO_NAMESPACE.finding(message, "create them first; GitOps tools create only a release's namespace")


def _hand_overs(state: PlannedState) -> Iterator[Finding]:
    """Helm refuses an object of another release, and a hand-made Queue. Argo CD and Flux take both over."""
    objects, profile = state.before.objects, state.intent.profile
    if any(gitops_engine(each) for each in objects.values() if profile_of(each) == profile):
        return
    moves: dict[tuple[str, ReleaseKey, str], list[ObjectRef]] = defaultdict(list)
    for target in state.intent.targets:
        for ref in (each for each in target.objects if each in objects and not gitops_engine(objects[each])):
            owner = release_of(objects[ref])
            if owner and owner != target.key and profile_of(objects[ref]) == profile:
                moves[f"of the release {owner}", target.key, ref.namespace].append(ref)
            elif not owner and is_queue(ref):
                moves["of no release", target.key, ref.namespace].append(ref)
    for (whose, taker, _), refs in moves.items():
        message = f"under helmfile, Helm will not give {listed(refs)} {whose} to the release {taker}"
        yield Rule.HAND_OVER.finding(message, hand_over_steps(refs, taker))


def _left_behind(state: PlannedState) -> Iterator[Finding]:
    deleted = {each.ref for each in state.change.objects("delete")}
    staying = {
        ref: live
        for ref, live in state.before.objects.items()
        if profile_of(live) == state.intent.profile and ref not in state.intent.objects and ref not in deleted
    }
    running = (live for ref, live in staying.items() if ref.kind in ("Deployment", "DaemonSet"))
    for key in sorted(
        {release_of(each) or ReleaseKey(each["metadata"]["namespace"], instance_of(each)) for each in running}
    ):
        command = shlex.join(["helm", "uninstall", key.name, "--namespace", key.namespace])
        message = f"the release {key} is no longer in the profile, and helmfile will leave it running"
        yield Rule.STALE_RELEASE.finding(message, f"run `{command}`; --prune plans as if you had")
    if queues := sorted(ref.name for ref in staying if is_queue(ref) and ref.name != DEFAULT_QUEUE):
        message = f"no longer declared, {quoted(queues)} will stay in the cluster with the same owner and quota"
        yield Rule.QUEUE_RELEASED.finding(message, "`kubectl delete queue NAME` removes one")
