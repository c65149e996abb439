"""volchart reads and writes manifests with its own additions to PyYAML, whose plain calls are the reference."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.bed import official_manifest
from volchart.errors import InputError
from volchart.files.manifests import dump_yaml, load_yaml, parse_yaml

text = st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters="\n\t"), max_size=12)
words = st.sampled_from(["<<", "y", "No", "~", "1e3", "0o17", "0x_", "1:30", "2026-01-01", "=", "", "- a", "a: b"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | text | words
data = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text | words, inner, max_size=3)
)


@given(st.dictionaries(text | words, data, max_size=3))
def test_what_is_dumped_reads_back_the_same(value):
    dumped = dump_yaml(value)
    assert yaml.safe_load(dumped) == value
    assert parse_yaml(dumped, "dump") == [value]


def test_equal_values_of_different_types_keep_their_types():
    assert dump_yaml([1, True, 1.0, "1", (0, False)]) == '- 1\n- true\n- 1.0\n- "1"\n- - 0\n  - false\n'


def test_an_official_manifest_reads_as_pyyaml_reads_it():
    content = official_manifest("1.12.4").read_bytes()
    assert load_yaml(content, "official") == list(yaml.load_all(content, Loader=yaml.CSafeLoader))


@pytest.mark.parametrize(
    "content",
    [
        "a: &x {b: 1}\nc: *x\n",
        "a: &x 1\nb: [*x, *x]\n",
        "a: &x {b: 1, c: 1}\nd: {c: 2, <<: *x}\n",
        "a: &x {b: 1}\nc: &y {b: 2, d: 2}\ne: {<<: [*x, *y]}\n",
        "a: &x {b: 1}\nc: &y {<<: *x}\nd: {<<: *y}\n",
        "a: &x {b: 1}\n---\nc: &x [2]\nd: *x\n",
        '"<<": {a: 1}\n',
        "a: [on, 'on', 0644, 1_000, 1.5e+3, .inf, ~, '', !!str 1, !!int '2', !!float 3]\n",
        "a: |\n  1\nb: >-\n  true\n",
        "---\n---\na: 1\n...\n---\n- 2\n",
        '{"a": [1, null, {"b": false}]}',
        "",
    ],
)
def test_anchors_merges_and_scalars_read_as_pyyaml_reads_them(content):
    assert load_yaml(content.encode(), "file") == list(yaml.safe_load_all(content))


@pytest.mark.parametrize("word", ["2026-01-01", "=", "<<", "0x_", "9" * 5000, "1:" * 200 + "0.5"])
def test_a_word_that_is_no_number_stays_text(word):
    assert load_yaml(f"a: {word}".encode(), "file") == [{"a": word}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: *x\n", "file:2: the alias *x has no anchor before it"),
        ("a: &x 1\n---\nb: *x\n", "file:3: the alias *x has no anchor before it"),
        ("a: &x [*x]\n", "file:1: the alias *x is inside its own anchor"),
        ("a: 1\nb: {{ .Values.b }}\n", "file:2: has a list or map where a key belongs"),
        ("a:\n  <<: 1\n", "file:2: the merge key << takes a map"),
        ("a: 1\nb: 2\na: 3\n", 'file:3: duplicate key "a", first given on line 1'),
        ("a: [1\n", "file:2: is not valid YAML"),
    ],
)
def test_a_fault_is_named_at_its_line(content, message):
    with pytest.raises(InputError) as refusal:
        load_yaml(content.encode(), "file")
    assert str(refusal.value).startswith(message)
