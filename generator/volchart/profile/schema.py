"""The profile's JSON Schema, for editors. It describes a single file, without what that file inherits."""

from typing import Any

from volchart.profile.model import Profile

_REMOVE = {"type": "boolean", "description": "Removes the inherited entry with this name."}
_MERGED_MAPS = ("Volcano", "NodePool", "Route", "KubeScheduler", "AgentScheduler", "Team")


def profile_schema() -> dict[str, Any]:
    schema = Profile.model_json_schema()
    definitions = schema["$defs"]
    for name in ("VolcanoScheduler", "KubeScheduler", "AgentScheduler", "Queue", "Team"):
        definitions[name]["properties"]["remove"] = _REMOVE
    # A profile that extends another can inherit any key but a name, so only names stay required.
    for model in (schema, *(definitions[name] for name in _MERGED_MAPS)):
        model["required"] = [key for key in model["required"] if key == "name"]
    del definitions["IssuerRef"]["required"]  # a map and not a list item, so its name is inherited too
    schedulers = schema["properties"]["schedulers"]["items"]
    schedulers["anyOf"] = schedulers.pop("oneOf")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "required": [],
        "if": {"not": {"required": ["extends"]}},
        "then": {"required": ["apiVersion", "name", "type"]},
    }
