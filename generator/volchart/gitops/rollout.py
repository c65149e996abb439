"""One stage of a rollout. It rewrites some clusters' folders, if the previous stage's folders are up to date."""

from collections.abc import Collection, Sequence
from pathlib import Path

from volchart.errors import VolchartError
from volchart.gitops.fleet import SHARED_CHARTS_FOLDER, Cluster
from volchart.gitops.repository import RepositoryPlan, plan_repository
from volchart.gitops.settings import Settings


def plan_stage(out: Path, clusters: Sequence[Cluster], settings: Settings, *, after: Collection[str]) -> RepositoryPlan:
    """`clusters` has both the clusters of this stage and those named in `after`."""
    plan = plan_repository(out, [each for each in clusters if each.name not in after], settings, hold_others=True)
    for cluster in clusters:
        if cluster.name in after:
            _require_current(out, cluster, settings)
    return plan


def _require_current(out: Path, cluster: Cluster, settings: Settings) -> None:
    changes = plan_repository(out, [cluster], settings, hold_others=True).changes
    own = f"{cluster.folder}/"
    stale = [name for name in (*changes.written, *changes.removed) if name.startswith(own)]
    stale += [name for name in changes.written if name.startswith(f"{SHARED_CHARTS_FOLDER}/")]
    if stale:
        more = f" and {len(stale) - 1} more" if len(stale) > 1 else ""
        message = f"the cluster {cluster.name} does not have this change yet: {out / stale[0]}{more} would change"
        first = f"first run this with `--only {cluster.name}` and no --after, push, and check it"
        raise VolchartError(message, f"{first}; if you have, give the same flags as then, such as --shared-charts")
