import json

import pytest

from volchart.files.document import parse_document, typed

EMOJI = r"\ud83c\udf0b"


def read(text):
    return typed(parse_document(text.encode(), "file"))


@pytest.mark.parametrize(
    ("word", "value"),
    [
        *((word, word) for word in ("no", "on", "y", "1:30", "2026-01-01", "=", "1.2.3", "_1", ".inf")),
        *{"True": True, "~": None, "1e3": 1000.0, "0o17": 15, "0644": 420, "0x1f": 31, "1_000": 1000}.items(),
    ],
)
def test_plain_words_are_read_as_yaml_1_2(word, value):
    assert repr(read(f"a: {word}")["a"]) == repr(value)


@pytest.mark.parametrize("value", ["🌋", "\\🌋🌋", EMOJI])
def test_json_with_an_emoji_reads_as_json_reads_it(value):
    assert read(json.dumps({value: value})) == {value: value}


@pytest.mark.parametrize("form", ["{}", "'{}'", "|-\n  {}"])
def test_an_escape_outside_double_quotes_stays_text(form):
    assert read(f"a: {form.format(EMOJI)}") == {"a": EMOJI}
