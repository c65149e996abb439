from tests.bed import ROOT
from volchart.checks.rules import Rule


def test_the_page_on_releases_explains_every_code_that_only_plan_reports():
    page = (ROOT / "docs/releases.md").read_text()
    codes = [rule.plan_code for rule in Rule if rule.commands == ("plan",)]
    assert codes
    assert [code for code in codes if f"`{code}`" not in page] == []
