"""Finds the new admission policies for which one dry run gives the answer for all.

Each scheduler has the same few policies, with other names in their CEL strings, and the API server is slow to compile
them. By default, no webhook or policy can refuse a policy. Its name and labels are checked by the dry run of its
binding, which has the same ones.
"""

import json
import re
from collections.abc import Iterable

from volchart.model import kinds
from volchart.model.changes import ObjectChange

_CEL_FIELDS = ("expression", "messageExpression")
_PLAIN_STRING = re.compile(r'"[^"\\\n]*"')
# The compiler also looks into the strings that these functions get, and a backslash can hide where a string ends.
_DEPENDS_ON_STRINGS = re.compile(r"\\|\b(matches|find|findAll|format|duration|timestamp)\(")
_LONG_EXPRESSION = 10_000  # characters, a tenth of what the API server accepts


def without_like_policies(writes: Iterable[ObjectChange]) -> list[ObjectChange]:
    """Of the new policies that differ only in the text of their CEL strings, keep the first."""
    firsts: dict[object, ObjectChange] = {}
    for position, write in enumerate(writes):
        is_new_policy = write.action == "create" and write.ref.kind == kinds.VALIDATING_POLICY.name
        firsts.setdefault(json.dumps(_shape(write.manifest["spec"])) if is_new_policy else position, write)
    return list(firsts.values())


def _shape(value: object, field: str = "") -> object:
    if isinstance(value, dict):
        return {key: _shape(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_shape(each) for each in value]
    if field in _CEL_FIELDS and isinstance(value, str):
        is_plain = len(value) < _LONG_EXPRESSION and not _DEPENDS_ON_STRINGS.search(value)
        return _PLAIN_STRING.sub('""', value) if is_plain else value
    return value
