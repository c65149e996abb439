"""Committed files that are made from the source. `make generated` refreshes them."""

import pytest

from tests.bed import ROOT
from tests.references import PAGES
from volchart.charts.output import output_files
from volchart.files.writing import folder_changes
from volchart.releases.stack import load_stack


@pytest.mark.parametrize("page", PAGES)
def test_a_reference_page_is_current(page):
    assert (ROOT / page).read_text() == PAGES[page]()


def test_the_committed_render_is_current():
    changes = folder_changes(ROOT / "output/full-stack", output_files(load_stack("full-stack")), "render")
    assert (changes.written, changes.removed) == ((), ())
