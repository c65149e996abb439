"""The order of writes to a tree of queues. tests/volcano/test_queue_order.py holds it to Volcano's own webhook."""

import random

import pytest
from semver import Version

from tests.queue_trees import CHANGES, Forest, manifest_of, three_levels
from volchart.checks.queue_admission import TreeRules
from volchart.checks.queue_order import write_order
from volchart.model.queues import lineage, queues_by_name
from volchart.model.resources import total

NEWEST = TreeRules(Version(1, 15, 1), 5)


def queues(*entries):
    return queues_by_name(map(manifest_of, entries))


def cpus(name, parent, count):
    return {"name": name, "parent": parent, "deserved": {"cpu": count}}


def steps(live, wanted, rules=NEWEST, later=None):
    """The tree after each write."""
    changed = {name: queue for name, queue in wanted.items() if queue != live.get(name)}
    order = write_order(live, changed, rules, later or {})
    assert order.refusals == {}
    for write in order.writes:
        live = live | {write.name: write.result(live, wanted)}
        yield live


def faults(tree):
    """What would stop a scheduler, judged for the whole tree at once."""
    for queue in tree.values():
        children = [each for each in tree.values() if each.parent == queue.name]
        line = lineage(queue.name, tree)
        if line[-1].parent != "root":
            yield queue.name, "is cut off"
        for field in ("deserved", "guarantee"):
            for resource, amount in total(each.quota[field] for each in children).items():
                if amount > queue.quota[field].get(resource, 0):
                    yield queue.name, field
        for resource, amount in queue.capability.items():
            if any(amount > each.capability.get(resource, amount) for each in line):
                yield queue.name, "capability"


@pytest.mark.parametrize("version", ["1.12.4", "1.13.3", "1.14.1", "1.15.1"])
def test_a_random_tree_reaches_another_by_valid_trees_from_wherever_a_run_was_cut_off(version):
    rules, interim = TreeRules(Version.parse(version), 5), 0
    for seed in range(15):
        chance = random.Random(seed)
        forest = Forest(chance, 12, whole_capabilities=version in ("1.13.3", "1.14.1"))
        for kind in CHANGES:
            live = queues(*forest.entries())
            forest.change(kind)
            wanted = queues(*forest.entries())
            trees = list(steps(live, wanted, rules))
            assert [fault for tree in trees for fault in faults(tree)] == []
            assert trees[-1] == wanted
            assert [*steps(chance.choice([live, *trees[:-1]]), wanted, rules)][-1] == wanted
            for name, queue in (pair for tree in trees for pair in tree.items() if pair[0] in live):
                for field, amounts in queue.quota.items():
                    assert amounts.items() <= live[name].quota[field].items() | wanted[name].quota[field].items()
            extra = len(trees) - sum(queue != live.get(name) for name, queue in wanted.items())
            assert extra == 0 or kind not in ("grown", "shrunk")
            interim += extra
    assert interim > 100


def test_a_thousand_queues_that_grow_and_shrink_at_once_take_two_writes_each_at_most():
    live, wanted = (queues(*three_levels(10, 9, 10, *amounts)) for amounts in ((1, 2), (2, 1)))
    order = write_order(live, wanted, NEWEST, {})
    assert (len(live), order.refusals) == (1000, {})
    assert 1000 < len(order.writes) <= 2000


def test_a_queue_waits_under_root_only_if_its_new_parent_needs_the_room_of_its_old_one():
    def parents_on_the_way(room):
        top = cpus("top", "root", room)
        live = queues(top, cpus("old", "top", 4), cpus("new", "top", 0), cpus("mover", "old", 4))
        wanted = queues(top, cpus("old", "top", 0), cpus("new", "top", 4), cpus("mover", "new", 4))
        return {tree["mover"].parent for tree in steps(live, wanted)}

    assert (parents_on_the_way(8), parents_on_the_way(4)) == ({"old", "new"}, {"root", "new"})


def test_a_parent_and_its_child_change_places():
    live, wanted = queues(cpus("a", "root", 2), cpus("b", "a", 1)), queues(cpus("b", "root", 2), cpus("a", "b", 1))
    assert [list(faults(tree)) for tree in steps(live, wanted)] == [[], []]


def test_a_child_that_a_later_release_takes_makes_room_first():
    live, later = queues(cpus("top", "root", 4), cpus("leaver", "top", 4)), queues(cpus("leaver", "root", 4))
    wanted = queues(cpus("top", "root", 1))
    assert list(write_order(live, wanted, NEWEST, {}).refusals) == ["top"]
    assert [*steps(live, wanted, later=later)][-1] == wanted | later


def test_a_tree_that_an_older_volcano_let_pass_can_be_mended():
    live = queues(cpus("top", "root", 2), cpus("a", "top", 9), cpus("b", "top", 9))
    wanted = queues(cpus("top", "root", 2), cpus("a", "top", 1), cpus("b", "top", 1))
    assert [*steps(live, wanted)][-1] == wanted
    still_too_much = queues(cpus("a", "top", 1))
    order = write_order(live, still_too_much, NEWEST, {})
    assert order.refusals == {"a": 'the `deserved` of "top" would not cover its children\'s for cpu'}
    assert [write.interim for write in order.writes] == [None]
