"""Every check on a live cluster."""

from dataclasses import dataclass

from volchart.diagnose import components, sharing, storage
from volchart.diagnose.access import Reader
from volchart.diagnose.advice import Advisor
from volchart.diagnose.certificates import ending_certificates, observe_certificates
from volchart.diagnose.crd_safety import crds_at_risk, missing_crds, observe_crds
from volchart.diagnose.findings import Finding
from volchart.diagnose.install import Install, observe_install
from volchart.diagnose.webhooks import observe_backends, unanswered_webhooks
from volchart.diagnose.work import work_findings
from volchart.errors import VolchartError
from volchart.kube import kinds
from volchart.kube.client import Kube
from volchart.profile.load import LoadedProfile
from volchart.workloads.rules import Rule


@dataclass(frozen=True)
class Checkup:
    schedulers: list[str]
    findings: list[Finding]
    unread: list[str]


def examine(kube: Kube, loaded: LoadedProfile | None = None, ignore: frozenset[Rule] = frozenset()) -> Checkup:
    """With a profile, a remedy also names the line to change."""
    reader, advisor = Reader(kube), Advisor(loaded)
    install = observe_install(reader)
    if install.programs is None:
        hint = "doctor needs to read the whole cluster; `volchart why` works with a tenant's rights"
        raise VolchartError(f"you may not list Deployments in all namespaces of {kube.target}", hint)
    crds, backends = observe_crds(reader, install), observe_backends(reader, install)
    if not (install.programs or backends or loaded or kube.serves(kinds.QUEUE) or (crds and crds.live)):
        raise VolchartError(f"{kube.target} has no Volcano and no scheduler of volchart's", "check the context")
    servings = observe_certificates(reader, install.running("admission"))
    findings = [
        *(crds_at_risk(crds) if crds else ()),
        *(missing_crds(crds, install, advisor) if crds else ()),
        *unanswered_webhooks(backends, advisor),
        *ending_certificates(servings, backends, install.now, advisor),
        *components.components_down(install, advisor),
        *components.lease_faults(install, advisor),
        *components.unserved_names(install, advisor),
        *components.idle_job_default(install),
        *sharing.overlapping_pools(install, advisor),
        *sharing.empty_pools(install),
        *sharing.quota_leaks(install, advisor),
        *sharing.ownerless_queues(install),
        *_storage_findings(reader, install, advisor),
        *work_findings(reader, install),
    ]
    kept = [finding for finding in dict.fromkeys(findings) if finding.rule not in ignore]
    return Checkup(sorted(install.by_name), kept, reader.unread)


def _storage_findings(reader: Reader, install: Install, advisor: Advisor) -> list[Finding]:
    classes = reader.named(kinds.STORAGE_CLASS)
    csi_nodes = reader.stream(kinds.CSI_NODE) if classes else None
    if not classes or csi_nodes is None:
        return []
    # A driver whose nodes are scaled to zero is still registered.
    drivers = set(reader.named(storage.CSI_DRIVER) or ()).union(*storage.drivers_by_node(csi_nodes).values())
    return list(storage.driverless_classes(classes, drivers, install.volcano_schedulers, advisor))
