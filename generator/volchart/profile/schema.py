"""The profile's JSON Schema, for editors. It describes one file, before `extends` has been followed."""

from typing import Any

from volchart.profile.model import Profile

_REMOVE = {"type": "boolean", "description": "Drops the entry of this name that `extends` brought."}


def profile_schema() -> dict[str, Any]:
    schema = Profile.model_json_schema()
    definitions = schema["$defs"]
    for name in ("VolcanoScheduler", "KubeScheduler", "Queue", "Team"):
        definitions[name]["properties"]["remove"] = _REMOVE
    # A profile that extends another may leave out what the other has, so only names stay required.
    for model in (schema, *(definitions[name] for name in ("Volcano", "NodePool", "Route", "KubeScheduler", "Team"))):
        model["required"] = [key for key in model["required"] if key == "name"]
    schedulers = schema["properties"]["schedulers"]["items"]
    schedulers["anyOf"] = schedulers.pop("oneOf")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "required": [],
        "if": {"not": {"required": ["extends"]}},
        "then": {"required": ["apiVersion", "name", "type"]},
    }
