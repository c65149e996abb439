"""Argo CD's own controllers bootstrap an empty cluster, from Git and from a registry, in 90 seconds at most.

The time runs from the README's first command until every Application is synced and healthy. Pods are ready at once.
"""

import tempfile
import time
from pathlib import Path

from benchmarks.measure import print_ratio
from tests import bed
from tests.bed.network import private_network
from tests.gitops.argocd import charts_url, need_argocd, running_argocd
from tests.gitops.delivery import empty_cluster, publish, stack_profile
from tests.gitops.git import commit, git_server, new_checkout
from tests.publish.registries import Registry

LIMIT_SECONDS = 90


def bootstrap_seconds(folder: Path, *, from_registry: bool) -> float:
    volchart, checkout = bed.Volchart(folder), new_checkout(folder / "git/deploy")
    profile = stack_profile(folder / "prod.yaml")
    with (
        private_network(),
        git_server(checkout.parent) as host,
        Registry(folder / "registry", password=True) as registry,
        empty_cluster() as cluster,
        running_argocd(cluster, folder / "argocd") as argo,
    ):
        flags = [f"--repo-url=http://{host}/deploy/.git"]
        if from_registry:
            publish(volchart, profile, charts_url(registry))
            flags += ["--registry", charts_url(registry), "--plain-http"]
        volchart("gitops", profile, "--engine=argocd", "--out", checkout, *flags)
        head = commit(checkout)
        start = time.perf_counter()
        argo.bootstrap(checkout)
        argo.wait_until_settled("volchart-prod", head)
        return time.perf_counter() - start


def main() -> None:
    need_argocd()
    for source in ("Git", "a registry"):
        with tempfile.TemporaryDirectory() as folder:
            seconds = bootstrap_seconds(Path(folder), from_registry=source != "Git")
        print_ratio(f"Argo CD bootstraps from {source}, against the time allowed", seconds, LIMIT_SECONDS, "s", 1)
