"""The CRDs that a cluster has now."""

from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.model import kinds
from volchart.model.objects import name_of


def live_crds(kube: Kube) -> list[Manifest]:
    # A cluster's other CRDs can run to many megabytes, so only names are listed.
    names = [name for name in map(name_of, kube.list(kinds.CRD, metadata_only=True)) if name.endswith(".volcano.sh")]
    return list(filter(None, in_parallel(lambda name: kube.get(kinds.CRD, name), names)))
