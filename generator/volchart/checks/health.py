"""Whether live objects are up, and if not, why."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain

from volchart.checks.components import are_copies, lease_contenders, shared_leases
from volchart.checks.registry import check
from volchart.checks.remedies import bring_up, kubectl_on
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model.component_kinds import ADMISSION, AGENT
from volchart.model.components import Component, wanted_pods
from volchart.model.containers import stuck_containers
from volchart.model.fields import count_at, text_at
from volchart.model.kinds import DAEMON_SET
from volchart.model.objects import Lease, condition, name_of
from volchart.model.state import LiveState
from volchart.wording import quoted

# Much longer than a lease's 15 seconds, because the clock of the node that renews it may differ from the API server's.
LEASE_GRACE = timedelta(minutes=2)


@check(LiveState)
def components_down(state: LiveState) -> Iterator[Finding]:
    """Admission is left out, because `unanswered_webhooks` checks it."""
    for each in state.components:
        if each.kind is AGENT:
            if each.replicas and not each.ready_replicas:
                message = f"the colocation agent has 0 of {each.replicas} pods ready"
                yield Rule.COMPONENT_DOWN.about(each.ref, message, bring_up(each))
        elif each.kind is not ADMISSION and not each.ready_replicas:
            trouble = f"has 0 of {each.replicas} pods ready" if each.replicas else "is scaled to zero"
            message = f"the {each.kind.role} for {quoted(each.scheduler_names)} {trouble}"
            yield Rule.COMPONENT_DOWN.about(each.ref, message, bring_up(each))


@check(LiveState)
def stale_leases(state: LiveState) -> Iterator[Finding]:
    for lease, (first, *others) in lease_contenders(state).items():
        if all(are_copies(first, other) for other in others) and (trouble := _lease_trouble(state, lease, first)):
            hint = (
                f"restart it; if that does not help, see in `{kubectl_on(first, 'logs')}` whether it may write leases"
            )
            remedy = Remedy(hint, (kubectl_on(first, "rollout", "restart"),))
            yield Rule.STALE_LEASE.about(first.ref, f"its lease {lease} {trouble}, so no pod leads", remedy)


def _lease_trouble(state: LiveState, lease: Lease, component: Component) -> str:
    held = state.leases.get(lease)
    if renewed := text_at(held, "spec", "renewTime"):
        age = state.now - datetime.fromisoformat(renewed)
        allowed = LEASE_GRACE + timedelta(seconds=count_at(held, "spec", "leaseDurationSeconds"))
        return f"was last renewed {int(age.total_seconds()) // 60:,} minutes ago" if age > allowed else ""
    since = condition(component.workload, "Available").get("lastTransitionTime")
    settled = since and component.ready_replicas and state.now - datetime.fromisoformat(since) > LEASE_GRACE
    # Volcano keeps its lease in volcano-system by default, wherever it runs, and that namespace may not exist.
    return "has never been taken" if held is not None and settled and lease.namespace != component.namespace else ""


def fault_of(component: Component, state: LiveState) -> Finding | None:
    """What keeps a scheduler or controller from working."""
    faults = chain(components_down(state), shared_leases(state), stale_leases(state))
    return next((fault for fault in faults if fault.subject == str(component.ref)), None)


def controller_down(state: LiveState, serving: str = "") -> Finding | None:
    """The fault that stops every controller which makes PodGroups for `serving` or, by default, which runs Jobs."""
    if serving:
        able = [each for each in state.components if each.makes_pod_groups and serving in each.scheduler_names]
    else:
        able = [each for each in state.components if each.runs_jobs]
    faults = [fault_of(each, state) for each in able]
    return faults[0] if faults and all(faults) else None


def crd_trouble(crd: Manifest) -> str:
    """Why the CRD is not established yet, or an empty string."""
    if condition(crd, "Established").get("status") == "True":
        return ""
    names = condition(crd, "NamesAccepted")
    return (names.get("status") == "False" and names.get("message")) or "not established"


def rollout_trouble(deployment: Manifest) -> str:
    """Why the rollout is not complete in the sense of `kubectl rollout status`, or an empty string."""
    if deployment["kind"] == DAEMON_SET.name:
        return _daemon_set_trouble(deployment)
    status, wanted = deployment.get("status") or {}, deployment["spec"].get("replicas", 1)
    updated, available = status.get("updatedReplicas", 0), status.get("availableReplicas", 0)
    if refused := condition(deployment, "ReplicaFailure").get("message"):
        return str(refused)
    if status.get("observedGeneration", 0) < deployment["metadata"]["generation"]:
        return "its rollout has not begun"
    if updated < wanted:
        return f"{updated} of {wanted} pods are updated"
    if available < wanted:
        return f"{available} of {wanted} pods are available"
    return "its new pods are not yet available" if status.get("replicas", 0) > updated else ""


def _daemon_set_trouble(daemon_set: Manifest) -> str:
    """A large cluster always has a node that is down, so a tenth of the pods may lag."""
    if count_at(daemon_set, "status", "observedGeneration") < daemon_set["metadata"]["generation"]:
        return "its rollout has not begun"
    wanted = wanted_pods(daemon_set)
    for field, state in (("updatedNumberScheduled", "updated"), ("numberAvailable", "available")):
        if (count := count_at(daemon_set, "status", field)) < wanted - wanted // 10:
            return f"{count} of {wanted} pods are {state}"
    return ""


def pod_trouble(pods: Iterable[Manifest]) -> str:
    """The first reason that any of the pods gives for not running."""
    for pod in pods:
        scheduled = condition(pod, "PodScheduled")
        if scheduled.get("status") == "False":
            return f"pod {name_of(pod)} has no node: {scheduled.get('message') or scheduled.get('reason')}"
        for name, reason in stuck_containers(pod):
            return f"container {name} of pod {name_of(pod)} is in {reason}"
    return ""
