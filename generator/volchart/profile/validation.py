"""Validating a profile's data against the models, and rewording pydantic's errors for users."""

import re
import typing
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from volchart.errors import Finding, KeyPath, closest, error, suggest
from volchart.files.document import Unquoted
from volchart.profile.defaults import Defaults
from volchart.profile.fields import shown
from volchart.profile.model import API_VERSION, Profile
from volchart.profile.queues import Guarantee
from volchart.profile.schedulers import ENGINES, AgentScheduler, KubeScheduler, NodePool, Ownership, VolcanoScheduler
from volchart.wording import quoted

_ENGINE_MODELS: dict[str | int, type[BaseModel]] = {
    "volcano": VolcanoScheduler,
    "kube-scheduler": KubeScheduler,
    "agent-scheduler": AgentScheduler,
}
_EXPECTED = {
    "string": "text",
    "int": "a whole number",
    "bool": "true or false",
    "list": "a list",
    "dict": "a map",
    "model": "a map",
}
_REQUIRED_HINTS = {
    "apiVersion": f"add `apiVersion: {API_VERSION}`",
    "type": "add `type:` with crds-only, control-plane, scheduler-only or full-stack",
    "name": "add `name:` (it is never inherited)",
}
_FORMS: dict[type[BaseModel] | None, str] = {
    Guarantee: "guarantee: {resource: {cpu: 8}}",
    NodePool: "nodePool: {label: pool, values: [general]}",
}
_TEAMS_HINT = "put `teams` at the top of the profile, and give each team a `scheduler`"
_MAX_ATTEMPTS = 6


def validate(data: dict[str, Any]) -> tuple[Profile | None, list[Finding], list[KeyPath]]:
    """Return the model, the findings, and the invalid keys that were left out of the model.

    Leaving out invalid keys lets the rules that relate several fields still run on the rest.
    """
    findings: list[Finding] = []
    dropped: list[KeyPath] = []
    for _ in range(_MAX_ATTEMPTS):
        try:
            return Profile.model_validate(data), findings, dropped
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        findings = findings or list(_findings(errors))
        faulty = [_path(error)[:-1] if error["type"] == "missing" else _path(error) for error in errors]
        # Removing a list item would renumber the items after it, and later findings would point at the wrong lines.
        faulty = [_without_trailing_indexes(path) for path in faulty]
        if () in faulty or ("schedulers",) in faulty:
            break
        data = _without(data, set(faulty), ())
        dropped += faulty
    return None, findings, dropped


def _without_trailing_indexes(path: KeyPath) -> KeyPath:
    return _without_trailing_indexes(path[:-1]) if path and isinstance(path[-1], int) else path


def _without(data: Any, paths: set[KeyPath], at: KeyPath) -> Any:
    if isinstance(data, dict):
        return {key: _without(value, paths, (*at, key)) for key, value in data.items() if (*at, key) not in paths}
    if isinstance(data, list):
        return [_without(item, paths, (*at, index)) for index, item in enumerate(data)]
    return data


def _path(error: ErrorDetails) -> KeyPath:
    """The error's place in the data, without the parts that pydantic adds."""
    path = tuple(part for part in error["loc"] if part != "[key]")
    if error["type"] == "union_tag_invalid":
        return (*path, "engine")
    return path[:2] + path[3:] if path[:1] == ("schedulers",) else path


def _findings(errors: list[ErrorDetails]) -> Iterator[Finding]:
    misspelt = {
        (*_path(error)[:-1], closest(str(error["loc"][-1]), _keys(_model_at(error["loc"][:-1]))))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    for detail in errors:
        if detail["type"] != "missing" or _path(detail) not in misspelt:
            yield error(_path(detail), *_wording(detail))


def _wording(error: ErrorDetails) -> tuple[str, str]:
    kind, context, value, key = error["type"], error.get("ctx", {}), error["input"], str(error["loc"][-1])
    if kind == "volchart":
        return context["message"], context["hint"]
    if kind == "missing":
        return "is required", _REQUIRED_HINTS.get(key, f"add `{key}:`") if len(error["loc"]) == 1 else f"add `{key}:`"
    if kind == "extra_forbidden":
        has_value = isinstance(value, str)
        return f"unknown key {shown(key)}" + (f" (set to {shown(value)})" if has_value else ""), _key_hint(error["loc"])
    if kind == "union_tag_invalid":
        return f"{shown(context['tag'])} is not an engine", suggest(context["tag"], ENGINES)
    if kind == "literal_error":
        return f"{shown(value)} is not accepted", suggest(str(value), re.findall(r"'([^']*)'", context["expected"]))
    if kind in ("greater_than_equal", "less_than_equal"):
        bound = f"at least {context['ge']}" if "ge" in context else f"at most {context['le']}"
        return f"{shown(value)} is out of range", f"use {bound}"
    if kind in ("too_short", "string_too_short"):
        return "is empty", "fill it in, or remove the key"
    if kind in ("too_long", "string_too_long"):
        return f"is longer than the limit of {context['max_length']}", ""
    if kind == "string_type" and isinstance(value, dict) and error["loc"][-2:-1] == ("metrics",):
        flat_key = f"{key}.{next(iter(value), 'name')}"
        return "expected text, not a map", f"Volcano reads only flat keys here, such as {shown(flat_key)}"
    if kind == "model_type" and (keys := _keys(_model_at(error["loc"]))):
        return f"expected a map, not {shown(value)}", f"put keys under it, such as {quoted(keys[:3])}"
    if expected := _EXPECTED.get(kind.partition("_")[0]):
        is_word = expected == "a list" and isinstance(value, str | Unquoted)
        return f"expected {expected}, not {shown(value)}", f"write it as [{shown(value)}]" if is_word else ""
    return f"{shown(value)} is not accepted: {error['msg']}", ""


def _key_hint(location: KeyPath) -> str:
    key, model = str(location[-1]), _model_at(location[:-1])
    if model in _ENGINE_MODELS.values():
        for engine, other in _ENGINE_MODELS.items():
            if key in _keys(other):
                return f"it belongs to a scheduler with `engine: {engine}`"
    if model is Profile and key in _keys(Defaults):
        return "put it under `defaults`, or under one component"
    if model is Defaults and key in _keys(VolcanoScheduler):
        return "set it per component"
    if model is Profile and key in ("queues", "nodePool"):
        return "put it under a scheduler, in `schedulers`"
    if model is Profile and key in _keys(Ownership):
        return "put it under `ownership`"
    if model in _ENGINE_MODELS.values() and key in ("dedicated", "taints", "dispatch", "teams"):
        return {"dispatch": "put it under `ownership`", "teams": _TEAMS_HINT}.get(key, "put it under `nodePool`")
    if model in _FORMS and not closest(key, _keys(model)):
        return f"write it as `{_FORMS[model]}`"
    return suggest(key, _keys(model))


def _keys(model: type[BaseModel] | None) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()] if model else []


def _model_at(location: KeyPath) -> type[BaseModel] | None:
    model: type[BaseModel] | None = Profile
    if location[:1] == ("schedulers",) and len(location) > 2:
        model, location = _ENGINE_MODELS[location[2]], location[3:]
    for part in location:
        for field in model.model_fields.values() if model else ():
            if field.alias == part:
                model = next(_models_in(field.annotation), None)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
