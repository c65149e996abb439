"""Policies that list many queues and namespaces are accepted by a real API server, and are enforced."""

import pytest

from tests import bed
from tests.any_crds import install_any_crds
from tests.profiles import scheduler, write_profile
from tests.volcano.workloads import pod_group, vcjob

NAMESPACES = [f"n{number:041}" for number in range(9999)]
CASES = {
    # Each child inherits the namespaces of its parent.
    "a wide tree": [
        {"name": "parent", "namespaces": NAMESPACES[:120]},
        *({"name": f"c{number}", "parent": "parent"} for number in range(50)),
    ],
    "the longest that a profile may have": [
        {"name": "q" * 33, "namespaces": NAMESPACES[:6046]},  # as many as fit in the Queue's annotation
        {"name": "r", "namespaces": NAMESPACES[6046:]},
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_plain_helm_installs_a_long_policy_and_it_is_enforced(fresh_cluster, tmp_path, case):
    cluster, queues = fresh_cluster, CASES[case]
    install_any_crds(cluster, "1.15.1")
    profile = write_profile(tmp_path, type="scheduler-only", schedulers=[scheduler("long", *queues)])
    bed.Volchart(tmp_path)("render", profile, "--out", tmp_path / "out")
    bed.Helm().on(cluster).install_output(tmp_path / "out")

    name, allowed = queues[-1]["name"], queues[-1].get("namespaces", queues[0]["namespaces"])[-1]
    cluster.add_namespace(allowed)
    bed.wait_for(lambda: cluster.refusal(vcjob("x", "long", name)), "the policy")
    for workload in (vcjob("x", "long", name), pod_group("x", name)):
        assert "namespace default" in cluster.refusal(workload)
        assert cluster.refusal(workload, allowed) is None
    assert "belongs to the scheduler long" in cluster.refusal(vcjob("x", "volcano", name), allowed)
