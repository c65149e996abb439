import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from volchart.files.editing import append_items
from volchart.files.source import parse_source

NEW = {"name": "b", "max": {"cpu": 8}}
FLOW = "{name: b, max: {cpu: 8}}"

EDITS = {
    "block items": ("q:\n  - name: a\nz: 1\n", "q:\n  - name: a\n  - name: b\n    max: {cpu: 8}\nz: 1\n"),
    "flow items": ("q:\n- {name: a}  # ours\n", f"q:\n- {{name: a}}  # ours\n- {FLOW}\n"),
    "a wide dash": ("q:\n-   name: a\n", "q:\n-   name: a\n-   name: b\n    max: {cpu: 8}\n"),
    "comments after it": (
        "q:\n  - {name: a}\n    # of a\n\n# of z\nz: 1\n",
        f"q:\n  - {{name: a}}\n    # of a\n  - {FLOW}\n\n# of z\nz: 1\n",
    ),
    "no last line break": ("q:\n- {name: a}", f"q:\n- {{name: a}}\n- {FLOW}\n"),
    "CRLF": ("q:\r\n- {name: a}\r\n\r\nz: 1\r\n", f"q:\r\n- {{name: a}}\r\n- {FLOW}\r\n\r\nz: 1\r\n"),
    "a flow list": ("q: [{name: a}] # all\n", f"q: [{{name: a}}, {FLOW}] # all\n"),
    "a flow list in lines": ("q: [\n  {name: a}  # ours\n]\n", f"q: [\n  {{name: a}},  # ours\n  {FLOW}\n]\n"),
    "a last comma": ("q: [\n  {name: a},\n]\n", f"q: [\n  {{name: a}},\n  {FLOW},\n]\n"),
    "an empty list": ("q: []  # none\nz: 1\n", "q:  # none\n  - name: b\n    max: {cpu: 8}\nz: 1\n"),
    "a blank key": ("q:\nz: 1\n", "q:\n  - name: b\n    max: {cpu: 8}\nz: 1\n"),
    "no key": ("z: 1\n\n# end\n", "z: 1\nq:\n  - name: b\n    max: {cpu: 8}\n\n# end\n"),
    "no key in a flow map": ("{z: 1}\n", f"{{z: 1, q: [{FLOW}]}}\n"),
    "an empty list in a flow map": ("{q: [], z: 1}\n", f"{{q: [{FLOW}], z: 1}}\n"),
}


def appended(text, *items):
    edited = append_items(parse_source(text, "file"), (0, "q"), items)
    return edited and edited.text


@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=EDITS)
def test_an_item_is_written_like_those_before_it(before, after):
    assert appended(before, NEW) == after


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
@pytest.mark.parametrize("data", [{"z": 1}, {"q": [{"name": "a"}], "z": 1}])
def test_json_stays_as_its_writer_would_have_it(data, indent):
    expected = data | {"q": [*data.get("q", []), NEW, NEW]}
    assert appended(json.dumps(data, indent=indent), NEW, NEW) == json.dumps(expected, indent=indent)


@pytest.mark.parametrize(
    "text", ["q: &all\n- name: a\nz: *all\n", "z: &all\n- name: a\nq: *all\n", "z: &z {q: [{name: a}]}\n<<: *z\n"]
)
def test_a_shared_list_is_left_alone(text):
    assert appended(text, NEW) is None


WORDS = st.text(max_size=30) | st.sampled_from(["1e3", "no", "null", "0.10", "a: b", "#", "<<", "x" * 200, "\u2028"])


@given(st.sampled_from([before for before, _ in EDITS.values()]), st.dictionaries(WORDS, WORDS, max_size=4))
def test_any_text_reads_back_as_it_was(before, notes):
    item = {"name": "b", "notes": notes, "list": [*notes, notes]}
    assert yaml.safe_load(appended(before, item))["q"][-1] == item
