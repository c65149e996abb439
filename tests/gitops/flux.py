"""Flux's own source-controller and helm-controller as local processes."""

import contextlib
import os

from tests import bed
from tests.any_crds import open_crd
from tests.gitops.repos import install_engine_crds
from tests.publish.registries import no_way_out

NAMESPACE = "flux-system"
# The controllers watch these too. The generated files hold none, so they need no schema.
OTHER_KINDS = ("HelmChart", "Bucket", "ExternalArtifact")


def need_flux():
    return [bed.flux_program(name) for name in ("source-controller", "helm-controller")]


class Flux:
    def __init__(self, cluster, processes):
        self.cluster, self._processes = cluster, processes

    def ready_condition(self, kind, name):
        """Of the object's present generation; empty until Flux has looked at that."""
        item = self.cluster.get(kind, name, NAMESPACE)
        conditions = item.get("status", {}).get("conditions", [])
        current = (each for each in conditions if each.get("observedGeneration") == item["metadata"]["generation"])
        return next((each for each in current if each["type"] == "Ready"), {})

    def wait_for(self, condition, what):
        def report():
            releases = [item["metadata"]["name"] for item in self.cluster.list("HelmRelease")]
            states = [f"{name}: {self.ready_condition('HelmRelease', name)}" for name in releases]
            return "\n".join([*states, *(process.output()[-2500:] for process in self._processes)])

        return bed.wait_for(condition, what, timeout=300, interval=0.5, detail=report)

    def wait_until_ready(self, names):
        self.wait_for(
            lambda: all(self.ready_condition("HelmRelease", name).get("status") == "True" for name in names),
            "the HelmReleases to be ready",
        )

    def look_now(self, kind, name, token):
        request = {"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}}
        self.cluster.patch(kind, name, request, NAMESPACE)


@contextlib.contextmanager
def running_flux(cluster, folder):
    source, helm = need_flux()
    for kind in OTHER_KINDS:
        cluster.apply(open_crd("source.toolkit.fluxcd.io", kind))
    install_engine_crds(cluster, "*.fluxcd.io_*")
    cluster.add_namespace(NAMESPACE)
    (folder / "artifacts").mkdir(parents=True)
    storage = f"127.0.0.1:{bed.free_port()}"
    serve = [f"--storage-addr={storage}", f"--storage-adv-addr={storage}", f"--storage-path={folder / 'artifacts'}"]
    with contextlib.ExitStack() as running:
        proxy, _ = running.enter_context(no_way_out())
        env = os.environ | proxy | {"KUBECONFIG": str(cluster.kubeconfig), "RUNTIME_NAMESPACE": NAMESPACE}
        processes = []
        for program, flags in ((source, serve), (helm, [])):
            common = ["--metrics-addr=0", f"--health-addr=127.0.0.1:{bed.free_port()}", "--requeue-dependency=1s"]
            process = bed.Process([program, *common, *flags], folder / f"{program.name}.log", env=env)
            processes.append(running.enter_context(process))
        yield Flux(cluster, processes)
