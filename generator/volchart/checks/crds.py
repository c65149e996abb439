"""Volcano's CRDs: missing ones, and changes that would delete them or their data."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from volchart.catalog.crds import crd_names
from volchart.catalog.versions import supported
from volchart.checks.registry import check
from volchart.checks.remedies import kubectl
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.files.manifests import Manifest
from volchart.model import kinds
from volchart.model.component_kinds import AGENT, KUBE_SCHEDULER
from volchart.model.fields import list_at, map_at
from volchart.model.labels import RESOURCE_POLICY
from volchart.model.objects import is_builtin
from volchart.model.owners import ReleaseKey, is_kept, profile_of, release_of
from volchart.model.state import ClusterState, LiveState, PlannedState
from volchart.wording import counted, listed


@check(ClusterState)
def missing_crds(state: ClusterState) -> Iterator[Finding]:
    versions = (each.version for each in state.components if each.kind is not KUBE_SCHEDULER)
    version = max((each for each in versions if each and supported(each)), default=None)
    if version and state.crds is not None and (missing := [n for n in crd_names(version) if n not in state.crds]):
        message = f"Volcano {version} waits for ever without {listed(missing, 3)}, although it looks healthy"
        owner = next(filter(None, map(profile_of, state.crds.values())), "")
        remedy = Remedy(f"install the CRDs of Volcano {version}", (), owner, ("volcano", "version"))
        # This blocks only `validate`. In a cluster, `crds.skip` may leave the CRDs to another tool.
        yield Rule.CRD_MISSING.about("CRDs", message, remedy, blocking=type(state) is ClusterState)


@check(LiveState)
def crds_at_risk(state: LiveState) -> Iterator[Finding]:
    """Helm reads the keep annotation from its release record, so annotating a live CRD helps only without a record."""
    crds = state.crds or {}
    for key, release in state.releases.items():
        listed_crds = {ref.name: each for ref, each in release.objects.items() if ref.is_a(kinds.CRD)}
        if names := [name for name, crd in listed_crds.items() if name in crds and not is_kept(crd)]:
            hint = "move the install to split releases, whose CRDs are kept; annotating the live CRDs is not enough"
            adopt = ["volchart", "adopt", "volchart.yaml", "--namespace", key.namespace, "--release", key.name]
            yield _at_risk(key, names, Remedy(hint, (shlex.join(adopt),)))
    unrecorded = defaultdict(list)
    for name, crd in crds.items():
        if (owner := release_of(crd)) and owner not in state.releases and not is_kept(crd):
            unrecorded[owner].append(name)
    for key, names in unrecorded.items():
        command = kubectl("annotate", "crd", *names, f"{RESOURCE_POLICY}=keep", "--overwrite")
        yield _at_risk(key, names, Remedy("mark them to be kept, here and in the chart that holds them", (command,)))


def _at_risk(release: ReleaseKey, names: list[str], remedy: Remedy) -> Finding:
    message = (
        f"`helm uninstall {release.name}` would delete {counted(len(names), 'CRD')} ({listed(sorted(names), 2)}), "
        "and with them every job and queue"
    )
    return Rule.CRD_AT_RISK.about(f"Helm release {release}", message, remedy)


@check(PlannedState)
def lossy_crd_changes(state: PlannedState) -> Iterator[Finding]:
    replaced = []
    for ref, wanted in state.intent.objects.items():
        live = state.before.objects.get(ref)
        if not ref.is_a(kinds.CRD) or live is None:
            continue
        offered = {version["name"] for version in wanted["spec"]["versions"]}
        if lost := [each for each in list_at(live, "status", "storedVersions") if each not in offered]:
            message = f"the CRD {ref.name} has objects stored as {listed(lost)}, which the new one lacks"
            hint = "migrate them and remove that version from `status.storedVersions`, or keep CRDs that have it"
            yield Rule.STORED_VERSION.finding(message, hint)
        if is_builtin(wanted) and not is_builtin(live):
            replaced.append(ref.name)
    if replaced:
        message = (
            f"builtin CRDs would replace the full schemas of {counted(len(replaced), 'CRD')}: {listed(replaced, 3)}"
        )
        yield Rule.BUILTIN_CRDS.finding(
            message, "run `volchart crds pull PROFILE`; `--from cluster` keeps the live ones"
        )


@check(PlannedState)
def dropped_fields(state: PlannedState) -> Iterator[Finding]:
    holders = defaultdict(set)
    for ref, wanted in state.intent.objects.items():
        if ref.is_a(kinds.CRD) and (live := state.before.objects.get(ref)):
            new = _schemas(wanted)
            for version, old in _schemas(live).items():
                for field in _dropped(old, new.get(version, old)):
                    holders[field].add(ref.name)
    if holders:
        names = sorted(set().union(*holders.values()))
        message = f"the new CRDs drop {listed([f'`{each}`' for each in sorted(holders)], 5)} from {listed(names, 4)}"
        yield Rule.DROPPED_FIELD.finding(message, "objects lose such a field, so check that no workload relies on one")


def _schemas(crd: Manifest) -> dict[str, Manifest]:
    return {each["name"]: map_at(each, "schema", "openAPIV3Schema") for each in list_at(crd, "spec", "versions")}


def _dropped(old: Manifest, new: Manifest) -> Iterator[str]:
    """The fields that the old schema describes, and that the API server would prune under the new one."""
    if old == new:
        return
    kept = map_at(new, "properties")
    for name, inner in map_at(old, "properties").items():
        if name in kept:
            yield from _dropped(inner, kept[name])
        elif not (new.get("x-kubernetes-preserve-unknown-fields") or new.get("additionalProperties")):
            yield name
    for key in ("items", "additionalProperties"):
        if map_at(new, key):
            yield from _dropped(map_at(old, key), map_at(new, key))


@check(PlannedState)
def no_crds(state: PlannedState) -> Iterator[Finding]:
    needed = any(each.kind not in (KUBE_SCHEDULER, AGENT) for each in state.own)
    if needed and state.crds is not None and kinds.QUEUE.resource not in state.crds:
        hint = "install a full-stack or crds-only profile first, or install Volcano"
        yield Rule.NO_CRDS.finding("Volcano's CRDs are not in this cluster", hint)
