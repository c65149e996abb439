"""A chart's `values.yaml` and `values.schema.json`, both from its values model."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from volchart.files.manifests import dump_yaml
from volchart.releases.model import Release


def values_data(release: Release) -> dict[str, Any]:
    return release.values.model_dump(by_alias=True)


def values_file(release: Release) -> str:
    header = (
        f'# Generated from the profile "{release.profile}". Edit it and render again, or override these with Helm.\n'
    )
    return "\n".join([header, *_entries(release.values, values_data(release), "")])


def _entries(model: BaseModel, data: dict[str, Any], indent: str) -> Iterator[str]:
    for name, key, comment in _commented_keys(type(model), indent):
        if isinstance(value := getattr(model, name), BaseModel):
            yield "".join([comment, f"{indent}{key}:\n", *_entries(value, data[key], indent + "  ")])
        else:
            yield comment + _entry(key, to_json(data[key]), indent)  # json.dumps is far slower on small values


@cache
def _commented_keys(model: type[BaseModel], indent: str) -> list[tuple[str, str, str]]:
    return [(name, str(field.alias), f"{indent}# {field.description}\n") for name, field in model.model_fields.items()]


@lru_cache(maxsize=1024)  # most entries are the same for every scheduler
def _entry(key: str, value_json: bytes, indent: str) -> str:
    lines = dump_yaml({key: json.loads(value_json)}).split("\n")
    return "\n".join(indent + line if line else line for line in lines)


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


@cache
def values_schema(model: type[BaseModel]) -> str:
    schema = model.model_json_schema(schema_generator=_Untitled)
    schema["properties"]["global"] = {"type": "object", "description": "Helm adds this when the chart is a subchart."}
    return json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", **schema}, indent=2) + "\n"
