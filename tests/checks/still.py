"""A real API server in which nothing runs, so that a test can put any set-up there, however faulty."""

from dataclasses import dataclass, field

from tests import bed
from tests.profiles import of_kind, templated
from volchart.releases.stack import load_stack

CRD = "CustomResourceDefinition"
_READ_BY_CHECKS = ("Deployment", "DaemonSet", "ConfigMap", "Queue")


@dataclass
class StillCluster:
    cluster: bed.Cluster
    helm: bed.Helm
    volchart: bed.Volchart
    _made: list = field(default_factory=list)

    def put(self, profile, edit=lambda manifest: None):
        """The objects of a profile's charts, without the checks of `apply`."""
        charts = templated(self.helm, load_stack(profile), profile.parent / "charts")
        if crds := of_kind(charts, CRD):
            self._have_only(crds)
        for manifest in (each for kind in _READ_BY_CHECKS for each in of_kind(charts, kind)):
            edit(manifest)
            self.add(manifest)

    def add(self, manifest):
        if (namespace := manifest["metadata"].get("namespace")) and not self.cluster.get("Namespace", namespace):
            self.cluster.add_namespace(namespace)
        self._made.append(self.cluster.apply(manifest, namespace or "default"))
        return self._made[-1]

    def add_node(self, name, labels, **options):
        self._made.append(self.cluster.add_node(name, labels, **options))

    def report_ready(self):
        for each in self.cluster.list("Deployment"):
            about, status = each["metadata"], {"status": {"replicas": 1, "readyReplicas": 1}}
            self.cluster.patch("Deployment", about["name"], status, about["namespace"], subresource="status")
        for each in self.cluster.list("Queue"):
            self.cluster.patch("Queue", each["metadata"]["name"], {"status": {"state": "Open"}}, subresource="status")

    def clear(self):
        for each in self._made:
            about, kind = each["metadata"], "vcjob" if each["apiVersion"].startswith("batch.volcano") else each["kind"]
            self.cluster.delete(kind, about["name"], about.get("namespace"), grace=0)

    def _have_only(self, crds):
        wanted = {crd["metadata"]["name"] for crd in crds}
        for name in {crd["metadata"]["name"] for crd in self.cluster.list(CRD)} - wanted:
            self.cluster.delete(CRD, name)
            bed.wait_for(lambda name=name: not self.cluster.get(CRD, name), "a CRD to go")
        for crd in crds:
            self.cluster.apply(crd)
        self.cluster.wait_for_crds()


def as_anothers(manifest):
    """Makes an object look as if volchart had not installed it."""
    for section in ("labels", "annotations"):
        entries = manifest["metadata"].get(section, {})
        manifest["metadata"][section] = {key: value for key, value in entries.items() if "volchart.io/" not in key}
