"""A YAML file that a person wrote, as plain data that remembers its lines and its spelling."""

import math
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from volchart.errors import Location
from volchart.files.reading import check_structure, read_bytes, refusal, syntax_refusal

KeyPath = Sequence[str | int]

_TAG = "tag:yaml.org,2002:"
_KNOWN_TAGS = {_TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp", "value", "merge")}
# An escape such as "\e" gets past the parser, and then breaks Helm's.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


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
    check_structure(data, file)
    try:
        with warnings.catch_warnings(action="ignore"):  # a redefined anchor is valid YAML
            nodes = [node for node in YAML(typ="safe", pure=True).compose_all(data) if node.tag != _TAG + "null"]
    except YAMLError as error:
        raise syntax_refusal(error, data, file) from None
    except RecursionError:
        raise refusal(file, 0, "is nested too deeply") from None
    if not nodes:
        raise refusal(file, 0, "is empty")
    if len(nodes) > 1:
        raise refusal(file, nodes[1].start_mark.line + 1, "has a second YAML document", "give each its own file")
    if not isinstance(nodes[0], MappingNode):
        raise refusal(file, nodes[0].start_mark.line + 1, "must hold keys and values, as in `name: prod`")
    return _map(nodes[0], file)


def typed(data: Any) -> Any:
    """Plain data for a place with no declared type: each scalar is what it looks like."""
    if isinstance(data, dict):
        return {str(key): typed(value) for key, value in data.items()}
    if isinstance(data, list):
        return [typed(item) for item in data]
    return data.value if isinstance(data, Unquoted) else data


def locate(root: LocatedMap, file: str, path: KeyPath) -> Location:
    """The file and line of the deepest part of `path` that is written down, with the whole path as its key."""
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


def _convert(node: Node, file: str) -> Any:
    if isinstance(node, MappingNode):
        return _map(node, file)
    if isinstance(node, SequenceNode):
        items = LocatedList()
        for child in node.value:
            items.append(_convert(child, file))
            items.places.append(Location(file, child.start_mark.line + 1))
        return items
    return _scalar(node, file)


def _map(node: MappingNode, file: str) -> LocatedMap:
    result = LocatedMap()
    for key_node, value_node in node.value:
        line = key_node.start_mark.line + 1
        if not isinstance(key_node, ScalarNode):
            raise refusal(file, line, "has a list or map where a key belongs", "quote text that starts with { or [")
        value = _convert(value_node, file)
        if key_node.tag != _TAG + "merge":
            key = _text(key_node, file)
            result[key], result.places[key] = value, Location(file, line)
            if value_node.value == "" and value is None:
                result.blank.add(key)
            continue
        for merged in value if isinstance(value, list) else [value]:
            if not isinstance(merged, LocatedMap):
                raise refusal(file, line, "the merge key << takes a map, or a list of maps")
            for key in merged:
                result.setdefault(key, merged[key])
                result.places.setdefault(key, merged.places[key])
    return result


def _text(node: Node, file: str) -> str:
    line = node.start_mark.line + 1
    if node.tag not in _KNOWN_TAGS:
        raise refusal(file, line, f"has the unknown YAML tag {node.tag}", "quote text that starts with !")
    # JSON writes a character beyond U+FFFF as two escapes.
    text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if control := _CONTROL.search(text):
        raise refusal(file, line, f"has the control character U+{ord(control[0]):04X}", "remove it")
    return text


def _scalar(node: Node, file: str) -> str | None:
    text, kind = _text(node, file), str(node.tag).removeprefix(_TAG)
    if kind == "null":
        return None
    if kind not in ("bool", "int", "float"):
        return text
    scalar = Unquoted(text)
    scalar.value = text.lower() == "true" if kind == "bool" else _number(text, kind)
    return scalar


def _number(text: str, kind: str) -> int | float | str:
    try:
        if kind == "float":
            return float(text) if math.isfinite(float(text)) else text
        # Kubernetes reads a leading zero as octal, as in `defaultMode: 0644`.
        return int(text, 8 if re.fullmatch(r"0[0-7]+", text) else 0)
    except ValueError:
        return text
