"""Queue trees under the private view. Only the primary sees the real `root`; a secondary's sidecar shows it another."""

import pytest

from tests.volcano.stack import full_stack, render, reserving, running_stack, scheduler

pytestmark = pytest.mark.usefixtures("untroubled")

TREE = (
    {"name": "research", "capability": {"cpu": 60}, "deserved": {"cpu": 60}},
    {"name": "vision", "parent": "research", "deserved": {"cpu": 30}},
    {"name": "speech", "parent": "research", "deserved": {"cpu": 30}},
)
SECONDARY_TREE = (
    {"name": "online", "capability": {"cpu": 70}},
    {"name": "clicks", "parent": "online"},
    {"name": "orders", "parent": "online"},
    {"name": "replay"},
)


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    schedulers = (
        scheduler("volcano", *TREE),
        scheduler("spark", reserving("etl", 100)),
        scheduler("flink", *SECONDARY_TREE),
    )
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        for each in schedulers:
            stack.add_pool(each["name"], cpu=100)
        stack.install(render(stack.folder, "main", **full_stack(version, *schedulers, ownership={"view": "private"})))
        yield stack


def test_a_parent_caps_its_children_and_a_busy_neighbour_does_not(stack):
    stack.demand("neighbour", "spark", "etl", 100)
    assert stack.settled_cpus("spark", "neighbour") == [100]
    stack.demand("vision", "volcano", "vision", 100)
    assert stack.settled_cpus("volcano", "vision") == [60]
    stack.demand("rest", "volcano", "default", 40)
    assert stack.settled_cpus("volcano", "vision", "rest") == [60, 40]


def test_a_secondary_has_a_tree_too_and_leaves_the_real_root_alone(stack):
    stack.wait_cycles(stack.only_replica("volcano"), 2)
    root = stack.cluster.get("Queue", "root")
    stack.demand("clicks", "flink", "clicks", 50)
    assert stack.settled_cpus("flink", "clicks") == [50]
    stack.demand("orders", "flink", "orders", 50)
    stack.demand("replay", "flink", "replay", 30)
    assert stack.settled_cpus("flink", "orders", "replay") == [20, 30]
    assert stack.cluster.get("Queue", "online")["status"]["allocated"]["cpu"] == "70"
    assert stack.cluster.get("Queue", "root") == root
    assert stack.kubelet.grep(r"(?i)failed to update (root )?queue(?!.*has been modified)", "flink") == []
