"""The release that holds the CRDs and nothing else."""

from collections.abc import Sequence

from volchart.catalog.crds import builtin_crds
from volchart.files.manifests import Manifest
from volchart.model.component_kinds import CRDS_RELEASE
from volchart.model.objects import ObjectRef, is_builtin, name_of
from volchart.profile.load import LoadedProfile
from volchart.releases.model import Claims, Release
from volchart.releases.values import CrdValues


def crds_release(loaded: LoadedProfile, exact: Sequence[Manifest] | None) -> Release:
    profile = loaded.profile
    available = builtin_crds(profile.volcano_version) if exact is None else exact
    crds = tuple(crd for crd in available if name_of(crd) not in profile.crds.skip)
    return Release(
        name=CRDS_RELEASE,
        namespace=profile.volcano_namespace,
        kind="crds",
        profile=profile.name,
        version=profile.initial_chart_version,
        app_version=str(profile.volcano_version),
        needs=(),
        values=CrdValues(
            profile=profile.name,
            crds={name_of(crd): True for crd in crds},
            schemas="builtin" if exact is None or any(map(is_builtin, crds)) else "exact",
            common_labels=profile.defaults.common_labels,
        ),
        claims=Claims(objects=tuple(map(ObjectRef.of, crds))),
        origin=loaded.where("type"),
        crds=crds,
    )
