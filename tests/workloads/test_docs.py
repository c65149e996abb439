import re

from tests.bed import ROOT
from volchart.cluster.wording import listed
from volchart.workloads.rules import Rule


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def test_every_rule_has_a_current_entry():
    entries = re.findall(r"^### (.*)\n\n(.*)\n\n[^#]", (ROOT / "docs/rules.md").read_text(), re.MULTILINE)
    assert entries == [
        (str(rule), f"{rule.summary}. {rule.severity.capitalize()}, from {listed(rule.commands)}.") for rule in Rule
    ]


def test_the_recipes_name_their_queues_and_pass_lint(volchart):
    recipes = "---\n".join(blocks("recipes.md", "yaml"))
    assert volchart("lint", "spark-flink", "-", "--strict", stdin=recipes).err == "5 workloads in 1 file: 0 findings\n"


def test_the_lint_example_is_real_output(volchart, tmp_path):
    (tmp_path / "web.yaml").write_text(blocks("troubleshoot.md", "yaml")[0])
    first, *shown, second = blocks("troubleshoot.md", "console")[0].splitlines()
    assert volchart(*first.split()[2:], code=1).text.splitlines() == shown
    volchart(*second.split()[2:])
