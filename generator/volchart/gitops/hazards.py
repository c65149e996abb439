"""Warnings about what a GitOps engine will do with a change, found by comparing the old and the new inventory."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from volchart.checks.acknowledging import HazardCode
from volchart.checks.hand_over import hand_over_steps
from volchart.checks.name_handover import name_handovers
from volchart.checks.remedies import quoted_kubectl
from volchart.errors import NOWHERE, Finding
from volchart.gitops.inventory import Delivered, Inventory
from volchart.model.component_kinds import AGENT_RELEASE, CRDS_RELEASE, SCHEDULER, SCHEDULER_STAGE, stage
from volchart.model.labels import VIEW_LABEL
from volchart.model.objects import ObjectRef
from volchart.model.owners import ReleaseKey
from volchart.model.queues import DEFAULT_QUEUE
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState

_TITLES = {"argocd": "Argo CD", "flux": "Flux", "helmfile": "helmfile"}
_STOP_FIRST = 'before you push, follow "Stopping" in the last committed README'
# The kinds of object that `bootstrap/` creates with the name from --name.
_FOLLOWERS = {
    "argocd": (("argoproj.io", "ApplicationSet"), ("argoproj.io", "Application")),
    "flux": (("kustomize.toolkit.fluxcd.io", "Kustomization"), ("source.toolkit.fluxcd.io", "GitRepository")),
}


def hazard(code: HazardCode, message: str, hint: str = "") -> Finding:
    return Finding(NOWHERE, message, hint, "warning", code)


def find_hazards(old: Inventory, new: Inventory | None, *, is_followed: bool) -> Iterator[Finding]:
    """`new` is None for a cluster whose folder is removed."""
    title = _TITLES[old.engine]
    if new is None or new.engine != old.engine:
        message = f"its {title} files are removed, but what {title} installed from them keeps running"
        yield hazard("left-behind", message, _STOP_FIRST)
        return
    if new.engine_namespace != old.engine_namespace:
        yield _engine_move(old, new)
    if new.name != old.name and is_followed:
        yield _renaming(old, new)
    if new.chart_names_change and not old.chart_names_change:
        message = "only Flux 2.9 or later can move a release to a shared chart without uninstalling it"
        way_back = "to go back, leave out --shared-charts, as reverting this commit would uninstall every release"
        yield hazard("engine-version", message, f"an older Flux refuses these files; {way_back}")
    for name, before in old.releases.items():
        after = new.releases.get(name)
        if after is None:
            yield _removal(new.engine, name, before, is_followed)
        elif after.namespace != before.namespace:
            yield _move(new.engine, name, before, after)
        else:
            yield from _changed_selectors(name, before, after)
    for finding in name_handovers(_schedulers(old), _schedulers(new)):
        yield hazard("name-handover", finding.message, finding.hint)
    yield from _removed_queues(old, new)
    yield from _no_longer_allowed(old, new) if new.engine == "argocd" else _hand_overs(old, new)


def _schedulers(inventory: Inventory) -> ClusterState:
    """Rebuilds the schedulers with only their names and views, which is all that an inventory records."""
    found = []
    for name, release in inventory.releases.items():
        if stage(name) == SCHEDULER_STAGE and name != AGENT_RELEASE:
            workload = {"metadata": {"labels": {VIEW_LABEL: "private" if release.private else "shared"}}, "spec": {}}
            names = [name.removesuffix("-scheduler"), *release.more_names]
            found.append(Scheduler(SCHEDULER, workload, {}, {"scheduler-name": names}))
    return ClusterState(components=found)


def _engine_move(old: Inventory, new: Inventory) -> Finding:
    move = f"{_TITLES[new.engine]}'s objects move from {old.engine_namespace} to {new.engine_namespace}"
    keep = f"keep --namespace {old.engine_namespace}"
    if new.engine == "argocd":  # the old parent's project forbids the new namespace, so its sync fails before it prunes
        return hazard("left-behind", f"{move}, and the old Applications stay", f"{keep}, or {_STOP_FIRST}")
    return hazard("uninstall", f"{move}, so it will uninstall every release but the CRDs", keep)


def _renaming(old: Inventory, new: Inventory) -> Finding:
    refs = [ObjectRef(group, kind, old.engine_namespace, old.name) for group, kind in _FOLLOWERS[new.engine]]
    message = f"the name changes from {old.name} to {new.name}, so two of {_TITLES[new.engine]}'s objects will follow"
    command = quoted_kubectl("delete", refs, "--ignore-not-found")
    return hazard("left-behind", f"{message} this folder", f"run {command}, which uninstalls nothing")


def _removed_queues(old: Inventory, new: Inventory) -> Iterator[Finding]:
    before, after = ({ref for release in each.releases.values() for ref in release.kept} for each in (old, new))
    if dropped := sorted(ref for ref in before - after if ref.kind == "Queue" and ref.name != DEFAULT_QUEUE):
        message = f"no chart holds {', '.join(map(str, dropped))} any more; a Queue stays, with its owner and guarantee"
        yield hazard("left-behind", message, f"once it has no work, run {quoted_kubectl('delete', dropped)}")


def _uninstall_command(name: str, release: Delivered) -> str:
    return f"`{shlex.join(['helm', 'uninstall', name, '--namespace', release.namespace])}`"


def _removal(engine: str, name: str, before: Delivered, is_followed: bool) -> Finding:
    if name == CRDS_RELEASE:
        return hazard("left-behind", f"{name} is removed; the CRDs stay in the cluster, and get no more upgrades")
    if not is_followed:
        hint = f"run {_uninstall_command(name, before)}" if engine == "helmfile" else "delete its Application"
        return hazard("left-behind", f"{name} is removed, and {_TITLES[engine]} will leave it running", hint)
    message = f"{name} is removed, so {_TITLES[engine]} will uninstall it"
    if name == AGENT_RELEASE:
        return hazard("uninstall", message, "what the agent wrote to the nodes stays there")
    return hazard("uninstall", message, "Queues and jobs stay; if it is only renamed, expect a gap in scheduling")


def _move(engine: str, name: str, before: Delivered, after: Delivered) -> Finding:
    move = f"{name} moves from the namespace {before.namespace} to {after.namespace}"
    if engine == "helmfile":
        hint = f"run {_uninstall_command(name, before)} before the next sync"
        return hazard("left-behind", f"{move}, and helmfile will fail on the old release's objects", hint)
    message = f"{move}, so {_TITLES[engine]} will uninstall it and install it again"
    return hazard("uninstall", message, "CRDs, Queues and jobs stay; to avoid the gap, keep the namespace")


def _changed_selectors(name: str, before: Delivered, after: Delivered) -> Iterator[Finding]:
    for deployment, selector in before.selectors.items():
        if after.selectors.get(deployment, selector) != selector:
            kind = "DaemonSet" if name == AGENT_RELEASE else "Deployment"
            command = quoted_kubectl("delete", [ObjectRef("apps", kind, after.namespace, deployment)])
            message = f"the selector of {deployment} changes, so the upgrade of {name} will fail"
            yield hazard("immutable", message, f"undo the change, or run {command} when you push")


def _hand_overs(old: Inventory, new: Inventory) -> Iterator[Finding]:
    """Helm refuses an object that another release left behind, or that Volcano made."""
    owners = {ref: (name, release.namespace) for name, release in old.releases.items() for ref in release.kept}
    if any(name.endswith("-scheduler") for name in old.releases):
        owners.setdefault(ObjectRef("scheduling.volcano.sh", "Queue", "", DEFAULT_QUEUE), ("", ""))
    for name, release in new.releases.items():
        owner = (name, release.namespace)
        taken = sorted(ref for ref in release.kept if owners.get(ref, owner) != owner)
        if not taken or (new.engine == "flux" and name != CRDS_RELEASE):  # Flux takes Queues over by itself
            continue
        hint = hand_over_steps(taken, ReleaseKey(release.namespace, name))
        yield hazard("hand-over", f"{name} takes objects that have another owner", hint)


def _no_longer_allowed(old: Inventory, new: Inventory) -> Iterator[Finding]:
    """Argo CD neither prunes nor deletes an object that its project no longer allows."""
    scope, stranded = new.scope, defaultdict(list)
    for ref in sorted({ref for release in old.releases.values() for ref in release.refs - release.kept}):
        if not scope.allows(ref):
            stranded[ref.namespace].append(ref)
    if stranded:
        commands = " and ".join(quoted_kubectl("delete", refs, "--ignore-not-found") for refs in stranded.values())
        message = "the project no longer allows some objects that left the charts, so Argo CD cannot delete them"
        yield hazard("left-behind", message, f"leave out --narrow-project, or after the sync run {commands}")
