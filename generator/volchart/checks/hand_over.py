"""The commands that make Helm accept an existing object into a release, by setting its labels and annotations."""

from collections.abc import Sequence

from volchart.checks.remedies import quoted_kubectl
from volchart.model.objects import ObjectRef, is_queue
from volchart.model.owners import ReleaseKey


def hand_over_steps(refs: Sequence[ObjectRef], taker: ReleaseKey) -> str:
    """The objects must be in one namespace."""
    owner = (f"meta.helm.sh/release-name={taker.name}", f"meta.helm.sh/release-namespace={taker.namespace}")
    annotate = quoted_kubectl("annotate", refs, "--overwrite", *owner)
    label = quoted_kubectl("label", refs, "--overwrite", "app.kubernetes.io/managed-by=Helm")
    steps = f"first run {annotate} and {label}"
    if not any(map(is_queue, refs)):
        return steps
    helmfile = f"helmfile --selector name={taker.name}"
    render = f"{helmfile} template --show-only templates/queues.yaml"
    return (
        f"{steps}; with Helm 4, then run `{helmfile} sync --sync-args=--force-conflicts`; "
        f"Helm 3 leaves a Queue as it finds it, so after the sync run `{render} | kubectl replace -f -`"
    )
