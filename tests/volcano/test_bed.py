"""The stand-in kubelet runs Volcano's official manifest too, so a failure elsewhere here is a chart's."""

from tests.bed import VOLCANO_VERSIONS, install_upstream, need_volcano
from tests.volcano.stack import running_stack
from tests.volcano.workloads import deployment, vcjob


def test_the_official_manifest_runs_work(tmp_path):
    need_volcano(VOLCANO_VERSIONS[0])
    with running_stack(tmp_path) as stack:
        stack.add_pool("general")
        install_upstream(stack.cluster, VOLCANO_VERSIONS[0])
        for workload in (vcjob, deployment):
            assert stack.placements(workload(workload.__name__, "volcano", "default")) == {("general", "default")}
        assert "admission webhook" in stack.cluster.refusal(vcjob("lost", "volcano", "no-such-queue"))
