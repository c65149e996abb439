"""Versions of Volcano and Kubernetes that do not belong together."""

from collections.abc import Iterator

from volchart.catalog.versions import kubernetes_range, supported
from volchart.checks.registry import check
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.component_kinds import KUBE_SCHEDULER
from volchart.model.components import version_in
from volchart.model.fields import list_at
from volchart.model.labels import VERSION_LABEL
from volchart.model.objects import labels_of
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, PlannedState

_NATIVE_SIDECARS = (1, 29)


@check(ClusterState)
def version_skew(state: ClusterState) -> Iterator[Finding]:
    labelled = (version_in(labels_of(crd).get(VERSION_LABEL, "")) for crd in (state.crds or {}).values())
    what, reference = "the CRDs are those of", next(filter(None, labelled), None)
    if not reference and any(each.runs_jobs for each in state.components):
        what, reference = "the control plane runs", state.control_plane_version
    apart = {
        each.profile or each.name: (each, version)
        for each in (*state.components, *state.schedulers)  # a scheduler speaks for its profile
        if reference and each.kind is not KUBE_SCHEDULER and (version := each.version)
        if (version.major, version.minor) != (reference.major, reference.minor)
    }
    for component, version in apart.values():
        title = component.title if isinstance(component, Scheduler) else f"the {component.kind.role}"
        message = f"{title} runs {version}, while {what} Volcano {reference}"
        remedy = Remedy("use one minor version", (), component.profile, ("volcano", "version"))
        yield Rule.VERSION_SKEW.about(component.ref, message, remedy)


@check(PlannedState)
def downgrade(state: PlannedState) -> Iterator[Finding]:
    before, after = state.before.control_plane_version, state.control_plane_version
    if before and after and (after.major, after.minor) < (before.major, before.minor):
        message = f"this takes Volcano back from {before} to {after}"
        yield Rule.DOWNGRADE.finding(
            message, "fields that the older version does not know are lost from what it writes"
        )


@check(PlannedState)
def kubernetes_version(state: PlannedState) -> Iterator[Finding]:
    cluster = state.before.version
    minor = (cluster.major, cluster.minor)
    volcanoes = {each.version for each in state.own if each.kind is not KUBE_SCHEDULER and each.version}
    for version in sorted(filter(supported, volcanoes)):
        oldest, newest = kubernetes_range(version)
        tested = f"Volcano {version} is tested on Kubernetes 1.{oldest[1]} to 1.{newest[1]}, and this is {cluster}"
        if minor < oldest:
            yield Rule.KUBERNETES_TOO_OLD.finding(tested, "upgrade the cluster, or use an older Volcano")
        elif minor > newest:
            yield Rule.KUBERNETES_UNTESTED.finding(tested)
    for component in state.own:
        sidecars = [each for each in list_at(component.pod, "initContainers") if each.get("restartPolicy")]
        if sidecars and minor < _NATIVE_SIDECARS:
            message = f"the private view of {component} needs Kubernetes 1.29, and this is {cluster}"
            yield Rule.KUBERNETES_TOO_OLD.finding(message, "upgrade the cluster, or set `ownership.view: shared`")
        own = component.version if component.kind is KUBE_SCHEDULER else None
        # scheduler-plugins numbers its images 0.<Kubernetes minor>.
        if own and own.major in (0, 1) and own.minor not in (cluster.minor - 1, cluster.minor):
            message = f"{component} is kube-scheduler {own}, which Kubernetes {cluster} does not support"
            yield Rule.VERSION_SKEW.finding(message, f"use 1.{cluster.minor} or 1.{cluster.minor - 1}")
