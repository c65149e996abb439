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


def open_crd(group, kind, scope="Namespaced"):
    """For a kind that a controller under test only has to find served."""
    plural, schema = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        },
    }
