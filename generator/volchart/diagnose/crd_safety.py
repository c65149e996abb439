"""Volcano's CRDs: those that an uninstall would take with it, and those that are missing."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from volchart.catalog.crds import crd_names
from volchart.catalog.versions import supported
from volchart.cluster.marks import RESOURCE_POLICY, ReleaseKey, is_kept, profile_of, release_of
from volchart.cluster.wording import counted, listed
from volchart.diagnose.access import Reader
from volchart.diagnose.advice import Advisor
from volchart.diagnose.findings import Finding, Remedy, kubectl
from volchart.diagnose.install import Install
from volchart.files.manifests import Manifest
from volchart.helm.records import Record
from volchart.kube import kinds
from volchart.kube.objects import labels_of, name_of
from volchart.workloads.fields import count_at
from volchart.workloads.rules import Rule


@dataclass(frozen=True)
class Crds:
    live: dict[str, Manifest]  # metadata only
    # What each release's record would delete. Helm goes by that, so annotating the live CRD does not save it.
    doomed: dict[ReleaseKey, list[str]]


def observe_crds(reader: Reader, install: Install) -> Crds | None:
    every = reader.named(kinds.CRD, metadata_only=True)
    if every is None:
        return None
    live = {name: crd for name, crd in every.items() if name.endswith(".volcano.sh")}
    # Marks on a CRD can be changed by hand while the release that installed it still lists it.
    foreign = [program.workload for program in install.programs or () if not profile_of(program.workload)]
    releases = {release for each in (*live.values(), *foreign) if (release := release_of(each))}
    records = {release: _latest_record(reader, release) for release in sorted(releases)}
    return Crds(live, {release: _unkept(record, live) for release, record in records.items() if record})


def _latest_record(reader: Reader, release: ReleaseKey) -> Record | None:
    selector = f"owner=helm,name={release.name}"
    revisions = reader.stream(kinds.SECRET, release.namespace, labels=selector, metadata_only=True) or ()
    latest = max(revisions, key=lambda secret: count_at(labels_of(secret), "version"), default=None)
    secret = latest and reader.get(kinds.SECRET, name_of(latest), release.namespace)
    return Record(secret) if secret else None


def _unkept(record: Record, live: dict[str, Manifest]) -> list[str]:
    crds = [each for each in record.manifests if each.get("kind") == kinds.CRD.name and record.status != "uninstalled"]
    return [name_of(crd) for crd in crds if name_of(crd) in live and not is_kept(crd)]


def crds_at_risk(crds: Crds) -> Iterator[Finding]:
    unrecorded: dict[ReleaseKey, list[str]] = {}
    for name, crd in crds.live.items():
        if (release := release_of(crd)) and release not in crds.doomed and not is_kept(crd):
            unrecorded.setdefault(release, []).append(name)
    for release, names in (crds.doomed | unrecorded).items():
        if not names:
            continue
        message = (
            f"`helm uninstall {release.name}` would delete {counted(len(names), 'CRD')} ({listed(sorted(names), 2)}), "
            "and with them every job and queue"
        )
        if release in unrecorded:
            hint = "mark them to be kept, here and in the chart that holds them"
            command = kubectl("annotate", "crd", *names, f"{RESOURCE_POLICY}=keep", "--overwrite")
        else:
            hint = "move the install to split releases, whose CRDs are kept; annotating the live CRDs is not enough"
            target = ["--namespace", release.namespace, "--release", release.name]
            command = shlex.join(["volchart", "adopt", "volchart.yaml", *target])
        yield Finding(Rule.CRD_AT_RISK, f"Helm release {release}", message, Remedy(hint, (command,)))


def missing_crds(crds: Crds, install: Install, advisor: Advisor) -> Iterator[Finding]:
    skipped = advisor.loaded.profile.crds.skip if advisor.loaded else []
    versions = [each.program.version for each in install.volcano_schedulers]
    version = max((each for each in versions if each and supported(each)), default=None)
    if version and (missing := [name for name in crd_names(version) if name not in crds.live and name not in skipped]):
        message = (
            f"{listed(missing, 3)} of Volcano {version} is not installed; its programs wait for ever, seeming healthy"
        )
        owner = next((profile for crd in crds.live.values() if (profile := profile_of(crd))), "")
        hint = f"apply a full-stack or crds-only profile of Volcano {version}"
        yield Finding(Rule.CRD_MISSING, "CRDs", message, Remedy(hint, (advisor.apply_command(owner),)))
