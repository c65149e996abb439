"""Volcano's CRDs, and compact builtin versions of them for use offline."""

from typing import Any, NamedTuple

from semver import Version

from volchart.catalog import crd_schemas as schemas
from volchart.catalog.versions import ALWAYS, SINCE_1_13, SINCE_1_14, Span
from volchart.files.manifests import Manifest


class _Column(NamedTuple):
    name: str
    type: str
    path: str
    wide: bool = False
    span: Span = ALWAYS


class _Crd(NamedTuple):
    name: str
    kind: str
    version: str = "v1alpha1"
    scope: str = "Namespaced"
    short_names: tuple[str, ...] = ()
    has_status: bool = True
    columns: tuple[_Column, ...] = ()
    span: Span = ALWAYS


def _age(title: str) -> _Column:
    return _Column(title, "date", ".metadata.creationTimestamp")


_GANG = (
    _Column("RUNNINGS", "integer", ".status.running"),
    _age("AGE"),
    _Column("QUEUE", "string", ".spec.queue", True),
)

_CRDS = (
    _Crd(
        "jobs.batch.volcano.sh",
        "Job",
        short_names=("vcjob", "vj"),
        columns=(
            _Column("STATUS", "string", ".status.state.phase"),
            _Column("minAvailable", "integer", ".status.minAvailable"),
            *_GANG,
        ),
    ),
    _Crd("cronjobs.batch.volcano.sh", "CronJob", short_names=("cronvcjob", "cronvj"), span=SINCE_1_13),
    _Crd("commands.bus.volcano.sh", "Command", has_status=False),
    _Crd(
        "podgroups.scheduling.volcano.sh",
        "PodGroup",
        version="v1beta1",
        short_names=("pg", "podgroup-v1beta1"),
        has_status=False,
        columns=(
            _Column("STATUS", "string", ".status.phase"),
            _Column("minMember", "integer", ".spec.minMember"),
            *_GANG,
        ),
    ),
    _Crd(
        "queues.scheduling.volcano.sh",
        "Queue",
        version="v1beta1",
        scope="Cluster",
        short_names=("q", "queue-v1beta1"),
        columns=(_Column("PARENT", "string", ".spec.parent"),),
    ),
    _Crd("numatopologies.nodeinfo.volcano.sh", "Numatopology", "v1alpha1", "Cluster", ("numatopo",), has_status=False),
    _Crd(
        "hypernodes.topology.volcano.sh",
        "HyperNode",
        scope="Cluster",
        short_names=("hn",),
        columns=(
            _Column("Tier", "string", ".spec.tier"),
            _Column("TierName", "string", ".spec.tierName", span=SINCE_1_14),
            _Column("NodeCount", "integer", ".status.nodeCount"),
            _age("Age"),
        ),
    ),
    _Crd(
        "jobflows.flow.volcano.sh",
        "JobFlow",
        short_names=("jf",),
        columns=(_Column("Status", "string", ".status.state.phase"), _age("Age")),
    ),
    _Crd("jobtemplates.flow.volcano.sh", "JobTemplate", short_names=("jt",)),
    _Crd("nodeshards.shard.volcano.sh", "NodeShard", "v1alpha1", "Cluster", ("nsh",), True, (_age("AGE"),), SINCE_1_14),
    _Crd("colocationconfigurations.config.volcano.sh", "ColocationConfiguration", span=SINCE_1_14),
)


def crd_names(version: Version) -> list[str]:
    return sorted(crd.name for crd in _CRDS if crd.span.has(version))


def builtin_crds(version: Version) -> list[Manifest]:
    return [_manifest(crd, version) for crd in sorted(_CRDS) if crd.span.has(version)]


def _manifest(crd: _Crd, version: Version) -> Manifest:
    plural, _, group = crd.name.partition(".")
    names: dict[str, Any] = {"kind": crd.kind, "listKind": f"{crd.kind}List", "plural": plural}
    names["singular"] = crd.kind.lower()
    if crd.short_names:
        names["shortNames"] = list(crd.short_names)
    served: dict[str, Any] = {"name": crd.version, "served": True, "storage": True}
    if crd.has_status:
        served["subresources"] = {"status": {}}
    if crd.columns:
        served["additionalPrinterColumns"] = [
            {"name": column.name, "type": column.type, "jsonPath": column.path}
            | ({"priority": 1} if column.wide else {})
            for column in crd.columns
            if column.span.has(version)
        ]
    served["schema"] = {"openAPIV3Schema": schemas.schema(crd.kind, version)}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": crd.name},
        "spec": {"group": group, "names": names, "scope": crd.scope, "versions": [served]},
    }
