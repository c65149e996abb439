import json

import pytest

from volchart.crds.pull import point_at
from volchart.errors import InputError

NEW = "crds/v1.15.1.yaml"

EDITS = {
    "a plain value": ("crds:\n  source: builtin  # for now\n# end\n", "crds:\n  source: @  # for now\n# end\n"),
    "single quotes": ("crds:\n  source: 'a b.yaml'\n", "crds:\n  source: '@'\n"),
    "double quotes": ('crds:\n  "source": "a"\n', 'crds:\n  "source": "@"\n'),
    "a blank value": ("crds:\n  source:   # later\nname: a\n", "crds:\n  source: @   # later\nname: a\n"),
    "a folded value": ("crds:\n  source: >-\n    old\n\nname: a\n", "crds:\n  source: @\n\nname: a\n"),
    "an alias": ("name: &n builtin\ncrds:\n  source: *n\n", "name: &n builtin\ncrds:\n  source: @\n"),
    "no source": (
        "crds: # ours\n    # why\n    skip: [a]\n",
        "crds: # ours\n    source: @\n    # why\n    skip: [a]\n",
    ),
    "a blank section": ("crds:\n  # source: x\nname: a\n", "crds:\n  source: @\n  # source: x\nname: a\n"),
    "a null section": ("crds: null # none\n", "crds: # none\n  source: @\n"),
    "no section": ("volcano:\n    version: 1\n# end\n", "volcano:\n    version: 1\n# end\ncrds:\n    source: @\n"),
    "no last line break": ("name: a", "name: a\ncrds:\n  source: @\n"),
    "a last block scalar": ("name: |\n  a", "crds:\n  source: @\nname: |\n  a"),
    "document markers": ("---\nname: a\n...\n", "---\nname: a\ncrds:\n  source: @\n...\n"),
    "an empty first document": ("---\n---\nname: a\n", "---\n---\nname: a\ncrds:\n  source: @\n"),
    "an empty last document": ("name: a\n---\n", "name: a\ncrds:\n  source: @\n---\n"),
    "an indented file": ("  name: a\n", "  name: a\n  crds:\n    source: @\n"),
    "a flow value": ("crds: {source: old, skip: []}\n", "crds: {source: @, skip: []}\n"),
    "a flow section": ("crds: {skip: [a],}\n", "crds: {source: @, skip: [a],}\n"),
    "an empty flow section": ("crds: {}\n", "crds: {source: @}\n"),
    "a merged source": ("crds:\n  <<: {source: a}\n", "crds:\n  source: @\n  <<: {source: a}\n"),
    "the same word elsewhere": (
        "a: {crds: {source: é😀}}\ncrds:\n  source: é\n",
        "a: {crds: {source: é😀}}\ncrds:\n  source: @\n",
    ),
}


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [("", "utf-8", "\n"), ("\ufeff", "utf-8", "\r\n"), ("\ufeff", "utf-16-le", "\r\n")],
    ids=["clean", "notepad", "powershell"],
)
@pytest.mark.parametrize("case", EDITS)
def test_only_the_source_changes(case, mark, encoding, newline):
    head = f"{mark}# profile{newline}"
    before, after = ((head + text.replace("@", NEW).replace("\n", newline)).encode(encoding) for text in EDITS[case])

    assert point_at(before, "p.yaml", NEW).decode(encoding) == after.decode(encoding)
    assert point_at(after, "p.yaml", NEW) == after


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("crds", [..., None, {}, {"skip": ["a"]}, {"source": None}, {"source": "builtin"}])
def test_json_stays_json(crds, indent):
    profile = {"name": "a", "type": "full-stack"} | ({} if crds is ... else {"crds": crds})

    edited = point_at(json.dumps(profile, indent=indent).encode(), "p.json", NEW)

    assert json.loads(edited) == profile | {"crds": (profile.get("crds") or {}) | {"source": NEW}}


@pytest.mark.parametrize("text", ["crds:\n  source: &s old\nname: *s\n", "<<: {crds: {skip: [a]}}\nname: a\n"])
def test_an_edit_that_would_change_another_key_is_refused(text):
    with pytest.raises(InputError, match=f"set `crds.source: {NEW}` yourself"):
        point_at(text.encode(), "p.yaml", NEW)
