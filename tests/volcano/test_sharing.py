"""The three configs of docs/sharing.md, as that page writes them, on one running stack."""

import pytest
import yaml

from tests.bed import ROOT
from tests.manual import blocks
from tests.volcano.stack import JOB_CPUS, full_stack, render, running_stack
from tests.volcano.workloads import GROUP, pod, pod_group

pytestmark = pytest.mark.usefixtures("untroubled")

(PROFILE,) = (yaml.safe_load(body) for kind, body in blocks((ROOT / "docs/sharing.md").read_text()) if kind == "yaml")
POOL_CPUS = 20


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    profile = full_stack(version, *PROFILE["schedulers"], ownership=PROFILE["ownership"])
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        stack.add_pool("lending", cpu=POOL_CPUS)
        stack.add_pool("urgent", cpu=POOL_CPUS)
        stack.install(render(stack.folder, "sharing", **profile))
        yield stack


def test_two_queues_share_by_weight(stack):
    stack.demand("analytics", "volcano", "analytics", POOL_CPUS)
    stack.demand("builds", "volcano", "builds", POOL_CPUS)
    stack.wait_cycles(stack.only_replica("volcano"), 2)
    stack.add_pool("general", cpu=POOL_CPUS)  # only now, so that both are waiting when room appears
    stack.running("builds", 3)
    assert stack.settled_cpus("volcano", "analytics", "builds") == [5, 15]


def test_a_queue_takes_back_its_share_and_no_more(stack):
    stack.demand("research", "lending", "research", POOL_CPUS)
    stack.running("research", 4)
    stack.demand("product", "lending", "product", POOL_CPUS)
    stack.running("product", 2)
    assert stack.settled_cpus("lending", "research", "product") == [10, 10]


def test_urgent_work_evicts_and_ordinary_work_waits(stack):
    high = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 1000}
    stack.cluster.create(high)
    stack.demand("early", "urgent", "reports", POOL_CPUS)
    stack.running("early", 4)
    stack.demand("late", "urgent", "reports", JOB_CPUS)
    assert stack.settled_cpus("urgent", "early", "late") == [20, 0]
    group = pod_group("alert", "reports", JOB_CPUS)
    group["spec"]["priorityClassName"] = "high"
    stack.submit(group)
    fields = {"cpu": JOB_CPUS, "schedulerName": "urgent", "priorityClassName": "high"}
    stack.submit(pod("alert", annotations={GROUP: "alert"}, **fields))
    stack.running("alert", 1)
    assert stack.settled_cpus("urgent", "early", "late", "alert") == [15, 0, 5]
