import pytest

from volchart.model.nodes import Node

TAINT = {"key": "tier", "value": "5", "effect": "NoSchedule"}


def tainted(*taints):
    return Node.of({"metadata": {"name": "node"}, "spec": {"taints": list(taints)}})


@pytest.mark.parametrize(
    ("toleration", "admitted"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "tier", "operator": "Exists"}, True),
        ({"key": "other", "operator": "Exists"}, False),
        ({"operator": "Exists", "effect": "NoExecute"}, False),
        ({"key": "tier", "value": "5"}, True),
        ({"key": "tier", "operator": "Equal", "value": "5", "effect": "NoSchedule"}, True),
        ({"key": "tier"}, False),
        ({"key": "tier", "operator": "", "value": "6"}, False),
        ({"key": "tier", "operator": "Gt", "value": "4"}, True),
        ({"key": "tier", "operator": "Gt", "value": "5"}, False),
        ({"key": "tier", "operator": "Lt", "value": "10"}, True),
        ({"key": "tier", "operator": "Lt", "value": "5"}, False),
        ({"key": "tier", "operator": "Lt", "value": "ten"}, False),
        ({"key": "tier", "operator": "In", "value": "5"}, False),
    ],
)
def test_a_toleration_is_matched_as_kubernetes_does(toleration, admitted):
    assert tainted(TAINT).barring_taint([toleration]) == (None if admitted else TAINT)


def test_a_taint_that_is_only_a_wish_bars_nothing():
    assert tainted(TAINT | {"effect": "PreferNoSchedule"}).barring_taint([]) is None
