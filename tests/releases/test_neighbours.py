"""Settings through which schedulers would disturb each other."""

import pytest

from tests.profiles import kube_scheduler, pool, problems_of, scheduler, write_profile

PRIVATE = {"ownership": {"view": "private"}}
RESERVED = {"name": "q", "deserved": {"cpu": 8}, "guarantee": {"resource": {"cpu": 8}}}
TREE = ["q", {"name": "child", "parent": "q"}]
PRIMARY = scheduler("volcano")

# The profile's keys, and each problem's severity, key and words.
CASES = {
    "defaults": ({"schedulers": [PRIMARY, scheduler("b", "q")]}, []),
    "proportion alone": ({"schedulers": [scheduler("volcano", RESERVED, plugins=["proportion", "overcommit"])]}, []),
    "proportion beside a kube-scheduler": (
        {"schedulers": [scheduler("volcano", plugins=["proportion"]), kube_scheduler("k")]},
        [],
    ),
    "proportion beside Volcano": (
        {"schedulers": [PRIMARY | PRIVATE, scheduler("b", "q", plugins=["proportion"])]},
        [("error", "schedulers[1].plugins", 'set `ownership.view: private` on "b"')],
    ),
    "overcommit beside Volcano": (
        {"schedulers": [scheduler("volcano", plugins=["overcommit"]), scheduler("b", "q")]},
        [("error", "schedulers[0].plugins", 'would count the backlog of "b"')],
    ),
    "both under a private view": (
        {"schedulers": [PRIMARY, scheduler("b", "q", plugins=["proportion", "overcommit"], **PRIVATE)]},
        [],
    ),
    "a guarantee that a neighbour sees": (
        {"schedulers": [PRIMARY, scheduler("b", RESERVED, **PRIVATE)]},
        [("error", "schedulers[1].queues[0].guarantee", 'set `ownership.view: private` on "volcano"')],
    ),
    "a guarantee that no neighbour sees": ({"schedulers": [PRIMARY | PRIVATE, scheduler("b", RESERVED)]}, []),
    "a mistyped view, and no leak that only follows from it": (
        {"ownership": {"view": "Private"}, "schedulers": [PRIMARY, scheduler("b", RESERVED)]},
        [("error", "ownership.view", 'did you mean "private"?')],
    ),
    "a tree before 1.14.2": (
        {"version": "1.14.1", "schedulers": [PRIMARY, scheduler("b", *TREE)]},
        [("error", "schedulers[1].queues", "use Volcano 1.14.2 or later")],
    ),
    "a tree from 1.14.2": ({"version": "1.14.2", "schedulers": [PRIMARY, scheduler("b", *TREE)]}, []),
    "a private secondary's tree": (
        {"schedulers": [PRIMARY, scheduler("b", *TREE, **PRIVATE)]},
        [],
    ),
    "a secondary added with proportion": (
        {"type": "scheduler-only", "schedulers": [scheduler("b", "q", plugins=["proportion"])]},
        [("warning", "schedulers[0].plugins", "`proportion` would share out")],
    ),
    "a scheduler with no pool": (
        {"schedulers": [{"name": "volcano"}, scheduler("b", "q")]},
        [("warning", "schedulers[1].nodePool", "may overlap")],
    ),
    "pools by different labels": (
        {"schedulers": [PRIMARY, scheduler("b", "q", nodePool={"label": "zone", "values": ["b"]})]},
        [("warning", "schedulers[1].nodePool", "may overlap")],
    ),
    "an autoscaled pool under the shared view": (
        {"schedulers": [PRIMARY, scheduler("b", "q", nodePool=pool("b", autoscaled=True))]},
        [("warning", "schedulers[1].nodePool", "would also enqueue other schedulers' jobs")],
    ),
    "two shared views on 1.12": (
        {"version": "1.12.4", "schedulers": [PRIMARY, scheduler("b", "q")]},
        [("warning", "volcano.version", "root queue")],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_neighbours(tmp_path, case):
    keys, expected = CASES[case]
    problems = problems_of(write_profile(tmp_path, **keys))
    assert [(each.severity, each.location.key) for each in problems] == [each[:2] for each in expected]
    assert all(each[2] in str(problem) for problem, each in zip(problems, expected, strict=True))
