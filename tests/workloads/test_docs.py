import re

import pytest

from tests.bed import ROOT
from tests.manual import blocks, run_page
from volchart.checks.rules import Rule
from volchart.wording import listed


def test_every_rule_has_a_current_entry():
    entries = re.findall(r"^### (.*)\n\n(.*)\n\n[^#]", (ROOT / "docs/rules.md").read_text(), re.MULTILINE)
    assert entries == [
        (str(rule), f"{rule.summary}. {rule.severity.capitalize()}, from {listed(rule.commands)}.")
        for rule in Rule
        if {"lint", "doctor", "why"}.intersection(rule.commands)
    ]


def test_the_recipes_name_their_queues_and_pass_lint(volchart):
    recipes = "---\n".join(
        body for language, body in blocks((ROOT / "docs/recipes.md").read_text()) if language == "yaml"
    )
    assert volchart("lint", "teams", "-", "--strict", stdin=recipes).err == "5 workloads in 1 file: 0 findings\n"


@pytest.mark.parametrize(
    ("recipe", "switch"),
    [
        ("Spark operator", "controller.batchScheduler.enable=true"),
        ("KubeRay", "batchScheduler.name=volcano"),
        ("Kubeflow", "--gang-scheduler-name=volcano"),
    ],
)
def test_a_recipe_gives_the_operators_switch(recipe, switch):
    sections = (ROOT / "docs/recipes.md").read_text().split("\n## ")
    assert switch in next(section for section in sections if section.startswith(recipe))


def test_the_recipes_commands_run(tmp_path):
    run_page("docs/recipes.md", tmp_path)
