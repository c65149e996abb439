"""Kubernetes manifests in bulk, and YAML that every reader of it takes the same way."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from volchart.files.reading import check_structure, syntax_refusal

Manifest = dict[str, Any]

_YAML_1_1_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_STARTS_AS_TEXT = re.compile(r"[A-Za-z/]|--[a-z]")


class _Loader(yaml.CSafeLoader):
    """Reads as Kubernetes does, where a date or a lone `=` is text."""


for _tag in ("timestamp", "value", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda loader, node: node.value)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # Helm's parser reads more words as numbers and booleans than PyYAML does: y, 1e3, 0o17.
    if "\n" in text:
        style = '"' if text.endswith("\n\n") or not text.strip() else "|"
    else:
        style = "" if _STARTS_AS_TEXT.match(text) and text.lower() not in _YAML_1_1_WORDS else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def dump_yaml(data: object) -> str:
    """Block YAML in the order given, in which every string reads back as that string under YAML 1.1 and 1.2."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def dump_manifests(manifests: Iterable[Manifest]) -> str:
    return "---\n".join(map(dump_yaml, manifests))


def parse_yaml(data: bytes | str, source: str) -> list[Any]:
    """Each document of YAML that a program wrote, such as Helm's output."""
    try:
        return list(yaml.load_all(data, Loader=_Loader))
    except yaml.YAMLError as error:
        raise syntax_refusal(error, data if isinstance(data, bytes) else data.encode(), source) from None


def parse_manifests(data: bytes | str, source: str) -> list[Manifest]:
    """The objects in YAML that a program wrote, with Lists opened."""
    return list(_objects(parse_yaml(data, source)))


def load_manifests(data: bytes, source: str) -> list[Manifest]:
    """The objects in YAML or JSON from a user, within the limits on nesting and aliases."""
    check_structure(data, source)
    return parse_manifests(data, source)


def _objects(documents: Iterable[Any]) -> Iterator[Manifest]:
    for document in documents:
        if not isinstance(document, dict):
            continue
        if str(document.get("kind")).endswith("List") and isinstance(document.get("items"), list):
            yield from _objects(document["items"])
        else:
            yield document
