"""Parsing a hand-written YAML file into plain data that keeps its line numbers and the spelling of its scalars."""

import math
import re
from pathlib import Path
from typing import Any

import yaml

from volchart.errors import KeyPath, Location
from volchart.files.loader import MERGE, NULL, TAG, Loader, line_of
from volchart.files.reading import read_bytes, refusal

_KNOWN_TAGS = {TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp", "value", "merge")}
# The unquoted scalars that are not strings in YAML 1.2. PyYAML follows 1.1, where `no` and `1:30` are not strings.
_PLAIN_WORDS = {
    "null": r"~|null|Null|NULL|",
    "merge": r"<<",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"(?!_)[-+]?(0b[01_]+|0o[0-7_]+|0x[0-9a-fA-F_]+|[0-9_]+)",
    "float": r"[-+]?([0-9][0-9_]*(\.[0-9_]*)?([eE][-+]?[0-9]+)?|\.[0-9_]+([eE][-+][0-9]+)?)",
}
_RESOLVERS = {None: [(TAG + kind, re.compile(f"({words})$")) for kind, words in _PLAIN_WORDS.items()]}
_HELM_TRUE, _HELM_FALSE = "y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE", "n|N|no|No|NO|off|Off|OFF|false|False|FALSE"
# This parser accepts an escape such as "\e", but the character then breaks Helm's parser.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")


class Unquoted(str):
    """A scalar that looks like a number or a boolean. The field that receives it decides which it is.

    So `version: 1.10` keeps its zero and a queue can be named 1e3, while `replicas: 2` is still a number.
    """

    value: bool | int | float | str


class LocatedMap(dict[str, Any]):
    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str, Location] = {}
        self.blank: set[str] = set()  # keys with nothing after them, as opposed to an explicit null


class LocatedList(list[Any]):
    def __init__(self) -> None:
        super().__init__()
        self.places: list[Location] = []


def load_document(path: Path, limit: int) -> LocatedMap:
    return parse_document(read_bytes(path, limit), str(path))


def parse_document(data: bytes, file: str) -> LocatedMap:
    """The file's one document, which must be a map."""
    roots = [root for root in _DocumentLoader(data, file).roots() if root.tag != NULL]
    if not roots:
        raise refusal(file, 0, "is empty")
    if len(roots) > 1:
        raise refusal(file, line_of(roots[1]), "has a second YAML document", "give each its own file")
    if not isinstance(document := roots[0].value, LocatedMap):
        raise refusal(file, line_of(roots[0]), "must hold keys and values, as in `name: prod`")
    return document


def parse_helm_values(data: bytes, file: str) -> list[LocatedMap]:
    """The documents of a values file, which may have none. Helm reads `yes` and `off` as booleans."""
    roots = [root for root in _HelmLoader(data, file).roots() if root.tag != NULL]
    for root in roots:
        if not isinstance(root.value, LocatedMap):
            raise refusal(file, line_of(root), "must hold keys and values, as in `custom: {scheduler_replicas: 2}`")
    return [root.value for root in roots]


def typed(data: Any) -> Any:
    """Convert data for a field with no declared type. Each unquoted scalar gets the type that it looks like."""
    if isinstance(data, dict):
        return {str(key): typed(value) for key, value in data.items()}
    if isinstance(data, list):
        return [typed(item) for item in data]
    return data.value if isinstance(data, Unquoted) else data


def locate(root: LocatedMap, file: str, path: KeyPath) -> Location:
    """The file and line of the deepest part of `path` that is in the file. The location's key is the whole path."""
    place, key = Location(file, 1), ""
    here: Any = root
    for part in path:
        places = getattr(here, "places", ())
        if part in (places if isinstance(places, dict) else range(len(places))):
            place, here = here.places[part], here[part]
        else:
            here = None
        key += f"[{part}]" if isinstance(part, int) else f".{part}"
    return Location(place.file, place.line, key.removeprefix("."))


class _DocumentLoader(Loader):
    yaml_implicit_resolvers = _RESOLVERS

    def sequence(self, node: yaml.SequenceNode) -> LocatedList:
        items = LocatedList()
        for child in node.value:
            items.append(self.data(child))
            items.places.append(Location(self.file, line_of(child)))
        return items

    def mapping(self, node: yaml.MappingNode) -> LocatedMap:
        result = LocatedMap()
        for key_node, value_node in node.value:
            self.check_key(key_node)
            if key_node.tag != MERGE:
                key = self._text(key_node)
                result[key], result.places[key] = self.data(value_node), Location(self.file, line_of(key_node))
                if value_node.value == "" and result[key] is None:
                    result.blank.add(key)
                continue
            for merged in self.merged_maps(key_node, value_node):
                for key in merged:
                    result.setdefault(key, merged[key])
                    result.places.setdefault(key, merged.places[key])
        return result

    def scalar(self, node: yaml.Node) -> str | None:
        text, kind = self._text(node), node.tag.removeprefix(TAG)
        if kind == "null":
            return None
        if kind not in ("bool", "int", "float"):
            return text
        scalar = Unquoted(text)
        scalar.value = text in _HELM_TRUE.split("|") if kind == "bool" else _number(text, kind)
        return scalar

    def _text(self, node: yaml.Node) -> str:
        if node.tag not in _KNOWN_TAGS:
            message = f"has the unknown YAML tag {node.tag}"
            raise refusal(self.file, line_of(node), message, "quote text that starts with !")
        if control := _CONTROL.search(node.value):
            raise refusal(self.file, line_of(node), f"has the control character U+{ord(control[0]):04X}", "remove it")
        return str(node.value)


class _HelmLoader(_DocumentLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own attribute)
        None: [(TAG + "bool", re.compile(f"({_HELM_TRUE}|{_HELM_FALSE})$")), *_RESOLVERS[None]]
    }


def _number(text: str, kind: str) -> int | float | str:
    try:
        if kind == "float":
            return float(text) if math.isfinite(float(text)) else text
        # Kubernetes reads a leading zero as octal, as in `defaultMode: 0644`.
        return int(text, 8 if re.fullmatch(r"0[0-7]+", text) else 0)
    except ValueError:
        return text
