"""The agents get from values files what `adopt` gives them from a cluster."""

import json

import pytest

from tests.from_values.helpers import converted
from volchart.releases.agent import AGENT_INIT_SECURITY, AGENT_SECURITY

PREDICATES = {"name": "predicates", "arguments": {"predicate.NodePortsEnable": False}}
TIERS = [{"plugins": [{"name": "gang"}]}, {"plugins": [PREDICATES]}]


def values_of(made, kind):
    return next(each.values for each in made.stack.releases if each.kind == kind)


@pytest.mark.parametrize(
    ("actions", "tag", "tiers", "warning"),
    [
        ("allocate", "", TIERS[1:], 'has no plugin "gang"'),
        ("enqueue, allocate", "", [{"plugins": [{"name": "predicates"}, {"name": "nodeorder"}]}], "default config"),
        ("allocate", "patched", TIERS, ""),
    ],
)
def test_the_agent_scheduler_gets_the_config_that_it_would_run_with(tmp_path, actions, tag, tiers, warning):
    override = json.dumps({"actions": actions, "tiers": TIERS})
    custom = {"agent_scheduler_enable": True, "scheduler_config_override": override}
    made = converted(tmp_path, {"basic": {"agent_scheduler_image_tag_version": tag}, "custom": custom})
    assert values_of(made, "agent-scheduler").config == {"actions": "allocate", "tiers": tiers}
    assert [warning in each.message for each in made.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("custom", "main", "init"),
    [
        ({}, {}, {}),
        ({"agent_main_csc": {"capabilities": None}}, {"capabilities": {}}, {}),
        ({"agent_init_csc": {"capabilities": None}}, {}, {"capabilities": {}}),
        ({"agent_main_csc": {"runAsUser": None}, "agent_sc": {"runAsUser": 7}}, {"runAsUser": 7}, {}),
        ({"agent_main_csc": {"runAsUser": None}}, {}, {}),
        ({"agent_main_csc": {"runAsUser": None, "runAsNonRoot": None}}, {"runAsUser": 0, "runAsNonRoot": False}, {}),
    ],
)
def test_the_colocation_agent_keeps_its_user_and_capabilities(tmp_path, custom, main, init):
    agent = values_of(converted(tmp_path, {"custom": {"colocation_enable": True, **custom}}), "agent")
    assert agent.container_security_context == AGENT_SECURITY | main
    assert agent.init_container_security_context == AGENT_INIT_SECURITY | init


def test_the_user_is_told_that_values_lack_the_agents_config(tmp_path):
    notes = converted(tmp_path, {"custom": {"colocation_enable": True}}).notes
    assert any("volcano-agent-configuration to `agent.config`" in each for each in notes)
