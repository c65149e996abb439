"""Setting `crds.source` in a profile, by an edit that leaves every other byte as it was."""

from volchart.errors import Edit
from volchart.files.document import parse_document
from volchart.files.editing import apply_repairs
from volchart.files.reading import refusal
from volchart.files.source import encode_like, parse_source


def point_at(data: bytes, file: str, source: str) -> bytes:
    is_new_section = "crds" not in parse_document(data, file)
    profile = parse_source(data, file)
    index = next(index for index, document in enumerate(profile.documents) if document is not None)
    edit = Edit((index, "crds", "source"), source)
    if profile.at(edit.path) == source:
        return data
    # A new section goes last, unless that changes a final block scalar that has no line break after it.
    for at_end in (is_new_section, False):
        edited = apply_repairs(profile, [[edit]], at_end=at_end)
        if edited.at(edit.path) == source:
            return encode_like(edited.text, data)
    message = "shares `crds` with another key, through an anchor or a merge, so it cannot be edited safely"
    raise refusal(file, 0, message, f"set `crds.source: {source}` yourself, and run this again")
