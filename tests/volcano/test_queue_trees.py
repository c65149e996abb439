"""A private primary with a queue hierarchy, which is the one way to have a hierarchy beside guarantees."""

import pytest

from tests.volcano.stack import full_stack, render, reserving, running_stack, scheduler

pytestmark = pytest.mark.usefixtures("untroubled")

TREE = (
    {"name": "research", "capability": {"cpu": 60}, "deserved": {"cpu": 60}},
    {"name": "vision", "parent": "research", "deserved": {"cpu": 30}},
    {"name": "speech", "parent": "research", "deserved": {"cpu": 30}},
)


@pytest.fixture(scope="module")
def stack(version, tmp_path_factory):
    primary = scheduler("volcano", *TREE)
    profile = full_stack(version, primary, scheduler("spark", reserving("etl", 100)), ownership={"view": "private"})
    with running_stack(tmp_path_factory.mktemp("stack")) as stack:
        for name in ("volcano", "spark"):
            stack.add_pool(name, cpu=100)
        stack.install(render(stack.folder, "main", **profile))
        yield stack


def test_a_parent_caps_its_children_and_a_busy_neighbour_does_not(stack):
    stack.demand("neighbour", "spark", "etl", 100)
    assert stack.settled_cpus("spark", "neighbour") == [100]
    stack.demand("vision", "volcano", "vision", 100)
    assert stack.settled_cpus("volcano", "vision") == [60]
    stack.demand("rest", "volcano", "default", 40)
    assert stack.settled_cpus("volcano", "vision", "rest") == [60, 40]
