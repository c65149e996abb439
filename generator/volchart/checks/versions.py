"""Versions of Volcano and Kubernetes that do not belong together."""

from collections.abc import Iterator

from semver import Version

from volchart.catalog.versions import NEWEST_SERIES, is_newer, is_preview, kubernetes_range, like_of, supported
from volchart.checks.registry import check
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.component_kinds import KUBE_SCHEDULER
from volchart.model.components import labelled_version
from volchart.model.fields import list_at, text_at
from volchart.model.owners import profile_of
from volchart.model.schedulers import Scheduler
from volchart.model.state import ClusterState, LiveState, PlannedState

_NATIVE_SIDECARS = (1, 29)


@check(ClusterState)
def version_skew(state: ClusterState) -> Iterator[Finding]:
    what = "the CRDs are those of"
    reference = next(filter(None, map(labelled_version, (state.crds or {}).values())), None)
    if not reference and any(each.runs_jobs for each in state.components):
        what, reference = "the control plane runs", state.control_plane_version
    apart = {
        each.profile or each.name: (each, version)
        for each in (*state.components, *state.schedulers)  # per profile, name a scheduler if there is one
        if reference and each.kind is not KUBE_SCHEDULER and (version := each.version)
        if (version.major, version.minor) != (reference.major, reference.minor)
    }
    for component, version in apart.values():
        title = component.title if isinstance(component, Scheduler) else f"the {component.kind.role}"
        message = f"{title} runs {version}, while {what} Volcano {reference}"
        remedy = Remedy("use one minor version", (), component.profile, ("volcano", "version"))
        yield Rule.VERSION_SKEW.about(component.ref, message, remedy)


@check(ClusterState)
def untested_versions(state: ClusterState) -> Iterator[Finding]:
    found = [(labelled_version(crd), profile_of(crd)) for crd in (state.crds or {}).values()]
    found += [(each.version, each.profile) for each in state.components if each.kind is not KUBE_SCHEDULER]
    for version, profile in dict.fromkeys(found):
        if version and (doubt := _doubt_about(version)):
            remedy = Remedy(doubt[1], (), profile, ("volcano", "version"))
            yield Rule.UNTESTED_VERSION.about(f"Volcano {version}", f"Volcano {version} {doubt[0]}", remedy)


def _doubt_about(version: Version) -> tuple[str, str] | None:
    if like := like_of(version):
        message = f"is newer than this volchart, which gives it the flags, rights and webhooks of {like}"
        return message, 'try it in a test cluster first; if a program logs "forbidden", add that right to `extraRules`'
    if is_newer(version):
        hint = f"upgrade volchart, or adopt it, which treats it as {NEWEST_SERIES}"
        return "is newer than this volchart, so its scheduler config and queue rules are not checked", hint
    if is_preview(version):
        return "is supported as a preview, which was tested with a pre-release alone", "try it in a test cluster first"
    return None


@check(LiveState)
def latest_images(state: LiveState) -> Iterator[Finding]:
    for each in state.components:
        image = text_at(each.container, "image")
        if "volcanosh/" in image and "@" not in image and each.image_tag in ("", "latest"):
            message = f"it runs {image}, so any restart can bring a Volcano that does not match the CRDs"
            unchecked = "" if each.version else ", and the checks that depend on the version are skipped"
            remedy = Remedy("use the tag of a release", (), each.profile, (*each.section, "image"))
            yield Rule.LATEST_IMAGE.about(each.ref, message + unchecked, remedy)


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
        known = like_of(version) or version
        tested = f"Volcano {known} is tested on Kubernetes 1.{oldest[1]} to 1.{newest[1]}, and this is {cluster}"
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
