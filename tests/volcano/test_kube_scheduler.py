"""A real kube-scheduler, run from its chart in a cluster that has no Volcano."""

from tests.volcano.stack import pool, render, running_stack
from tests.volcano.workloads import deployment

SCHEDULER = {
    "name": "binpack",
    "engine": "kube-scheduler",
    "version": "1.34.3",
    "nodePool": pool("packed"),
    "plugins": {"score": {"disabled": [{"name": "PodTopologySpread"}, {"name": "NodeResourcesBalancedAllocation"}]}},
    "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}],
}


def test_it_takes_its_own_lease_and_packs_pods_onto_its_pool(tmp_path):
    with running_stack(tmp_path) as stack:
        for name, nodes in (("other", "general"), ("packed-1", "packed"), ("packed-2", "packed")):
            stack.cluster.add_node(name, {"pool": nodes}, cpu=4 if nodes == "general" else 8)
        stack.install(render(tmp_path, "main", type="scheduler-only", schedulers=[SCHEDULER]))

        stack.submit(deployment("not-its-own", "default-scheduler", "default", replicas=1))
        stack.submit(deployment("web", "binpack", "default", replicas=3))

        assert {pod["spec"]["nodeName"] for pod in stack.running("web", 3)} in ({"packed-1"}, {"packed-2"})
        assert [pod["spec"].get("nodeName") for pod in stack.pods("not-its-own")] == [None]
        assert stack.cluster.get("Lease", "binpack-scheduler", "binpack-system")["spec"]["holderIdentity"]
        assert stack.cluster.get("Lease", "kube-scheduler", "kube-system") is None
        assert stack.new_troubles() == []
