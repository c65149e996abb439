"""For tests that need Volcano's kinds to be served, whichever schemas they have."""

from semver import Version

from tests import bed
from volchart.catalog.crds import builtin_crds


def install_any_crds(cluster, version):
    """The official CRDs are the stricter judge, so the builtin ones serve only where nobody supplies the data."""
    try:
        crds = bed.official_objects(version, "CustomResourceDefinition")
    except bed.Missing as missing:
        if not missing.optional:
            raise
        crds = builtin_crds(Version.parse(version))
    for crd in crds:
        cluster.apply(crd)
    cluster.wait_for_crds()
